package outbound

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"

	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const defaultOrganisation = "default"

var (
	public = ssrf.New()
	nat64  = netip.MustParsePrefix("64:ff9b::/96")

	// metadata is where clouds hand out a machine's own credentials.
	metadata = []netip.Prefix{
		netip.MustParsePrefix("169.254.169.0/24"),   // most clouds
		netip.MustParsePrefix("169.254.170.0/24"),   // AWS containers
		netip.MustParsePrefix("169.254.0.23/32"),    // Tencent
		netip.MustParsePrefix("169.254.42.42/32"),   // Scaleway
		netip.MustParsePrefix("100.100.100.200/32"), // Alibaba
		netip.MustParsePrefix("168.63.129.16/32"),   // Azure
		netip.MustParsePrefix("192.0.0.192/32"),     // Oracle
		netip.MustParsePrefix("fd00:ec2::/64"),      // AWS
		netip.MustParsePrefix("fd20:ce::254/128"),   // Google
		netip.MustParsePrefix("fd00:42::42/128"),    // Scaleway
		netip.MustParsePrefix("fe80::a9fe:a9fe/128"),
	}

	hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// Resolvers disagree on hosts such as 2130706433, 0x7f.1 and 0177.0.0.1.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
)

// reached is the address that a connection to ip ends at.
func reached(ip netip.Addr) netip.Addr {
	ip = ip.WithZone("").Unmap()
	if nat64.Contains(ip) {
		raw := ip.As16()
		return netip.AddrFrom4([4]byte(raw[12:]))
	}
	return ip
}

func isMetadata(ip netip.Addr) bool {
	return slices.ContainsFunc(metadata, func(p netip.Prefix) bool { return p.Contains(ip) })
}

func canonicalHost(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// allowance admits one name or one range, on one port or, when port is 0, on all.
type allowance struct {
	name   string
	prefix netip.Prefix
	port   uint16
}

func (a allowance) admits(host string, address netip.AddrPort) bool {
	return (a.port == 0 || a.port == address.Port()) && (a.name != "" && a.name == host || a.prefix.Contains(address.Addr()))
}

var errAllowance = errors.New("write [ORGANISATION=]HOST_OR_CIDR[:PORT], such as 10.0.0.0/8, api.internal:8443 or acme=[fd00::1]:80")

func parseAllowance(entry string) (organisation string, a allowance, err error) {
	organisation, target, named := strings.Cut(strings.TrimSpace(entry), "=")
	if !named {
		organisation, target = defaultOrganisation, organisation
	}
	if meta.CheckName(organisation) != nil {
		return "", a, errAllowance
	}
	target, port, hasPort := cutPort(target)
	if hasPort {
		if a.port, err = parsePort(port); err != nil {
			return "", a, errAllowance
		}
	}
	if ip, err := netip.ParseAddr(target); err == nil {
		if ip = reached(ip); isMetadata(ip) {
			return "", a, errors.New("a cloud metadata address cannot be allowed")
		}
		a.prefix = netip.PrefixFrom(ip, ip.BitLen())
	} else if a.prefix, err = netip.ParsePrefix(target); err != nil {
		if a.name = canonicalHost(target); !hostName.MatchString(a.name) || endsInNumber.MatchString(a.name) {
			return "", a, errAllowance
		}
	}
	return organisation, a, nil
}

func cutPort(target string) (host, port string, found bool) {
	if host, port, err := net.SplitHostPort(target); err == nil {
		return host, port, true
	}
	if colon := strings.LastIndexByte(target, ':'); strings.Contains(target[:max(colon, 0)], "/") {
		return target[:colon], target[colon+1:], true
	}
	return strings.Trim(target, "[]"), "", false
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("the port must be between 1 and 65535")
	}
	return uint16(port), nil
}
