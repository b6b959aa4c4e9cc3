package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// A call of a function stays running while its work waits, so that timeouts, retries, the cache and facts are as for any tool.
// The work is deleted in the commit that ends the call. So whoever takes a call over finds its work, or knows that it was never offered.

// workID is also the topic on which the work's call hears of it.
func workID(callID string) string { return "work:" + callID }

func workerQueue(organisation, worker string) string { return "worker:" + organisation + "/" + worker }

// dispatch is [tool.Invocation.Dispatch].
func (c *call) dispatch(ctx context.Context, job tool.Job) (tool.Result, *tool.Failure) {
	work, err := c.offer(ctx, job)
	if unwanted, ok := errors.AsType[*tool.Error](err); ok && !c.tookOver {
		return tool.Result{}, &tool.Failure{Code: unwanted.Code, Message: unwanted.Message, Delivery: tool.Unsent}
	} else if err != nil {
		return tool.Result{}, &tool.Failure{
			Code: tool.UpstreamUnreachable, Message: "the call could not be handed to its worker", Transient: true,
		}
	}
	c.p.signals.Send(work.Queue)
	var ended *outcome
	_ = c.p.signals.Watch(ctx, work.ID, func() (bool, error) {
		ended = c.checkWork(work.ID)
		return ended != nil, nil
	})
	if ended == nil {
		ended = c.stopWaiting(ctx, work)
	}
	return ended.result, ended.failure
}

func (c *call) offer(ctx context.Context, job tool.Job) (*store.WorkerWait, error) {
	caller, function := c.state.Caller, c.tool.Traits.Function
	expires, _ := ctx.Deadline()
	work := &store.WorkerWait{
		ID: workID(c.row.ID), Organisation: c.row.Organisation, Call: c.row.ID, Queue: workerQueue(c.row.Organisation, function.Worker),
		Worker: function.Worker, Function: function.Name, Agent: string(caller.Agent), ExpiresAt: expires.UnixMicro(),
	}
	work.Job = c.p.box.Seal(work.ID, jsonvalue.Encode(job))
	claimedUntil := leaseEnd(work)
	if caller.Local.Has(function) {
		work.Queue, claimedUntil = caller.LocalCall, work.ExpiresAt
	}
	var earlier func(*store.Tx) error
	if c.offered {
		earlier = c.closeWork()
	}
	c.offered = true
	return work, c.p.store.Write(c.p.life, store.InOrder(c.checkWanted, earlier, func(tx *store.Tx) error {
		return tx.OfferWork(work, c.row.Fence, claimedUntil)
	}))
}

// closeWork returns the part of a call's last commit that deletes its work, or nil.
func (c *call) closeWork() func(*store.Tx) error {
	if !c.offered && !c.state.Function {
		return nil
	}
	return func(tx *store.Tx) error { return tx.DeleteWork(workID(c.row.ID)) }
}

// checkWork is nil while there is reason to wait.
func (c *call) checkWork(id string) *outcome {
	work, err := c.p.store.Work(id)
	switch {
	case fault.NotFound.Has(err):
		return &outcome{failure: &tool.Failure{Code: errCancelled.Code, Message: errCancelled.Message, Delivery: tool.Unsent}}
	case err != nil:
		return nil // the database may be back in time
	case len(work.Answer) > 0:
		return c.readAnswer(work)
	case work.Claim == "" || work.Deadline >= work.ExpiresAt || time.Now().UnixMicro() < work.Deadline:
		return nil
	case !c.tool.Safety.IsRead():
		return &outcome{failure: &tool.Failure{Code: tool.UpstreamUnreachable, Message: "the worker that had the call stopped answering"}}
	}
	if c.p.store.Write(c.p.life, func(tx *store.Tx) error { return tx.ReleaseClaim(work) }) == nil {
		c.note("execute", "its worker stopped answering, so it was offered again")
		c.p.signals.Send(work.Queue)
	}
	return nil
}

// stopWaiting says what came of work whose time is up, or whose caller has left.
func (c *call) stopWaiting(ctx context.Context, work *store.WorkerWait) *outcome {
	failure := &tool.Failure{Code: tool.Timeout, Message: "the function did not answer in time", Transient: true}
	if errors.Is(ctx.Err(), context.Canceled) {
		failure = &tool.Failure{Code: tool.Cancelled, Message: "the call was given up"}
	}
	if c.p.life.Err() != nil {
		return &outcome{failure: failure}
	}
	var unclaimed bool
	err := c.p.store.Write(c.p.life, func(tx *store.Tx) (err error) {
		unclaimed, err = tx.WithdrawWork(work.ID)
		return err
	})
	if err == nil && unclaimed {
		if failure.Delivery = tool.Unsent; failure.Code == tool.Timeout {
			failure.Code = tool.UpstreamUnreachable
			failure.Message = fmt.Sprintf("no process of the worker %s took the call in time, so it was never sent", work.Worker)
		}
	} else if last, err := c.p.store.Work(work.ID); err == nil && len(last.Answer) > 0 {
		return c.readAnswer(last)
	}
	return &outcome{failure: failure}
}

func (c *call) readAnswer(work *store.WorkerWait) *outcome {
	var answer WorkAnswer
	failure := &tool.Failure{Code: tool.UpstreamError, Message: "the function failed", Delivery: tool.Answered}
	switch err := seal.Load(c.p.box, work.ID, work.Answer, &answer); {
	case err != nil:
		failure.Message, failure.Delivery = "the function's answer could not be read", tool.Unknown
	case len(answer.Result) > outbound.MaxReply:
		failure.Code, failure.TookEffect = tool.ResultTooLarge, true
		failure.Message = fmt.Sprintf("the result is larger than the limit of %d MB; ask for less", outbound.MaxReply>>20)
	case answer.Error == "":
		return &outcome{result: resultOf(answer.Result)}
	case answer.Declined:
		failure.Message, failure.Delivery = "the function declined", tool.Rejected
	case !c.tool.Safety.IsRead():
		failure.Message += ", and may have taken effect all the same, so check before you repeat it"
	}
	failure.Body.Content = []byte(answer.Error)
	return &outcome{failure: failure}
}

// resultOf gives a model a string as its text, without quotes and escapes.
func resultOf(value jsonvalue.Raw) tool.Result {
	var text string
	if len(value) > 0 && value[0] == '"' && jsonvalue.Load(value, &text) == nil {
		return tool.Result{Content: []byte(text)}
	}
	compact := jsontext.Value(value)
	err := compact.Compact()
	return tool.Result{Content: compact, JSON: err == nil}
}

// orphanAge is how long after its time is up work is kept for a call that has no unfinished record.
const orphanAge = time.Minute

// giveUpWork leaves a deadline to the work's call, which knows whether it may be offered again.
func (p *Pipeline) giveUpWork(w store.Wait, why *tool.Error) error {
	defer p.signals.Send(w.ID)
	if why != nil {
		return p.store.Write(p.life, func(tx *store.Tx) error {
			_, err := tx.WithdrawWork(w.ID)
			return err
		})
	}
	work, err := p.store.Work(w.ID)
	if fault.NotFound.Has(err) || err == nil && time.Since(time.UnixMicro(work.ExpiresAt)) < orphanAge {
		return nil
	} else if err != nil {
		return err
	}
	if row, err := p.store.Call(w.Organisation, w.Call); !fault.NotFound.Has(err) && (err != nil || !row.Status.Finished()) {
		return err
	}
	return p.store.Write(p.life, func(tx *store.Tx) error { return tx.DeleteWork(w.ID) })
}
