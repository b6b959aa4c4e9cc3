package pipeline

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// resendWindow is how long after its end an undelivered answer stands in for the same request.
const resendWindow = 15 * time.Minute

// isWrite holds for a request that would change something if it ran.
func (p *Pipeline) isWrite(request Request) (bool, error) {
	agent, err := p.catalog.AgentOf(request.Caller)
	if err != nil {
		return false, err
	}
	attachment := agent.Attachment(request.Tool)
	return attachment != nil && !attachment.Safety.IsRead() && !request.ReadOnly, nil
}

// lapsed holds for a call whose undelivered answer is too old to stand in for the same request.
func lapsed(call *tool.Call) bool {
	began := call.CreatedAt
	if call.Approval != nil {
		began = call.Approval.DecidedAt
	}
	ended := began.Add(time.Duration(call.DurationMS) * time.Millisecond)
	return call.Resendable && call.Status.Finished() && time.Since(ended) > resendWindow
}

// Delivered says that a finished call's answer has reached its caller, so the same request is a new call from now on.
func (p *Pipeline) Delivered(ctx context.Context, organisation string, call *tool.Call) error {
	if !call.Resendable {
		return nil
	}
	return p.store.Write(ctx, func(tx *store.Tx) error { return tx.ReleaseKey(organisation, call.ID) })
}
