package outbound

import (
	"context"
	"crypto/tls"
	"net"
)

// Dial opens a connection for a protocol other than HTTP, to an address that the organisation may reach.
func (g *Guard) Dial(ctx context.Context, organisation, address string) (net.Conn, error) {
	return g.dial(ctx, organisation, address)
}

// TLS is how such a connection checks a host.
func (g *Guard) TLS(host string) *tls.Config {
	return &tls.Config{ServerName: host, RootCAs: g.options.Roots}
}
