package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// AddApproval opens an approval of a call that a credential made.
func (t *Tx) AddApproval(organisation, credential string, a *tool.Approval) error {
	return t.exec(`INSERT INTO approvals (organisation, id, kind, agent, user_id, credential, status, person, record, approver_group)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		organisation, a.ID, string(a.Kind), string(a.AgentRef), a.User, credential, string(a.Status), a.Person(), encode(a), string(a.GroupRef))
}

// CloseApproval stores the outcome of an approval that is still open, or who has approved it so far.
func (t *Tx) CloseApproval(organisation string, a *tool.Approval) error {
	return t.require(ErrSuperseded,
		`UPDATE approvals SET status = $3, record = $4 WHERE organisation = $1 AND id = $2 AND status = 'pending'`,
		organisation, a.ID, string(a.Status), encode(a))
}

// Approval returns one approval.
func (r Reader) Approval(organisation, approvalID string) (*tool.Approval, error) {
	return one(r, "approval", record[tool.Approval],
		`SELECT record FROM approvals WHERE organisation = $1 AND id = $2`, organisation, approvalID)
}

// ApprovalFilter narrows the list of approvals. Empty fields match everything.
type ApprovalFilter struct {
	Status, Kind, Agent, User, Person, Credential string
	// Tied is the agent that the reader is confined to.
	Tied meta.Ref
	// Groups are those whose approvals are listed beside the Person's.
	Groups []meta.Ref
}

// Approvals lists approvals from the latest.
func (r Reader) Approvals(organisation string, f ApprovalFilter, page Page) (List[tool.Approval], error) {
	where := within(organisation).and("status = ?", f.Status).and("kind = ?", f.Kind).and("agent = ?", f.Agent).and("user_id = ?", f.User).
		and("agent = ?", string(f.Tied)).and("credential = ?", f.Credential).and("person = ?", f.Person)
	for _, group := range f.Groups {
		where.or("approver_group = ?", string(group))
	}
	return newest[tool.Approval](r, "approvals", "id", where, page)
}

// Remembered is a user's "always allow" for one version of a tool.
type Remembered struct {
	ID          string    `json:"id"`
	User        string    `json:"user"`
	UserPool    string    `json:"user_pool,omitzero"`
	Tool        string    `json:"tool"`
	ToolVersion int       `json:"tool_version"`
	CreatedAt   time.Time `json:"created_at"`
}

// Remember keeps an "always allow".
func (t *Tx) Remember(organisation, toolID string, r Remembered) error {
	return t.exec(`INSERT INTO remembered_approvals (organisation, id, user_id, tool_id, record, person) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (tool_id, person) DO UPDATE SET id = $2, record = $5`,
		organisation, r.ID, r.User, toolID, encode(r), tool.User{ID: r.User, Pool: r.UserPool}.Person())
}

// RememberedVersion is the version of a tool that a user always allows, or 0.
func (r Reader) RememberedVersion(toolID, person string) (int, error) {
	found, err := orZero(r, record[Remembered], `SELECT record FROM remembered_approvals WHERE tool_id = $1 AND person = $2`, toolID, person)
	return found.ToolVersion, err
}

// RememberedApprovals lists what is always allowed, by one user if given.
func (r Reader) RememberedApprovals(organisation, user, person string, page Page) (List[Remembered], error) {
	return newest[Remembered](r, "remembered_approvals", "id", within(organisation).and("user_id = ?", user).and("person = ?", person), page)
}

// Forget revokes an "always allow", which must be the user's if one is given.
func (t *Tx) Forget(organisation, person, rememberedID string) error {
	f := within(organisation).and("id = ?", rememberedID).and("person = ?", person)
	return t.require(fault.NotFound.New("there is no such remembered approval"), `DELETE FROM remembered_approvals`+f.where(), f.args...)
}

// ForgetTool lets every "always allow" for a tool lapse.
func (t *Tx) ForgetTool(toolID string) error {
	return t.exec(`DELETE FROM remembered_approvals WHERE tool_id = $1`, toolID)
}

// PendingApprovals counts them for each organisation.
func (r Reader) PendingApprovals() (map[string]int, error) {
	return r.countEach(`approvals WHERE organisation = name AND status = 'pending'`)
}

// countEach counts some rows for each organisation, which the condition knows as name.
func (r Reader) countEach(rowsWhere string) (map[string]int, error) {
	type row struct {
		organisation string
		count        int
	}
	rows, err := all(r, func(r *row) []any { return []any{&r.organisation, &r.count} },
		`SELECT name, (SELECT count(*) FROM `+rowsWhere+`) FROM organisations`)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.organisation] = row.count
	}
	return counts, err
}
