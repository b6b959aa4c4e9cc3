// Package agent runs an agent's turns: model steps and tool calls, until the model has an answer.
// A turn is stored after each move, so it can pause for a person and outlive its server.
package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

const (
	maxMessage = 200_000
	maxQueue   = 20
)

// Connect returns the client of one of an organisation's providers.
type Connect func(organisation string, provider *model.Provider) model.Client

// Runner starts turns and carries them on.
type Runner struct {
	// Finished is told of each run that has ended.
	Finished func(organisation string, run *tool.Run)

	catalog  *catalog.Catalog
	store    *store.Store
	pipeline *pipeline.Pipeline
	binding  *selection.Service
	signals  *wake.Hub
	connect  Connect

	life       context.Context
	background sync.WaitGroup
	// driving maps the id of each run that a goroutine here works on to the function that interrupts it.
	driving sync.Map
}

// New returns a runner whose turns stop where they are when life ends.
func New(life context.Context, objects *catalog.Catalog, calls *pipeline.Pipeline, tools *selection.Service, signals *wake.Hub, connect Connect) *Runner {
	r := &Runner{catalog: objects, store: objects.Store, pipeline: calls, binding: tools, signals: signals, connect: connect, life: life}
	calls.FollowUp = r.reportEvent
	calls.Observe(func(caller *tool.Caller, call *tool.Call) {
		if caller.Run != "" && call.Paused() && call.Status != tool.Pending {
			r.drive(caller.Organisation, caller.Run)
		}
	})
	return r
}

// Drain waits for the turns under way to end or pause.
func (r *Runner) Drain() { r.background.Wait() }

// start stores a new turn, which begins at once unless its conversation is busy, and returns its id.
// also is committed with it.
func (r *Runner) start(ctx context.Context, caller *tool.Caller, message string, also func(*store.Tx) error) (string, error) {
	switch {
	case strings.TrimSpace(message) == "":
		return "", fault.At("message", "is required")
	case len(message) > maxMessage:
		return "", fault.At("message", "is longer than the limit of %d bytes", maxMessage)
	}
	agent, err := r.catalog.AgentOf(caller)
	if err != nil {
		return "", err
	}
	if agent.Model == nil {
		return "", fault.Conflict.New("the agent %q has no model; add a provider, and set the agent's model", agent.Name)
	}
	caller.Trace = telemetry.Parent(ctx)
	row := r.newRun(caller, message)
	err = r.store.Write(ctx, store.InOrder(func(tx *store.Tx) error { return r.join(tx, caller, row) }, also))
	if err == nil && row.Phase == store.Active {
		r.drive(row.Organisation, row.ID)
	}
	return row.ID, err
}

func (r *Runner) newRun(caller *tool.Caller, message string) *store.Run {
	caller.Run, caller.Conversation = id.New("run"), cmp.Or(caller.Conversation, id.New("conversation"))
	return &store.Run{
		Organisation: caller.Organisation, Credential: caller.Credential, State: r.catalog.Box.Seal(caller.Run, jsonvalue.Encode(caller)),
		Run: tool.Run{
			ID: caller.Run, Conversation: caller.Conversation, ConversationID: caller.Scope(), Agent: caller.Agent, User: caller.User.ID,
			Channel: caller.Channel, App: caller.App, Parent: caller.Parent, Step: caller.Step,
			Message: message, CreatedAt: time.Now().UTC().Truncate(time.Millisecond),
		},
	}
}

// join puts a new run in its conversation's line.
func (r *Runner) join(tx *store.Tx, caller *tool.Caller, row *store.Run) error {
	if err := tx.Lock(row.ConversationID); err != nil {
		return err
	}
	line, err := tx.Line(row.ConversationID)
	if err != nil {
		return err
	}
	if len(line) > maxQueue && !row.FollowUp {
		return fault.Throttled.New("%d messages already wait in this conversation", maxQueue)
	}
	// Feeds follow the order of ids, which a race or another replica's clock could upset.
	later, err := tx.PlacesFrom(row.ConversationID, row.ID, 1)
	if err != nil {
		return err
	}
	if len(later) > 0 {
		caller.Run = id.Next(later[0].ID)
		row.ID, row.State = caller.Run, r.catalog.Box.Seal(caller.Run, jsonvalue.Encode(caller))
	}
	if row.Phase = store.Active; len(line) > 0 {
		row.Phase = store.Queued
	}
	if err := tx.SaveRun(row, nil); err != nil {
		return err
	}
	return tx.FileInInbox(row)
}

// Sweep takes over the active runs that no server is working on.
func (r *Runner) Sweep(context.Context) error {
	leases, err := r.store.RunLeases()
	for _, lease := range leases {
		r.drive(lease.Organisation, lease.ID)
	}
	return err
}

// drive carries an active run on in the background, unless that is happening already.
// If it fails, the sweep finds the run again.
func (r *Runner) drive(organisation, runID string) {
	ctx, interrupt := context.WithCancel(r.life)
	if _, taken := r.driving.LoadOrStore(runID, interrupt); taken {
		interrupt()
		return
	}
	r.background.Go(func() {
		defer interrupt()
		t, err := r.load(organisation, runID)
		if err == nil && t.row.Phase == store.Active {
			err = t.run(ctx)
		}
		r.driving.Delete(runID)
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrSuperseded) {
			slog.Error("a run could not be carried on", "run", runID, "error", err)
		}
		// A decision that came while the run was pausing found it still taken.
		if err == nil {
			if place, err := r.store.Place(organisation, runID); err == nil && place.Phase == store.Active {
				r.drive(organisation, runID)
			}
		}
	})
}

// Cancel ends a run. Its calls that wait for approval are withdrawn; a write that has left is not stopped.
func (r *Runner) Cancel(organisation, runID string) error {
	for {
		t, err := r.load(organisation, runID)
		if err != nil || t.row.Phase == store.Ended {
			return err
		}
		if err = t.cancel(); errors.Is(err, store.ErrSuperseded) || errors.Is(err, pipeline.ErrMoved) {
			continue
		} else if err != nil {
			return err
		}
		if interrupt, ok := r.driving.Load(runID); ok {
			interrupt.(context.CancelFunc)()
		}
		return r.withdraw(organisation, runID)
	}
}

func (r *Runner) withdraw(organisation, runID string) error {
	calls, err := r.store.Calls(organisation, store.CallFilter{Run: runID}, store.Page{Limit: 1 << 20})
	for _, call := range calls.Items {
		if !call.Status.Finished() {
			err = errors.Join(err, r.cancelSteps(organisation, call.ID), r.pipeline.Withdraw(organisation, call.ID))
		}
	}
	return err
}

// Wait returns a run with its calls once it has finished, or with untilPaused once it needs
// someone, or as it stands when the wait is over.
func (r *Runner) Wait(ctx context.Context, organisation, runID string, wait time.Duration, untilPaused bool) (*tool.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	row, err := r.store.Run(organisation, runID)
	if err != nil {
		return nil, err
	}
	err = r.signals.Watch(ctx, row.ConversationID, func() (bool, error) {
		line, err := r.store.Line(row.ConversationID)
		unfinished := slices.ContainsFunc(line, func(p store.Place) bool { return p.ID == runID })
		return !unfinished || untilPaused && line[0].Phase == store.Paused, err
	})
	if err != nil {
		return nil, err
	}
	if row, err = r.store.Run(organisation, runID); err != nil {
		return nil, err
	}
	return &row.Run, r.attachCalls(organisation, &row.Run)
}

// attachCalls fills in a run's calls in the order in which the model asked for them.
func (r *Runner) attachCalls(organisation string, run *tool.Run) error {
	calls, err := r.store.Calls(organisation, store.CallFilter{Run: run.ID}, store.Page{Limit: 1 << 20})
	places := map[string]int{}
	for _, step := range run.Steps {
		for _, call := range step.Calls {
			places[call.Call] = len(places) - 1<<20
		}
	}
	run.Calls, run.Cost = calls.Items, 0
	slices.SortFunc(run.Calls, func(a, b tool.Call) int {
		return cmp.Or(cmp.Compare(places[a.ID], places[b.ID]), cmp.Compare(a.ID, b.ID))
	})
	for _, call := range run.Calls {
		run.Cost += call.Cost
	}
	return err
}

// Follow passes on a run's events after a sequence number, as they come, until the run ends or next
// pauses. It calls send with none now and then, so that the connection can be kept alive.
func (r *Runner) Follow(ctx context.Context, row *store.Run, after int64, send func([]store.Event) error) error {
	sent := false
	return r.signals.Watch(ctx, row.ConversationID, func() (bool, error) {
		place, err := r.store.Place(row.Organisation, row.ID)
		if err != nil {
			return false, err
		}
		events, err := r.store.Events(row.ID, after)
		if err != nil {
			return false, err
		}
		if n := len(events); n > 0 {
			after, sent = events[n-1].Sequence, true
		}
		paused := place.Phase == store.Paused && sent && after == place.LastEvent
		return place.Phase == store.Ended || paused, send(events)
	})
}
