package access

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// The roles.
const (
	Owner         = "owner"
	Builder       = "builder"
	Approver      = "approver"
	GroupApprover = "group_approver"
	Viewer        = "viewer"
	Member        = "member"
)

var roles = map[string][]string{
	Owner:         append(slices.Clip(Scopes), Self),
	Builder:       {Read, Write, Call, Self},
	Approver:      {Read, Approve, Self},
	GroupApprover: {Call, ApproveGroup, Self},
	Viewer:        {Read},
	Member:        {Call, Self},
}

func checkRole(role string) error {
	if role == "" {
		return fault.At("role", "is required")
	}
	return fault.Under("role", fault.OneOf(role, catalog.Roles...))
}

// PrincipalOf is a member in person. One whose role reads nothing of the organisation's is tied to themselves.
func PrincipalOf(objects *catalog.Snapshot, member store.Member) *Principal {
	member.Groups = objects.GroupsOf(member.Email, member.ProviderGroups)
	p := &Principal{
		Organisation: member.Organisation, Credential: member.ID, Name: member.Email, Scopes: roles[member.Role],
		Account: &member.Account, Member: &member,
	}
	if !p.Can(Read) {
		p.User = p.AsUser().User
	}
	return p
}

// MayApprove reports whether the principal is among those whom a staff approval asks. It must have its group's present name.
func (p *Principal) MayApprove(approval *tool.Approval) bool {
	switch asked := approval.Approvers; {
	case asked.Named() && p.Account == nil:
		return false
	case asked.Group != "":
		return p.Can(Approve, ApproveGroup) && slices.Contains(p.Member.Groups, asked.Group)
	}
	return p.Can(Approve) && p.User == nil
}

// ProviderCredential is that of the calls that someone makes with an outside identity provider's token.
func ProviderCredential(issuer, subject string) string {
	return "oauth_" + tool.Digest(issuer, subject)
}

// IsUserOf reports whether the principal is a member in person, and a call was made for them: with a token of their own or,
// over MCP, with a key that vouches for their email address, or through the provider that they sign in with.
func (s *Service) IsUserOf(p *Principal, call *store.Call) (bool, error) {
	switch {
	case p.Account == nil || call.Credential == "":
		return false, nil
	case call.Person() == p.AsUser().Person():
		return true, nil
	case call.Channel != tool.ChannelMCP:
		return false, nil
	case strings.HasPrefix(call.Credential, "key_"):
		return catalog.NormalEmail(call.Person()) == p.Account.Email, nil
	}
	identities, err := s.store.Identities(p.Account.ID)
	return slices.ContainsFunc(identities, func(i store.Identity) bool {
		return ProviderCredential(i.Issuer, i.Subject) == call.Credential
	}), err
}

// SetRole changes a member's role.
func (s *Service) SetRole(ctx context.Context, by *Principal, accountID, role string) error {
	if err := checkRole(role); err != nil {
		return err
	}
	return s.changeMember(ctx, by, accountID, role)
}

// RemoveMember takes a member out of the organisation, and ends their sessions, their tokens and the links that would let them back.
func (s *Service) RemoveMember(ctx context.Context, by *Principal, accountID string) error {
	return s.changeMember(ctx, by, accountID, "")
}

func (s *Service) changeMember(ctx context.Context, by *Principal, accountID, role string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := changeRole(tx, by.Organisation, by.Name, accountID, role); err != nil || role != "" {
			return err
		}
		return tx.BarMember(by.Organisation, accountID)
	})
}

// changeRole removes the member if the role is empty.
func changeRole(tx *store.Tx, organisation, actor, accountID, role string) error {
	if err := tx.Lock("members " + organisation); err != nil {
		return err
	}
	members, err := tx.Members(organisation)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(members, func(m store.Member) bool { return m.ID == accountID })
	if i < 0 {
		return fault.NotFound.New("there is no such member")
	}
	otherOwner := slices.ContainsFunc(members, func(m store.Member) bool { return m.Role == Owner && m.ID != accountID })
	if members[i].Role == Owner && role != Owner && !otherOwner {
		return fault.Conflict.New("this is the only owner; make someone else an owner first")
	}
	change := store.Change{Kind: "members", Name: members[i].Email, Action: store.Deleted, Actor: actor}
	if role == "" {
		err = errors.Join(tx.DeleteMember(organisation, accountID), tx.DeleteLinksTo(organisation, change.Name, Invitation, Reset, Demo, SSO))
	} else {
		change.Action, change.Differences = store.Updated, became("role", members[i].Role, role)
		err = errors.Join(tx.PutMember(organisation, accountID, role), tx.DeleteLinksTo(organisation, change.Name, Invitation))
	}
	if err != nil {
		return err
	}
	return audit(tx, organisation, accountID, change)
}
