package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Unfinished is the work that was under way or waiting when a backup was made.
type Unfinished struct {
	Calls []Call
	Runs  []string
}

// Abandoned holds the lease of the turns that a restore has ended, until a server has closed their streams.
const Abandoned = "restore"

var errRestored = tool.OutcomeUnknown.Errorf("the call had not finished when the backup was made that this database was restored from. " +
	"It may have gone on after that, so it was ended. Check its effect before you repeat it")

// endUnfinished works on a copy of the backup. What happened after the backup is lost, so work that went on would be done twice.
func endUnfinished(ctx context.Context, backup *sql.Tx, resume bool) (work Unfinished, err error) {
	t := &Tx{store: &Store{statements: map[string]*sql.Stmt{}}, ctx: ctx, tx: backup}
	t.Reader = Reader{t.query}
	work.Calls, err = t.UnfinishedCalls()
	if err == nil {
		work.Runs, err = all(t.Reader, scalar[string], `SELECT id FROM runs WHERE phase <> 'ended' ORDER BY id`)
	}
	if err != nil || resume {
		return work, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	for _, call := range work.Calls {
		call.Delegates = slices.ContainsFunc(work.Calls, func(step Call) bool { return step.Parent == call.ID && !step.Fact })
		call.Held = false
		call.Status, call.Error, call.Content, call.State = tool.Failed, errRestored, errRestored.Error(), nil
		if call.Approval != nil && call.Approval.Status == tool.Open {
			call.Approval.Status, call.Approval.DecidedAt = tool.Withdrawn, now
			if call.Approval.Call == call.ID {
				err = errors.Join(err, t.CloseApproval(call.Organisation, call.Approval))
			}
		}
		if call.Question != nil && call.Question.Status == tool.QuestionOpen {
			call.Question.Status = tool.Dismiss
		}
		if call.Event != nil && call.Event.Status == tool.EventOpen {
			call.Event.Status, call.Event.Error, call.Event.ClosedAt = tool.EventFailed, errRestored, now
		}
		err = errors.Join(err, t.SaveCall(&call))
	}
	events, eventsErr := all(t.Reader, record[tool.PageEvent], `SELECT record FROM events WHERE status = 'open'`)
	for _, event := range events {
		event.Status, event.Error, event.ClosedAt = tool.EventFailed, errRestored, now
		err = errors.Join(err, t.ClosePageEvent(&event))
	}
	return work, errors.Join(err, eventsErr, t.exec(`DELETE FROM waits`), t.exec(`DELETE FROM follow_ups`),
		t.exec(`UPDATE runs SET phase = 'active', server = $1 WHERE phase <> 'ended'`, Abandoned))
}
