package outbound_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func reply(t *testing.T, contentType, coding, body string) (tool.Result, *tool.Failure) {
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		if coding != "" {
			w.Header().Set("Content-Encoding", coding)
		}
		_, _ = io.WriteString(w, body)
	})
	return exchange(t, clientFor(t, server), http.MethodGet, server.URL)
}

func compress(format, text string) string {
	var (
		out    bytes.Buffer
		writer io.WriteCloser
	)
	switch format {
	case "gzip":
		writer = gzip.NewWriter(&out)
	case "zlib":
		writer = zlib.NewWriter(&out)
	case "flate":
		writer, _ = flate.NewWriter(&out, 1)
	case "br":
		writer = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		writer, _ = zstd.NewWriter(&out)
	}
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

var codings = map[string]string{"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "br": "br", "zstd": "zstd"}

func TestRepliesAreReadAsSent(t *testing.T) {
	for _, c := range []struct {
		name, contentType, body, want string
		json                          bool
	}{
		{"exact numbers", "application/json", `{ "id": 1234567890123456789, "p": 1.10 }`, `{"id":1234567890123456789,"p":1.10}`, true},
		{"wrong type", "text/html", "\n[1, 2]", "[1,2]", true},
		{"octet stream", "application/octet-stream", `{"a": "é"}`, `{"a":"é"}`, true},
		{"broken JSON", "application/json", `{ "a": `, `{ "a": `, false},
		{"declared scalar", "application/problem+json", "42", "42", true},
		{"undeclared scalar", "text/plain", "42", "42", false},
		{"latin-1", "text/plain; charset=ISO-8859-1", "caf\xe9", "café", false},
		{"shift_jis", `application/json; charset="Shift_JIS"`, "[\"\x93\xfa\x96\x7b\"]", `["日本"]`, true},
		{"unknown charset", "text/plain; charset=nonsense", "é", "é", false},
		{"utf-8 mark", "application/json", "\xef\xbb\xbf{}", "{}", true},
		{"utf-16 mark", "", "\xff\xfe[\x001\x00]\x00", "[1]", true},
		{"invalid text", "text/plain", "a\xffb", "a\uFFFDb", false},
		{"invalid text in JSON", "application/json", "[\"a\xff\"]", "[\"a\uFFFD\"]", true},
		{"empty", "application/json", "", "The request succeeded (HTTP 200) and the reply is empty.", false},
		{"pdf", "application/pdf", strings.Repeat("x", 1<<20), "The reply is binary (application/pdf, 1048576 bytes) and is not shown.", false},
		{"untyped binary", "", "\x89PNG\x00", "The reply is binary (unknown type, 5 bytes) and is not shown.", false},
		{"svg", "image/svg+xml", "<svg/>", "<svg/>", false},
	} {
		if got, failure := reply(t, c.contentType, "", c.body); failure != nil || string(got.Content) != c.want || got.JSON != c.json {
			t.Errorf("%s: got %.100q, JSON %v, %+v", c.name, got.Content, got.JSON, failure)
		}
	}
}

func TestCompressedReplies(t *testing.T) {
	for format, coding := range codings {
		if got, failure := reply(t, "application/json", coding, compress(format, `{"a": 1}`)); string(got.Content) != `{"a":1}` {
			t.Errorf("%s: got %q, %+v", format, got.Content, failure)
		}
	}
	if got, _ := reply(t, "text/plain", "gzip, br", compress("br", compress("gzip", "twice"))); string(got.Content) != "twice" {
		t.Errorf("two codings: got %q", got.Content)
	}
	if _, failure := reply(t, "text/plain", "gzip", "plain"); failure == nil ||
		failure.Code != tool.UpstreamError || failure.Delivery != tool.Answered {
		t.Errorf("false gzip: got %+v", failure)
	}
}

func TestTheLimitAppliesOnceDecoded(t *testing.T) {
	most := strings.Repeat("a", outbound.MaxReply)
	if got, failure := reply(t, "text/plain", "", most); failure != nil || len(got.Content) != len(most) {
		t.Errorf("at the limit: %+v", failure)
	}
	refused := func(name, coding, body string) {
		if _, failure := reply(t, "text/plain", coding, body); failure == nil || failure.Code != tool.ResultTooLarge || failure.Transient {
			t.Errorf("%s: got %+v", name, failure)
		}
	}
	refused("plain", "", most+"a")
	for format, coding := range codings {
		refused(format, coding, compress(format, most+"a"))
	}
}
