package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// obedient calls the tool that a message names, with the rest as arguments, and then reports the result.
func obedient(request modeltest.Request) modeltest.Reply {
	last := request.Last().Parts[len(request.Last().Parts)-1]
	if last.Result != nil {
		return modeltest.Reply{Text: "Outcome: " + last.Result.Content}
	}
	switch name, arguments, _ := strings.Cut(last.Text, " "); name {
	case "stall":
		return modeltest.Reply{Text: "Let me think", Stall: true}
	case "hello":
		return modeltest.Reply{Text: "Hello\x1b[2J there"}
	case "fail":
		return modeltest.Reply{Status: http.StatusUnauthorized, Error: "no such key"}
	default:
		return modeltest.Reply{Text: "One moment.", Calls: []model.Call{{Name: name, Arguments: arguments}}}
	}
}

// serveClerk starts an agent whose one tool needs the user's approval, and counts the tool's requests.
func serveClerk(t *testing.T) (*server, *atomic.Int32) {
	t.Helper()
	sent := new(atomic.Int32)
	url := upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprint("letter ", sent.Add(1)))
	})
	provider := modeltest.Start(t, model.Compatible, obedient, modeltest.Keyless)
	return serve(t, "--config", write(t, fmt.Sprintf(`
providers: [{name: local, type: openai_compatible, base_url: %q}]
tools:
  - name: post
    description: Posts a letter.
    http: {method: POST, url: %q, body: {to: "{to}"}}
    controls: {approval: user, remember_approval: true}
    widget: {status: Posting your letter}
agents: [{name: clerk, model: {provider: local, name: any}, tools: [post]}]`, provider.BaseURL, url))), sent
}

func TestChatAsksTheUser(t *testing.T) {
	t.Parallel()
	s, sent := serveClerk(t)
	const post = `post {"to":"head office"}`
	chat := s.run("chat", "clerk", "--user", "cust_1").
		enter(strings.Join([]string{post, "no", post, "perhaps", "yes", post, "always", post, "hello"}, "\n"))
	replies := chat.exits(0, "to: head office", "[post: Posting your letter]")
	contains(t, replies, "Outcome: "+tool.DeniedByUser, "Outcome: letter 1", "Outcome: letter 3", `Hello\u001b[2J there`)
	if asked := strings.Count(chat.output(), "[a]lways"); asked != 4 || sent.Load() != 3 {
		t.Errorf("asked %d times and sent %d letters, want 4 and 3:\n%s", asked, sent.Load(), chat.output())
	}
}

func TestChatSurvivesAFailedTurnAndCancelsOnCtrlC(t *testing.T) {
	t.Parallel()
	s, sent := serveClerk(t)
	chat := s.run("chat", "clerk").enter("fail").enter("stall")
	chat.await("Let me think")
	check(t, chat.cmd.Process.Signal(os.Interrupt))
	chat.await(`\[Cancelled\]`)
	chat.enter("hello").exits(0, "PROVIDER_ERROR", "there")
	contains(t, s.get("/runs"), `"code":"CANCELLED"`)

	// Leaving at a question is not a yes.
	s.run("chat", "clerk").enter(`post {"to":"nobody"}`).exits(1, "Allow this?", "[Cancelled]")
	s.run("approvals").exits(0, "Nothing waits")
	if sent.Load() != 0 {
		t.Error("a letter was sent without approval")
	}
}

func TestChatWaitsForStaffThroughAKill(t *testing.T) {
	t.Parallel()
	provider := modeltest.Start(t, model.Compatible, obedient, modeltest.Keyless)
	s := start(t, withAdminKey, "demo", "--data", t.TempDir(), "--model-url", provider.BaseURL, "--model", "any")
	chat := s.run("chat", "support", "--user", "cust_1").enter(`refund_order {"order_id":"ord_1001","amount":75}`)
	approval := chat.await(`Waiting for staff to decide (\w+)\]`)
	s.crash()
	chat.await("reconnecting")
	s.restart().run("approvals", "approve", approval).exits(0)
	if replies := chat.exits(0, `"amount":75.00`); strings.Count(replies, "One moment.") != 1 {
		t.Errorf("the reply was not shown exactly once:\n%s", replies)
	}
}
