package server

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/telemetry"
)

// front is what every request passes. Probes and scrapes are answered even under overload.
func (s *Server) front(routes http.Handler, trusted proxies) http.Handler {
	routes = s.shedLoad(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/healthz":
			_, _ = fmt.Fprintln(w, "ok")
		case path == "/readyz":
			s.ready(w, r)
		case path == "/metrics":
			s.scrape(w, r)
		// A visitor has no say in what is traced.
		case strings.HasPrefix(path, "/api/app/"):
			routes.ServeHTTP(w, trusted.unwrap(r))
		default:
			routes.ServeHTTP(w, telemetry.Extract(trusted.unwrap(r)))
		}
	})
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if s.stopping.Err() != nil || !s.store.Writable(ctx) {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ready")
}

// scrape gives the operator every series, and a reader those of their own organisation.
func (s *Server) scrape(w http.ResponseWriter, r *http.Request) {
	by, err := s.Identity.Bearer(r.Context(), r.Header.Get("Authorization"))
	if err == nil {
		err = by.Need(access.Read, access.Admin)
	}
	switch {
	case err != nil:
		rest.WriteError(w, err)
	case by.NeedOperator() == nil:
		s.metrics.Handler("").ServeHTTP(w, r)
	default:
		s.metrics.Handler(by.Organisation).ServeHTTP(w, r)
	}
}

// proxies are the reverse proxies whose word on a client's address is taken.
type proxies []netip.Prefix

func parseProxies(entries []string) (trusted proxies, err error) {
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		prefix, err := netip.ParsePrefix(entry)
		if address, notAddress := netip.ParseAddr(entry); notAddress == nil {
			prefix = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("--trusted-proxy %q: write an IP address or a range, such as 10.0.0.0/8", entry)
		}
		trusted = append(trusted, prefix)
	}
	return trusted, nil
}

// unwrap follows X-Forwarded-For back from its end, as a client can write anything at its start.
func (p proxies) unwrap(r *http.Request) *http.Request {
	if len(p) == 0 {
		return r
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, ok := parseHop(strings.TrimSpace(hop))
		if !ok || !slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(peer.Addr().Unmap()) }) {
			break
		}
		peer = before
	}
	r.RemoteAddr = peer.String()
	return r
}

func parseHop(hop string) (netip.AddrPort, bool) {
	if address, err := netip.ParseAddr(hop); err == nil {
		return netip.AddrPortFrom(address, 0), true
	}
	withPort, err := netip.ParseAddrPort(hop)
	return withPort, err == nil
}
