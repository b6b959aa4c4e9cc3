package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// refunder plays a model that asks for a large refund if it is offered the tool, and then repeats the result.
func refunder(w http.ResponseWriter, r *http.Request) {
	asked, _ := io.ReadAll(r.Body)
	message := `"content":"I have no such tool."`
	if _, result, ok := strings.Cut(string(asked), `"tool_call_id":"call_1",`); ok {
		message, _, _ = strings.Cut(result, `}],"tools"`)
	} else if strings.Contains(string(asked), `"name":"refund_order"`) {
		message = fmt.Sprintf(`"tool_calls":[{"id":"call_1","function":{"name":"refund_order","arguments":%q}}]`, `{"order_id":"ord_1001","amount":75}`)
	}
	_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s}}]}`, message)
}

func TestTheGuidesOwnLoopWaitsForStaff(t *testing.T) {
	t.Parallel()
	need(t, "node")
	_, script, _ := strings.Cut(read(t, "../docs/guides/own-loop.md"), "```js\n")
	script, _, _ = strings.Cut(script, "```")
	s := start(t, withAdminKey, "demo")
	env := append(s.env(), "LOOP_KEY="+s.await(`Bearer (\w+)`), "MODEL=any", "MODEL_URL="+upstream(t, refunder))
	loop := launch(t, env, "node", "--input-type=module", "--eval", script, "loop.mjs", "Refund 75")
	s.run("approvals", "approve", loop.await(`staff approval: (\w+)\n`)).exits(0)
	loop.exits(0, `"amount":75.00`)
}
