package agent

import (
	"context"
	"errors"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// StartStep returns the id of the run of a workflow's model step, which it starts unless that has been done.
// key tells the runs of one workflow's call apart.
func (r *Turns) StartStep(ctx context.Context, step tool.Caller, agent, key, message string) (runID string, err error) {
	caller := &step
	outer, err := r.store.Conversation(caller.Scope())
	if err != nil {
		return "", err
	}
	// The step has a conversation of its own, which no page follows.
	caller.Inherited = caller.Memory()
	caller.Conversation, caller.Listening = caller.Parent+"/"+key, nil
	caller.Trace = telemetry.Parent(ctx)
	caller.Skip.Asked = caller.Skip.Asked || outer.SkipApproval
	if len(message) > maxMessage {
		return "", tool.InvalidArguments.Errorf("its inputs are longer than the limit of %d bytes; pick what the model needs with inputs",
			maxMessage)
	}
	party := tool.Party{Agent: agent, AgentRef: caller.Agent, User: caller.User.ID, UserPool: caller.User.Pool}
	wanted := *caller
	row := r.newRun(caller, party, message)
	if row.Phase = store.Active; caller.ForFact {
		row.Credential = "" // so that the caller cannot read it as their own
	}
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
		if runID, err = row.ID, tx.CheckWanted(&wanted); err != nil {
			return err
		}
		return tx.SaveRun(row, nil)
	})
	if err == nil && runID == row.ID {
		r.signals.Hear(store.RunTopic + row.Organisation + " " + runID)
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
