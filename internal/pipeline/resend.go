package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// An MCP client has no idempotency key, and sends a write again when it gets no answer. So a write
// whose answer has not been delivered stands in for an equal request, unless its own request is still open.
const (
	// resendWindow is for how long after its end.
	resendWindow = 15 * time.Minute
	// resendGrace is how long it may take to notice that the first request's connection has gone.
	resendGrace = 300 * time.Millisecond
)

// isWrite holds for a request that would change something if it ran.
func (c *call) isWrite(request Request) bool {
	agent, err := c.snapshot.AgentOf(request.Caller)
	if err != nil {
		return false
	}
	attachment := agent.Attachment(request.Tool)
	return attachment != nil && !attachment.Safety.IsRead() && !request.ReadOnly
}

func tooOldToResend(call *tool.Call) bool {
	began := call.CreatedAt
	if call.Approval != nil {
		began = call.Approval.DecidedAt
	}
	ended := began.Add(time.Duration(call.DurationMS) * time.Millisecond)
	return call.Status.Finished() && time.Since(ended) > resendWindow
}

// resent returns the id of the call that this request is a resend of, or nothing.
func (c *call) resent(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(resendGrace); ; {
		equal, err := c.p.store.Undelivered(c.row.ResendKey)
		if err != nil {
			return "", err
		}
		equal = slices.DeleteFunc(equal, func(u store.Undelivered) bool { return tooOldToResend(&u.Call) })
		for _, first := range equal {
			if taken, err := c.p.takeAttendance(ctx, c.row.Organisation, first); taken || err != nil {
				return first.ID, err
			}
		}
		if len(equal) == 0 || time.Now().After(deadline) || !sleep(ctx, resendGrace/10) {
			return "", nil
		}
	}
}

func (p *Pipeline) takeAttendance(ctx context.Context, organisation string, first store.Undelivered) (bool, error) {
	if first.Elsewhere || !p.attend(ctx, organisation, first.ID) {
		return false, nil
	}
	err := p.store.Write(ctx, func(tx *store.Tx) error {
		return tx.PassAttendance(organisation, first.ID, first.Attendant, p.store.Server)
	})
	if errors.Is(err, store.ErrSuperseded) {
		p.stopAttending(first.ID)
		return false, nil
	}
	return true, err
}

// attend holds a call for the request of ctx until that ends. It reports false if another request here does.
func (p *Pipeline) attend(ctx context.Context, organisation, callID string) bool {
	over := make(chan struct{})
	if _, taken := p.attended.LoadOrStore(callID, over); taken {
		return false
	}
	go func() {
		select {
		case <-over:
			return
		case <-ctx.Done():
		}
		if p.attended.CompareAndDelete(callID, over) && p.store.Shared() {
			_ = p.store.Write(p.life, func(tx *store.Tx) error { return tx.PassAttendance(organisation, callID, p.store.Server, "") })
		}
	}()
	return true
}

func (p *Pipeline) stopAttending(callID string) {
	if over, held := p.attended.LoadAndDelete(callID); held {
		close(over.(chan struct{}))
	}
}

// Delivered says that a finished call's answer has reached its caller, so the same request is a new call from now on.
func (p *Pipeline) Delivered(ctx context.Context, organisation string, call *tool.Call) error {
	if !call.Resendable {
		return nil
	}
	err := p.store.Delivered(ctx, organisation, call.ID)
	if err == nil {
		p.stopAttending(call.ID)
	}
	return err
}
