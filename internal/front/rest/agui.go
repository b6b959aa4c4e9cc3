package rest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// AGUIInput is what an AG-UI client posts in place of a message and a conversation.
type AGUIInput struct {
	ThreadID       string          `json:"threadId,omitzero" doc:"AG-UI: the conversation."`
	Messages       []jsonvalue.Raw `json:"messages,omitempty" doc:"AG-UI: the last of the user's is the message. The server has the others."`
	ForwardedProps jsonvalue.Raw   `json:"forwardedProps,omitzero" doc:"AG-UI: its user is the end user."`
	Resume         []Resumed       `json:"resume,omitempty" doc:"AG-UI: answers to the interrupts of the thread's paused run."`

	RunID           jsonvalue.Raw `json:"runId,omitzero" doc:"AG-UI; not used."`
	ParentRunID     jsonvalue.Raw `json:"parentRunId,omitzero" doc:"AG-UI; not used."`
	ProtocolVersion jsonvalue.Raw `json:"protocolVersion,omitzero" doc:"AG-UI; not used."`
	State           jsonvalue.Raw `json:"state,omitzero" doc:"AG-UI; not used."`
	Tools           jsonvalue.Raw `json:"tools,omitzero" doc:"AG-UI; not used, as the agent has its own."`
	Context         jsonvalue.Raw `json:"context,omitzero" doc:"AG-UI; not used."`
}

// Resumed answers one interrupt.
type Resumed struct {
	InterruptID string        `json:"interruptId"`
	Status      string        `json:"status" enum:"resolved,cancelled"`
	Payload     jsonvalue.Raw `json:"payload,omitzero" doc:"For an approval, {approved: true or false}; for an event, its result."`
	Metadata    jsonvalue.Raw `json:"metadata,omitzero" doc:"Not used."`
}

// takeAGUI fills the request's own fields. The message's id is its idempotency key, so a run that is sent again runs once.
func (r *RunRequest) takeAGUI(key *string) error {
	r.Conversation = cmp.Or(r.Conversation, r.ThreadID)
	var forwarded access.Acting
	if jsonvalue.Load(r.ForwardedProps, &forwarded) == nil && r.User.ID == "" {
		r.User = forwarded.User
	}
	for i, raw := range slices.Backward(r.Messages) {
		var message struct {
			ID      string        `json:"id"`
			Role    string        `json:"role"`
			Content jsonvalue.Raw `json:"content"`
		}
		if r.Message != "" || jsonvalue.Load(raw, &message) != nil || message.Role != "user" {
			continue
		}
		if *key = cmp.Or(*key, message.ID); jsonvalue.Load(message.Content, &r.Message) == nil {
			break
		}
		var parts []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		}
		err := jsonvalue.Load(message.Content, &parts)
		var texts []string
		for _, part := range parts {
			if texts = append(texts, part.Text); part.Type != "text" {
				err = fault.At("", "is not text")
			}
		}
		if r.Message = strings.Join(texts, "\n"); err != nil {
			return fault.At(fault.Index("messages", i)+".content", "must be text, or parts that are all text")
		}
		break
	}
	return nil
}

// resumeRun answers what the conversation's latest run waited for, and follows it from its last pause.
func (a *API) resumeRun(ctx context.Context, by *access.Principal, caller *tool.Caller, answers []Resumed) (*huma.StreamResponse, error) {
	run, pause, err := a.Runner.LastPause(caller)
	if err != nil {
		return nil, err
	}
	for i, answer := range answers {
		if err := a.answerInterrupt(by, answer); err != nil {
			return nil, fault.Under(fault.Index("resume", i), err)
		}
	}
	return a.followRun(ctx, by, &Following{Identified: Identified{run}, After: pause})
}

func (a *API) answerInterrupt(by *access.Principal, answer Resumed) error {
	if strings.HasPrefix(answer.InterruptID, "event_") {
		if err := by.Need(access.Write); err != nil {
			return err
		}
		given := pipeline.Answer{Result: answer.Payload}
		if answer.Status == "cancelled" {
			given = pipeline.Answer{Error: "The user cancelled."}
		}
		return a.answerTestEvent(context.Background(), by, &Answering{Identified{answer.InterruptID}, given})
	}
	var payload struct {
		Approved *bool `json:"approved"`
	}
	decision := pipeline.Decision{Decision: "deny"}
	if answer.Status != "cancelled" {
		if jsonvalue.Load(answer.Payload, &payload) != nil || payload.Approved == nil {
			return fault.At("payload", `must be {"approved": true} or {"approved": false}`)
		}
		if *payload.Approved {
			decision.Decision = "approve"
		}
	}
	_, err := a.answer(by, answer.InterruptID, decision)
	return err
}
