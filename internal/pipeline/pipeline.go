// Package pipeline takes one call from its arguments to its recorded result, a file for each stage:
// admit, approve, govern, execute, shape and record. Every caller and every type of tool passes here.
package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Pipeline runs calls. Set its hooks before the first one.
type Pipeline struct {
	// Gate may refuse a tool that is attached but not bound in the caller's conversation.
	Gate func(*tool.Caller, *catalog.Agent, *catalog.Attachment) (*tool.Error, error)
	// Discover checks an MCP tool against its server before a call.
	Discover func(context.Context, *catalog.Snapshot, *tool.Caller, *catalog.Tool) *tool.Error
	// FollowUp tells an agent how an async event ended.
	FollowUp FollowUp

	catalog     *catalog.Catalog
	store       *store.Store
	connections *connection.Service
	signals     *wake.Hub
	cache       *cache
	builtins    map[string]*catalog.Attachment
	observers   []func(*tool.Caller, *tool.Call)

	// life outlasts requests; it ends when a shutdown gives up waiting.
	life       context.Context
	background sync.WaitGroup
	// active holds the ids of the calls that a goroutine of this server is working on.
	active sync.Map
	// shares maps a tool's id to its share of the calls that are underWay.
	shares   sync.Map
	underWay atomic.Int64
}

// New returns a pipeline over a catalogue, and registers its jobs with the catalogue's store.
func New(life context.Context, objects *catalog.Catalog, connections *connection.Service, signals *wake.Hub) *Pipeline {
	p := &Pipeline{life: life, catalog: objects, store: objects.Store, connections: connections, signals: signals, cache: newCache(), builtins: map[string]*catalog.Attachment{}}
	p.AddBuiltin(historyTool, p.readHistory)
	store.Work(p.store, p.deliver)
	signals.Subscribe(cacheTopic, p.cache.clear)
	return p
}

// Observe registers a function that is told when a call has paused, resumed or finished.
func (p *Pipeline) Observe(observer func(*tool.Caller, *tool.Call)) {
	p.observers = append(p.observers, observer)
}

// Drain waits for the calls that run in the background.
func (p *Pipeline) Drain() { p.background.Wait() }

// Request asks for one call.
type Request struct {
	Caller    *tool.Caller
	Tool      string
	Arguments jsonvalue.Raw
	// IdempotencyKey makes a repeated request return the first call.
	IdempotencyKey string
	// UntilDelivered does the same for a write, without a key, until [Pipeline.Delivered].
	UntilDelivered bool
	// Batch is a digest of the requests that this one came with, which the same key must come with again.
	Batch string
	// Shed makes it an error, rather than a failed call, when the tool has too many calls under way.
	Shed bool
	// ReadOnly refuses a tool that is not a read.
	ReadOnly bool
	// Wait is how long to wait for the call to end or pause.
	Wait time.Duration
	// Refusal records the call as failed without running it.
	Refusal *tool.Error
	// Draft takes the place of the stored tool. A real call can use one only for a read that is waited out.
	Draft *catalog.Tool
}

// call is a call in the hands of one goroutine.
type call struct {
	*Pipeline
	row   store.Call
	state state
	// agent is nil when a tool is tested on its own.
	agent    *catalog.Agent
	tool     *catalog.Attachment
	args     jsonvalue.Object
	request  tool.Request
	snapshot *catalog.Snapshot
	draft    *catalog.Tool
	// source is nil unless the credential comes from a connection. secrets are those that it gave.
	source    *connection.Source
	secrets   []string
	refreshed bool
	// term is the one in which the call was leased to this server.
	term store.Term
	// answered is set once a write has its outcome.
	answered bool
	// woken are the workflows that the commit under way lets go on.
	woken []store.Lease
	// lap is when the current stage began.
	lap     time.Time
	stretch stretch
}

func (p *Pipeline) begin(request Request) *call {
	caller, now := request.Caller, time.Now()
	name := request.Tool
	if tool.CheckLabel(name) != nil {
		name = "(not a tool name)"
	}
	return &call{Pipeline: p, lap: now, stretch: stretch{began: now}, draft: request.Draft, state: state{Caller: caller}, row: store.Call{
		Organisation: caller.Organisation,
		Credential:   caller.Credential,
		Call: tool.Call{
			ID: id.New("call"), Tool: name, Status: tool.Running, Agent: caller.Agent, User: caller.User.ID,
			Conversation: caller.Conversation, Run: caller.Run, Parent: caller.Parent, Step: caller.Step, Channel: caller.Channel,
			CreatedAt: now.UTC().Truncate(time.Microsecond), Stages: make([]tool.Stage, 0, 6),
		},
	}}
}

// Call runs a call until it ends or pauses, or the request's wait is over. A failure of the call is
// part of its record; the error is for a bad request or a record that could not be kept.
func (p *Pipeline) Call(ctx context.Context, request Request) (*tool.Call, error) {
	c := p.begin(request)
	c.state.Trace = telemetry.Parent(ctx)
	if err := c.takeKey(request); err != nil {
		return nil, err
	}
	if c.row.IdempotencyKey != "" {
		if first, err := c.first(ctx, request.Wait); !fault.NotFound.Has(err) {
			return first, err
		}
	}
	organisation, callID := c.row.Organisation, c.row.ID
	p.active.Store(callID, true)
	var detached bool
	err := fault.Contain(func() (err error) {
		detached, err = c.start(ctx, request)
		return err
	})
	if !detached {
		p.active.Delete(callID)
	}
	switch {
	case errors.Is(err, store.ErrKeyUsed):
		return c.first(ctx, request.Wait)
	case detached, errors.Is(err, store.ErrSuperseded):
		return p.Wait(ctx, organisation, callID, request.Wait, Paused)
	case err != nil:
		return nil, err
	}
	return &c.row.Call, nil
}

// start reports whether it left the call to a goroutine of its own.
func (c *call) start(ctx context.Context, request Request) (detached bool, err error) {
	refusal, err := c.admit(ctx, request)
	if err != nil {
		return false, err
	}
	if refusal != nil {
		return false, c.refuse("admit", refusal)
	}
	c.note("admit", "valid")
	if cleared, err := c.approve(); !cleared {
		return false, err
	}
	release := c.takeShare()
	if release == nil {
		return false, c.turnAway(request)
	}
	defer func() {
		if !detached {
			release()
		}
	}()
	if Longest(c.tool.Definition) <= request.Wait {
		return false, c.carryOut(ctx)
	}
	// The caller may be answered before the end, so there must be a record to ask for.
	if err := c.save(nil); err != nil {
		return false, err
	}
	c.detach(func() error {
		defer release()
		return c.carryOut(c.life)
	})
	return true, nil
}

// detach carries an active call on in the background. If that fails, the sweep finds the call again.
func (c *call) detach(work func() error) {
	c.background.Go(func() {
		defer c.active.Delete(c.row.ID)
		if err := fault.Contain(work); err != nil && !errors.Is(err, store.ErrSuperseded) && c.life.Err() == nil {
			slog.Error("a call could not be carried on", "call", c.row.ID, "error", err)
		}
	})
}

// Paused is for waiting until a call needs someone, or has finished.
func Paused(status tool.Status) bool { return status != tool.Running }

// Wait returns a call once its status is as wanted, or as it stands when the wait is over.
func (p *Pipeline) Wait(ctx context.Context, organisation, callID string, wait time.Duration, wanted func(tool.Status) bool) (*tool.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var latest *tool.Call
	err := p.signals.Watch(ctx, callID, func() (bool, error) {
		row, err := p.store.Call(organisation, callID)
		if err != nil {
			return false, err
		}
		latest = &row.Call
		return wanted(latest.Status), nil
	})
	return latest, err
}

// note ends a stage with what it decided.
func (c *call) note(stage, decision string) {
	now := time.Now()
	spent := now.Sub(c.lap)
	c.row.Stages = append(c.row.Stages, tool.Stage{Name: stage, Decision: decision, DurationMS: tool.Milliseconds(spent)})
	c.row.DurationMS = tool.Milliseconds(time.Duration(c.row.DurationMS*float64(time.Millisecond)) + spent)
	c.lap = now
}
