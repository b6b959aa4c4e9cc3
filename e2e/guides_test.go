package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/examples/shop"
)

// refunder plays a model that asks for a large refund if it is offered the tool, and then repeats the result.
func refunder(w http.ResponseWriter, r *http.Request) {
	asked, _ := io.ReadAll(r.Body)
	message := `"content":"I have no such tool."`
	if _, result, ok := strings.Cut(string(asked), `"tool_call_id":"call_1",`); ok {
		message, _, _ = strings.Cut(result, `}],"tools"`)
	} else if strings.Contains(string(asked), `"name":"refund_order"`) {
		message = fmt.Sprintf(`"tool_calls":[{"id":"call_1","function":{"name":"refund_order","arguments":%q}}]`,
			`{"order_id":"ord_1001","amount":75}`)
	}
	_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant",%s}}]}`, message)
}

func TestTheGuidesOwnLoopWaitsForStaff(t *testing.T) {
	t.Parallel()
	need(t, "npm")
	_, script, _ := strings.Cut(read(t, "../docs/guides/own-loop.md"), "```js\n")
	script, _, _ = strings.Cut(script, "```")
	s := start(t, withAdminKey, "demo")
	env := append(s.env(), "LOOP_KEY="+s.await(`Bearer (\w+)`), "MODEL=any", "MODEL_URL="+upstream(t, refunder))
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "loop.mjs"), []byte(script), 0o600))
	launch(t, nil, "npm", "install", "--offline", "--prefix", folder, abs(t, "../sdk/typescript")).exits(0)
	loop := launch(t, env, "node", filepath.Join(folder, "loop.mjs"), "Refund 75")
	s.run("approvals", "approve", loop.await(`staff approval: (\w+)\n`)).exits(0)
	loop.exits(0, `"amount":75.00`)
}

var (
	codeBlock = regexp.MustCompile("(?s)(?:Save this as `([\\w.]+)`[^`]*)?```(\\w+)\n(.*?)```")
	serving   = regexp.MustCompile(`(?m)^toolcrib serve .*&$`)
)

// follow does what a guide says, in one shell and on free ports, up to a heading. It returns all that was printed.
// A text block is what the commands before it print, with … for anything.
func follow(t *testing.T, guide, until string) string {
	t.Parallel()
	for _, program := range []string{"bash", "curl", "jq", "openssl"} {
		need(t, program)
	}
	api := httptest.NewServer(shop.New("practice-token"))
	t.Cleanup(api.Close)
	text, _, _ := strings.Cut(read(t, "../docs/guides/"+guide+".md"), until)
	text = strings.NewReplacer("127.0.0.1:8081", api.Listener.Addr().String(), "go run ./examples/shop/api &", "",
		"openapi.yaml", "openapi.yaml --base-url "+api.URL,
		"http://127.0.0.1:8080", "$TOOLCRIB_URL", "'http://127.0.0.1:8080", "$TOOLCRIB_URL'").Replace(text)
	shell := launch(t, []string{"TOOLCRIB_LISTEN=127.0.0.1:0"}, "bash")
	shell.enter(fmt.Sprintf("exec 2>&1; trap 'kill %%1; wait' EXIT; ln -s %q .; toolcrib() { %q \"$@\"; }", abs(t, "../examples"), binary))
	printed := ""
	for i, block := range codeBlock.FindAllStringSubmatch(text, -1) {
		switch file, language, content := block[1], block[2], block[3]; {
		case file != "":
			check(t, os.WriteFile(filepath.Join(shell.cmd.Dir, file), []byte(content), 0o600))
		case serving.MatchString(content):
			shell.enter(strings.Replace(content, "toolcrib serve", binary+" serve", 1))
			shell.enter("export TOOLCRIB_URL=" + shell.await(`Toolcrib is ready at (\S+)\n`))
		case language == "sh":
			printed = shell.enter(fmt.Sprintf("echo [%d\n%s\necho %[1]d]", i, content)).await(fmt.Sprintf(`(?s)\[%d\n(.*)%[1]d]`, i))
		case language == "text":
			pattern := strings.NewReplacer("…", ".*", "\n", ".*").Replace(regexp.QuoteMeta(content))
			if !regexp.MustCompile("(?s)" + pattern).MatchString(printed) {
				t.Errorf("the guide shows\n%s\nand its commands printed\n%s", content, printed)
			}
		}
	}
	return shell.exits(0)
}

func TestTheGuideFromAWrittenPolicy(t *testing.T) { follow(t, "written-policy", "`kill %1") }

func TestTheGuideToChangingARule(t *testing.T) { follow(t, "change-a-rule", "`kill %1") }

func TestTheGuideToASupportAgent(t *testing.T) {
	contains(t, follow(t, "support-agent", "## 4."), `"id":"ord_1001"`, "within 60 days", "approvals approve")
}

func TestTheGuideToInternalAPIs(t *testing.T) {
	contains(t, follow(t, "internal-apis", "`kill %1"), "Gooseneck kettle", "/approve/approval_", `"amount":10.00`, `"channel": "mcp"`)
}
