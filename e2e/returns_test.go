package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
)

func TestTheDemoQuotesItsPolicyAndReturnsAnOrderThroughAKill(t *testing.T) {
	t.Parallel()
	provider := modeltest.Start(t, model.Compatible, obedient, modeltest.Keyless)
	s := start(t, withAdminKey, "demo", "--data", t.TempDir(), "--model-url", provider.BaseURL, "--model", "any")
	s.run("call", "support", "return_order", "--user", "cust_1", "--arguments", `{"order_id":"ord_1002"}`).
		exits(0, `"returned":false`, "shipped")

	chat := s.run("chat", "support", "--user", "cust_1").enter(`search_help {"query":"How long do I have to return an order?"}`)
	contains(t, chat.await(`Outcome: \{"passages":\[(.*?)\}`), `"source":"returns-policy.md"`, "How long you have", "within 60 days")
	approval := chat.enter(`return_order {"order_id":"ord_1001","reason":"Too large"}`).await(`Waiting for staff to decide (\w+)\]`)
	s.crash()
	s = s.restart()
	s.run("approvals").exits(0, "refund_order", "amount: 296")
	s.run("approvals", "approve", approval).exits(0)
	chat.exits(0, `"returned":true`, `"amount":296`, "Too large")
	if lookUps := s.get("/calls?tool=get_order"); strings.Count(lookUps, `"step":"order"`)-strings.Count(lookUps, `"fact":true`) != 2 {
		t.Errorf("two returns should each have one step that looks the order up: %s", lookUps)
	}
	s.run("call", "support", "get_order", "--user", "cust_1", "--arguments", `{"order_id":"ord_1001"}`).exits(0, `"refunded":296.00`)
}

func TestADocumentIsReadAfterAKill(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	reading := make(chan struct{})
	url := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			close(reading)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, "Postage is free.")
	})
	s := serve(t, "--config", abs(t, "../examples/knowledge.yaml"))
	const documents = "/knowledge_bases/handbook/documents"
	s.fetch("POST", "/api/v1"+documents+"?wait=0s", fmt.Sprintf(`{"name":"postage","url":%q}`, url))
	<-reading
	s.crash()
	s = s.restart()
	contains(t, s.get(documents+"/postage?wait=30s"), `"status":"succeeded"`)
	s.run("call", "librarian", "search_handbook", "--arguments", `{"query":"postage"}`).exits(0, "Postage is free.")
}

// The servers that the examples name are played by one that nothing calls.
func TestTheExamplesApply(t *testing.T) {
	t.Parallel()
	s, url := serve(t), upstream(t, nil)
	files, err := filepath.Glob("../examples/*.yaml")
	if check(t, err); len(files) == 0 {
		t.Fatal("there are no examples")
	}
	env := append(s.env(), "SEARXNG_URL="+url, "SHOPIFY_STORE="+url, "SHOPIFY_CLIENT_ID=app", "SHOPIFY_CLIENT_SECRET=secret")
	for _, file := range files {
		launch(t, env, binary, "apply", abs(t, file)).exits(0, "created")
	}
}
