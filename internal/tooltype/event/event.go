// Package event is the tool type that the visitor's page answers.
package event

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Compile is the type's [tool.Compiler].
func Compile(_ string, definition *tool.Definition) (tool.Executor, error) {
	switch {
	case definition.Auth.IsSet():
		return nil, fault.At("auth", "an event goes to the visitor's page, which must get no credential")
	case definition.Controls.Cache.TTL > 0:
		return nil, fault.At("controls.cache", "a page's answer cannot be cached")
	}
	return executor{definition.Event}, nil
}

type executor struct{ *tool.EventSpec }

func (executor) Needs() tool.Needs { return tool.Needs{} }

func (e executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	input := jsonvalue.Encode(invocation.Arguments)
	if len(input) > tool.MaxEventPayload {
		return nil, tool.EventTooLarge.Errorf("the input has %d bytes, and a page is sent at most %d", len(input), tool.MaxEventPayload)
	}
	return request{tool.Question{Name: e.Name, Mode: e.Mode, Input: input, Wait: e.Deadline()}}, nil
}

type request struct{ question tool.Question }

func (r request) Preview() tool.Preview {
	return tool.Preview{Method: "EVENT", URL: r.question.Name, Body: string(r.question.Input)}
}

func (r request) Send(context.Context) (tool.Result, *tool.Failure) {
	return tool.Result{Question: &r.question}, nil
}
