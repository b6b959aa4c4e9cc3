package store

import (
	"time"
)

// WorkerWait is the work that a call offers to a worker. Times are in microseconds.
type WorkerWait struct {
	ID, Organisation, Call, Queue, Worker, Function, Agent string
	Claim                                                  string
	// Deadline is when the claim lapses, and never after ExpiresAt, when the call stops waiting.
	Deadline, ExpiresAt int64
	// Job and Answer are sealed.
	Job, Answer []byte
}

// OfferWork stores work for a call at its fence. Work that is there from before an interruption stays, with more time.
func (t *Tx) OfferWork(w *WorkerWait, fence, claimedUntil int64) error {
	stored, err := orZero(t.Reader, scalar[int64], `SELECT fence FROM calls WHERE organisation = $1 AND id = $2`, w.Organisation, w.Call)
	if err != nil {
		return err
	}
	if stored != fence {
		return ErrSuperseded
	}
	return t.exec(`INSERT INTO waits (id, organisation, call_id, kind, queue, worker, function_name, agent, job, deadline, expires_at)
		VALUES ($1, $2, $3, 'worker', $4, $5, $6, $7, $8, $9, $9)
		ON CONFLICT (id) DO UPDATE SET expires_at = $9, deadline = CASE waits.claim WHEN '' THEN $9 ELSE $10 END`,
		w.ID, w.Organisation, w.Call, w.Queue, w.Worker, w.Function, w.Agent, w.Job, w.ExpiresAt, claimedUntil)
}

// Work returns one, without its job.
func (r Reader) Work(workID string) (*WorkerWait, error) {
	return one(r, "work", func(w *WorkerWait) []any {
		return []any{&w.ID, &w.Organisation, &w.Queue, &w.Worker, &w.Claim, &w.Deadline, &w.ExpiresAt, &w.Answer}
	}, `SELECT id, organisation, queue, worker, claim, deadline, expires_at, answer FROM waits WHERE id = $1 AND kind = 'worker'`, workID)
}

// UnclaimedWork lists a queue from its oldest, with what it takes to choose.
func (r Reader) UnclaimedWork(queue string) ([]WorkerWait, error) {
	return all(r, func(w *WorkerWait) []any { return []any{&w.ID, &w.Function, &w.Agent, &w.ExpiresAt} },
		`SELECT id, function_name, agent, expires_at FROM waits WHERE queue = $1 AND queue IS NOT NULL AND claim = '' ORDER BY id`, queue)
}

// ClaimWork returns the job to the first who asks in time, and nil to any other.
func (t *Tx) ClaimWork(w *WorkerWait) ([]byte, error) {
	claimed, err := t.change(`UPDATE waits SET claim = $2, deadline = $3 WHERE id = $1 AND claim = '' AND expires_at > $4`,
		w.ID, w.Claim, w.Deadline, time.Now().UnixMicro())
	if !claimed {
		return nil, err
	}
	return orZero(t.Reader, scalar[[]byte], `SELECT job FROM waits WHERE id = $1`, w.ID)
}

// SaveClaim stores the deadline and the answer of a claim that still holds, or returns [ErrSuperseded].
func (t *Tx) SaveClaim(w *WorkerWait) error {
	return t.require(ErrSuperseded, `UPDATE waits SET deadline = $3, answer = $4
		WHERE id = $1 AND claim = $2 AND answer IS NULL AND deadline > $5`, w.ID, w.Claim, w.Deadline, w.Answer, time.Now().UnixMicro())
}

// ReleaseClaim offers work again, unless its claim has been extended or answered since it was read.
func (t *Tx) ReleaseClaim(w *WorkerWait) error {
	return t.exec(`UPDATE waits SET claim = '', deadline = expires_at WHERE id = $1 AND claim = $2 AND deadline = $3 AND answer IS NULL`,
		w.ID, w.Claim, w.Deadline)
}

// WithdrawWork deletes work that nobody has claimed, and reports whether that was so.
func (t *Tx) WithdrawWork(workID string) (bool, error) {
	return t.change(`DELETE FROM waits WHERE id = $1 AND claim = ''`, workID)
}

// DeleteWork forgets work, if there is any.
func (t *Tx) DeleteWork(workID string) error {
	return t.exec(`DELETE FROM waits WHERE id = $1`, workID)
}

// WorkerProcess is one process of a worker, when it was last heard of.
type WorkerProcess struct {
	Worker   string    `json:"worker"`
	Instance string    `json:"instance" doc:"What it calls itself."`
	Key      string    `json:"key"`
	SeenAt   time.Time `json:"seen_at"`
}

// SeeWorker notes a process, and keeps it for a day.
func (t *Tx) SeeWorker(organisation string, p WorkerProcess) error {
	return t.exec(`INSERT INTO workers (organisation, name, instance, expires_at, record) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (organisation, name, instance) DO UPDATE SET expires_at = $4, record = $5`,
		organisation, p.Worker, p.Instance, p.SeenAt.Add(24*time.Hour).UnixMicro(), encode(p))
}

// WorkerProcesses lists an organisation's from the one last heard of.
func (r Reader) WorkerProcesses(organisation string) ([]WorkerProcess, error) {
	return all(r, record[WorkerProcess],
		`SELECT record FROM workers WHERE organisation = $1 ORDER BY expires_at DESC LIMIT 5000`, organisation)
}
