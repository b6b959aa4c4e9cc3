package mcpsync

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// resubscribeAfter is the pause before a subscription that ended is made again.
const resubscribeAfter = 5 * time.Second

// Browser asks an agent's servers, in a caller's own sessions, for what leads up to a read: lists, completions and news.
// None of that is a call, but all of it is masked as the results of the tool that it belongs to are.
type Browser struct {
	service *Service
	agent   *catalog.Agent
	caller  *tool.Caller
}

// Browse returns a browser for one request.
func (s *Service) Browse(agent *catalog.Agent, caller *tool.Caller) Browser {
	return Browser{s, agent, caller}
}

func (b Browser) serverOf(t *catalog.Attachment) *catalog.Entry {
	return b.agent.Snapshot.Lookup(catalog.MCPServers, t.MCP.Server)
}

func (b Browser) ask(ctx context.Context, t *catalog.Attachment, work func(context.Context, mcpclient.Peer) *tool.Failure) *tool.Error {
	ctx, cancel := context.WithTimeout(ctx, t.Controls.Timeout.Or(tool.DefaultTimeout))
	defer cancel()
	return b.service.reach(ctx, b.agent.Snapshot, b.serverOf(t), b.caller, func(peer mcpclient.Peer) *tool.Failure { return work(ctx, peer) })
}

func masked(t *catalog.Attachment, peer mcpclient.Peer, said jsonvalue.Raw) jsonvalue.Raw {
	return t.Masked(redact.Secrets(tool.Result{Content: said, JSON: true}, []string{peer.Credential.Secret}))
}

// Resources lists those behind a tool, or their templates.
func (b Browser) Resources(ctx context.Context, t *catalog.Attachment, templates bool) (resources []mcpclient.Resource, _ *tool.Error) {
	failure := b.ask(ctx, t, func(ctx context.Context, peer mcpclient.Peer) (failure *tool.Failure) {
		resources, failure = b.service.pool.Resources(ctx, peer, templates, t.Spec.Patterns)
		for i := range resources {
			resources[i].Said = masked(t, peer, resources[i].Said)
		}
		return failure
	})
	return slices.DeleteFunc(resources, func(r mcpclient.Resource) bool { return r.Said == nil }), failure
}

// Complete returns the values that a server suggests for an argument, or nil.
// No rule can judge a suggestion, so a tool that keeps some values from its caller has none.
func (b Browser) Complete(ctx context.Context, t *catalog.Attachment, params jsonvalue.Object) (completion jsonvalue.Raw, _ *tool.Error) {
	hasRules := slices.ContainsFunc(t.Policies, func(p *policy.Policy) bool { return len(p.Rules) > 0 })
	if !t.Unvetted() || hasRules || t.MayAsk() || len(t.Bound) > 0 || !t.Spec.TakeAll() {
		return nil, nil
	}
	failure := b.ask(ctx, t, func(ctx context.Context, peer mcpclient.Peer) *tool.Failure {
		said, failure := b.service.pool.Complete(ctx, peer, params)
		var result struct {
			Completion jsonvalue.Raw `json:"completion"`
		}
		if jsonvalue.Load(said, &result) == nil && result.Completion != nil {
			completion = masked(t, peer, result.Completion)
		}
		return failure
	})
	return completion, failure
}

// Overhear passes on, until ctx ends, what the servers say between calls. It goes by the controls of all of a server's tools.
func (b Browser) Overhear(ctx context.Context, hear func(protocol.Message)) {
	byServer := map[*catalog.Entry][]*catalog.Attachment{}
	for _, t := range b.agent.Attachments() {
		if t.MCP != nil && t.Withheld(b.caller) == "" {
			byServer[b.serverOf(t)] = append(byServer[b.serverOf(t)], t)
		}
	}
	for server, tools := range byServer {
		b.service.pool.Overhear(ctx, peerOf(server, b.caller), func(news protocol.Message) {
			for i, t := range tools {
				if news.Method == protocol.LogMethod && (i == 0 || !t.ShowsMedia() || !t.Unvetted()) {
					if news.Params = t.Masked(tool.Result{Content: news.Params, JSON: true}); news.Params == nil || !t.Unvetted() {
						return
					}
				}
			}
			hear(news)
		})
	}
}

// Subscribe keeps a server reporting to [Browser.Overhear] until ctx ends. It returns when that has begun, or has first failed to.
func (b Browser) Subscribe(ctx context.Context, t *catalog.Attachment, interests protocol.Interests) {
	begun := make(chan struct{})
	listening := sync.OnceFunc(func() { close(begun) })
	go func() {
		for ctx.Err() == nil {
			_ = b.service.reach(ctx, b.agent.Snapshot, b.serverOf(t), b.caller, func(peer mcpclient.Peer) *tool.Failure {
				return b.service.pool.Subscribe(ctx, peer, interests, listening)
			})
			listening()
			select {
			case <-time.After(resubscribeAfter):
			case <-ctx.Done():
			}
		}
	}()
	select {
	case <-begun:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}
