// Package access says who makes a request and what they may do: API keys, members and their sessions.
package access

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// DefaultOrganisation exists from the first start. Its admins operate the server.
const DefaultOrganisation = "default"

// The scopes. None implies another.
const (
	Read         = "read"
	Write        = "write"
	Call         = "call"
	Work         = "work"
	Approve      = "approve"
	SkipApproval = "skip_approval"
	Admin        = "admin"
)

// The scopes that only a role gives.
const (
	// Self is using agents as oneself: signing clients in, making tokens and seeing one's own calls.
	Self = "self"
	// ApproveGroup is deciding the approvals that are sent to one's own groups.
	ApproveGroup = "approve_group"
)

// Scopes lists every scope that a key can have.
var Scopes = []string{Read, Write, Call, Work, Approve, SkipApproval, Admin}

// Principal is an authenticated API key or member.
type Principal struct {
	Organisation string
	// Credential is the key's or the account's id.
	Credential string
	// Name is what the audit log and approvals show.
	Name   string
	Scopes []string
	// Agent and User are set when a key is tied to one.
	Agent meta.Ref
	User  *store.KeyUser
	// Account is nil for a key.
	Account *store.Account
	// Member is set for a member's session and for their own tokens.
	Member *store.Member
	// BySSO is true for a session from single sign-on, and OnlyMCP for an access token of the authorization server.
	BySSO, OnlyMCP bool

	expires time.Time
}

// AsUser returns a member as the end user that they are, with none of their role's other rights.
func (p *Principal) AsUser() *Principal {
	user := *p
	user.Scopes, user.User = []string{Call}, &store.KeyUser{ID: p.Member.ID, Pool: tool.MemberPool, Claims: jsonvalue.Encode(struct {
		Email  string   `json:"email"`
		Name   string   `json:"name,omitzero"`
		Groups []string `json:"groups"`
	}{p.Member.Email, p.Member.Name, p.Member.Groups})}
	return &user
}

// Can reports whether the principal has one of the scopes.
func (p *Principal) Can(scopes ...string) bool {
	return slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(p.Scopes, scope) })
}

// Need refuses a principal that has none of the scopes.
func (p *Principal) Need(scopes ...string) error {
	if p.Can(scopes...) {
		return nil
	}
	return fault.Forbidden.New("this needs the scope %s", strings.Join(scopes, " or "))
}

// NeedOperator refuses all but the admins of the default organisation.
func (p *Principal) NeedOperator() error {
	if p.Organisation == DefaultOrganisation && p.Can(Admin) {
		return nil
	}
	return fault.Forbidden.New("this needs the admin scope in the default organisation")
}

// NeedAllAgents guards what users have across agents. A key tied to one agent passes only with a user of its own.
func (p *Principal) NeedAllAgents() error {
	if p.Agent != "" && p.User == nil {
		return fault.Forbidden.New("this key is tied to one agent, and this concerns every agent")
	}
	return nil
}

// Person is the user that the key is tied to, if any, as [tool.User.Person] gives them.
func (p *Principal) Person() string {
	if p.User == nil {
		return ""
	}
	return tool.User{ID: p.User.ID, Pool: p.User.Pool}.Person()
}

// Owns reports whether work is the principal's own: made with it, or for the user that it is tied to.
// An end user owns nothing that has a parent, as a workflow decides what they are told of its steps.
func (p *Principal) Owns(credential string, of tool.Party, parent string) bool {
	if p.User != nil && parent != "" {
		return false
	}
	return credential == p.Credential || credential != "" && p.User != nil &&
		p.Person() == of.Person() && (p.Agent == "" || p.Agent == of.Ref())
}

// MayUse refuses a member whom an agent's access leaves out. The agent may be nil.
func (p *Principal) MayUse(agent *catalog.Entry) error {
	if agent != nil && !agent.Spec.(*catalog.AgentSpec).Access.Admits(p.Member.Groups) {
		return fault.Forbidden.New("you are in no group that may use the agent %q; ask an owner", agent.Name())
	}
	return nil
}

// Acting is what a request says about whom it is for.
type Acting struct {
	User         tool.User `json:"user,omitzero" doc:"The end user, vouched for by the API key."`
	Conversation string    `json:"conversation,omitzero" doc:"Any name; it is scoped to the agent and the user."`
}

// Caller checks that the principal may act as it says. The agent's name is empty when a tool is tested on its own.
func (p *Principal) Caller(
	objects *catalog.Snapshot, name string, channel tool.Channel, acting Acting, skipApproval bool,
) (*tool.Caller, error) {
	agent := objects.RefOf(catalog.Agents, name)
	if p.Agent != "" && p.Agent != agent && p.Agent != catalog.Unclaimed(name) {
		if tied := objects.ByRef(catalog.Agents, p.Agent); tied != nil {
			return nil, fault.Forbidden.New("this key is tied to the agent %q", tied.Name())
		}
		return nil, fault.Forbidden.New("this key is tied to an agent that does not exist")
	}
	// Whoever may edit the agent could open it to themselves, and must be able to try it.
	if p.Member != nil && !p.Can(Write) {
		if err := p.MayUse(objects.Lookup(catalog.Agents, name)); err != nil {
			return nil, err
		}
	}
	user := acting.User
	if p.User != nil {
		if user.ID != "" && user.ID != p.User.ID ||
			user.Pool != "" && user.Pool != cmp.Or(p.User.Pool, tool.DefaultPool) || len(user.Claims) > 0 {
			return nil, fault.Forbidden.New("this key is tied to one user, and cannot vouch for another or for other claims")
		}
		user.ID, user.Pool, user.Claims = p.User.ID, p.User.Pool, p.User.Claims
	}
	if skipApproval {
		if err := p.Need(SkipApproval); err != nil {
			return nil, err
		}
	}
	if err := tool.CheckLabel(acting.Conversation); err != nil {
		return nil, fault.Under("conversation", err)
	}
	auth, err := user.Auth()
	if err != nil {
		return nil, fault.Under("user", err)
	}
	maySkip := p.Can(SkipApproval) && channel != tool.ChannelMCP
	return &tool.Caller{
		Organisation: p.Organisation, Agent: agent, Channel: channel, Credential: p.Credential,
		User: user, Auth: auth, Conversation: acting.Conversation,
		Skip: tool.Skip{Asked: skipApproval, User: maySkip, Staff: maySkip && p.Can(Approve)},
	}, nil
}
