package store

import (
	"cmp"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// WaitKind says what a wait is for, and so whose id it has.
type WaitKind string

// The kinds of wait.
const (
	ForApproval WaitKind = "approval"
	ForEvent    WaitKind = "event"
	// ForWorker is a [WorkerWait]. Its call keeps running.
	ForWorker WaitKind = "worker"
	// ForCaller is a call that may run, once its caller resumes it.
	ForCaller WaitKind = "caller"
	// ForQuestion is an MCP server's. The server that made the call holds it open, and takes the answer from here.
	ForQuestion WaitKind = "question"
	// ForStep has the id of a call inside a workflow, and no deadline of its own.
	ForStep WaitKind = "step"
)

// Wait is something that a call waits for. It is stored while it is open, and a call can hold several.
type Wait struct {
	ID, Organisation, Call string
	Kind                   WaitKind
	Deadline               time.Time
}

// OpenWait stores a wait.
func (t *Tx) OpenWait(w Wait) error {
	return t.exec(`INSERT INTO waits (id, organisation, call_id, kind, deadline) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET call_id = $3`, w.ID, w.Organisation, w.Call, string(w.Kind), moment(w.Deadline))
}

// ClaimWait gives a wait to the first who asks in time, and reports whether that is this one.
func (t *Tx) ClaimWait(waitID, claim string) (bool, error) {
	return t.change(`UPDATE waits SET claim = $2 WHERE id = $1 AND claim = '' AND deadline > $3`, waitID, claim, time.Now().UnixMicro())
}

// CloseWait takes the one answer that a wait can have. It returns [ErrSuperseded] if another was quicker.
func (t *Tx) CloseWait(waitID string) error {
	return t.require(ErrSuperseded, `DELETE FROM waits WHERE id = $1`, waitID)
}

// Question returns the wait of a question that is open, and its sealed answer if it has one.
func (r Reader) Question(questionID string) (_ *Wait, answer []byte, err error) {
	wait, err := one(r, "open question", func(w *Wait) []any { return []any{&w.ID, &w.Organisation, &w.Call, &answer} },
		`SELECT id, organisation, call_id, answer FROM waits WHERE id = $1 AND kind = 'question'`, questionID)
	return wait, answer, err
}

// AnswerQuestion keeps a question's first answer until a deadline. It returns [ErrSuperseded] for any other.
func (t *Tx) AnswerQuestion(questionID string, answer []byte, deadline time.Time) error {
	return t.require(ErrSuperseded, `UPDATE waits SET answer = $2, deadline = $3 WHERE id = $1 AND answer IS NULL`,
		questionID, answer, deadline.UnixMicro())
}

// CloseStepWaits lets a workflow go on. When it pauses again, it says anew what for.
func (t *Tx) CloseStepWaits(callID string) error {
	return t.exec(`DELETE FROM waits WHERE call_id = $1 AND kind = 'step'`, callID)
}

func (r Reader) waits(condition string, args ...any) ([]Wait, error) {
	return all(r, func(w *Wait) []any { return []any{&w.ID, &w.Organisation, &w.Call, &w.Kind} },
		`SELECT id, organisation, call_id, kind FROM waits WHERE `+condition, args...)
}

// Waits lists a call's, without their deadlines.
func (r Reader) Waits(callID string) ([]Wait, error) { return r.waits(`call_id = $1`, callID) }

// DueWaits lists some of the waits whose time is up.
func (r Reader) DueWaits(now time.Time) ([]Wait, error) {
	return r.waits(`deadline <= $1 LIMIT 500`, now.UnixMicro())
}

// AwaitingApproval lists the calls that have an approval of their own open.
func (r Reader) AwaitingApproval(organisation string) ([]Call, error) {
	return all(r, callColumns, selectCall+` WHERE organisation = $1
		AND id IN (SELECT call_id FROM waits WHERE organisation = $1 AND kind = 'approval')`, organisation)
}

// CancelWork marks a call and the unfinished calls inside it, so that nothing more starts there. It returns their ids.
// A call that undoes a step is left alone.
func (t *Tx) CancelWork(organisation, callID string) ([]string, error) {
	marked := []string{callID}
	for i := 0; i < len(marked); i++ {
		if err := t.Lock(marked[i]); err != nil {
			return nil, err
		}
		if err := t.exec(`UPDATE calls SET cancelled = 1 WHERE organisation = $1 AND id = $2`, organisation, marked[i]); err != nil {
			return nil, err
		}
		inner, err := all(t.Reader, record[tool.Call],
			`SELECT record FROM calls WHERE organisation = $1 AND parent = $2 AND parent <> '' AND `+unfinished, organisation, marked[i])
		if err != nil {
			return nil, err
		}
		for _, call := range inner {
			if call.Undoes == "" {
				marked = append(marked, call.ID)
			}
		}
	}
	return marked, nil
}

const unfinished = `status IN ('pending', 'running')`

// The reasons for which a turn or a workflow does no more.
var (
	ErrTurnCancelled     = tool.Cancelled.Errorf("the turn was cancelled before this was sent")
	ErrWorkflowCancelled = tool.Cancelled.Errorf("the workflow was cancelled before this was sent")
	ErrRevoked           = tool.Cancelled.Errorf("the key or the member that started this work no longer has access")
)

// CheckWanted refuses more work in a turn or a workflow that was cancelled, or whose key was revoked,
// and a write of a member who has lost their access while it waited. That is a *tool.Error.
func (r Reader) CheckWanted(caller *tool.Caller) (refusal error) {
	for _, check := range wantedChecks(caller, &refusal) {
		if err := r.run(check); err != nil {
			return err
		}
	}
	return refusal
}

// wantedChecks set refusal to the first reason that they find.
func wantedChecks(caller *tool.Caller, refusal *error) (checks []statement) {
	if caller.Run == "" && caller.Step == "" && caller.User.Pool != tool.MemberPool {
		return nil
	}
	for _, check := range []struct {
		applies        bool
		refusal        error
		query, subject string
	}{
		{caller.Run != "" && !caller.Undoing(), ErrTurnCancelled,
			`SELECT count(*) FROM runs WHERE organisation = $1 AND id = $2 AND phase = 'ended'`, caller.Run},
		{
			caller.Parent != "" && !caller.Undo, ErrWorkflowCancelled,
			`SELECT count(*) FROM calls WHERE organisation = $1 AND id = $2 AND (cancelled = 1 OR NOT ` + unfinished + `)`, caller.Parent,
		},
		{
			strings.HasPrefix(caller.Credential, "key_") && caller.Credential != AdminKeyID, ErrRevoked,
			`SELECT 1 - count(*) FROM api_keys WHERE organisation = $1 AND id = $2`, caller.Credential,
		},
		{
			strings.HasPrefix(caller.Credential, "account_"), ErrRevoked,
			`SELECT 1 - count(*) FROM members WHERE organisation = $1 AND account_id = $2`, caller.Credential,
		},
	} {
		if check.applies {
			checks = append(checks, visiting(scalar[int], func(found *int) error {
				if *found > 0 {
					*refusal = cmp.Or(*refusal, check.refusal)
				}
				return nil
			}, check.query, caller.Organisation, check.subject))
		}
	}
	return checks
}
