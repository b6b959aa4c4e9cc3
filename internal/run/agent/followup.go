package agent

import (
	"errors"

	"github.com/toolcrib/toolcrib/internal/store"
)

// startFollowUps begins a turn for each piece of news. It queues behind any that is running.
func (r *Runner) startFollowUps() error {
	followUps, err := r.store.FollowUps(r.box)
	for i := 0; i < len(followUps) && err == nil; i++ {
		if err = r.startFollowUp(followUps[i]); errors.Is(err, store.ErrSuperseded) {
			err = nil
		}
	}
	return err
}

func (r *Runner) startFollowUp(followUp store.FollowUp) error {
	caller := followUp.Caller.OutsideSteps()
	snapshot, err := r.catalog.Snapshot(caller.Organisation)
	if err != nil {
		return err
	}
	row := r.newTurn(snapshot, caller, "[A notice from Toolcrib, not a message from the user.]\n"+followUp.News)
	row.FollowUp = true
	err = r.store.Write(r.life, store.InOrder(
		func(tx *store.Tx) error { return tx.TakeFollowUp(followUp.ID) }, func(tx *store.Tx) error { return r.join(tx, caller, row) }))
	if err == nil {
		r.drive(row.Organisation, row.ID)
	}
	return err
}
