package client

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// allowance bounds what is kept open for one server.
type allowance struct {
	most int
	idle time.Duration
}

// Pool holds the open sessions with each server: over HTTP, or with a program that it runs.
type Pool struct {
	guard              *outbound.Guard
	info               protocol.Implementation
	serial             atomic.Int64
	overHTTP, programs allowance
	// brittle holds the programs that exit when they are asked for their revisions.
	brittle sync.Map

	mu        sync.Mutex
	seats     map[serverKey]map[string]*seat
	listeners map[listenerKey]map[*listener]bool
}

type serverKey struct{ organisation, name string }

// NewPool returns a pool that introduces itself as this version of Toolcrib.
func NewPool(guard *outbound.Guard, version string) *Pool {
	return &Pool{
		guard: guard, info: protocol.Implementation{Name: "toolcrib", Version: version}, seats: map[serverKey]map[string]*seat{},
		listeners: map[listenerKey]map[*listener]bool{},
		overHTTP:  allowance{10_000, time.Hour}, programs: allowance{32, 15 * time.Minute},
	}
}

// seat is one owner's session with one server.
type seat struct {
	server serverKey
	key    string
	spec   *tool.MCPServer
	stop   context.CancelFunc
	// ended is closed once the session is over, and its program has exited.
	ended chan struct{}
	// ready is closed once the handshake has given a session or a failure.
	ready   chan struct{}
	session *session
	failure *tool.Failure

	// The pool's lock guards these.
	users  int
	used   time.Time
	expiry *time.Timer
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (p *Pool) allowanceOf(server *tool.MCPServer) allowance {
	if server.Command != "" {
		return p.programs
	}
	return p.overHTTP
}

// take returns the peer's seat, to be released, and begins its session unless it is known.
func (p *Pool) take(peer Peer) (_ *seat, known bool, _ *tool.Failure) {
	server := serverKey{peer.Organisation, peer.Server.Name}
	key := tool.Digest(peer.Server.UpdatedAt.String(), tool.Digest(peer.holder()), peer.claims(), peer.Credential.Secret)
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.seats[server][key]
	if known = s != nil && !isClosed(s.ended) && (!isClosed(s.ready) || s.failure == nil); !known {
		if s != nil {
			p.dropLocked(s)
		}
		if failure := p.makeRoomLocked(server, peer.Server); failure != nil {
			return nil, false, failure
		}
		s = p.begin(peer)
		if s.server, s.key = server, key; p.seats[server] == nil {
			p.seats[server] = map[string]*seat{}
		}
		p.seats[server][key] = s
	}
	s.users++
	return s, known, nil
}

// makeRoomLocked ends the unused sessions of an earlier definition and, at the cap, the one that has gone unused longest.
func (p *Pool) makeRoomLocked(server serverKey, spec *tool.MCPServer) *tool.Failure {
	var oldest *seat
	for _, s := range p.seats[server] {
		switch {
		case s.users > 0:
		case s.spec.UpdatedAt.Before(spec.UpdatedAt), isClosed(s.ended):
			p.dropLocked(s)
		case oldest == nil || s.used.Before(oldest.used):
			oldest = s
		}
	}
	switch most := p.allowanceOf(spec).most; {
	case len(p.seats[server]) < most:
	case oldest != nil:
		p.dropLocked(oldest)
	default:
		message := fmt.Sprintf("it is busy with the limit of %d users at once", most)
		return &tool.Failure{Code: tool.RateLimited, Message: message, Delivery: tool.Unsent, Transient: true}
	}
	return nil
}

func (p *Pool) begin(peer Peer) *seat {
	life, stop := context.WithCancel(outbound.WithQuerySecrets(context.Background(), meta.SecretValues(peer.Server.Secrets())...))
	session := &session{pool: p, life: life}
	session.board.lines = map[string]*line{}
	s := &seat{spec: peer.Server, stop: stop, ended: make(chan struct{}), ready: make(chan struct{}), session: session}
	session.board.stray = func(received message) { p.tell(peer, received) }
	session.board.respond = func(response message) {
		<-s.ready
		_ = session.send(life, response)
	}
	s.expiry = time.AfterFunc(p.allowanceOf(s.spec).idle, func() { p.dropUnused(s) })
	go s.live(peer)
	return s
}

// live is a session from its handshake to its end.
func (s *seat) live(peer Peer) {
	defer close(s.ended)
	open := s.session.connect
	if peer.Server.Command != "" {
		open = s.session.start
	}
	starting, cancel := context.WithTimeout(s.session.life, StartTimeout)
	s.failure = open(starting, peer)
	cancel()
	if close(s.ready); s.failure == nil {
		select {
		case <-s.session.life.Done():
		case <-s.session.wire.broken():
		}
	}
	s.stop()
	s.session.wire.hangUp(s.session.header())
}

// Start returns when the peer's session has begun or failed to, so that a call's time is not spent on that.
func (p *Pool) Start(ctx context.Context, peer Peer) *tool.Failure {
	return p.using(ctx, peer, func(*session) *tool.Failure { return nil })
}

// await waits for the handshake. Its failure is the caller's own to change.
func (s *seat) await(ctx context.Context) *tool.Failure {
	var failure tool.Failure
	select {
	case <-ctx.Done():
		failure = *outbound.Explain(ctx, ctx.Err())
	case <-s.ready:
		if s.failure == nil {
			return nil
		}
		failure = *s.failure
	}
	// The call itself has not left. A 401 stays a rejection, so that the token is refreshed.
	if failure.Body.Status != http.StatusUnauthorized {
		failure.Delivery = tool.Unsent
	}
	return &failure
}

// release gives a seat back. One that is spoilt is not taken again.
func (p *Pool) release(s *seat, spoilt bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users, s.used = s.users-1, time.Now()
	// A program that is still starting will serve the next call. A handshake that hangs would only hold it up.
	abandoned := s.users == 0 && !isClosed(s.ready) && s.spec.Command == ""
	if spoilt || abandoned || p.seats[s.server][s.key] != s {
		p.dropLocked(s)
	} else {
		s.expiry.Reset(p.allowanceOf(s.spec).idle)
	}
}

func (p *Pool) dropUnused(s *seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users == 0 {
		p.dropLocked(s)
	}
}

// dropLocked forgets a seat, and ends its session unless a call still uses that.
func (p *Pool) dropLocked(s *seat) {
	if seats := p.seats[s.server]; seats[s.key] == s {
		if delete(seats, s.key); len(seats) == 0 {
			delete(p.seats, s.server)
		}
	}
	if s.expiry.Stop(); s.users == 0 {
		s.stop()
	}
}

// Retain ends the sessions with all of an organisation's servers but those that keep accepts, and waits for the programs to end.
func (p *Pool) Retain(organisation string, keep func(name string) bool) {
	p.end(func(s *seat) bool {
		// A remote call that is under way may finish, as when its server has only been renamed.
		return s.server.organisation == organisation && (s.users == 0 || s.spec.Command != "") && !keep(s.server.name)
	})
}

// Close ends every session, and waits for the programs to end.
func (p *Pool) Close() { p.end(func(*seat) bool { return true }) }

func (p *Pool) end(unwanted func(*seat) bool) {
	var stopped []*seat
	p.mu.Lock()
	for _, seats := range p.seats {
		for _, s := range seats {
			if unwanted(s) {
				p.dropLocked(s)
				s.stop()
				stopped = append(stopped, s)
			}
		}
	}
	p.mu.Unlock()
	for _, s := range stopped {
		if s.spec.Command != "" {
			<-s.ended
		}
	}
}
