package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

var theOrder = []string{`"id":"ord_1001"`, `"customer_id":"cust_1"`, `"email":"[email]"`, "Gooseneck kettle"}

// demo starts the demo, and takes the admin key from what it prints.
func demo(t *testing.T, env []string, args ...string) *server {
	t.Helper()
	s := start(t, env, append([]string{"demo"}, args...)...)
	s.key = s.await(`TOOLCRIB_API_KEY=(\S+) \S+ approvals`)
	return s
}

// paste runs the printed line that has this text.
func (s *server) paste(text string) *process {
	s.t.Helper()
	return launch(s.t, nil, "sh", "-c", s.await(`(?m)^  (.*`+text+`.*)$`))
}

type mcpSnippet struct {
	Servers map[string]struct {
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	} `json:"mcpServers"`
}

func (s *server) mcpSnippet() string { return s.await(`\{"mcpServers".*`) }

type withHeaders map[string]string

func (headers withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		storetest.Missing(t, program+" is not installed")
	}
}

func TestTheDemosSnippetsReturnAnOrder(t *testing.T) {
	t.Parallel()
	s := demo(t, nil)
	contains(t, s.output(), s.url+"/join#", "--model-url")
	t.Run("call", func(t *testing.T) {
		contains(t, s.paste("call support get_order").exits(0), theOrder...)
	})
	t.Run("curl", func(t *testing.T) {
		need(t, "curl")
		contains(t, parse[tool.Call](t, s.paste("curl ").exits(0)).Content, theOrder...)
	})
	t.Run("MCP", func(t *testing.T) {
		shop := parse[mcpSnippet](t, s.mcpSnippet()).Servers["shop"]
		transport := &mcp.StreamableClientTransport{Endpoint: shop.URL, HTTPClient: &http.Client{Transport: withHeaders(shop.Headers)}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		check(t, err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_order", Arguments: map[string]string{"order_id": "ord_1001"}})
		check(t, err)
		contains(t, result.Content[0].(*mcp.TextContent).Text, theOrder...)
		check(t, session.Close())
	})
}

func TestTheTypeScriptSDKListsAndCallsTheTools(t *testing.T) {
	t.Parallel()
	need(t, "node")
	web, err := filepath.Abs("../web/package.json")
	check(t, err)
	script, err := filepath.Abs("testdata/mcp-client.cjs")
	check(t, err)
	s := demo(t, nil)
	for _, c := range []struct{ name, sdk, negotiation, revision string }{
		{"version 1", "sdk", "", "2025-"},
		{"version 2", "client", "legacy", "2025-"},
		{"version 2, stateless", "client", "auto", "2026-07-28"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := os.Stat("../web/node_modules/@modelcontextprotocol/" + c.sdk); err != nil {
				storetest.Missing(t, "the TypeScript MCP SDK is not installed; run npm ci in web/")
			}
			got := launch(t, nil, "node", script, web, c.sdk, c.negotiation, s.mcpSnippet()).exits(0,
				"revision "+c.revision, "tool search_products reads", "tool list_orders reads", "tool refund_order writes", "error INVALID_ARGUMENTS")
			contains(t, got, theOrder...)
		})
	}
}

func TestALargeRefundWaitsForStaffThroughAKill(t *testing.T) {
	t.Parallel()
	s := demo(t, nil, "--data", t.TempDir())
	refund := func(amount string) *process {
		return s.run("call", "support", "refund_order", "--user", "cust_1", "--arguments", `{"order_id":"ord_1001","amount":`+amount+`}`)
	}
	refund("50").exits(0, `"amount":50.00`)
	asked := s.paste(`call support refund_order.*50\.01`)
	asked.exits(2, "staff approval", "approvals approve")
	approval, snippet, key := asked.await(`approval_\w+`), s.mcpSnippet(), s.key

	s.crash()
	s = s.restart()
	contains(t, s.output(), snippet, key)
	s.paste(" approvals$").exits(0, approval, "amount: 50.01", "Refunds over 50")
	s.key = s.await(`Bearer (\w+)`)
	s.run("approvals", "approve", approval).exits(1, "approve scope")
	s.key = key
	s.run("approvals", "approve", approval).exits(0, `"amount":50.01`)
	s.run("approvals").exits(0, "Nothing waits")
	s.paste("call support get_order").exits(0, `"refunded":50.01`)

	waiting := s.run("call", "support", "refund_order", "--wait", "1m",
		"--user", "cust_1", "--arguments", `{"order_id":"ord_1001","amount":60}`)
	s.run("approvals", "deny", waiting.await(`(approval_\w+)\.`), "--reason", "Outside the returns period").exits(0)
	waiting.exits(1, "APPROVAL_DENIED", "Outside the returns period")
}

func TestTheDemosRefundIsHeldAgainstTheOrder(t *testing.T) {
	t.Parallel()
	s := demo(t, nil)
	refund := func(user, amount string) *process {
		return s.run("call", "support", "refund_order", "--user", user, "--arguments", `{"order_id":"ord_1001","amount":`+amount+`}`)
	}
	s.paste("refund_order.*ord_1002").exits(1, "POLICY_DENIED", "Only an order that has been delivered")
	refund("cust_2", "5").exits(1, "FACT_UNAVAILABLE")
	refund("cust_1", "296.01").exits(1, "POLICY_DENIED", "more than what is left")

	// What is left shrinks while staff decide.
	approval := refund("cust_1", "296").await(`approval_\w+`)
	refund("cust_1", "1").exits(0)
	s.run("approvals", "approve", approval).exits(1, "more than what is left")
	s.paste("call support get_order").exits(0, `"refunded":1.00`)
	lacks(t, s.run("test", abs(t, "../examples/shop/toolcrib.yaml")).exits(0, "5 passed, 0 failed"), "no test fires")
}

func TestTheShopsToolsKeepToTheCustomer(t *testing.T) {
	t.Parallel()
	s := start(t, withAdminKey, "demo")
	lacks(t, s.output(), adminKey)
	s.run("tools", "support").exits(0, "search_products", "withheld: it needs the claim auth.user_id")
	lacks(t, s.run("tools", "support", "--user", "cust_2").exits(0, "refund_order"), "withheld")
	lacks(t, s.run("call", "support", "list_orders", "--user", "cust_2").exits(0, "ord_1003"), "ord_1001")
	lacks(t, s.run("call", "support", "get_order", "--user", "cust_2", "--arguments", `{"order_id":"ord_1001"}`).
		exits(1, "POLICY_DENIED"), "kettle")
	s.run("call", "support", "search_products", "--arguments", `{"query":"mugs"}`).exits(0, "Stoneware mug")
	s.run("call", "support", "search_products", "--arguments", `{"query":"mugs"}`, "--json").exits(0, `"cached":true`)
}

func TestTheDemoTakesAModelAndKeepsALaterChoice(t *testing.T) {
	t.Parallel()
	models := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" || r.Header.Get("Authorization") != "" {
			t.Errorf("%s was asked for with the key %q", r.URL, r.Header.Get("Authorization"))
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"first"},{"id":"second"}]}`)
	}))
	t.Cleanup(models.Close)
	s := start(t, append([]string{"OPENAI_API_KEY=not-for-this-host"}, withAdminKey...),
		"demo", "--data", t.TempDir(), "--model-url", models.URL+"/v1")
	contains(t, s.output(), "first at demo-openai_compatible")
	s.apply(strings.Replace(s.run("export").exits(0), "name: first", "name: chosen", 1)).exits(0, "1 updated")
	s.crash()
	contains(t, s.restart().output(), "chosen at demo-openai_compatible")
}

func TestTheDemoTakesAVendorFromTheEnvironment(t *testing.T) {
	t.Parallel()
	s := demo(t, []string{"ANTHROPIC_API_KEY=never-sent"}, "--model", "named")
	contains(t, s.output(), "named at demo-anthropic")
	lacks(t, s.output()+s.run("export").exits(0, "type: anthropic"), "never-sent")
}
