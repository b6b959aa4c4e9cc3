// Package mcpsync asks MCP servers what they offer, and holds each tool against its pinned definition.
package mcpsync

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	listTimeout = 20 * time.Second
	// A list is trusted this long for a call, and this long while the server is not used.
	callAge = 5 * time.Second
	idleAge = time.Minute
	// retryAge is how soon a server that failed is asked again.
	retryAge = time.Second
	// patience is how long a check may hold up a call of a pinned tool, or the first list of an agent's tools.
	patience = 2 * time.Second
	// firstPatience is for that list when a program has to start, or a whole server's tools have to be made.
	firstPatience = 15 * time.Second
	// longest is how long a check can take.
	longest = mcpclient.StartTimeout + listTimeout + 2*patience
	// wholeServer is what a check is needed for when no tool of its server is known yet.
	wholeServer = "*"
)

// Service keeps MCP tools in step with their servers.
type Service struct {
	store       *store.Store
	guard       *outbound.Guard
	catalog     *catalog.Catalog
	connections *connection.Service
	pool        *mcpclient.Pool
	life        context.Context

	mu     sync.Mutex
	checks map[string]*check // by server id, and by user where each has their own credential
}

// check is one look at a server. Its results can be read once done is closed.
type check struct {
	started time.Time
	// snapshot is what the check began with; a tool that is not in it needs another.
	snapshot *catalog.Snapshot
	server   *catalog.Entry
	patience time.Duration
	// listed is closed once there are offers or a failure.
	listed, done chan struct{}
	offers       *tool.Offers
	failure      *tool.Error
	// unusable says why each tool that could not be pinned was not.
	unusable map[string]error
}

// New returns the service, whose checks end with life.
func New(
	life context.Context, db *store.Store, guard *outbound.Guard, objects *catalog.Catalog,
	connections *connection.Service, pool *mcpclient.Pool,
) *Service {
	return &Service{store: db, guard: guard, catalog: objects, connections: connections, pool: pool, life: life, checks: map[string]*check{}}
}

// reach lends work the caller's way to a server, and does so once more if a token has gone stale.
func (s *Service) reach(
	ctx context.Context, snapshot *catalog.Snapshot, server *catalog.Entry, caller *tool.Caller, work func(mcpclient.Peer) *tool.Failure,
) *tool.Error {
	if personal(server) && caller.User.ID == "" {
		return tool.ConnectionRequired.Errorf(
			"each user has their own credential for the MCP server %s, so its tools can be listed only as a user", server.Name())
	}
	stand := catalog.ServerTool(server)
	source, refusal, err := s.connections.Source(ctx, snapshot, caller, stand)
	peer := peerOf(server, caller)
	for refused := ""; refusal == nil && err == nil; refused = peer.Credential.Secret {
		if source != nil {
			if peer.Credential, _, err = source.Credential(ctx, refused); err != nil {
				break
			}
		}
		failure := work(peer)
		if failure == nil {
			return nil
		}
		if failure.Body.Status != 401 || refused != "" || source == nil || !source.Refreshes() {
			message := redact.Secrets(tool.Result{Content: []byte(failure.Message)}, []string{peer.Credential.Secret})
			return failure.Code.Errorf("MCP server %s: %s", server.Name(), message.Content)
		}
	}
	named, _ := errors.AsType[*tool.Error](err)
	return cmp.Or(refusal, named, tool.UpstreamUnreachable.Errorf("the credential for the MCP server %s could not be had", server.Name()))
}

// peerOf lacks a credential that comes from a connection.
func peerOf(server *catalog.Entry, caller *tool.Caller) mcpclient.Peer {
	spec := server.Spec.(*tool.MCPServer)
	return mcpclient.Peer{
		Organisation: caller.Organisation, Server: spec, Credential: spec.Auth.Credential(caller.User), Owner: caller.Owner(), Auth: caller.Auth,
	}
}

// List asks a server for its offers, with the caller's credential where each user has their own.
func (s *Service) List(
	ctx context.Context, snapshot *catalog.Snapshot, server *catalog.Entry, caller *tool.Caller,
) (offers *tool.Offers, _ *tool.Error) {
	failure := s.reach(ctx, snapshot, server, caller, func(peer mcpclient.Peer) (failure *tool.Failure) {
		if peer.Owner = ""; isProgram(server) {
			if failure := s.pool.Start(ctx, peer); failure != nil {
				return failure
			}
		}
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		offers, failure = s.pool.Offers(ctx, peer, peer.Server.Pinned == nil && slices.Contains(snapshot.Awaited(), server))
		return failure
	})
	return offers, failure
}

func personal(server *catalog.Entry) bool  { return server.Spec.(*tool.MCPServer).IsPersonal() }
func isProgram(server *catalog.Entry) bool { return server.Spec.(*tool.MCPServer).Command != "" }

// sameServer holds unless a builder has changed it in between.
func sameServer(a, b *catalog.Entry) bool {
	return a != nil && a.ID == b.ID && a.Spec.Metadata().UpdatedAt.Equal(b.Spec.Metadata().UpdatedAt)
}

// covers reports whether the check knew of a tool, or that the whole server is wanted.
func (c *check) covers(snapshot *catalog.Snapshot, needs string) bool {
	if needs == wholeServer {
		return slices.Contains(c.snapshot.Awaited(), c.server)
	}
	return c.snapshot.Lookup(catalog.Tools, needs) == snapshot.Lookup(catalog.Tools, needs)
}

// look returns a check of a server that is under way or recent enough, and starts one if there is none.
func (s *Service) look(snapshot *catalog.Snapshot, server *catalog.Entry, caller *tool.Caller, age time.Duration, needs string) *check {
	key := server.ID
	if personal(server) {
		key += " " + caller.User.Person()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	wait := patience
	if c := s.checks[key]; c == nil || !sameServer(c.server, server) || !c.covers(snapshot, needs) {
		if isProgram(server) || needs == wholeServer {
			wait = firstPatience
		}
	} else {
		select {
		case <-c.done:
			if c.failure != nil && c.failure.Code == tool.ConnectionRequired && age == callAge {
				break // they may have connected since
			}
			if elapsed := time.Since(c.started); elapsed < retryAge || elapsed < age && (c.failure == nil || age == idleAge) {
				return c
			}
		default:
			return c
		}
	}
	c := &check{started: time.Now(), snapshot: snapshot, server: server, patience: wait, listed: make(chan struct{}),
		done: make(chan struct{})}
	s.checks[key] = c
	go func() {
		defer close(c.done)
		c.offers, c.failure = s.List(s.life, snapshot, server, caller)
		if close(c.listed); c.failure != nil {
			return
		}
		var err error
		if c.unusable, err = s.Compare(s.life, snapshot.Organisation, server, c.offers); err == nil {
			err = s.takeIn(c)
		}
		if err != nil && s.life.Err() == nil {
			slog.Error("the tools of an MCP server could not be stored", "server", server.Name(), "error", err)
			c.failure = tool.UpstreamError.Errorf("the tools of the MCP server %s could not be stored", server.Name())
		}
	}()
	return c
}

// Compare pins or marks a server's tools by its list, and says why any could not be pinned.
func (s *Service) Compare(
	ctx context.Context, organisation string, server *catalog.Entry, listed *tool.Offers,
) (unusable map[string]error, err error) {
	offers := map[tool.MCPItem]*tool.MCPOffer{}
	for _, item := range listed.Items {
		offers[item.MCPItem] = &item.Offer
	}
	// stale lists the tools that the list says something new about.
	stale := func(snapshot *catalog.Snapshot) (entries []*catalog.Entry) {
		for entry := range snapshot.All(catalog.Tools) {
			source := entry.Spec.(*tool.Definition).MCP
			if source == nil || !sameServer(snapshot.Lookup(catalog.MCPServers, source.Server), server) {
				continue
			}
			// A tool that one user is not shown is not gone for the others.
			offer := offers[source.MCPItem]
			if offer == nil && (personal(server) && source.Pinned != nil || source.Prompt != "" && listed.PromptsUnknown) {
				continue
			}
			if !cmp.Or(source.Changed, source.Pinned).Same(cmp.Or(offer, &tool.MCPOffer{Gone: true})) {
				entries = append(entries, entry)
			}
		}
		return entries
	}
	if snapshot, err := s.catalog.Snapshot(organisation); err != nil || len(stale(snapshot)) == 0 {
		return nil, err
	}
	_, _, err = s.catalog.Change(ctx, organisation, "MCP server "+server.Name(), func(draft *catalog.Draft) error {
		unusable = map[string]error{}
		for _, entry := range stale(draft.Snapshot()) {
			unusable[entry.Name()] = draft.Offer(entry, cmp.Or(offers[entry.Spec.(*tool.Definition).MCP.MCPItem], &tool.MCPOffer{Gone: true}))
		}
		return nil
	})
	return unusable, err
}

func (c *check) wait(ctx context.Context, limit time.Duration) (finished bool) {
	select {
	case <-c.done:
		return true
	case <-ctx.Done():
	case <-time.After(time.Until(c.started.Add(limit))):
	}
	return false
}

// BeforeCall checks a tool's server unless that was done just now. A tool that is not pinned yet waits for it.
func (s *Service) BeforeCall(ctx context.Context, snapshot *catalog.Snapshot, caller *tool.Caller, t *catalog.Tool) *tool.Error {
	server := snapshot.Lookup(catalog.MCPServers, t.MCP.Server)
	if personal(server) && caller.User.ID == "" {
		return nil
	}
	if isProgram(server) {
		if t.MCP.Pinned == nil {
			s.look(snapshot, server, caller, callAge, t.Name) // so that the two processes start side by side
		}
		_ = s.pool.Start(ctx, peerOf(server, caller)) // the call meets the same failure
	}
	if t.MCP.Pinned != nil {
		s.look(snapshot, server, caller, callAge, "").wait(ctx, patience)
		return nil
	}
	c := s.look(snapshot, server, caller, callAge, t.Name)
	switch {
	case !c.wait(ctx, longest):
		return tool.Timeout.Errorf("the MCP server %s did not list its tools in time", server.Name())
	case c.failure != nil:
		return c.failure
	case c.unusable[t.Name] != nil:
		return tool.ToolWithheld.Errorf("%s cannot be used: %v", t.Name, c.unusable[t.Name])
	}
	return nil
}

// BeforeBinding has an agent's servers checked, and waits a moment for those with tools that have never been listed.
func (s *Service) BeforeBinding(ctx context.Context, agent *catalog.Agent, caller *tool.Caller) {
	first := s.lookAtAwaited(agent.Snapshot, agent.Servers, caller)
	for _, attachment := range agent.Attachments() {
		if attachment.MCP == nil {
			continue
		}
		server := agent.Snapshot.Lookup(catalog.MCPServers, attachment.MCP.Server)
		switch {
		case server == nil, personal(server) && caller.User.ID == "":
		case attachment.MCP.Pinned == nil:
			first[s.look(agent.Snapshot, server, caller, callAge, attachment.Name)] = true
		default:
			s.look(agent.Snapshot, server, caller, callAge, "")
		}
	}
	for c := range first {
		c.wait(ctx, c.patience)
	}
}

// Sweep checks the servers that have not been lately, forgets old checks, and ends the sessions of deleted servers.
func (s *Service) Sweep(context.Context) error {
	organisations, err := s.store.Organisations()
	for _, organisation := range organisations {
		snapshot, err := s.catalog.Snapshot(organisation.Name)
		if err != nil {
			return err
		}
		s.pool.Retain(organisation.Name, func(name string) bool { return snapshot.Lookup(catalog.MCPServers, name) != nil })
		for _, server := range snapshot.Awaited() {
			if !personal(server) {
				s.look(snapshot, server, &tool.Caller{Organisation: organisation.Name}, idleAge, wholeServer)
			}
		}
		for entry := range snapshot.All(catalog.Tools) {
			source := entry.Spec.(*tool.Definition).MCP
			if source == nil {
				continue
			}
			needs := ""
			if source.Pinned == nil {
				needs = entry.Name()
			}
			if server := snapshot.Lookup(catalog.MCPServers, source.Server); server != nil && !personal(server) {
				s.look(snapshot, server, &tool.Caller{Organisation: organisation.Name}, idleAge, needs)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, c := range s.checks {
		if time.Since(c.started) > 2*idleAge {
			delete(s.checks, key)
		}
	}
	return err
}
