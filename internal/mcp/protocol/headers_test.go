package protocol_test

import (
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
)

func TestAnyTextSurvivesAHeader(t *testing.T) {
	parts := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"=?base64?", "?=", " ", "\r\n", "QQ=="}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 0, 4).Draw(t, "parts"), "")
		value := protocol.ToHeader(text)
		if !httpguts.ValidHeaderFieldValue(value) || protocol.FromHeader(strings.TrimSpace(value)) != text {
			t.Fatalf("%q became %q", text, value)
		}
	})
}
