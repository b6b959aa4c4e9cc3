// Package outbound is the only HTTP client. It reaches public addresses and those that the operator
// allowed, and reads replies as servers really send them.
package outbound

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	// checkTimeout keeps a dead name server from holding up a save.
	checkTimeout = 2 * time.Second
	dialTimeout  = 15 * time.Second
	// fallbackTimeout is how long one silent address may keep a host's others waiting.
	fallbackTimeout = 3 * time.Second
)

// Options are the operator's network, and what replaces the system's resolver and dialler.
type Options struct {
	// Roots are the trusted certificate authorities; nil means the system's.
	Roots *x509.CertPool
	// Proxy is the URL of an egress proxy, and Direct the HOST_OR_CIDR[:PORT] entries that go around it.
	Proxy  string
	Direct []string

	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial is given the proxy, or an IP address and a port that the guard has admitted.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Guard decides which addresses each organisation may reach.
type Guard struct {
	allowed map[string][]allowance
	options Options
	egress  egress

	mu      sync.Mutex
	clients map[string]*http.Client
}

// NewGuard takes entries of the form [ORGANISATION=]HOST_OR_CIDR[:PORT]. Options may be nil.
func NewGuard(allow []string, options *Options) (*Guard, error) {
	g := &Guard{allowed: map[string][]allowance{}, clients: map[string]*http.Client{}}
	for _, entry := range allow {
		organisation, allowance, err := parseAllowance(entry)
		if err != nil {
			return nil, fmt.Errorf("--allow-address %q: %w", entry, err)
		}
		g.allowed[organisation] = append(g.allowed[organisation], allowance)
	}
	if options != nil {
		g.options = *options
	}
	if g.options.Resolve == nil {
		g.options.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if g.options.Dial == nil {
		g.options.Dial = new(net.Dialer).DialContext
	}
	var err error
	g.egress, err = parseEgress(g.options)
	return g, err
}

// Check judges an origin or a URL when it is saved. A name that does not resolve passes, as every
// connection is judged again. The error is a [*tool.Error].
func (g *Guard) Check(ctx context.Context, organisation, rawURL string) error {
	origin, err := ParseURL(tool.Origin(rawURL))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err = g.admit(ctx, organisation, origin.Hostname(), PortOf(origin))
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		return refusal
	}
	return nil
}

var errScheme = tool.OutboundSchemeRefused.Errorf("the URL must start with http:// or https://; --allow-address admits no other scheme")

// ParseURL reads an absolute http or https URL. Its error is a [*tool.Error] that does not quote the URL.
func ParseURL(rawURL string) (*url.URL, error) {
	if scheme, _, _ := strings.Cut(rawURL, "://"); !isHTTP(strings.ToLower(scheme)) {
		return nil, errScheme
	}
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Hostname() == "" {
		return nil, tool.OutboundAddressRefused.Errorf("the URL is malformed or has no host")
	}
	if _, err := parsePort(PortOf(parsed)); err != nil {
		return nil, tool.OutboundAddressRefused.Errorf("%v", err)
	}
	return parsed, nil
}

func isHTTP(scheme string) bool { return scheme == "http" || scheme == "https" }

// PortOf is the port that an http or https URL names or implies.
func PortOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// admit returns those of a host's addresses that the organisation may reach.
func (g *Guard) admit(ctx context.Context, organisation, host, portText string) ([]netip.AddrPort, error) {
	port, err := parsePort(portText)
	if err != nil {
		return nil, tool.OutboundAddressRefused.Errorf("%v", err)
	}
	ips, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	host = canonicalHost(host)
	var admitted []netip.AddrPort
	for _, ip := range ips {
		target := netip.AddrPortFrom(reached(ip), port)
		allowed := slices.ContainsFunc(g.allowed[organisation], func(a allowance) bool { return a.admits(host, target) })
		if !isMetadata(target.Addr()) && (allowed || public.SafeAddr(target.Addr()) == nil) {
			admitted = append(admitted, netip.AddrPortFrom(ip.Unmap(), port))
		}
	}
	switch {
	case len(admitted) > 0:
		return admitted, nil
	case len(ips) == 0:
		return nil, &net.DNSError{Err: "no address", Name: host, IsNotFound: true}
	case isMetadata(reached(ips[0])):
		return nil, refuseMetadata(host)
	}
	entry := net.JoinHostPort(host, strconv.Itoa(int(port)))
	if organisation == nobody {
		return nil, tool.OutboundAddressRefused.Errorf(
			"%s is not a public address; a browser tool reaches one only with allow_listed_addresses, and if the operator admits it with --allow-address", host)
	}
	if organisation != defaultOrganisation {
		entry = organisation + "=" + entry
	}
	return nil, tool.OutboundAddressRefused.Errorf("%s is not a public address; the operator can admit it with --allow-address %s",
		host, entry)
}

func refuseMetadata(host string) error {
	return tool.OutboundAddressRefused.Errorf("%s is a cloud metadata address, which not even --allow-address admits", host)
}

func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	name := canonicalHost(host)
	for _, spelling := range []string{host, name} {
		if ip, err := netip.ParseAddr(spelling); err == nil {
			return []netip.Addr{ip}, nil
		}
	}
	switch {
	case endsInNumber.MatchString(name):
		return nil, tool.OutboundAddressRefused.Errorf(
			"%.64s is an ambiguous address; write four decimal numbers, and admit an internal one with --allow-address", name)
	case name == "localhost", strings.HasSuffix(name, ".localhost"):
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case name == "metadata.google.internal", name == "metadata.goog":
		return nil, refuseMetadata(name)
	}
	return g.options.Resolve(ctx, host)
}

// dial connects to the very address that it judged, so a name cannot change its answer in between.
func (g *Guard) dial(ctx context.Context, organisation, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	targets, err := g.admit(ctx, organisation, host, port)
	if err != nil {
		return nil, err
	}
	last := len(targets) - 1
	for _, target := range targets[:last] {
		attempt, cancel := context.WithTimeout(ctx, fallbackTimeout)
		conn, err := g.connect(attempt, host, target)
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return g.connect(ctx, host, targets[last])
}
