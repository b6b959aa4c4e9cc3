// Package access says who makes a request and what they may do: API keys, members and their sessions.
package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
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

// Scopes lists every scope.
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
func (p *Principal) Owns(credential string, of tool.Party) bool {
	return credential == p.Credential || credential != "" && p.User != nil && p.Person() == of.Person() && (p.Agent == "" || p.Agent == of.Ref())
}

// Acting is what a request says about whom it is for.
type Acting struct {
	User         tool.User `json:"user,omitzero" doc:"The end user, vouched for by the API key."`
	Conversation string    `json:"conversation,omitzero" doc:"Any name; it is scoped to the agent and the user."`
}

// Caller checks that the principal may act as it says. The agent's name is empty when a tool is tested on its own.
func (p *Principal) Caller(objects *catalog.Snapshot, name string, channel tool.Channel, acting Acting, skipApproval bool) (*tool.Caller, error) {
	agent := objects.RefOf(catalog.Agents, name)
	if p.Agent != "" && p.Agent != agent && p.Agent != catalog.Unclaimed(name) {
		if tied := objects.ByRef(catalog.Agents, p.Agent); tied != nil {
			return nil, fault.Forbidden.New("this key is tied to the agent %q", tied.Name())
		}
		return nil, fault.Forbidden.New("this key is tied to an agent that does not exist")
	}
	user := acting.User
	if p.User != nil {
		if user.ID != "" && user.ID != p.User.ID || user.Pool != "" && user.Pool != cmp.Or(p.User.Pool, tool.DefaultPool) || len(user.Claims) > 0 {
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
