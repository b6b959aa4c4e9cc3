package rest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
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

// resumeRun answers what a run of the conversation waited for, and follows it from there. Nothing is answered unless all can be read.
func (a *API) resumeRun(ctx context.Context, by *access.Principal, caller *tool.Caller, answers []Resumed) (*huma.StreamResponse, error) {
	ids, steps := make([]string, len(answers)), make([]func() error, len(answers))
	for i, answer := range answers {
		ids[i] = answer.InterruptID
	}
	pause, err := a.Runner.PauseFor(caller, ids)
	if err != nil {
		return nil, err
	}
	for i, answer := range answers {
		if steps[i], err = a.answering(ctx, by, pause.Interrupts[i], answer); err != nil {
			return nil, fault.Under(fault.Index("resume", i), err)
		}
	}
	for i, step := range steps {
		if err := step(); err != nil {
			return nil, fault.Under(fault.Index("resume", i), err)
		}
	}
	return a.followRun(ctx, by, &Following{Identified: Identified{pause.Run}, After: pause.Event})
}

// answering returns what gives the answer. That comes from the end user's page, so it is never staff's, whatever the key may do.
func (a *API) answering(ctx context.Context, by *access.Principal, asked agent.Interrupt, answer Resumed) (func() error, error) {
	var payload struct {
		Approved *bool `json:"approved"`
	}
	_ = jsonvalue.Load(answer.Payload, &payload) // only an approval's has this form
	cancelled, decision := answer.Status == "cancelled", pipeline.Decision{Decision: "deny"}
	switch {
	case asked.Metadata.Event != "":
		given := pipeline.Answer{Result: answer.Payload}
		if cancelled {
			given = pipeline.Answer{Error: "The user cancelled."}
		}
		return func() error { return a.answerTestEvent(ctx, by, &Answering{Identified{asked.ID}, given}) }, by.Need(access.Write)
	case asked.Metadata.Question != nil:
		given := tool.QuestionAnswer{Action: tool.Accept, Content: answer.Payload}
		if cancelled {
			given.Action = tool.Dismiss
		}
		return func() error {
			_, err := a.Pipeline.AnswerQuestion(ctx, deciderOf(by), asked.ID, given)
			return err
		}, nil
	case asked.Metadata.Kind == tool.ByStaff && (cancelled || payload.Approved != nil):
		return nil, fault.At("", "staff approval is never the end user's to give or refuse; to wait for it, resolve it with no payload")
	case asked.Metadata.Kind == tool.ByStaff:
		return func() error { return nil }, nil
	case cancelled:
	case payload.Approved == nil:
		return nil, fault.At("payload", `must be {"approved": true} or {"approved": false}`)
	case *payload.Approved:
		decision.Decision = "approve"
	}
	return func() error {
		_, err := a.answer(by, asked.ID, decision)
		return err
	}, nil
}
