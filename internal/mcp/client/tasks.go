package client

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// task is work that a server goes on with after its response. In 2025-11-25 it stands in the result's member task.
type task struct {
	progress
	ID       string          `json:"taskId"`
	Status   string          `json:"status"`
	Interval float64         `json:"pollIntervalMs"`
	Result   jsonvalue.Raw   `json:"result"`
	Error    *protocol.Error `json:"error"`
	Older    *task           `json:"task"`
}

// use makes one round of a call, and sees any task that comes of it through to its end.
func (s *session) use(ctx context.Context, c call, toolName string) (message, *tool.Failure) {
	s.attend(ctx, c.Log != nil)
	asTask := toolName != "" && s.needsTask(ctx, toolName)
	if asTask {
		c.params = maps.Clone(c.params)
		c.params["task"] = jsonvalue.Object{}
	}
	response, failure := s.exchange(ctx, c)
	var begun task
	if failure != nil || !asTask && s.revision != protocol.Newest || jsonvalue.Load(response.Result, &begun) != nil {
		return response, failure
	}
	switch {
	case begun.Type == "task":
		response, failure = s.poll(ctx, c, begun)
	case asTask && begun.Older != nil:
		begun = *begun.Older
		response, failure = s.exchange(ctx, c.about("tasks/result", begun.ID))
	default:
		return response, nil
	}
	if failure != nil {
		failure.Delivery = tool.Unknown // whatever became of this request, the task had begun
		go s.abandon(c.about("tasks/cancel", begun.ID))
	} else if response.Error != nil {
		failure = refusal(response.Error)
		failure.Message, failure.Delivery = "the MCP server's task failed", tool.Answered
	}
	return response, failure
}

// needsTask asks a server of 2025-11-25, which takes some tools only as tasks and the others only without.
func (s *session) needsTask(ctx context.Context, name string) bool {
	if s.revision == protocol.Newest || !s.has("tasks") {
		return false
	}
	if _, known := s.taskTools.Load(name); !known {
		tools, _ := list[described](ctx, s, "tools/list", "tools") // the call will meet the same failure
		for _, t := range tools {
			s.taskTools.Store(t.Name, t.Execution.Tasks == "required")
		}
	}
	needs, _ := s.taskTools.Load(name)
	return needs == true
}

// about is a request about the call's task.
func (c call) about(method, taskID string) call {
	c.method, c.params, c.write = method, jsonvalue.Object{"taskId": taskID}, false
	c.header = http.Header{protocol.NameHeader: {protocol.ToHeader(taskID)}}
	return c
}

func (s *session) poll(ctx context.Context, c call, state task) (message, *tool.Failure) {
	taskID, answered := state.ID, map[string]bool{}
	for first := true; ; first = false {
		switch maps.DeleteFunc(state.Inputs, func(key string, _ message) bool { return answered[key] }); {
		case state.Status == "completed" && state.Result != nil:
			return message{Result: state.Result}, nil
		case state.Status == "failed" && !first, state.Status == "cancelled":
			return message{Error: cmp.Or(state.Error, protocol.InternalError.Errorf("it is %s", state.Status))}, nil
		case len(state.Inputs) > 0:
			if failure := s.update(ctx, c.about("tasks/update", taskID), state.Inputs, answered); failure != nil {
				return message{}, failure
			}
		case !first:
			select {
			case <-time.After(time.Duration(min(max(cmp.Or(state.Interval, 500), 50), 5000)) * time.Millisecond):
			case <-ctx.Done():
				return message{}, outbound.Explain(ctx, ctx.Err())
			}
		}
		result, failure := s.request(ctx, c.about("tasks/get", taskID))
		if state = (task{}); failure == nil && (jsonvalue.Load(result, &state) != nil || state.Status == "") {
			failure = malformed("it is not the state of a task")
		}
		if failure != nil {
			return message{}, failure
		}
	}
}

func (s *session) update(ctx context.Context, c call, inputs map[string]message, answered map[string]bool) *tool.Failure {
	answers, failure := c.answer(inputs)
	if failure != nil {
		return failure
	}
	for key := range answers {
		answered[key] = true
	}
	c.params["inputResponses"] = answers
	_, failure = s.request(ctx, c)
	return failure
}

func (s *session) abandon(cancel call) {
	ctx, stop := context.WithTimeout(s.life, farewell)
	defer stop()
	cancel.handling = handling{header: cancel.header}
	_, _ = s.request(ctx, cancel)
}
