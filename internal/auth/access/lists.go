package access

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Organisations lists all tenants.
func (s *Service) Organisations() ([]store.Organisation, error) { return s.store.Organisations() }

// Members lists an organisation's.
func (s *Service) Members(organisation string) ([]store.Member, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	members, err := s.store.Members(organisation)
	for i, member := range members {
		members[i].Groups = snapshot.GroupsOf(member.Email, member.ProviderGroups)
	}
	return members, err
}

// Memberships lists the organisations that a member's session may ask for.
func (s *Service) Memberships(by *Principal) ([]store.Member, error) {
	if by.BySSO {
		return []store.Member{*by.Member}, nil
	}
	return s.store.Memberships(by.Account.ID)
}

// Objects returns those of an organisation that a stranger names, who must not make the catalogue hold a snapshot for each name tried.
func (s *Service) Objects(organisation string) (*catalog.Snapshot, error) {
	if organisation != DefaultOrganisation {
		organisations, err := s.store.Organisations()
		if err != nil || !slices.ContainsFunc(organisations, func(o store.Organisation) bool { return o.Name == organisation }) {
			return nil, cmp.Or(err, fault.NotFound.New("there is no such organisation"))
		}
	}
	return s.catalog.Snapshot(organisation)
}

// Invitations lists an organisation's open ones.
func (s *Service) Invitations(organisation string, page store.Page) (store.List[store.Link], error) {
	return s.store.Links(organisation, Invitation, page)
}

// PurgeErased takes what has been erased out of the database's files.
func (s *Service) PurgeErased(ctx context.Context) error { return s.store.PurgeDeleted(ctx) }
