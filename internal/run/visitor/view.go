package visitor

import (
	"cmp"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Item is one thing that a widget shows or does. It holds nothing that the visitor may not see.
type Item struct {
	Type string `json:"type" enum:"queued,turn,resumed,text,discard,status,tool,tool_result,file,connect,waiting,done,event,live" doc:"queued: the visitor's text waits for its turn. turn: a turn begins, with the visitor's text unless it is a follow-up. resumed: it goes on after waiting. text: more of the message id. discard: drop the message id. status: the line to show while the model works. tool, tool_result: the call id starts, ends; a result comes again when more is known. file: the call id ended, and made the document file, called name. connect: the call id ended, as the visitor must first connect the account name at url. waiting: the turn waits, for these approvals if any. done: it is over. event: claim the event id. live: the history has been sent."`
	Run  string `json:"run,omitzero"`
	ID   string `json:"id,omitzero"`
	Text string `json:"text,omitzero"`

	Label  string `json:"label,omitzero"`
	Icon   string `json:"icon,omitzero"`
	Input  string `json:"input,omitzero" doc:"With full visibility only, as is output."`
	Output string `json:"output,omitzero"`
	Failed bool   `json:"failed,omitzero"`
	// Effect is set for a call that gave the agent no result.
	Effect Effect `json:"effect,omitzero" enum:"none,unknown,done" doc:"What is known of a call that failed or was stopped."`

	Approvals []Card         `json:"approvals,omitempty"`
	Name      string         `json:"name,omitzero"`
	File      string         `json:"file,omitzero"`
	URL       string         `json:"url,omitzero"`
	Mode      tool.EventMode `json:"mode,omitzero" enum:"wait,async"`
}

// Card is an approval or a question as its visitor sees it. One for staff has no id and no prompt.
type Card struct {
	ID          string               `json:"id,omitzero"`
	Call        string               `json:"call" doc:"The id in its tool and tool_result items."`
	Kind        tool.Approver        `json:"kind" enum:"user,staff"`
	Question    *tool.ServerQuestion `json:"question,omitzero" doc:"Set when the card is a server's question, and no approval."`
	Label       string               `json:"label,omitzero"`
	Prompt      string               `json:"prompt,omitzero"`
	CanRemember bool                 `json:"can_remember,omitzero"`
	ExpiresAt   time.Time            `json:"expires_at"`
}

// view filters a run's events by each tool's visibility.
type view struct {
	run     *tool.Run
	agent   *catalog.Agent
	builtin func(string) *catalog.Attachment
}

// item is empty when the visitor is shown nothing of the event.
func (v view) item(event agent.Event, first bool) Item {
	switch event.Type {
	case agent.RunStarted:
		if !first {
			return Item{Type: "resumed"}
		}
		if v.run.FollowUp {
			return Item{Type: "turn"}
		}
		return Item{Type: "turn", Text: v.run.Message}
	case agent.TextContent:
		return Item{Type: "text", ID: event.MessageID, Text: event.Delta}
	case agent.Custom:
		return v.custom(event)
	case agent.CallResult:
		return v.result(event.ToolCallID)
	case agent.RunError:
		return Item{Type: "done", Failed: true}
	case agent.RunFinished:
		if len(event.Outcome.Interrupts) > 0 {
			return v.waiting(event.Outcome.Interrupts)
		}
		return Item{Type: "done"}
	}
	return Item{}
}

func (v view) custom(event agent.Event) Item {
	var value struct {
		Text       string `json:"text"`
		MessageID  string `json:"messageId"`
		ToolCallID string `json:"toolCallId"`
	}
	switch {
	case jsonvalue.Load(event.Value, &value) != nil:
		return Item{}
	case event.Name == agent.DiscardEvent:
		return Item{Type: "discard", ID: value.MessageID}
	case value.ToolCallID == "":
		return Item{Type: "status", Text: value.Text}
	}
	call, t := v.visible(value.ToolCallID)
	if t == nil {
		return Item{}
	}
	item := Item{Type: "tool", ID: call.ID, Text: value.Text, Label: v.label(t), Icon: t.Widget.Icon}
	if args, err := jsonvalue.ParseObject([]byte(call.Arguments)); err == nil && t.Widget.Visibility == "full" && t.Input != nil {
		item.Input = string(jsonvalue.Encode(t.Input.Conceal(args)))
	}
	return item
}

func (v view) result(callID string) Item {
	call, t := v.visible(callID)
	if call.Connect != nil {
		return Item{Type: "connect", ID: call.ID, Name: call.Connect.Connection, URL: call.Connect.URL}
	}
	if file := new(tool.File); call.Name == tool.CreateDocumentTool && call.Code == "" && jsonvalue.Load([]byte(call.Result), file) == nil {
		return Item{Type: "file", ID: call.ID, File: file.ID, Name: file.Name}
	}
	if t == nil {
		return Item{}
	}
	item := Item{Type: "tool_result", ID: call.ID, Failed: call.Code != ""}
	// An error can name rules and settings, so the visitor gets only the agent's account of it.
	if t.Widget.Visibility == "full" && t.Safety != tool.SensitiveRead && t.Event == nil && !item.Failed {
		item.Output = call.Result
	}
	return item
}

func (v view) waiting(interrupts []agent.Interrupt) Item {
	item := Item{Type: "waiting"}
	for _, interrupt := range interrupts {
		card := Card{Call: interrupt.ToolCallID, Kind: interrupt.Metadata.Kind, ExpiresAt: interrupt.ExpiresAt}
		if _, t := v.visible(interrupt.ToolCallID); t != nil {
			card.Label = v.label(t)
		}
		if card.Kind == tool.ByUser {
			card.ID, card.Prompt, card.CanRemember = interrupt.ID, interrupt.Message, interrupt.Metadata.CanRemember
		}
		if question := interrupt.Metadata.Question; question != nil {
			card.ID, card.Kind, card.Question = question.ID, tool.ByUser, question
		}
		if card.Kind != "" {
			item.Approvals = append(item.Approvals, card)
		}
	}
	return item
}

// visible returns a call and its tool, or no tool when the call is hidden.
func (v view) visible(callID string) (tool.StepCall, *catalog.Attachment) {
	call := v.call(callID)
	t := cmp.Or(v.builtin(call.Name), v.agent.Attachment(call.Name))
	if t == nil || t.Widget.Visibility == "hidden" || v.agent.Response.HideStatus {
		return call, nil
	}
	return call, t
}

func (v view) call(callID string) (found tool.StepCall) {
	for _, step := range v.run.Steps {
		for _, call := range step.Calls {
			if call.ID == callID {
				found = call
			}
		}
	}
	return found
}

func (v view) label(t *catalog.Attachment) string {
	if v.agent.Response.HideToolName || tool.IsReserved(t.Name) {
		return t.Widget.Label
	}
	return t.Title()
}
