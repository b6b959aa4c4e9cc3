package agent

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// repetition refuses a call that the turn has made twice in a row with the same result, or once with
// an answer that asking again cannot improve. Polling whose result changes goes on.
func (t *turn) repetition(step, index int) *tool.Error {
	call := t.row.Steps[step].Calls[index]
	arguments := t.canonical(step, index)
	same := func(step, index int) bool {
		return t.row.Steps[step].Calls[index].Name == call.Name && t.canonical(step, index) == arguments
	}
	for i := range index {
		if same(step, i) && t.changes(call.Name) {
			return tool.RepeatedCall.Errorf("you asked for this very write twice in one step, and it runs only once")
		}
	}
	var results []tool.StepCall
	for s, earlier := range t.row.Steps[:step] {
		for i, other := range earlier.Calls {
			switch {
			case same(s, i):
				if other.Code != tool.RepeatedCall && other.Code != tool.ToolNotBound {
					results = append(results, other)
				}
			case other.Code == "" && t.changes(other.Name) && !t.changes(call.Name):
				results = nil // after a write, the same read is a new question
			}
		}
	}
	n := len(results)
	switch {
	case n > 0 && (results[n-1].Code == tool.OutcomeUnknown || results[n-1].Code == tool.ApprovalDenied):
		return tool.RepeatedCall.Errorf("this call ended as %s earlier in the turn, and must not be repeated; tell the user", results[n-1].Code)
	case n > 0 && results[n-1].TookEffect:
		return tool.RepeatedCall.Errorf(
			"this call took effect earlier in the turn, though it ended with an error, and must not be repeated; tell the user")
	case n > 1 && gist(results[n-1]) == gist(results[n-2]):
		return tool.RepeatedCall.Errorf("you have made this call twice with the same result; use that result, or try something else")
	}
	return nil
}

// changes reports whether a tool can alter what a later call returns.
func (t *turn) changes(name string) bool {
	attachment := t.agent.Attachment(name)
	return attachment != nil && !attachment.Safety.IsRead()
}

func (t *turn) canonical(step, index int) string {
	arguments, known := t.canonicals[[2]int{step, index}]
	if !known {
		arguments = t.arguments(step, index)
		if parsed, err := jsonvalue.ParseObject([]byte(arguments)); err == nil {
			arguments = string(jsonvalue.Encode(parsed))
		}
		t.canonicals[[2]int{step, index}] = arguments
	}
	return arguments
}

// gist is a result without its handle, which is new each time.
func gist(call tool.StepCall) string { return strings.Replace(call.Result, call.Handle, "", 1) }
