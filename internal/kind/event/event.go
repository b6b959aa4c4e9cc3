// Package event is the tool type that the visitor's page answers.
package event

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/fault"
	"github.com/toolcrib/toolcrib/internal/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/kind"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Compile is the type's [kind.Compiler].
func Compile(_ string, definition *tool.Definition) (kind.Executor, error) {
	switch {
	case definition.Auth.IsSet():
		return nil, fault.At("auth", "an event goes to the visitor's page, which must get no credential")
	case definition.Controls.Cache.TTL > 0:
		return nil, fault.At("controls.cache", "a page's answer cannot be cached")
	}
	return executor{definition.Event}, nil
}

type executor struct{ *tool.EventSpec }

func (executor) Needs() kind.Needs { return kind.Needs{} }

func (e executor) Prepare(invocation kind.Invocation) (kind.Request, error) {
	input := jsonvalue.Encode(invocation.Arguments)
	if len(input) > tool.MaxEventPayload {
		return nil, tool.EventTooLarge.Errorf("the input has %d bytes, and a page is sent at most %d", len(input), tool.MaxEventPayload)
	}
	return request{kind.Question{Name: e.Name, Mode: e.Mode, Input: input, Wait: e.Deadline()}}, nil
}

type request struct{ question kind.Question }

func (r request) Preview() kind.Preview {
	return kind.Preview{Method: "EVENT", URL: r.question.Name, Body: string(r.question.Input)}
}

func (r request) Send(context.Context) (kind.Result, *kind.Failure) {
	return kind.Result{Question: &r.question}, nil
}
