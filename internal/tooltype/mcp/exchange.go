package mcp

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

type asker = func(tool.ServerQuestion) tool.QuestionAnswer

// exchange is a request to a server. It outlasts its attempt when the server asks a question,
// as an older server waits for the answer with the request open.
type exchange struct {
	server    string
	cancel    context.CancelFunc
	questions chan asked
	// done is closed once there is a result or a failure.
	done    chan struct{}
	result  tool.Result
	failure *tool.Failure
}

type asked struct {
	question tool.ServerQuestion
	answer   chan tool.QuestionAnswer
}

func begin(ctx context.Context, server string, work func(context.Context, asker) (tool.Result, *tool.Failure)) *exchange {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e := &exchange{server: server, cancel: cancel, questions: make(chan asked), done: make(chan struct{})}
	ask := func(question tool.ServerQuestion) tool.QuestionAnswer {
		put := asked{question, make(chan tool.QuestionAnswer, 1)}
		for queue := e.questions; ; queue = nil {
			select {
			case queue <- put:
			case answer := <-put.answer:
				return answer
			case <-life.Done():
				return tool.QuestionAnswer{Action: tool.Dismiss}
			}
		}
	}
	go func() {
		defer close(e.done)
		defer cancel()
		if err := fault.Contain(func() error {
			e.result, e.failure = work(life, ask)
			return nil
		}); err != nil {
			e.failure = &tool.Failure{Code: tool.UpstreamError, Message: "its answer could not be read"}
		}
	}()
	return e
}

// next waits for the end, or for the next question.
func (e *exchange) next(ctx context.Context) (tool.Result, *tool.Failure) {
	select {
	case put := <-e.questions:
		put.question.Server = e.server
		resume := func(ctx context.Context, answer tool.QuestionAnswer) (tool.Result, *tool.Failure) {
			put.answer <- answer
			return e.next(ctx)
		}
		return tool.Result{Asking: &tool.Asking{Question: put.question, Over: e.done, Resume: resume, Drop: e.cancel}}, nil
	case <-ctx.Done():
		e.cancel()
		if <-e.done; e.failure != nil && e.failure.Code == tool.Cancelled {
			cause := outbound.Explain(ctx, ctx.Err())
			e.failure.Code, e.failure.Message, e.failure.Transient = cause.Code, cause.Message, cause.Transient
		}
	case <-e.done:
	}
	if e.failure != nil {
		e.failure.Message = fmt.Sprintf("MCP server %s: %s", e.server, e.failure.Message)
	}
	return e.result, e.failure
}
