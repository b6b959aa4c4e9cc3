// Package agent runs an agent's turns: model steps and tool calls, until the model has an answer.
// A turn is stored after each move, so it can pause for a person and outlive its server.
package agent

import (
	"context"
	"errors"
	"log/slog"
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

// Config is what a runner is built from.
type Config struct {
	Turns     *Turns
	Catalog   *catalog.Catalog
	Pipeline  *pipeline.Pipeline
	Selection *selection.Service
	Connect   Connect
	// Finished is told of each run that has ended.
	Finished func(organisation string, run *tool.Run)
}

// Runner starts turns and carries them on.
type Runner struct {
	*Turns
	catalog   *catalog.Catalog
	pipeline  *pipeline.Pipeline
	selection *selection.Service
	connect   Connect
	finished  func(organisation string, run *tool.Run)

	life       context.Context
	background sync.WaitGroup
	// driving maps the id of each run that a goroutine here works on to the function that interrupts it.
	driving sync.Map
}

// New returns a runner whose turns stop where they are when life ends.
func New(life context.Context, c Config) *Runner {
	r := &Runner{
		Turns: c.Turns, catalog: c.Catalog, pipeline: c.Pipeline, selection: c.Selection, connect: c.Connect, finished: c.Finished, life: life,
	}
	r.signals.Subscribe(store.RunTopic, func(subject string) {
		if organisation, runID, ok := strings.Cut(subject, " "); ok {
			r.drive(organisation, runID)
		}
	})
	r.signals.Subscribe(store.FollowUpTopic, func(subject string) {
		if subject != wake.Everything {
			_ = r.startFollowUps() // the sweep tries again, and reports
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
	row := r.newTurn(agent.Snapshot, caller, message)
	if err := r.pipeline.Hear(ctx, caller, message); err != nil {
		return "", err
	}
	err = r.store.Write(ctx, store.InOrder(func(tx *store.Tx) error { return r.join(tx, caller, row) }, also))
	if err == nil && row.Phase == store.Active {
		r.drive(row.Organisation, row.ID)
	}
	return row.ID, err
}

func (r *Runner) newTurn(snapshot *catalog.Snapshot, caller *tool.Caller, message string) *store.Run {
	row := r.newRun(caller, snapshot.PartyOf(caller), message)
	snapshot.FollowRun(&row.Run)
	return row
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
		row.ID, row.State = caller.Run, r.box.Seal(caller.Run, jsonvalue.Encode(caller))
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
		if lease.Server == store.Abandoned {
			err = errors.Join(err, r.Cancel(lease.Organisation, lease.ID))
		} else {
			r.drive(lease.Organisation, lease.ID)
		}
	}
	return errors.Join(err, r.startFollowUps())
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
		if err = t.cancel(tool.Cancelled.Errorf("the run was cancelled")); errors.Is(err, store.ErrSuperseded) ||
			errors.Is(err, pipeline.ErrMoved) {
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
	calls, err := r.store.CallsOfRun(organisation, runID)
	for _, call := range calls {
		if !call.Status.Finished() && call.Undoes == "" {
			err = errors.Join(err, r.cancelSteps(organisation, call.ID), r.pipeline.Stop(organisation, call.ID))
		}
	}
	return err
}

// Wait is [Turns.Await], with the names that hold now.
func (r *Runner) Wait(ctx context.Context, organisation, runID string, wait time.Duration, untilPaused bool) (*tool.Run, error) {
	run, err := r.Await(ctx, organisation, runID, wait, untilPaused)
	if err != nil {
		return nil, err
	}
	snapshot, err := r.catalog.Snapshot(organisation)
	if err == nil {
		snapshot.FollowRun(run)
	}
	return run, err
}
