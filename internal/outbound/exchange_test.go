package outbound_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func clientFor(t testing.TB, servers ...*httptest.Server) *http.Client {
	var allow []string
	for _, server := range servers {
		allow = append(allow, server.Listener.Addr().String())
	}
	guard, err := outbound.NewGuard(allow, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guard.Close)
	return guard.Client("default")
}

func exchange(t testing.TB, client *http.Client, method, address string) (tool.Result, *tool.Failure) {
	request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return outbound.Exchange(client, request, method != http.MethodGet)
}

func requestTo(server *httptest.Server, client *http.Client, method string) *outbound.Request {
	address, _ := url.Parse(server.URL + "/?page=2")
	return &outbound.Request{Client: client, Method: method, URL: *address, Write: method != http.MethodGet}
}

func TestStatusesAreClassified(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Retry-After", "1.5")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, `{ "error": "coupon expired" }`)
	})
	client := clientFor(t, server)
	for status, want := range map[int]tool.Failure{
		400: {Delivery: tool.Rejected},
		408: {Delivery: tool.Rejected, Transient: true},
		429: {Delivery: tool.Rejected, Transient: true},
		500: {Delivery: tool.Answered, Transient: true},
		501: {Delivery: tool.Answered},
		502: {Delivery: tool.Unknown, Transient: true},
		503: {Delivery: tool.Answered, Transient: true},
		504: {Delivery: tool.Unknown, Transient: true},
	} {
		_, got := exchange(t, client, http.MethodPost, fmt.Sprintf("%s/%d", server.URL, status))
		if got.Code != tool.UpstreamError || got.Delivery != want.Delivery || got.Transient != want.Transient ||
			got.RetryAfter != 1500*time.Millisecond || got.Body.Status != status || string(got.Body.Content) != `{"error":"coupon expired"}` {
			t.Errorf("%d: got %+v", status, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	after := func(value string) time.Duration { return outbound.RetryAfter(http.Header{"Retry-After": {value}}) }
	for value, want := range map[string]time.Duration{"2": 2 * time.Second, "-1": 0, "NaN": 0, "soon": 0, "1e30": 24 * time.Hour} {
		if got := after(value); got != want {
			t.Errorf("%s: got %v", value, got)
		}
	}
	if got := after(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)); got.Round(time.Minute) != time.Hour {
		t.Errorf("a date an hour away: got %v", got)
	}
}

func TestAWriteIsNeverResent(t *testing.T) {
	for _, c := range []struct{ method, body string }{{"POST", "{}"}, {"POST", ""}, {"GET", ""}, {"DELETE", ""}} {
		var arrived atomic.Int32
		server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Idempotency-Key") == "k1" && len(r.TransferEncoding) == 0 {
				arrived.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
		client := clientFor(t, server)
		exchange(t, client, http.MethodGet, server.URL) // net/http resends only on a reused connection
		request := requestTo(server, client, c.method)
		request.Write, request.Body, request.Headers = true, []byte(c.body), []tool.Header{{Name: "Idempotency-Key", Value: "k1"}}
		_, failure := request.Send(t.Context())
		if arrived.Load() != 1 || failure.Delivery != tool.Unknown || !failure.Transient {
			t.Errorf("%v: arrived %d times, %+v", c, arrived.Load(), failure)
		}
	}
}

func TestConnectionFaults(t *testing.T) {
	stalled := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	cut := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9")
		_, _ = fmt.Fprint(w, "a")
	})
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	closed := serve(t, nil)
	client := clientFor(t, stalled, cut, untrusted, closed)
	closed.Close()
	for _, c := range []struct {
		server  *httptest.Server
		timeout time.Duration
		want    tool.Failure
	}{
		{stalled, 200 * time.Millisecond, tool.Failure{Code: tool.Timeout, Delivery: tool.Unknown, Transient: true}},
		{stalled, 0, tool.Failure{Code: tool.Timeout, Delivery: tool.Unsent, Transient: true}},
		{cut, time.Minute, tool.Failure{Code: tool.UpstreamUnreachable, Delivery: tool.Answered, Transient: true}},
		{untrusted, time.Minute, tool.Failure{Code: tool.UpstreamUnreachable, Delivery: tool.Unsent}},
		{closed, time.Minute, tool.Failure{Code: tool.UpstreamUnreachable, Delivery: tool.Unsent, Transient: true}},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
		request := requestTo(c.server, client, http.MethodPost)
		request.Credential = tool.Credential{InQuery: true, Name: "key", Secret: "hush"}
		_, got := request.Send(ctx)
		cancel()
		if got.Code != c.want.Code || got.Delivery != c.want.Delivery ||
			got.Transient != c.want.Transient || strings.Contains(got.Message, "hush") {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, got := requestTo(stalled, client, http.MethodPost).Send(ctx); got.Code != tool.Cancelled || got.Delivery != tool.Unsent {
		t.Errorf("cancelled: got %+v", got)
	}
}

func redirectTo(status int, target string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, target+"?"+r.URL.RawQuery, status) }
}

func TestARedirectCannotLeaveTheAllowList(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") })
	allowed := serve(t, redirectTo(http.StatusSeeOther, other.URL))
	client := clientFor(t, allowed)
	for address, delivery := range map[string]tool.Delivery{other.URL: tool.Unsent, allowed.URL: tool.Answered} {
		_, got := exchange(t, client, http.MethodPost, address)
		if got.Code != tool.OutboundAddressRefused || got.Delivery != delivery ||
			!strings.Contains(got.Message, "--allow-address "+other.Listener.Addr().String()) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSecretsStayWithTheirOrigin(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.URL, r.Header) })
	first := serve(t, redirectTo(http.StatusTemporaryRedirect, other.URL))
	client := clientFor(t, first, other)
	for _, credential := range []tool.Credential{{InQuery: true, Name: "key", Secret: "hush +/="}, {Name: "X-Key", Secret: "hush"}} {
		request := requestTo(first, client, http.MethodGet)
		request.Credential, request.Headers = credential, []tool.Header{{Name: "X-User", Value: "hush"}}
		result, failure := request.Send(t.Context())
		if seen := string(result.Content); failure != nil || strings.Contains(seen, "hush") ||
			strings.Contains(seen, "Referer") || !strings.Contains(seen, "page=2") {
			t.Errorf("the other origin saw %s (%+v)", seen, failure)
		}
	}
	request := requestTo(first, client, http.MethodPost)
	request.Body = []byte("hush")
	if _, failure := request.Send(t.Context()); failure == nil || !strings.Contains(failure.Message, "not followed") {
		t.Errorf("a body followed: %+v", failure)
	}
}

func TestRedirectsWithinAnOrigin(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/{$}", redirectTo(http.StatusPermanentRedirect, "/echo"))
	mux.Handle("/loop", redirectTo(http.StatusSeeOther, "/loop"))
	mux.Handle("/moved", redirectTo(http.StatusMovedPermanently, "/echo"))
	mux.Handle("/done", redirectTo(http.StatusSeeOther, "/missing"))
	mux.Handle("/ftp", redirectTo(http.StatusSeeOther, "ftp://files.example"))
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("X-Key"), body)
	})
	server := serve(t, mux.ServeHTTP)
	client := clientFor(t, server)
	request := requestTo(server, client, http.MethodPost)
	request.Body, request.Credential = []byte("b"), tool.Credential{Name: "X-Key", Secret: "k"}
	if result, failure := request.Send(t.Context()); string(result.Content) != "POST k b" {
		t.Errorf("got %s, %+v", result.Content, failure)
	}
	for path, code := range map[string]tool.Code{
		"/loop": tool.OutboundTooManyRedirects, "/ftp": tool.OutboundSchemeRefused, "/moved": tool.UpstreamError, "/done": tool.UpstreamError,
	} {
		if _, got := exchange(t, client, http.MethodPost, server.URL+path); got == nil || got.Code != code || got.Delivery != tool.Answered {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func BenchmarkSend(b *testing.B) {
	reply := []byte(`{"text":"` + strings.Repeat("a", 1000) + `"}`)
	server := serve(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	})
	request := requestTo(server, clientFor(b, server), http.MethodGet)
	b.ReportAllocs()
	for b.Loop() {
		if _, failure := request.Send(b.Context()); failure != nil {
			b.Fatal(failure)
		}
	}
}
