package records

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// maxPage is the widest range that one call may ask for.
const maxPage = 100_000

var historyTool = tool.Definition{
	Meta: meta.Meta{Name: tool.ToolHistory},
	Description: "Reads part of an earlier, long tool result that you got as a preview with a handle such as #641. " +
		"Give a JSON pointer, a character range, or both. Use it rather than calling the tool again.",
	InputSchema: jsonvalue.Raw(`{"type":"object","properties":{
		"handle":{"type":"string","description":"The handle from the preview, such as #641."},
		"pointer":{"type":"string","description":"A JSON pointer into the result, such as /orders/12."},
		"start":{"type":"integer","minimum":0,"maximum":1000000000,"description":"The first character to read, from 0."},
		"end":{"type":"integer","minimum":1,"maximum":1000000000,"description":"The character to stop before; 8000 after start unless set."}
	},"required":["handle"]}`),
	Widget: tool.Widget{Status: "Looking through an earlier result..."},
}

// WholeResult is a call's content without the shortening that a model gets.
func (s *Service) WholeResult(organisation string, call *tool.Call) (string, error) {
	if call.Handle == "" {
		return call.Content, nil
	}
	stored, err := s.result(organisation, call.Handle)
	if err != nil {
		return "", err
	}
	return string(stored.Content), nil
}

func (s *Service) result(organisation, handle string) (*store.StoredResult, error) {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(handle), "#"), 10, 64)
	if err != nil {
		return nil, fault.NotFound.New("there is no such result")
	}
	return s.store.Result(organisation, number)
}

func (s *Service) readHistory(_ context.Context, caller *tool.Caller, arguments jsonvalue.Raw) (tool.Result, error) {
	var ask struct {
		Handle  string `json:"handle"`
		Pointer string `json:"pointer"`
		Start   int    `json:"start"`
		End     int    `json:"end"`
	}
	if err := jsonvalue.Load(arguments, &ask); err != nil {
		return tool.Result{}, err
	}
	stored, err := s.result(caller.Organisation, ask.Handle)
	if fault.NotFound.Has(err) || err == nil && stored.Scope != caller.Scope() {
		return tool.Result{}, tool.InvalidArguments.Errorf("this conversation has no result with the handle %.40q", ask.Handle)
	} else if err != nil {
		return tool.Result{}, err
	}
	limit := tool.DefaultMaxCharacters
	if ask.End > 0 {
		limit = maxPage
	}
	part, from, to, total, err := output.Read(stored.Result, ask.Pointer, ask.Start, ask.End, limit)
	switch {
	case err != nil:
		return tool.Result{}, tool.InvalidArguments.Errorf("%v", err)
	case ask.End > 0 && to < min(ask.End, total):
		return tool.Result{}, tool.InvalidArguments.Errorf("one call reads at most %d characters; ask for a narrower range", maxPage)
	case ask.End == 0 && to < total:
		// An explicit range comes bare, so that pages join to the original.
		part += fmt.Sprintf("\n\n[Characters %d to %d of %d. Read on with start %d.]", from, to, total, to)
	}
	return tool.Result{Content: []byte(part), Labels: stored.Labels}, nil
}

// HistoryTool is the built-in with which a model reads the rest of a long result.
func (s *Service) HistoryTool() *catalog.Attachment {
	return catalog.Builtin(historyTool, s.readHistory)
}
