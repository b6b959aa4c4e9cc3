package selection

import (
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const (
	maxMatches = 5
	// maxBound keeps a conversation's searches within what providers take.
	maxBound = 110
)

var searchTool = tool.Definition{
	Meta: meta.Meta{Name: tool.SearchTools},
	Description: "Finds tools that are not bound yet, and makes them callable on your next step. " +
		"Give a tool's exact name, or describe the capability that you need.",
	InputSchema: jsonvalue.Raw(`{"type":"object","properties":{"query":{"type":"string","minLength":1,"maxLength":1000,
		"description":"A tool's exact name, or what you want to do."}},"required":["query"]}`),
	Widget: tool.Widget{Status: "Looking for the right tool..."},
}

type match struct {
	catalog.Declaration
	CallWith string `json:"call_with,omitzero"`
}

type found struct {
	Tools []match `json:"tools"`
	Note  string  `json:"note"`
}

func (s *Service) searchTools(ctx context.Context, caller *tool.Caller, arguments jsonvalue.Raw) (tool.Result, error) {
	var ask struct {
		Query string `json:"query"`
	}
	if err := jsonvalue.Load(arguments, &ask); err != nil {
		return tool.Result{}, err
	}
	agent, err := s.catalog.AgentOf(caller)
	if err != nil {
		return tool.Result{}, err
	}
	usable := func(name string) bool {
		attachment := agent.Attachment(name)
		return attachment != nil && attachment.Withheld(caller) == ""
	}
	matches := []string{strings.TrimSpace(ask.Query)}
	if !usable(matches[0]) {
		if matches, _, err = s.rank(ctx, agent, catalog.Hybrid, ask.Query, maxMatches, usable); err != nil {
			return tool.Result{}, err
		}
	}
	answer := found{Note: "No tool matches. Try other words, or tell the user that you cannot do this."}
	for _, name := range matches {
		attachment := agent.Attachment(name)
		m := match{Declaration: catalog.Declaration{Name: name, Description: attachment.Description, InputSchema: attachment.Visible}}
		if caller.Channel == tool.ChannelMCP {
			m.CallWith = map[bool]string{true: tool.CallRead, false: tool.CallWrite}[attachment.Safety.IsRead()]
		}
		answer.Tools = append(answer.Tools, m)
		answer.Note = "You can call these tools now."
	}
	return tool.Result{Content: jsonvalue.Encode(answer), JSON: true}, s.widen(ctx, caller, matches)
}

// widen adds tools to a conversation's bound set, if it has one.
func (s *Service) widen(ctx context.Context, caller *tool.Caller, names []string) error {
	if caller.Conversation == "" || len(names) == 0 {
		return nil
	}
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(caller.Scope()); err != nil {
			return err
		}
		conversation, err := tx.Conversation(caller.Scope())
		if err != nil || conversation.Binding == nil {
			return err
		}
		conversation.Binding.Tools = firstDistinct(slices.Concat(names, conversation.Binding.Tools), maxBound)
		return tx.SetBinding(caller, conversation.Binding)
	})
}
