package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// stepWait leaves it to the workflow's own timeout to end a wait.
const stepWait = 24 * time.Hour

// delegate is [tool.Invocation.Delegate]. The call that it returns has the whole result as its content.
func (p *Pipeline) delegate(ctx context.Context, caller *tool.Caller, key, toolName string, arguments jsonvalue.Raw) (*tool.Call, error) {
	// A step that has a record is never compared with its inputs, which a mapping may give in another order.
	made, err := p.Find(caller, key)
	if fault.NotFound.Has(err) && arguments != nil {
		if err := p.store.CheckWanted(caller); err != nil {
			return nil, err
		}
		made, err = p.Call(ctx, Request{Caller: caller, Tool: toolName, Arguments: arguments, IdempotencyKey: key, Wait: stepWait})
	} else if err == nil && made.Status == tool.Running {
		made, err = p.records.Await(ctx, caller.Organisation, made.ID, stepWait, records.Paused)
	}
	if err == nil {
		made.Content, err = p.records.WholeResult(caller.Organisation, made)
	}
	return made, err
}

// awaitSteps has a call wait for whatever the calls that it delegated do. Its record shows the first of them.
func (c *call) awaitSteps(steps []*tool.Call) error {
	running, first := c.row, steps[0]
	c.state.SentAt, c.row.Approval, c.row.Event, c.row.Question = time.Now(), first.Approval, first.Event, first.Question
	c.note("execute", "paused at "+first.Tool)
	waits := make([]store.Wait, len(steps))
	for i, step := range steps {
		waits[i] = store.Wait{ID: step.ID, Kind: store.ForStep}
	}
	c.row.Status, c.row.Content = tool.Pending, fmt.Sprintf("The workflow has paused at its call of %s. %s", first.Tool, first.Content)
	err := c.save(store.InOrder(func(tx *store.Tx) error {
		err := tx.Lock(c.row.ID)
		for i := 0; i < len(steps) && err == nil; i++ {
			err = StillWaiting(tx, c.row.Organisation, steps[i])
		}
		return err
	}, c.open(waits...)))
	if errors.Is(err, ErrMoved) {
		c.row = running
		return c.replay()
	}
	return err
}

// replay takes a workflow through its steps again, which repeats none.
func (c *call) replay() error {
	c.row.Attempts = 0
	return c.conclude(c.p.life, c.execute(c.p.life, tool.Unsent))
}

// turnBack withdraws what waits inside a workflow that has stopped, and stores that it has before anything is undone.
// Otherwise it could go forward again after a crash.
func (c *call) turnBack() error {
	if err := c.p.Stop(c.row.Organisation, c.row.ID); err != nil {
		return err
	}
	c.state.SentAt = time.Now()
	c.note("execute", "stopped, and began to undo its steps")
	if err := c.save(nil); err != nil {
		return err
	}
	return c.replay()
}

// changedAnything reports whether a write among the calls that this one delegated stands, or may.
func (c *call) changedAnything() (bool, error) {
	var written, undone []string
	err := c.p.store.EachCall(c.row.Organisation, store.CallFilter{Parent: c.row.ID}, func(step *store.Call) error {
		switch {
		case step.Undoes != "" && step.Status == tool.Succeeded:
			undone = append(undone, step.Undoes)
		case step.Safety.IsRead() || step.Status == tool.Pending:
		case step.Error == nil || step.Error.TookEffect || step.Error.Code == tool.OutcomeUnknown:
			written = append(written, step.ID)
		}
		return nil
	})
	return slices.ContainsFunc(written, func(callID string) bool { return !slices.Contains(undone, callID) }), err
}

// concludeSteps ends a workflow that failed. Whatever still waits inside it has nobody to go on for.
func (c *call) concludeSteps() (err error) {
	if c.row.Error.TookEffect, err = c.changedAnything(); err != nil {
		return err
	}
	if c.row.Error.TookEffect {
		c.row.Error.Message += ". It has taken effect in part, so do not repeat it"
	}
	if err := c.finish(nil); err != nil {
		return err
	}
	return c.p.Stop(c.row.Organisation, c.row.ID)
}
