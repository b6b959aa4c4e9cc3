package tool

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Defaults and limits of the controls.
const (
	DefaultTimeout = 30 * time.Second
	MaxTimeout     = 10 * time.Minute
	maxWindow      = 366 * 24 * time.Hour
	maxRetries     = 10
	maxRules       = 100
)

// Controls govern a tool's calls.
type Controls struct {
	Timeout           meta.Duration `json:"timeout,omitzero" doc:"For each attempt; 30s unless set."`
	Approval          Approver      `json:"approval,omitzero" enum:"none,user,staff" doc:"Follows the safety level unless set."`
	Approvers         Approvers     `json:"approvers,omitzero" doc:"Who gives staff approval, where a rule or a limit names nobody."`
	ApprovalTimeout   meta.Duration `json:"approval_timeout,omitzero" doc:"15m for users and 24h for staff unless set."`
	RememberApproval  bool          `json:"remember_approval,omitzero"`
	Facts             []Source      `json:"facts,omitempty" doc:"What the rules read from the records, in order."`
	Rules             []Rule        `json:"rules,omitempty"`
	Limits            []Limit       `json:"limits,omitempty"`
	Cost              Amount        `json:"cost,omitzero"`
	Retry             Retry         `json:"retry,omitzero"`
	IdempotencyHeader string        `json:"idempotency_header,omitzero"`
	Cache             Cache         `json:"cache,omitzero"`
}

// Approver is who decides an approval.
type Approver string

// The approvers.
const (
	ByNobody Approver = "none"
	ByUser   Approver = "user"
	ByStaff  Approver = "staff"
)

// Effect is what a matching rule or an exceeded limit does.
type Effect string

// The effects.
const (
	Allow         Effect = "allow"
	Deny          Effect = "deny"
	UserApproval  Effect = "user_approval"
	StaffApproval Effect = "staff_approval"
)

// Approver is who the effect asks.
func (e Effect) Approver() Approver {
	switch e {
	case UserApproval:
		return ByUser
	case StaffApproval:
		return ByStaff
	}
	return ByNobody
}

// Rule applies an effect to the calls that its CEL condition matches.
type Rule struct {
	Name      string    `json:"name,omitzero" doc:"How records, tests and approvals know the rule; its condition unless set."`
	When      string    `json:"when"`
	Then      Effect    `json:"then" enum:"deny,user_approval,staff_approval"`
	Reason    string    `json:"reason,omitzero"`
	Enforce   *bool     `json:"enforce,omitzero" doc:"With false the rule only records what it would have done. True unless set."`
	Approvers Approvers `json:"approvers,omitzero" doc:"With staff_approval; the tool's unless set."`
}

// Title is the rule's name, or else its condition.
func (r Rule) Title() string { return cmp.Or(r.Name, r.When) }

// Enforced reports whether the rule has its effect.
func (r Rule) Enforced() bool { return r.Enforce == nil || *r.Enforce }

// Per says who shares an allowance.
type Per string

// The owners of an allowance.
const (
	PerUser         Per = "user"
	PerAgent        Per = "agent"
	PerOrganisation Per = "organisation"
)

// Allowance is a maximum within a sliding window.
type Allowance struct {
	Per    Per           `json:"per" enum:"user,agent,organisation"`
	Max    Amount        `json:"max"`
	Window meta.Duration `json:"window"`
}

// Limit caps the number of calls or, with Sum, a running total.
type Limit struct {
	Allowance
	Sum       string    `json:"sum,omitzero" doc:"A CEL expression for the amount that a call adds."`
	Then      Effect    `json:"then,omitzero" enum:"deny,user_approval,staff_approval" doc:"deny unless set."`
	Approvers Approvers `json:"approvers,omitzero" doc:"With staff_approval; the tool's unless set."`
}

// Retry says how often and how soon a failed attempt is repeated.
type Retry struct {
	Count         int           `json:"count,omitzero"`
	InitialDelay  meta.Duration `json:"initial_delay,omitzero" doc:"200ms unless set."`
	MaxDelay      meta.Duration `json:"max_delay,omitzero" doc:"5s unless set."`
	BackoffFactor float64       `json:"backoff_factor,omitzero" doc:"2 unless set."`
}

// Cache keeps the results of successful reads.
type Cache struct {
	TTL    meta.Duration `json:"ttl,omitzero"`
	Shared bool          `json:"shared,omitzero" doc:"Let users share results of identical requests."`
}

func (c Controls) check(safety Safety) error {
	var faults fault.Fields
	faults.Nest("timeout", c.Timeout.Between(time.Millisecond, MaxTimeout))
	faults.Nest("approval_timeout", c.ApprovalTimeout.Between(time.Millisecond, 30*24*time.Hour))
	faults.Nest("", CheckGovernance(c.Approval, c.Rules, c.Limits))
	faults.Nest("", c.Approvers.Check(c.asksStaff()))
	faults.Nest("retry", c.Retry.check())
	faults.Nest("cache.ttl", c.Cache.TTL.Between(time.Millisecond, maxWindow))
	if c.IdempotencyHeader != "" && !httpguts.ValidHeaderFieldName(c.IdempotencyHeader) {
		faults.Add("idempotency_header", "%q is not a valid header name", c.IdempotencyHeader)
	}
	if c.Cache.TTL > 0 && !safety.IsRead() {
		faults.Add("cache", "only reads are cached, and this tool is %s; set read_only if it changes nothing", safety)
	}
	if c.Cache.Shared && safety == SensitiveRead {
		faults.Add("cache.shared", "a sensitive read is cached per user only")
	}
	return faults.Err()
}

func (c Controls) asksStaff() bool {
	return c.Approval == ByStaff || slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.Then == StaffApproval }) ||
		slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Then == StaffApproval })
}

// CheckGovernance checks the controls that an attachment can add to as well.
func CheckGovernance(approval Approver, rules []Rule, limits []Limit) error {
	var faults fault.Fields
	faults.Nest("approval", fault.OneOf(approval, ByNobody, ByUser, ByStaff))
	if len(rules)+len(limits) > maxRules {
		return fault.At("rules", "there can be at most %d rules and limits", maxRules)
	}
	for i, rule := range rules {
		path := fault.Index("rules", i)
		faults.Nest(path+".name", CheckLabel(rule.Name))
		if rule.Name != "" && slices.ContainsFunc(rules[:i], func(r Rule) bool { return r.Name == rule.Name }) {
			faults.Add(path+".name", "an earlier rule is named %q", rule.Name)
		}
		faults.Nest(path+".then", fault.OneOf(rule.Then, Deny, UserApproval, StaffApproval))
		faults.Nest(path, rule.Approvers.Check(rule.Then == StaffApproval))
		if rule.Then == "" {
			faults.Add(path+".then", "is required: deny, user_approval or staff_approval")
		}
	}
	for i, limit := range limits {
		path := fault.Index("limits", i)
		faults.Nest(path, limit.Check())
		faults.Nest(path+".then", fault.OneOf(limit.Then, Deny, UserApproval, StaffApproval))
		faults.Nest(path, limit.Approvers.Check(limit.Then == StaffApproval))
		if limit.Sum == "" && limit.Max%One != 0 {
			faults.Add(path+".max", "must be a whole number of calls, unless the limit has a sum")
		}
	}
	return faults.Err()
}

// Check reports the mistakes in a limit or a budget.
func (a Allowance) Check() error {
	var faults fault.Fields
	faults.Nest("per", fault.OneOf(a.Per, PerUser, PerAgent, PerOrganisation))
	faults.Nest("window", a.Window.Between(time.Millisecond, maxWindow))
	if a.Per == "" {
		faults.Add("per", "is required: user, agent or organisation")
	}
	if a.Max == 0 {
		faults.Add("max", "must be more than 0")
	}
	if a.Window == 0 {
		faults.Add("window", "is required, such as 1m or 24h")
	}
	return faults.Err()
}

func (r Retry) check() error {
	var faults fault.Fields
	if r.Count < 0 || r.Count > maxRetries {
		faults.Add("count", "must be between 0 and %d", maxRetries)
	}
	if r.BackoffFactor != 0 && (r.BackoffFactor < 1 || r.BackoffFactor > 10) {
		faults.Add("backoff_factor", "must be between 1 and 10")
	}
	faults.Nest("initial_delay", r.InitialDelay.Between(time.Millisecond, MaxTimeout))
	faults.Nest("max_delay", r.MaxDelay.Between(r.InitialDelay.Or(time.Millisecond), MaxTimeout))
	return faults.Err()
}
