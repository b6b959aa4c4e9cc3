package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestSecretsAreMaskedInEverySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Z[a-z0-9 "/+=&<é😀~?]{8,30}`).Draw(t, "secret")
		prefix := rapid.StringMatching(`[a-z]{0,4}:`).Draw(t, "prefix")
		quoted, _ := json.Marshal(secret)
		for _, spelling := range []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`),
			base64.StdEncoding.EncodeToString([]byte(prefix + secret)), base64.RawURLEncoding.EncodeToString([]byte(secret + prefix)),
			url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(secret))),
		} {
			text := "saw: " + spelling + " !"
			if got := redact.Secrets(tool.Result{Content: []byte(text)}, []string{secret}).Content; string(got) != "saw: [secret] !" {
				t.Fatalf("%q became %q", text, got)
			}
			content, _ := json.Marshal([]string{text})
			if got := redact.NewScrubber([]string{secret}).Scrub(asJSON(string(content))).Content; string(got) != `["saw: [secret] !"]` {
				t.Fatalf("%s became %s", content, got)
			}
		}
	})
}

func TestScrubbedJSONStaysValid(t *testing.T) {
	got := redact.Secrets(asJSON(`{"pin":123456,"ok":true,"123456":"abc","face":"pa\ud83d\ude00ss"}`),
		[]string{"123456", "true", "abc", "pa😀ss"})
	const want = `{"pin":"[secret]","ok":true,"[secret]":"abc","face":"[secret]"}`
	if _, err := jsonvalue.Parse(got.Content); err != nil || string(got.Content) != want {
		t.Errorf("got %s, %v", got.Content, err)
	}
}

func TestNothingToScrub(t *testing.T) {
	if got := redact.NewScrubber([]string{"", "id"}).Scrub(kilobyte); &got.Content[0] != &kilobyte.Content[0] {
		t.Error("the content was copied")
	}
}

func BenchmarkSecrets(b *testing.B) {
	for secrets := []string{"token-0123456789-abcdefghij"}; b.Loop(); {
		redact.Secrets(kilobyte, secrets)
	}
}
