package mcpsync

import (
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// lookAtAwaited has those of the servers checked whose tools have yet to be made, as far as the caller can list them.
func (s *Service) lookAtAwaited(snapshot *catalog.Snapshot, servers []*catalog.Entry, caller *tool.Caller) map[*check]bool {
	checks := map[*check]bool{}
	for _, server := range servers {
		if slices.Contains(snapshot.Awaited(), server) && (!personal(server) || caller.User.ID != "") {
			checks[s.look(snapshot, server, caller, callAge, wholeServer)] = true
		}
	}
	return checks
}

// TakeIn has the tools made of the servers that have just been attached whole. It waits a moment for that.
func (s *Service) TakeIn(ctx context.Context, snapshot *catalog.Snapshot) {
	for c := range s.lookAtAwaited(snapshot, snapshot.Awaited(), &tool.Caller{Organisation: snapshot.Organisation}) {
		c.wait(ctx, patience)
	}
}

// Await returns when the tools of the caller's whole servers have been made, or cannot be.
func (s *Service) Await(ctx context.Context, caller *tool.Caller) {
	if agent, err := s.catalog.AgentOf(caller); err == nil {
		for c := range s.lookAtAwaited(agent.Snapshot, agent.Servers, caller) {
			c.wait(ctx, longest)
		}
	}
}

// takeIn makes the tools of a server that is awaited. It gives the others that are a moment, so
// that a name which two of them have gets the prefix on both, whichever was quicker.
func (s *Service) takeIn(own *check) error {
	snapshot := own.snapshot
	if !slices.Contains(snapshot.Awaited(), own.server) {
		return nil
	}
	waiting, cancel := context.WithTimeout(s.life, patience+time.Second)
	defer cancel()
	contested := map[string]bool{}
	others := slices.DeleteFunc(slices.Clone(snapshot.Awaited()), func(server *catalog.Entry) bool { return server == own.server })
	for other := range s.lookAtAwaited(snapshot, others, &tool.Caller{Organisation: snapshot.Organisation}) {
		select {
		case <-other.listed:
			for i := 0; other.offers != nil && i < len(other.offers.Items); i++ {
				contested[other.offers.Items[i].Tool] = true
			}
		case <-waiting.Done():
		}
	}
	_, _, err := s.catalog.Change(s.life, snapshot.Organisation, "MCP server "+own.server.Name(), func(draft *catalog.Draft) error {
		server := draft.Snapshot().Lookup(catalog.MCPServers, own.server.Name())
		if !sameServer(server, own.server) || draft.Snapshot().Taken(server) {
			return nil
		}
		return draft.Take(server, own.offers, contested)
	})
	return err
}

// Accept makes tools of all that a server has added, and pins its instructions. With a digest, it must offer just what it did then.
func (s *Service) Accept(
	ctx context.Context, snapshot *catalog.Snapshot, server *catalog.Entry, caller *tool.Caller, actor, digest string,
) ([]catalog.Edit, error) {
	offers, failure := s.List(ctx, snapshot, server, caller)
	switch {
	case failure != nil:
		return nil, fault.Conflict.New("%s", failure.Message)
	case digest != "" && digest != offers.Digest():
		return nil, fault.Conflict.New("the server's offers have changed since they were read; look at them again")
	}
	edits, _, err := s.catalog.Change(ctx, snapshot.Organisation, actor, func(draft *catalog.Draft) error {
		current := draft.Snapshot().Lookup(catalog.MCPServers, server.Name())
		if !sameServer(current, server) {
			return fault.Conflict.New("the server was changed meanwhile")
		}
		return draft.Take(current, offers, nil)
	})
	return edits, err
}
