package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/web"
)

func ask(method, path string, header http.Header) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	request.Header = header
	web.Dashboard().ServeHTTP(reply, request)
	return reply
}

func TestPaths(t *testing.T) {
	for _, want := range []struct {
		method, path string
		status       int
		mediaType    string
	}{
		{"GET", "/", http.StatusOK, "text/html"},
		{"GET", "/agents/shop.js", http.StatusOK, "text/html"},
		{"HEAD", "/assets/dashboard.js", http.StatusOK, "text/javascript"},
		{"GET", "/assets/dashboard.css", http.StatusOK, "text/css"},
		{"GET", "/assets/missing.js", http.StatusNotFound, "text/plain"},
		{"GET", "/.well-known/oauth-protected-resource", http.StatusNotFound, "text/plain"},
		{"POST", "/tools", http.StatusMethodNotAllowed, "text/plain"},
	} {
		reply := ask(want.method, want.path, nil)
		if mediaType := reply.Header().Get("Content-Type"); reply.Code != want.status || !strings.HasPrefix(mediaType, want.mediaType) {
			t.Errorf("%s %s = %d %s, want %d %s", want.method, want.path, reply.Code, mediaType, want.status, want.mediaType)
		}
		policy := reply.Header().Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") ||
			!strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", want.path, policy)
		}
	}
}

func TestCompressesAndRevalidates(t *testing.T) {
	const script = "/assets/dashboard.js"
	plain, packed := ask("GET", script, nil), ask("GET", script, http.Header{"Accept-Encoding": {"gzip, br"}})
	reader, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, err := io.ReadAll(reader); err != nil || string(unpacked) != plain.Body.String() {
		t.Errorf("the compressed script differs from the plain one: %v", err)
	}
	known := http.Header{"If-None-Match": {plain.Header().Get("ETag")}}
	if status := ask("GET", script, known).Code; status != http.StatusNotModified {
		t.Errorf("the same file again = %d, want 304", status)
	}
	if status := ask("GET", "/", known).Code; status != http.StatusOK {
		t.Errorf("another file with that ETag = %d, want 200", status)
	}
}
