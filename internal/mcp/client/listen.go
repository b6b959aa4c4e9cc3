package client

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// reopenEvery is how soon a subscriber's standing stream is opened again when the server has closed it.
const reopenEvery = 5 * time.Second

type listenerKey struct {
	serverKey
	holder string
}

type listener struct{ hear func(message) }

func (p Peer) listenerKey() listenerKey {
	return listenerKey{serverKey{p.Organisation, p.Server.Name}, p.holder()}
}

// Overhear passes on the notifications that are about no request from the peer's sessions, until ctx ends.
// It opens none and keeps none open. hear must not block.
func (p *Pool) Overhear(ctx context.Context, peer Peer, hear func(protocol.Message)) {
	key, own := peer.listenerKey(), &listener{hear}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listeners[key] == nil {
		p.listeners[key] = map[*listener]bool{}
	}
	p.listeners[key][own] = true
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.listeners[key], own); len(p.listeners[key]) == 0 {
			delete(p.listeners, key)
		}
	})
}

// tell drops what a shared session logs, which could be of anybody's call.
func (p *Pool) tell(from Peer, received message) {
	if received.Method == protocol.LogMethod && from.Server.Shared {
		return
	}
	p.mu.Lock()
	listeners := slices.Collect(maps.Keys(p.listeners[from.listenerKey()]))
	p.mu.Unlock()
	received.Params = redact.Secrets(tool.Result{Content: received.Params, JSON: true}, []string{from.Credential.Secret}).Content
	for _, l := range listeners {
		l.hear(received)
	}
}

// Subscribe has the server report changes to [Pool.Overhear], and keeps the session open for that until ctx or the session ends.
// An older server is never told to stop, as the session may have other subscribers.
func (p *Pool) Subscribe(ctx context.Context, peer Peer, interests protocol.Interests, listening func()) *tool.Failure {
	return p.using(ctx, peer, func(s *session) *tool.Failure {
		if s.revision == protocol.Newest {
			params := jsonvalue.Object{"notifications": interests}
			_, failure := s.request(ctx, call{protocol.Listen, params, handling{listening: listening}})
			return failure
		}
		s.attend(ctx, false)
		for _, uri := range interests.Resources {
			subscribe := call{method: "resources/subscribe", params: jsonvalue.Object{"uri": uri}}
			if _, failure := s.request(ctx, subscribe); failure != nil && !lacks(failure) {
				return failure
			}
		}
		for listening(); ; s.attend(ctx, false) {
			select {
			case <-time.After(reopenEvery):
			case <-s.life.Done():
				return nil
			case <-ctx.Done():
				return nil
			}
			// A server that has forgotten the session has forgotten the subscriptions too.
			if remote, overHTTP := s.wire.(*httpWire); overHTTP && !remote.standing.Load() {
				if _, failure := s.request(ctx, call{method: "ping"}); failure != nil && !lacks(failure) {
					return failure
				}
			}
		}
	})
}
