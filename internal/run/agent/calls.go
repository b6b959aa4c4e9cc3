package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxCallsInStep = 128
	// callWait is longer than any call with all its retries.
	callWait = 24 * time.Hour
)

func (t *turn) parallel() bool { return t.agent.ParallelToolCalls == nil || *t.agent.ParallelToolCalls }

// key makes asking for a call again, after a pause or a crash, return the first one.
func (t *turn) key(step, index int) string { return fmt.Sprintf("%s\n%d\n%d", t.row.ID, step, index) }

// arguments are a call's as the model wrote them; the trace has them with their secrets masked.
func (t *turn) arguments(step, index int) string {
	return t.row.Transcript[step].Calls()[index].Arguments
}

func (t *turn) masked(call model.Call) string {
	attachment := t.agent.Attachment(call.Name)
	args, err := jsonvalue.ParseObject([]byte(call.Arguments))
	if err != nil || attachment == nil || attachment.Input == nil {
		return call.Arguments
	}
	if shown, _ := attachment.Conceal(args); string(jsonvalue.Encode(shown)) != string(jsonvalue.Encode(args)) {
		return string(jsonvalue.Encode(shown))
	}
	return call.Arguments
}

type answer struct {
	index int
	call  *tool.Call
	err   error
}

// answerCalls runs the open calls of the last step, and pauses the run if some must wait.
func (t *turn) answerCalls(ctx context.Context) error {
	last := len(t.row.Steps) - 1
	var open []int
	for i, call := range t.row.Steps[last].Calls {
		if !call.Done && (t.parallel() || len(open) == 0) {
			open = append(open, i)
		}
	}
	answers := make(chan answer, len(open))
	for _, i := range open {
		call := t.row.Steps[last].Calls[i]
		request := pipeline.Request{
			Caller: t.caller, Tool: call.Name, Arguments: jsonvalue.Raw(t.arguments(last, i)),
			IdempotencyKey: t.key(last, i), Wait: callWait, Refusal: t.refusal(last, i),
		}
		go func() {
			made, err := t.pipeline.Call(ctx, request)
			answers <- answer{i, made, err}
		}()
	}
	waiting := map[int]*tool.Call{}
	var err error
	for range open {
		a := <-answers
		if err = cmp.Or(err, a.err, ctx.Err()); err != nil {
			continue
		}
		if a.call.Status.Finished() {
			t.resolve(last, a.index, a.call)
		} else {
			t.row.ChangeCall(last, a.index).Call, waiting[a.index] = a.call.ID, a.call
		}
		if len(answers) == 0 && t.stream.pending() {
			err = t.append()
		}
	}
	if err == nil && len(waiting) > 0 {
		err = t.pause(waiting)
	}
	if err != nil {
		// If the run was cancelled meanwhile, an approval opened just now must not outlive it.
		if place, placeErr := t.store.Place(t.row.Organisation, t.row.ID); placeErr == nil && place.Phase == store.Ended {
			return errors.Join(err, t.withdraw(t.row.Organisation, t.row.ID))
		}
	}
	return err
}

func (t *turn) refusal(step, index int) *tool.Error {
	switch {
	case t.row.Steps[step].Closing:
		return tool.StepLimit.Errorf("no more tools run in this turn; answer the user now")
	case index >= maxCallsInStep:
		return tool.StepLimit.Errorf("one step can make at most %d calls", maxCallsInStep)
	}
	return t.repetition(step, index)
}

func (t *turn) resolve(step, index int, made *tool.Call) {
	call := t.row.ChangeCall(step, index)
	call.Done, call.Call, call.Result, call.Handle = true, made.ID, made.Content, made.Handle
	call.Files = slices.Clone(made.Files)
	for i := range call.Files {
		call.Files[i].Content = nil
	}
	if made.Error != nil {
		call.Code, call.Connect, call.TookEffect = made.Error.Code, made.Error.Connect, made.Error.TookEffect
	}
	t.stream.result(*call)
	if answered(t.row.Steps[step]) {
		t.stream.endStep()
	}
}

// abandon gives an open call of a cancelled run the truest result there is.
func (t *turn) abandon(step, index int) error {
	if t.row.Steps[step].Calls[index].Done {
		return nil
	}
	made, err := t.pipeline.Find(t.caller, t.key(step, index))
	if fault.NotFound.Has(err) {
		made = &tool.Call{}
	} else if err != nil {
		return err
	}
	if !made.Status.Finished() {
		made.Error = tool.Cancelled.Errorf("the turn was cancelled before this call had a result; if it was a write, it may have been sent")
		if made.Status == tool.Pending && made.Attempts == 0 {
			made.Error = tool.Cancelled.Errorf("the turn was cancelled, and this call did not run")
			t.unsent = append(t.unsent, made)
		}
		made.Content = made.Error.Error()
	}
	t.resolve(step, index, made)
	return nil
}

// pause hands the run back until one of its calls moves. If one has moved already, the run stays active.
func (t *turn) pause(waiting map[int]*tool.Call) error {
	step := t.row.Steps[len(t.row.Steps)-1]
	before := t.stream
	var interrupts []Interrupt
	for i, call := range step.Calls {
		if made := waiting[i]; made != nil {
			interrupts = append(interrupts, interruptOf(call.ID, made))
		}
	}
	t.stream.pause(interrupts)
	t.row.Phase = store.Paused
	err := t.save(func(tx *store.Tx) error {
		return t.stillWaiting(tx, slices.Collect(maps.Values(waiting)))
	})
	if errors.Is(err, pipeline.ErrMoved) {
		t.stream, t.row.Phase = before, store.Active
		return nil
	}
	return err
}

// stillWaiting takes the run's lock, which deciding or sending one of its calls takes too.
func (t *turn) stillWaiting(tx *store.Tx, calls []*tool.Call) error {
	err := tx.Lock(t.row.ID)
	for i := 0; err == nil && i < len(calls); i++ {
		err = pipeline.StillWaiting(tx, t.row.Organisation, calls[i])
	}
	return err
}
