package cli

import (
	"compress/gzip"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
)

func TestSpansAreExportedAsTheStandardVariablesSay(t *testing.T) {
	heard := make(chan string, 2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unpacked, err := gzip.NewReader(r.Body)
		if err != nil {
			t.Error(err)
			return
		}
		body, _ := io.ReadAll(unpacked)
		if heard <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body); len(heard) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"ENDPOINT": server.URL + "/otel/", "CERTIFICATE": roots, "HEADERS": "a=b, authorization=Bearer%20k=",
		"COMPRESSION": "gzip", "PROTOCOL": "http/protobuf", "TRACES_PROTOCOL": "http/json",
	} {
		t.Setenv("OTEL_EXPORTER_OTLP_"+name, value)
	}
	c, err := newCollector()
	if err != nil {
		t.Fatal(err)
	}
	spans := []*otlp.ResourceSpans{{ScopeSpans: []*otlp.ScopeSpans{{Spans: []*otlp.Span{{SpanId: []byte{0xab, 0xcd}}}}}}}
	if err := c.UploadTraces(t.Context(), spans); err != nil || len(heard) != 2 {
		t.Fatalf("got %v after %d requests", err, len(heard))
	}
	if got := <-heard; !strings.HasPrefix(got, "/otel/v1/traces Bearer k= {") || !strings.Contains(got, `"abcd"`) {
		t.Errorf("the collector got %s", got)
	}
}
