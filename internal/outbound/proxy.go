package outbound

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// egress is the operator's proxy, and the addresses that are reached without it.
type egress struct {
	proxy  *url.URL
	direct []allowance
}

func parseEgress(options Options) (e egress, err error) {
	if options.Proxy == "" {
		return e, nil
	}
	if e.proxy, err = ParseURL(options.Proxy); err != nil {
		return e, errors.New("--egress-proxy must be an http:// or https:// URL")
	}
	for _, entry := range options.Direct {
		_, allowance, err := parseAllowance(entry)
		if err != nil {
			return e, fmt.Errorf("--egress-direct %q: write HOST_OR_CIDR[:PORT]", entry)
		}
		e.direct = append(e.direct, allowance)
	}
	return e, nil
}

// connect reaches an admitted address. The proxy is told the address rather than the name, which
// it might resolve to another.
func (g *Guard) connect(ctx context.Context, host string, target netip.AddrPort) (net.Conn, error) {
	proxy := g.egress.proxy
	if proxy == nil || slices.ContainsFunc(g.egress.direct, func(a allowance) bool { return a.admits(canonicalHost(host), target) }) {
		return g.options.Dial(ctx, "tcp", target.String())
	}
	conn, err := g.options.Dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), PortOf(proxy)))
	if err != nil {
		return nil, proxyError("cannot be reached")
	}
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname(), RootCAs: g.options.Roots})
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = tunnel(conn, proxy.User, target.String())
	if !stop() {
		err = proxyError("did not answer in time")
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func tunnel(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"User-Agent": defaultAgent},
	}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if request.Write(conn) != nil {
		return proxyError("broke the connection, or its certificate is not trusted")
	}
	// Nothing follows the proxy's answer until we speak, so the buffer swallows nothing.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 64<<10)), request)
	if err != nil {
		return proxyError("gave no well-formed answer")
	}
	if response.StatusCode/100 != 2 {
		return proxyError(fmt.Sprintf("answered HTTP %d when asked for a tunnel", response.StatusCode))
	}
	return nil
}

func proxyError(what string) error {
	return tool.UpstreamUnreachable.Errorf("the egress proxy %s", what)
}
