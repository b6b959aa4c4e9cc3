package agent

import (
	"cmp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	defaultStatus = "Handling your request..."
	maxStatus     = 160
	hiddenName    = "tool"
)

// status is the line that a person sees while a step runs.
type status struct {
	Text       string `json:"text"`
	Tool       string `json:"tool,omitzero"`
	ToolCallID string `json:"toolCallId,omitzero"`
}

func (t *turn) showStatus(s status) {
	if !t.agent.Response.HideStatus {
		t.stream.status(s)
	}
}

// showCalls announces a step's calls, each with its tool's own line or else the model's reasoning.
func (t *turn) showCalls(step tool.Step) {
	for _, call := range step.Calls {
		s := status{Text: cmp.Or(headline(step.Reasoning), headline(step.Text), defaultStatus), Tool: call.Name, ToolCallID: call.ID}
		if attachment := cmp.Or(t.pipeline.Builtin(call.Name), t.agent.Attachment(call.Name)); attachment != nil {
			s.Text = cmp.Or(attachment.Widget.Status, s.Text)
		}
		if t.agent.Response.HideToolName {
			s.Tool, s.Text, call.Name = "", strings.ReplaceAll(s.Text, cmp.Or(call.Name, hiddenName), hiddenName), hiddenName
		}
		t.stream.call(call)
		t.showStatus(s)
	}
}

func headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.Trim(line, "*# "))
	if len(runes) > maxStatus {
		return string(runes[:maxStatus]) + "..."
	}
	return string(runes)
}
