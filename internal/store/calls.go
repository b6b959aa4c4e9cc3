package store

import (
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// ErrKeyUsed means that another call holds the idempotency key.
var ErrKeyUsed = errors.New("the idempotency key is taken")

// Call is a call's record with what the pipeline needs to carry it on.
type Call struct {
	tool.Call
	Organisation   string
	Credential     string
	IdempotencyKey string
	// ResendKey is shared by equal requests whose answers have not been delivered.
	ResendKey string
	// Fingerprint tells a repeated request from another one with the same idempotency key.
	Fingerprint string
	// Fence counts the saves. A save from an older fence is refused; 0 means not stored yet.
	Fence int64
	// State is sealed, and kept only while the call is unfinished.
	State []byte
	// Evidence is sealed: what the rules knew of the call. It is written when set, and read by itself.
	Evidence []byte
	// Delegates is true for a workflow's call, whose steps answer for their own outcomes.
	Delegates bool
	// Stored is the record as it was last sent to the database.
	Stored string
}

// Unresolved reports whether someone must find out if the call took effect.
func (c *Call) Unresolved() bool {
	return c.Error != nil && c.Error.Code == tool.OutcomeUnknown && c.Resolution == nil && !c.Delegates && !c.Safety.IsRead()
}

// put stores the call as the successor of its fence. A running call is leased to the server.
func (c *Call) put(server, onConflict string) statement {
	var code tool.Code
	if c.Error != nil {
		code = c.Error.Code
	}
	var holder, matches, verdict, attendant string
	if c.Status == tool.Running {
		holder = server
	}
	if len(c.Rules) > 0 {
		matches = encode(c.Rules)
	}
	if c.Approval != nil && c.Approval.Call == c.ID {
		verdict = string(c.Approval.Status)
	}
	c.Stored = encode(&c.Call)
	args := append(make([]any, 0, 29),
		c.Organisation, c.ID, c.Fence, string(c.Status), string(code), bit(c.Cached), int64(c.Cost),
		int64(c.DurationMS*1000), nullable(holder), c.State, c.Stored, c.Evidence, matches, verdict, bit(c.Unresolved()))
	if c.Fence > 0 {
		return statement{args: args, query: `UPDATE calls SET fence = $3 + 1, status = $4, error_code = $5, cached = $6, cost = $7,
			duration = $8, server = $9, state = $10, record = $11, evidence = coalesce($12, evidence), matches = $13, verdict = $14,
			unresolved = $15 WHERE organisation = $1 AND id = $2 AND fence = $3`}
	}
	if c.ResendKey != "" {
		attendant = server
	}
	args = append(args, string(c.AgentRef), string(meta.RefOr(c.ToolRef, c.Tool)), c.User, c.Conversation, c.Run, string(c.Channel),
		c.Credential, c.CreatedAt.UnixMicro(), nullable(c.IdempotencyKey), c.Fingerprint, c.Parent, nullable(c.ResendKey), attendant,
		poolOf(c.UserPool))
	return statement{args: args, query: `INSERT INTO calls (organisation, id, fence, status, error_code, cached, cost, duration, server,
			state, record, evidence, matches, verdict, unresolved, agent, tool, user_id, conversation, run, channel, credential, created_at,
			idempotency_key, fingerprint, parent, resend_key, attendant, user_pool)
		VALUES ($1, $2, $3 + 1, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24,
			$25, $26, $27, $28, $29)` + onConflict}
}

// Evidence returns a call's, which is nil if its rules had nothing but the record to go by.
func (r Reader) Evidence(organisation, callID string) ([]byte, error) {
	return orZero(r, scalar[[]byte], `SELECT evidence FROM calls WHERE organisation = $1 AND id = $2`, organisation, callID)
}

// UnfinishedCalls lists those of every organisation.
func (r Reader) UnfinishedCalls() ([]Call, error) {
	return all(r, callColumns, selectCall+` WHERE `+unfinished)
}

// ReplaceState changes nothing else about a call, so it needs no lease.
func (t *Tx) ReplaceState(c *Call) error {
	return t.exec(`UPDATE calls SET state = $4 WHERE organisation = $1 AND id = $2 AND fence = $3`, c.Organisation, c.ID, c.Fence, c.State)
}

const selectCall = `SELECT organisation, credential, fingerprint, fence, state, record FROM calls`

func callColumns(c *Call) []any {
	return []any{&c.Organisation, &c.Credential, &c.Fingerprint, &c.Fence, &c.State, document[tool.Call]{&c.Call}}
}

// Call returns one call.
func (r Reader) Call(organisation, callID string) (*Call, error) {
	return one(r, "call", callColumns, selectCall+` WHERE organisation = $1 AND id = $2`, organisation, callID)
}

// CallByKey returns the call that holds an idempotency key.
func (s *Store) CallByKey(key string) (*Call, error) {
	return one(s.lookUp(), "call", callColumns, selectCall+` WHERE idempotency_key = $1`, key)
}

const releaseKey = `UPDATE calls SET idempotency_key = NULL, resend_key = NULL WHERE organisation = $1 AND id = $2`

// ReleaseKey makes the next request like this call's a call of its own.
func (t *Tx) ReleaseKey(organisation, callID string) error {
	return t.exec(releaseKey, organisation, callID)
}

// CallLeases lists the running calls that no other live server holds.
func (s *Store) CallLeases() ([]Lease, error) {
	return s.leases(`calls WHERE status = 'running' AND status <> 'succeeded' AND server IS NOT NULL`)
}

// CallFilter narrows the call log. Empty fields match everything. The store takes refs for the agent and the tool.
type CallFilter struct {
	Agent        string    `query:"agent"`
	Tool         string    `query:"tool"`
	Search       string    `query:"q" maxLength:"200" doc:"Part of the tool's name, in any letter case."`
	Workflow     string    `query:"workflow" doc:"Its runs, by itself or through any of its tools."`
	User         string    `query:"user"`
	Conversation string    `query:"conversation"`
	Run          string    `query:"run"`
	Parent       string    `query:"parent" doc:"A workflow's call, for the calls of its steps."`
	Channel      string    `query:"channel"`
	Status       string    `query:"status" enum:"pending,running,succeeded,failed"`
	ErrorCode    string    `query:"error_code"`
	Rule         string    `query:"rule" doc:"The name of a rule that matched."`
	Unresolved   bool      `query:"unresolved" doc:"Only writes whose outcome is unknown, and that nobody has looked into."`
	Since        time.Time `query:"since"`
	Until        time.Time `query:"until"`
	Credential   string
	// Outermost leaves out the steps of workflows, and the reads of facts.
	Outermost bool
	// Tools, if there are any, stand in place of Tool, Search and Workflow.
	Tools []string
}

func (c CallFilter) within(organisation string) *filter {
	// The partial indexes are used only when their own condition is spelled out.
	f := within(organisation).and("agent = ?", c.Agent).
		and("user_id = ? AND user_id <> ''", c.User).and("conversation = ? AND conversation <> ''", c.Conversation).
		and("run = ? AND run <> ''", c.Run).and("parent = ? AND parent <> ''", c.Parent).and("channel = ?", c.Channel).
		and("error_code = ? AND error_code <> ''", c.ErrorCode).and("credential = ?", c.Credential)
	if c.Status == string(tool.Succeeded) {
		f.and("status = ?", c.Status)
	} else {
		f.and("status = ? AND status <> 'succeeded'", c.Status)
	}
	if len(c.Tools) == 0 {
		f.and("tool = ?", c.Tool)
	} else {
		f.among("tool", c.Tools)
	}
	if c.Rule != "" {
		f.and(`matches <> '' AND replace(matches, ?, '') <> matches`, `{"name":`+encode(c.Rule)+`,`)
	}
	if c.Outermost {
		f.conditions = append(f.conditions, "parent = ''")
	}
	if c.Unresolved {
		f.conditions = append(f.conditions, "unresolved = 1")
	}
	if !c.Since.IsZero() {
		f.and("id >= ?", id.Floor("call", c.Since))
	}
	if !c.Until.IsZero() {
		f.and("id < ?", id.Floor("call", c.Until))
	}
	return f
}

// Calls lists the log from the latest call.
func (r Reader) Calls(organisation string, f CallFilter, page Page) (List[tool.Call], error) {
	return newest[tool.Call](r, "calls", "id", f.within(organisation), page)
}

// CallsOfRun lists them all.
func (r Reader) CallsOfRun(organisation, runID string) ([]tool.Call, error) {
	return all(r, record[tool.Call], `SELECT record FROM calls WHERE organisation = $1 AND run = $2 AND run <> ''`, organisation, runID)
}
