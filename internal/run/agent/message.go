package agent

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Message is what a person wrote.
type Message struct {
	Text string
	// ID is the sender's own. Sent again under it, to any server, the message returns its first turn.
	ID string
	// Admit may refuse a message that is new.
	Admit func() error
}

// Start begins a turn for a message, or queues it behind the conversation's others, and returns its id.
func (r *Runner) Start(ctx context.Context, caller *tool.Caller, m Message) (runID string, err error) {
	var key string
	var keep func(*store.Tx) error
	if m.ID != "" {
		key = tool.Digest(caller.Scope(), m.ID)
		keep = func(tx *store.Tx) error { return tx.KeyMessage(caller.Organisation, caller.Run, key) }
	}
	if first, err := r.firstTurn(caller, key, m.Text); first != "" || err != nil {
		return first, err
	}
	if m.Admit != nil {
		err = m.Admit()
	}
	if err == nil {
		runID, err = r.start(ctx, caller, m.Text, keep)
	}
	if err != nil {
		// A copy of the message may have come in meanwhile.
		if first, err := r.firstTurn(caller, key, m.Text); first != "" {
			return first, err
		}
	}
	return runID, err
}

func (r *Runner) firstTurn(caller *tool.Caller, key, text string) (string, error) {
	if key == "" {
		return "", nil
	}
	runID, err := r.store.RunOfMessage(key)
	if err != nil || runID == "" {
		return "", err
	}
	first, err := r.store.Run(caller.Organisation, runID)
	if err == nil && first.Message != text {
		err = fault.At("message", "differs from the one that was first sent under this id or key")
	}
	return runID, err
}
