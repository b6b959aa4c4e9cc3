package outbound

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const maxRedirects = 5

// Client returns the organisation's client. Pools are apart, as a connection that one organisation
// may open is not another's to reuse.
func (g *Guard) Client(organisation string) *http.Client {
	g.mu.Lock()
	defer g.mu.Unlock()
	if client, ok := g.clients[organisation]; ok {
		return client
	}
	// HTTP/2 is off: its transport resends a request whose stream was reset, even a write.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	client := &http.Client{
		CheckRedirect: checkRedirect,
		Transport: transport{certified: new(sync.Map), Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				return g.dial(ctx, organisation, address)
			},
			Protocols:              &protocols,
			MaxIdleConns:           2048,
			MaxIdleConnsPerHost:    1024,
			TLSClientConfig:        &tls.Config{RootCAs: g.options.Roots},
			IdleConnTimeout:        30 * time.Second,
			TLSHandshakeTimeout:    dialTimeout,
			MaxResponseHeaderBytes: 256 << 10,
		}},
	}
	g.clients[organisation] = client
	return client
}

// nobody is no organisation's name, so nothing is allowed to it.
const nobody = " "

// PublicClient returns a client for addresses that a model picks, to which --allow-address does not apply.
func (g *Guard) PublicClient() *http.Client { return g.Client(nobody) }

// WithoutRedirects returns a copy of a client that hands back a redirect instead of following it.
func WithoutRedirects(client *http.Client) *http.Client {
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

// Close drops the idle connections of every organisation.
func (g *Guard) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, client := range g.clients {
		client.CloseIdleConnections()
	}
}

type transport struct {
	*http.Transport
	// certified maps a client certificate to the transport that shows it.
	certified *sync.Map
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isHTTP(request.URL.Scheme) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errScheme
	}
	return t.Transport.RoundTrip(telemetry.Inject(request))
}

// querySecret is the context key of a credential that travels in the query.
type querySecret struct{}

// WithQuerySecrets marks a request's query as holding secrets, which a redirect then takes to no other origin.
func WithQuerySecrets(ctx context.Context, secrets ...string) context.Context {
	earlier, _ := ctx.Value(querySecret{}).([]string)
	return context.WithValue(ctx, querySecret{}, slices.Concat(earlier, secrets))
}

var harmlessHeaders = []string{"Accept", "Accept-Encoding", "Accept-Language", "User-Agent"}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return tool.OutboundTooManyRedirects.Errorf("the upstream redirected more than the limit of %d times", maxRedirects)
	}
	// A write that has moved would become a GET, whose success would pass for the write's.
	if next.Response.StatusCode == http.StatusMovedPermanently && next.Method != via[len(via)-1].Method {
		return http.ErrUseLastResponse
	}
	if isDoubtful(next.Context(), next.Response) {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	defer carryCookies(next)
	elsewhere := func(hop *http.Request) bool { return !sameOrigin(hop.URL, next.URL) }
	if !slices.ContainsFunc(via, elsewhere) {
		return nil
	}
	if next.ContentLength != 0 {
		return http.ErrUseLastResponse
	}
	maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
	secrets, _ := next.Context().Value(querySecret{}).([]string)
	for _, secret := range secrets {
		// Servers often copy the whole query into Location.
		holdsSecret := func(text string) bool {
			decoded, _ := url.QueryUnescape(text)
			return secret != "" && (strings.Contains(text, secret) || strings.Contains(decoded, secret) || strings.Contains(decoded, Escape(secret)))
		}
		if holdsSecret(next.URL.EscapedPath()) {
			return http.ErrUseLastResponse
		}
		next.URL.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(next.URL.RawQuery, "&"), holdsSecret), "&")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && PortOf(a) == PortOf(b)
}
