package selection

import (
	"context"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

const (
	maxLearnedLength = 300
	// One user, or all anonymous ones together, cannot crowd out what a tool has learned from others.
	learnedPerUser = 10
	learnedPerTool = 100
)

// Learn keeps the request behind a successful call as an example of its tool.
func (s *Service) Learn(caller *tool.Caller, call *tool.Call) {
	if call.Status != tool.Succeeded || call.Fact || caller.Conversation == "" || tool.IsReserved(call.Tool) {
		return
	}
	agent, err := s.catalog.AgentOf(caller)
	if err != nil || !agent.Selection.Learn || agent.Attachment(call.Tool) == nil {
		return
	}
	learned, toolID := false, agent.Attachment(call.Tool).ID
	err = s.store.Write(context.Background(), func(tx *store.Tx) error {
		conversation, err := tx.Conversation(caller.Scope())
		if err != nil || conversation.Binding == nil || conversation.Binding.Request == "" {
			return err
		}
		learned, err = tx.Learn(caller.Organisation, store.LearnedRequest{
			ID: id.New("learned"), ToolID: toolID, Tool: call.Tool, User: call.User, UserPool: call.UserPool,
			Text: conversation.Binding.Request, CreatedAt: time.Now().UTC().Truncate(time.Second),
		}, learnedPerUser, learnedPerTool)
		return err
	})
	if err != nil {
		slog.Warn("a request could not be learned", "call", call.ID, "error", err)
	} else if learned {
		s.touch(caller.Organisation, toolID)
	}
}

// Erase forgets learned requests.
func (s *Service) Erase(ctx context.Context, organisation string, filter store.LearnedFilter) error {
	var toolIDs []string
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		toolIDs, err = tx.Unlearn(organisation, filter)
		return err
	})
	s.touch(organisation, toolIDs...)
	return err
}

// Learned lists learned requests from the latest.
func (s *Service) Learned(organisation string, filter store.LearnedFilter, page store.Page) (store.List[store.LearnedRequest], error) {
	return s.store.LearnedRequests(organisation, filter, page)
}
