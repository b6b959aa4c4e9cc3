package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// FollowUp prepares the turn in which an agent hears of an async event's end. enter is part of the
// transaction that closes the event, and start is called once that has committed.
type FollowUp func(caller *tool.Caller, event *tool.PageEvent) (enter func(*store.Tx) error, start func())

// ask opens the event that a kind asked for. The call pauses for it, or in async mode ends at once.
func (c *call) ask(question *tool.Question) error {
	caller, now := *c.state.Caller, time.Now().UTC().Truncate(time.Millisecond)
	caller.User.ToolToken = "" // no call needs it while the event is open
	event := &store.PageEvent{Organisation: caller.Organisation, Credential: caller.Credential, PageEvent: tool.PageEvent{
		ID: id.New("event"), Name: question.Name, Mode: question.Mode, Status: tool.EventOpen, Input: c.row.Arguments,
		CreatedAt: now, ExpiresAt: now.Add(question.Wait),
		Call: c.row.ID, Tool: c.row.Tool, Run: c.row.Run, App: caller.App, ConversationID: caller.Scope(),
	}}
	event.State = c.catalog.Box.Seal(event.ID, jsonvalue.Encode(state{Caller: &caller, Arguments: question.Input}))
	open := func(tx *store.Tx) error { return tx.AddPageEvent(event) }
	defer c.signals.Send(event.ConversationID)
	c.row.Event = &event.PageEvent
	if question.Mode == tool.EventWait {
		c.row.Status, c.row.Content = tool.Pending, "The call is waiting for the page's answer."
		return c.save(open)
	}
	c.row.Content = fmt.Sprintf("The page has been asked, as event %s, and has %s to answer. The answer will come in a later message. "+
		"Tell the user that you will report back, and do not call the tool again for this.", event.ID, meta.Duration(question.Wait))
	return c.finish(open)
}

func (p *Pipeline) openEvent(event *store.PageEvent) (asked state, err error) {
	if event.Status != tool.EventOpen {
		return asked, errEventOver
	}
	return p.unseal(event.ID, event.State)
}

var errEventOver = fault.Conflict.New("this event is over: it has been answered, or its deadline has passed")

// Claim gives an event's input to one page only, so that a second tab or a reload runs no responder again.
func (p *Pipeline) Claim(ctx context.Context, event *store.PageEvent) (jsonvalue.Raw, error) {
	asked, err := p.openEvent(event)
	if err != nil {
		return nil, err
	}
	return asked.Arguments, p.store.Write(ctx, func(tx *store.Tx) error { return tx.ClaimPageEvent(event.ID) })
}

// Answer is what comes back for an event. It is untrusted, like any result.
type Answer struct {
	Result jsonvalue.Raw `json:"result,omitzero"`
	Error  string        `json:"error,omitzero" doc:"In place of a result, when the responder failed."`
}

// Size is what counts towards [tool.MaxEventPayload].
func (a Answer) Size() int { return len(a.Result) + len(a.Error) }

// Answer closes an event with its first answer, if that is in time.
func (p *Pipeline) Answer(event *store.PageEvent, by string, answer Answer) error {
	switch {
	case answer.Size() > tool.MaxEventPayload:
		return fault.TooLarge.New("%s: the answer has %d bytes, and the limit is %d", tool.EventTooLarge, answer.Size(), tool.MaxEventPayload)
	case (answer.Result == nil) == (answer.Error == ""):
		return fault.At("result", "give either a result or an error")
	case !time.Now().Before(event.ExpiresAt):
		return errEventOver
	}
	event.AnsweredBy = by
	if answer.Error != "" {
		return p.closeEvent(event, outcome{failure: &tool.Failure{
			Code: tool.EventResponderFailed, Message: "the page's responder failed", Body: tool.Result{Content: []byte(answer.Error)},
		}})
	}
	return p.closeEvent(event, outcome{result: tool.Result{Content: jsonvalue.Encode(answer.Result), JSON: true}})
}

// Fail closes an event that will get no answer.
func (p *Pipeline) Fail(event *store.PageEvent, why *tool.Error) error {
	return p.closeEvent(event, outcome{failure: &tool.Failure{Code: why.Code, Message: why.Message}})
}

func (p *Pipeline) giveUp(eventID string, why *tool.Error) error {
	event, err := p.store.PageEvent(eventID)
	if err == nil {
		err = p.Fail(event, why)
	}
	if errors.Is(err, errEventOver) {
		return nil
	}
	return err
}

// closeEvent shapes the outcome as any result is, and stores it together with what follows from it.
func (p *Pipeline) closeEvent(row *store.PageEvent, o outcome) error {
	asked, err := p.openEvent(row)
	if err != nil {
		return err
	}
	c, err := p.load(row.Organisation, row.Call)
	if err != nil {
		return err
	}
	if row.Mode == tool.EventAsync {
		c.state = asked
	} else if c.row.Status != tool.Pending {
		return errEventOver
	}
	event := &row.PageEvent
	result, failure, err := c.shapeAnswer(asked.Arguments, o)
	if err != nil {
		return err
	}
	event.Status, event.Answer, event.ClosedAt = tool.EventAnswered, string(result.Content), time.Now().UTC().Truncate(time.Millisecond)
	if event.Error = failure; failure != nil {
		event.Status = tool.EventFailed
	}
	c.row.Event = event
	c.row.Stages = append(c.row.Stages, tool.Stage{Name: "event", Decision: string(event.Status), DurationMS: tool.Milliseconds(event.ClosedAt.Sub(event.CreatedAt))})
	if event.Mode == tool.EventAsync {
		err = c.report(event)
	} else {
		err = c.wake(event, result)
	}
	if errors.Is(err, store.ErrSuperseded) {
		return errEventOver
	}
	return err
}

func (c *call) shapeAnswer(arguments jsonvalue.Raw, o outcome) (result tool.Result, failure *tool.Error, err error) {
	if c.args, err = jsonvalue.ParseObject(arguments); err != nil {
		return result, nil, err
	}
	failure, err = c.find()
	switch {
	case fault.NotFound.Has(err):
		return result, errAgentGone, nil
	case err != nil || failure != nil:
		return result, failure, err
	case o.failure != nil:
		return result, c.explain(c.life, o.failure), nil
	}
	result, failure = c.shape(c.life, c.scrub(o.result))
	return result, failure, nil
}

// wake ends the call that waited for the event.
func (c *call) wake(event *tool.PageEvent, result tool.Result) error {
	closeEvent := store.InOrder(func(tx *store.Tx) error { return tx.ClosePageEvent(event) }, c.wakeWaiters)
	if c.row.Error = event.Error; event.Error != nil {
		return c.finish(closeEvent)
	}
	return c.succeed(result, closeEvent)
}

// report queues the turn in which the agent tells the visitor what came of an async event.
func (c *call) report(event *tool.PageEvent) error {
	enter, start := func(*store.Tx) error { return nil }, func() {}
	if event.Run != "" {
		enter, start = c.FollowUp(c.state.Caller, event)
	}
	err := c.store.Write(c.life, store.InOrder(
		func(tx *store.Tx) error { return tx.ClosePageEvent(event) }, enter, func(tx *store.Tx) error { return tx.SaveCall(&c.row) }))
	if err == nil {
		start()
	}
	return err
}
