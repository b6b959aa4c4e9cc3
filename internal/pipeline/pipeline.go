// Package pipeline takes one call from its arguments to its recorded result, a file for each stage:
// admit, approve, govern, execute, shape and record. Every caller and every type of tool passes here.
package pipeline

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/recent"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Config is what a pipeline is built from.
type Config struct {
	Store       *store.Store
	Box         *seal.Box
	Guard       *outbound.Guard
	Signals     *wake.Hub
	Catalog     *catalog.Catalog
	Records     *records.Service
	Connections *connection.Service
	// Builtins are the tools that every agent has.
	Builtins []*catalog.Attachment
	// Gate may refuse a tool that is attached but not bound in the caller's conversation.
	Gate func(*tool.Caller, *catalog.Agent, *catalog.Attachment) (*tool.Error, error)
	// Discover holds a tool that is [tool.Traits.Discovered] against its source before a call.
	Discover func(context.Context, *catalog.Snapshot, *tool.Caller, *catalog.Tool) *tool.Error
	// Await waits for the tools of an agent's MCP servers to be made, if any have yet to be.
	Await func(context.Context, *tool.Caller)
	// Observers are told when a call has paused, resumed or finished.
	Observers []Observer
}

// Observer must be quick, as the caller waits for it.
type Observer func(*tool.Caller, *tool.Call)

// Pipeline runs calls.
type Pipeline struct {
	store       *store.Store
	box         *seal.Box
	guard       *outbound.Guard
	signals     *wake.Hub
	catalog     *catalog.Catalog
	records     *records.Service
	connections *connection.Service
	builtins    map[string]*catalog.Attachment
	gate        func(*tool.Caller, *catalog.Agent, *catalog.Attachment) (*tool.Error, error)
	discover    func(context.Context, *catalog.Snapshot, *tool.Caller, *catalog.Tool) *tool.Error
	await       func(context.Context, *tool.Caller)
	observers   []Observer
	cache       *cache
	// life outlasts requests; it ends when a shutdown gives up waiting.
	life       context.Context
	background sync.WaitGroup
	// active holds the ids of the calls that a goroutine of this server is working on.
	active sync.Map
	// attended maps the id of each undelivered call that has a request open here to the function that stops watching that request.
	attended sync.Map
	// refused maps a call to when its caller was told that the database failed, in case it was stored all the same.
	refused sync.Map
	// shares maps a tool's id to its share of the calls that are underWay.
	shares   sync.Map
	underWay atomic.Int64
	// workersSeen holds the processes that need not be noted again yet.
	workersSeen recent.Cache[bool]
}

// New returns a pipeline whose background work ends with life.
func New(life context.Context, c Config) *Pipeline {
	p := &Pipeline{
		store: c.Store, box: c.Box, guard: c.Guard, signals: c.Signals, catalog: c.Catalog, records: c.Records, connections: c.Connections,
		builtins: map[string]*catalog.Attachment{}, gate: c.Gate, discover: c.Discover, observers: c.Observers, life: life,
		await: c.Await, cache: newCache(),
		workersSeen: recent.New(recent.Limits[bool]{Most: 10_000, Lifetime: recent.For[bool](seeEvery)}),
	}
	for _, builtin := range c.Builtins {
		p.builtins[builtin.Name] = builtin
	}
	store.Work(p.store, p.deliver)
	p.signals.Subscribe(cacheTopic, p.cache.clear)
	p.signals.Subscribe(catalog.ChangedTopic, p.withdrawOutdated)
	return p
}

// Builtin returns a built-in tool, or nil.
func (p *Pipeline) Builtin(name string) *catalog.Attachment { return p.builtins[name] }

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
	// Hold has a call that needs no approval wait for [Pipeline.Resume], so that nothing is sent.
	Hold bool
	// Wait is how long to wait for the call to end or pause. There is none for a call that needs its caller's functions.
	Wait time.Duration
	// Refusal records the call as failed without running it.
	Refusal *tool.Error
	// Draft takes the place of the stored tool. A real call can use one only for a read that is waited out.
	Draft *catalog.Tool
}

// Call runs a call until it ends or pauses, or the request's wait is over. A failure of the call is
// part of its record; the error is for a bad request or a record that could not be kept.
func (p *Pipeline) Call(ctx context.Context, request Request) (*tool.Call, error) {
	c, err := p.begin(request)
	if err == nil && c.snapshot.Lookup(catalog.Tools, request.Tool) == nil && !tool.IsReserved(request.Tool) && len(c.snapshot.Awaited()) > 0 {
		p.await(ctx, request.Caller)
		c, err = p.begin(request)
	}
	if err != nil {
		return nil, err
	}
	c.state.Trace, c.state.Hold = telemetry.Parent(ctx), request.Hold
	if first, err := c.repeated(ctx, request); first != nil || err != nil {
		return first, err
	}
	organisation, callID := c.row.Organisation, c.row.ID
	if c.unwatched = request.IdempotencyKey == "" && !c.row.Resendable; c.row.Resendable {
		p.attend(ctx, organisation, callID)
	}
	p.active.Store(callID, true)
	var detached, local bool
	err = fault.Contain(func() error {
		refusal, err := c.admit(ctx, request)
		if err != nil {
			return err
		}
		if refusal != nil {
			return c.refuse("admit", refusal)
		}
		local = c.needsCaller(c.tool)
		c.row.Local = local
		detached, err = c.start(ctx, request)
		return err
	})
	if !detached {
		if errors.Is(err, store.ErrUnavailable) && c.row.Fence == 0 {
			p.refused.Store(callID, time.Now())
		}
		p.active.Delete(callID)
	}
	switch {
	case errors.Is(err, store.ErrKeyUsed):
		if first, err := c.first(ctx, request.Wait); !fault.NotFound.Has(err) || request.IdempotencyKey == "" {
			return first, err
		}
		return p.Call(ctx, request) // the call that took the key was abandoned, and has let go of it
	case detached, errors.Is(err, store.ErrSuperseded):
		return p.records.Await(ctx, organisation, callID, waitFor(local, request.Wait), records.Paused)
	case err != nil:
		return nil, err
	}
	c.row.JSON = c.row.Stored
	return &c.row.Call, nil
}

// waitFor is no time at all for a call that would in turn wait for its caller.
func waitFor(local bool, wait time.Duration) time.Duration {
	if local {
		return 0
	}
	return wait
}

// start reports whether it left an admitted call to a goroutine of its own.
func (c *call) start(ctx context.Context, request Request) (detached bool, err error) {
	c.note("admit", "valid")
	work := c.carryOut
	if c.tool.ReadsFacts() {
		work = c.proceed
	} else if cleared, err := c.approve(ctx); !cleared {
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
	if Longest(c.tool) <= waitFor(c.row.Local, request.Wait) {
		return false, work(ctx)
	}
	// The caller may be answered before the end, so there must be a record to ask for.
	if err := c.save(nil); err != nil {
		return false, err
	}
	if ctx.Err() != nil {
		return false, c.abandon()
	}
	c.detach(func() error {
		defer release()
		return work(c.p.life)
	})
	return true, nil
}

// proceed takes an admitted call as far as it can go.
func (c *call) proceed(ctx context.Context) error {
	if cleared, err := c.approve(ctx); !cleared {
		return err
	}
	return c.carryOut(ctx)
}
