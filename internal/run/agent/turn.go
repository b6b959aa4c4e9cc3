package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const (
	defaultMaxSteps = 20
	maxFailedSteps  = 3
	// maxClosingSteps gives a model that ignores the order to stop one more chance to answer.
	maxClosingSteps = 2
)

// turn is a run in the hands of one goroutine.
type turn struct {
	*Runner
	row    *store.Run
	caller *tool.Caller
	agent  *catalog.Agent
	stream stream
	// earlier are the conversation's finished turns, the latest first.
	earlier []tool.Run
	// lastWithCalls is the latest of them that used tools, or empty.
	lastWithCalls *store.Run
	// reasoned holds, by run, the earlier replies that were loaded whole.
	reasoned map[string]*model.Message
	// canonicals holds the arguments of the calls that have been compared, by step and place.
	canonicals map[[2]int]string
	// unsent are the waiting calls of which a cancelled turn is about to say that they did not run.
	unsent []*tool.Call
}

func (r *Runner) load(organisation, runID string) (*turn, error) {
	row, err := r.store.Run(organisation, runID)
	if err != nil {
		return nil, err
	}
	t := &turn{Runner: r, row: row, canonicals: map[[2]int]string{}, stream: stream{runID: row.ID, threadID: row.Conversation}}
	if row.Phase == store.Ended {
		return t, nil
	}
	if err := seal.Load(r.box, runID, row.State, &t.caller); err != nil {
		return nil, err
	}
	if t.caller.Auth, err = t.caller.User.Auth(); err != nil {
		return nil, err
	}
	events, err := r.store.Events(runID, 0)
	if err != nil {
		return nil, err
	}
	return t, t.stream.replay(events)
}

// run carries the turn on from wherever it stands, until it ends or pauses.
func (t *turn) run(ctx context.Context) error {
	ctx, endSpan := telemetry.StartRun(ctx, t.caller.Trace, &t.row.Run)
	defer endSpan()
	// A run that began a trace stays in it after a pause.
	if t.caller.Trace == "" && telemetry.Recording {
		t.caller.Trace = telemetry.Parent(ctx)
		t.row.State = t.box.Seal(t.row.ID, jsonvalue.Encode(t.caller))
	}
	t.stream.begin()
	if err := t.save(nil); err != nil {
		return err
	}
	if err := t.recall(); err != nil {
		return err
	}
	for t.row.Phase == store.Active {
		if why, unwanted := errors.AsType[*tool.Error](t.store.CheckWanted(t.caller)); unwanted {
			return t.giveUp(why)
		}
		err := fault.Contain(func() error { return t.move(ctx) })
		switch {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, store.ErrSuperseded), errors.Is(err, store.ErrUnavailable):
			return err
		default:
			return t.finish(t.failureOf(err))
		}
	}
	return nil
}

// failureOf ends a run on any error that trying again would only repeat, at the price of a model call each time.
func (t *turn) failureOf(err error) *tool.Error {
	if failure, ok := errors.AsType[*tool.Error](err); ok {
		return failure
	}
	if fault.NotFound.Has(err) {
		return tool.AgentUnusable.Errorf("%v", err)
	}
	slog.Error("a run failed", "run", t.row.ID, "error", err)
	return tool.AgentUnusable.Errorf("something went wrong; the server's log has the cause")
}

// move answers the calls of the last step, or else takes the next step.
func (t *turn) move(ctx context.Context) (err error) {
	if t.agent, err = t.catalog.AgentOf(t.caller); err != nil {
		return err
	}
	steps := t.row.Steps
	if len(steps) > 0 && !answered(steps[len(steps)-1]) {
		return t.answerCalls(ctx)
	}
	failed, closing := 0, 0
	for _, step := range steps {
		if step.Closing {
			closing++
		} else if allFailed(step) {
			failed++
		}
	}
	maxSteps := cmp.Or(t.agent.MaxSteps, defaultMaxSteps)
	if len(steps) >= maxSteps || closing >= maxClosingSteps {
		return tool.StepLimit.Errorf("the model still asked for tools after %d steps, and gave no answer", len(steps))
	}
	return t.step(ctx, failed >= maxFailedSteps || len(steps) > 0 && len(steps) == maxSteps-1)
}

func answered(step tool.Step) bool {
	for _, call := range step.Calls {
		if !call.Done {
			return false
		}
	}
	return true
}

func allFailed(step tool.Step) bool {
	for _, call := range step.Calls {
		if call.Code == "" {
			return false
		}
	}
	return len(step.Calls) > 0
}

// save commits the run with the events since the last commit, together with whatever also does first.
func (t *turn) save(also func(*store.Tx) error) error {
	return t.commit(func(tx *store.Tx, events []jsonvalue.Raw) error {
		if also != nil {
			if err := also(tx); err != nil {
				return err
			}
		}
		return tx.SaveRun(t.row, events)
	})
}

// append is save for when only events and steps are new.
func (t *turn) append() error {
	return t.commit(func(tx *store.Tx, events []jsonvalue.Raw) error { return tx.AppendEvents(t.row, events) })
}

func (t *turn) commit(write func(*store.Tx, []jsonvalue.Raw) error) error {
	if err := t.life.Err(); err != nil {
		return err
	}
	events := t.stream.take()
	if err := t.store.Write(t.life, func(tx *store.Tx) error { return write(tx, events) }); err != nil {
		return err
	}
	t.row.Fence, t.row.Unsaved = t.row.Fence+1, nil
	t.row.LastEvent += int64(len(events))
	t.signals.Send(t.row.ConversationID)
	return nil
}

// finish ends the run, with a failure or without, and gives the conversation to the next message.
func (t *turn) finish(failure *tool.Error) error {
	row := t.row
	if err := t.attachCalls(row.Organisation, &row.Run); err != nil {
		return err
	}
	row.Phase, row.Status, row.Error, row.Queued = store.Ended, tool.Succeeded, failure, false
	row.State, row.Calls, row.FinishedAt = nil, nil, time.Now().UTC().Truncate(time.Millisecond)
	if failure != nil {
		row.Status = tool.Failed
	}
	t.stream.end(failure)
	var next string
	err := t.commit(func(tx *store.Tx, events []jsonvalue.Raw) error {
		if err := cmp.Or(t.stillWaiting(tx, t.unsent), tx.Lock(row.ConversationID)); err != nil {
			return err
		}
		if err := tx.SaveRun(row, events); err != nil {
			return err
		}
		line, err := tx.Line(row.ConversationID)
		if next = ""; err != nil || len(line) == 0 || line[0].Phase != store.Queued {
			return err
		}
		next = line[0].ID
		return tx.StartQueued(row.Organisation, next)
	})
	if err != nil {
		return err
	}
	if t.finished(row.Organisation, &row.Run); next != "" {
		t.drive(row.Organisation, next)
	}
	return nil
}

// cancel ends the run. What is known of its open calls stays in the history.
func (t *turn) cancel(why *tool.Error) error {
	t.stream.begin()
	if n := len(t.row.Steps); n > 0 {
		for i := range t.row.Steps[n-1].Calls {
			if err := t.abandon(n-1, i); err != nil {
				return err
			}
		}
	}
	return t.finish(why)
}

// giveUp ends a run whose workflow was cancelled, or whose key was revoked.
func (t *turn) giveUp(why *tool.Error) error {
	if err := t.cancel(why); err != nil {
		return err
	}
	return t.withdraw(t.row.Organisation, t.row.ID)
}
