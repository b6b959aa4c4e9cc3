package agent

import (
	"context"
	"errors"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// StartStep returns the id of the run of a workflow's model step, which it starts unless that has been done.
func (r *Runner) StartStep(ctx context.Context, caller *tool.Caller, message string) (runID string, err error) {
	outer, err := r.store.Conversation(caller.Scope())
	if err != nil {
		return "", err
	}
	// The step has a conversation of its own, which no page follows.
	caller.Conversation, caller.Listening = caller.Parent+"/"+caller.Step, nil
	caller.Trace = telemetry.Parent(ctx)
	caller.Skip.Asked = caller.Skip.Asked || outer.SkipApproval
	if len(message) > maxMessage {
		return "", tool.InvalidArguments.Errorf("its inputs are longer than the limit of %d bytes; pick what the model needs with inputs", maxMessage)
	}
	row := r.newRun(caller, message)
	row.Phase = store.Active
	err = r.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(row.ConversationID); err != nil {
			return err
		}
		started, err := tx.Runs(row.Organisation, store.RunFilter{Parent: row.Parent, ConversationID: row.ConversationID}, store.Page{})
		if err != nil {
			return err
		}
		if len(started.Items) > 0 {
			runID = started.Items[0].ID
			return nil
		}
		runID = row.ID
		return tx.SaveRun(row, nil)
	})
	if err == nil && runID == row.ID {
		r.drive(row.Organisation, runID)
	}
	return runID, err
}

// cancelSteps ends the model steps of a workflow's call.
func (r *Runner) cancelSteps(organisation, callID string) error {
	steps, err := r.store.Runs(organisation, store.RunFilter{Parent: callID}, store.Page{})
	for _, step := range steps.Items {
		err = errors.Join(err, r.Cancel(organisation, step.ID))
	}
	return err
}
