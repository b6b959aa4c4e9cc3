package tool

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Status is how far a call or a run has come.
type Status string

// The statuses. Pending work waits for someone; running work does not.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
)

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s == Succeeded || s == Failed }

// DeniedByUser is all that the model receives when the user says no.
const DeniedByUser = "User has denied to execute this tool."

// Call is the record of one call.
type Call struct {
	ID       string          `json:"id"`
	Tool     string          `json:"tool"`
	Status   Status          `json:"status" enum:"pending,running,succeeded,failed"`
	Content  string          `json:"content" doc:"The text for the model."`
	Error    *Error          `json:"error"`
	Handle   string          `json:"handle" doc:"Names the whole result when content is a preview."`
	Cached   bool            `json:"cached"`
	Attempts int             `json:"attempts"`
	Approval *Approval       `json:"approval" doc:"The latest approval asked for; for a workflow, its step's."`
	Event    *PageEvent      `json:"event,omitzero" doc:"What the page was asked, and its answer."`
	Question *ServerQuestion `json:"question,omitzero" doc:"The latest that its MCP server asked the user; for a workflow, its step's."`

	Local bool `json:"local,omitzero" doc:"It needs a function of its caller's, who must resume it while it runs."`
	Held  bool `json:"held,omitzero" doc:"It is pending only until its caller resumes it."`

	Resolution *Resolution `json:"resolution,omitzero" doc:"What staff found out after the call ended as OUTCOME_UNKNOWN."`

	Decision Effect   `json:"decision,omitzero" enum:"allow,user_approval,staff_approval,deny" doc:"What the rules last made of the call; limits are no part of it."`
	Rules    []Match  `json:"rules,omitempty" doc:"The rules that matched."`
	Labels   []string `json:"labels,omitempty" doc:"The result's."`

	ToolRef     meta.Ref `json:"tool_ref,omitzero" doc:"Stays the same when the tool is renamed."`
	ToolVersion int      `json:"tool_version,omitzero"`
	Safety      Safety   `json:"safety,omitzero" enum:"safe_read,sensitive_read,write_safe,write_sensitive,destructive"`
	Party
	Conversation string        `json:"conversation,omitzero"`
	Run          string        `json:"run,omitzero"`
	Parent       string        `json:"parent,omitzero" doc:"The workflow's call, if this is one of its steps."`
	Step         string        `json:"step,omitzero" doc:"The name of the step, or of the fact."`
	Undoes       string        `json:"undoes,omitzero" doc:"The call of that step which this one reverses."`
	Steps        []StepState   `json:"steps,omitempty" doc:"The steps that a workflow had reached at its last pause, or at its end."`
	Fact         bool          `json:"fact,omitzero" doc:"The call read a fact for its parent's rules."`
	Channel      Channel       `json:"channel"`
	Arguments    jsonvalue.Raw `json:"arguments,omitzero"`
	Cost         Amount        `json:"cost,omitzero"`
	CreatedAt    time.Time     `json:"created_at"`
	DurationMS   float64       `json:"duration_ms"`
	Stages       []Stage       `json:"stages,omitempty"`
	Resendable   bool          `json:"resendable,omitzero" doc:"The same request returned this call until its answer was delivered."`
	Warnings     []string      `json:"warnings,omitempty"`
	Files        []File        `json:"files,omitempty" doc:"What the result held beside its text."`
	// Verbatim is only on the call that is returned at once, as is the content of its files.
	Verbatim jsonvalue.Raw `json:"-"`
	// JSON is on that call too: all the rest, encoded already.
	JSON string `json:"-"`
}

// Party is the agent and the user that a record is of.
type Party struct {
	Agent    string   `json:"agent,omitzero"`
	AgentRef meta.Ref `json:"agent_ref,omitzero" doc:"Stays the same when the agent is renamed."`
	User     string   `json:"user,omitzero"`
	UserPool string   `json:"user_pool,omitzero"`
}

// Ref is the agent's.
func (p Party) Ref() meta.Ref { return meta.RefOr(p.AgentRef, p.Agent) }

// Person is the user, as [User.Person] gives them.
func (p Party) Person() string { return User{ID: p.User, Pool: p.UserPool}.Person() }

// Resolution says whether a write whose outcome was unknown took effect.
type Resolution struct {
	Outcome string    `json:"outcome" enum:"happened,did_not_happen"`
	Note    string    `json:"note,omitzero" doc:"For staff alone."`
	By      string    `json:"by,omitzero" doc:"Set by the server."`
	At      time.Time `json:"at,omitzero" doc:"Set by the server."`
}

// The outcomes.
const (
	Happened     = "happened"
	DidNotHappen = "did_not_happen"
)

// ForCaller takes out what staff wrote for each other.
func (c *Call) ForCaller() *Call {
	if c.Resolution != nil {
		c.Resolution.Note = ""
	}
	return c
}

// Match is a rule that matched a call.
type Match struct {
	Name     string `json:"name"`
	Then     Effect `json:"then" enum:"deny,user_approval,staff_approval"`
	Enforced bool   `json:"enforced"`
}

// Paused reports whether the call has had to wait for someone, now or earlier.
func (c *Call) Paused() bool {
	return c.Approval != nil || c.Question != nil || c.Event != nil && c.Event.Mode == EventWait
}

// Stage is what one stage of the pipeline decided.
type Stage struct {
	Name       string  `json:"name"`
	Decision   string  `json:"decision"`
	DurationMS float64 `json:"duration_ms"`
}

// Milliseconds is a duration as records show it.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// ApprovalStatus is what became of an approval.
type ApprovalStatus string

// The statuses of an approval.
const (
	Open      ApprovalStatus = "pending"
	Approved  ApprovalStatus = "approved"
	Denied    ApprovalStatus = "denied"
	Expired   ApprovalStatus = "expired"
	Withdrawn ApprovalStatus = "cancelled"
)

// Approval is a question to a person about one call.
type Approval struct {
	ID          string         `json:"id"`
	Kind        Approver       `json:"kind" enum:"user,staff"`
	Prompt      string         `json:"prompt" doc:"The tool's name and its full input, as YAML."`
	ExpiresAt   time.Time      `json:"expires_at"`
	Status      ApprovalStatus `json:"status" enum:"pending,approved,denied,expired,cancelled"`
	Why         []string       `json:"why,omitempty" doc:"The rules and limits that ask for it."`
	CanRemember bool           `json:"can_remember,omitzero"`

	Approvers  Approvers `json:"approvers,omitzero"`
	GroupRef   meta.Ref  `json:"group_ref,omitzero" doc:"Stays the same when the approvers' group is renamed."`
	ApprovedBy []string  `json:"approved_by,omitempty" doc:"Those of the named approvers who have approved so far."`

	Call    string   `json:"call"`
	Tool    string   `json:"tool"`
	ToolRef meta.Ref `json:"tool_ref,omitzero"`
	Party
	Conversation   string    `json:"conversation,omitzero"`
	ConversationID string    `json:"conversation_id,omitzero"`
	CreatedAt      time.Time `json:"created_at"`
	DecidedBy      string    `json:"decided_by,omitzero"`
	DecidedAt      time.Time `json:"decided_at,omitzero"`
	Reason         string    `json:"reason,omitzero" doc:"What the person who decided wrote for the agent."`

	Member string `json:"member,omitzero" doc:"The user's email address, if they are a member. A call's own copy lacks it."`

	// These are for staff alone, so a call's own copy of its approval has neither.
	Note  string                   `json:"note,omitzero" doc:"What they wrote for their colleagues."`
	Facts map[string]jsonvalue.Raw `json:"facts,omitempty" doc:"The values that the matching rules used, for those who may approve."`
}
