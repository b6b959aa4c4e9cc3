package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/webhook"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const key = "a key of twenty-four bytes"

// receiver checks the signature and answers with the id and the payload.
func receiver(t *testing.T) (string, *outbound.Guard) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(key))
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), body)
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = fmt.Fprintf(w, "%s %s %s", r.Header.Get("webhook-id"), body, r.Header.Get("X-Key"))
		}
	}))
	t.Cleanup(server.Close)
	guard, err := outbound.NewGuard([]string{server.Listener.Addr().String()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return server.URL, guard
}

func TestToolPostsASignedPayload(t *testing.T) {
	url, guard := receiver(t)
	for _, secret := range []string{key, "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))} {
		executor, err := webhook.Compiler(guard)("default", &tool.Definition{
			Webhook: &tool.Webhook{URL: url, Event: "lead.created", Secret: secret},
		})
		if err != nil {
			t.Fatal(err)
		}
		request, err := executor.Prepare(tool.Invocation{
			CallID: "call_1", Arguments: jsonvalue.Object{"n": jsonvalue.Number("1234567890123456789")},
			Credential: tool.Credential{Name: "X-Key", Secret: "hush"},
			Caller:     &tool.Caller{User: tool.User{ID: "u1", Claims: jsonvalue.Raw(`{"plan":"gold"}`), ToolToken: "token"}},
		})
		if err != nil {
			t.Fatal(err)
		}
		result, failure := request.Send(t.Context())
		got := string(result.Content)
		if !strings.HasPrefix(got, `call_1 {"type":"lead.created","timestamp":"2`) ||
			!strings.HasSuffix(got, `Z","data":{"n":1234567890123456789},"call":"call_1","user":{"id":"u1"}} hush`) {
			t.Errorf("got %s, %+v", got, failure)
		}
		if shown := fmt.Sprint(request.Preview()); strings.Contains(shown, "hush") || strings.Contains(shown, secret) {
			t.Errorf("the preview shows a secret: %s", shown)
		}
	}
}

func TestPost(t *testing.T) {
	url, guard := receiver(t)
	post := func(url, secret string) (tool.Result, *tool.Failure) {
		return webhook.Post(t.Context(), guard.Client("default"), url, secret, "msg_1", "approval.opened", time.Unix(0, 0), jsonvalue.Raw(`{}`))
	}
	if result, failure := post(url, key); string(
		result.Content) != `msg_1 {"type":"approval.opened","timestamp":"1970-01-01T00:00:00Z","data":{}} ` {
		t.Errorf("got %s, %+v", result.Content, failure)
	}
	if _, failure := post(url+"/moved", key); failure == nil || failure.Body.Status != http.StatusTemporaryRedirect {
		t.Errorf("a redirect: got %+v", failure)
	}
	if _, failure := post(url, ""); failure == nil || failure.Delivery != tool.Unsent {
		t.Errorf("no secret: got %+v", failure)
	}
}

func TestCompile(t *testing.T) {
	url, guard := receiver(t)
	for hook, want := range map[tool.Webhook]string{
		{URL: url}:                         "<nil>",
		{URL: url, Secret: "whsec_!!"}:     "webhook.secret",
		{URL: url, Secret: "whsec_"}:       "webhook.secret",
		{URL: url + "/{id}"}:               "webhook.url: cannot hold a placeholder",
		{URL: "https://a:b@hooks.example"}: "put them in auth",
		{URL: "hooks.example"}:             "OUTBOUND_SCHEME_REFUSED",
	} {
		if _, err := webhook.Compiler(guard)("default", &tool.Definition{Webhook: &hook}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", hook, err, want)
		}
	}
}
