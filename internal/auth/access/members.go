package access

import (
	"context"
	"errors"
	"slices"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// The roles.
const (
	Owner    = "owner"
	Builder  = "builder"
	Approver = "approver"
	Viewer   = "viewer"
)

var roles = map[string][]string{
	Owner:    Scopes,
	Builder:  {Read, Write, Call},
	Approver: {Read, Approve},
	Viewer:   {Read},
}

func checkRole(role string) error {
	if role == "" {
		return fault.At("role", "is required")
	}
	return fault.Under("role", fault.OneOf(role, Owner, Builder, Approver, Viewer))
}

// SetRole changes a member's role.
func (s *Service) SetRole(ctx context.Context, by *Principal, accountID, role string) error {
	if err := checkRole(role); err != nil {
		return err
	}
	return s.changeMember(ctx, by, accountID, role)
}

// RemoveMember takes a member out of the organisation, and ends the links that would let them back.
func (s *Service) RemoveMember(ctx context.Context, by *Principal, accountID string) error {
	return s.changeMember(ctx, by, accountID, "")
}

func (s *Service) changeMember(ctx context.Context, by *Principal, accountID, role string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("members " + by.Organisation); err != nil {
			return err
		}
		members, err := tx.Members(by.Organisation)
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
		change := store.Change{Kind: "members", Name: members[i].Email, Action: store.Deleted, Actor: by.Name}
		if role == "" {
			err = errors.Join(tx.DeleteMember(by.Organisation, accountID), tx.DeleteLinksTo(by.Organisation, change.Name, Invitation, Reset, Demo))
		} else {
			change.Action, change.Differences = store.Updated, became("role", members[i].Role, role)
			err = errors.Join(tx.PutMember(by.Organisation, accountID, role), tx.DeleteLinksTo(by.Organisation, change.Name, Invitation))
		}
		if err != nil {
			return err
		}
		return audit(tx, by.Organisation, accountID, change)
	})
}
