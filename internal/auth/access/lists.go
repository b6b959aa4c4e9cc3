package access

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/store"
)

// Organisations lists all tenants.
func (s *Service) Organisations() ([]store.Organisation, error) { return s.store.Organisations() }

// Members lists an organisation's.
func (s *Service) Members(organisation string) ([]store.Member, error) {
	return s.store.Members(organisation)
}

// Memberships lists an account's.
func (s *Service) Memberships(accountID string) ([]store.Member, error) {
	return s.store.Memberships(accountID)
}

// Invitations lists an organisation's open ones.
func (s *Service) Invitations(organisation string, page store.Page) (store.List[store.Link], error) {
	return s.store.Links(organisation, Invitation, page)
}

// PurgeErased takes what has been erased out of the database's files.
func (s *Service) PurgeErased(ctx context.Context) error { return s.store.PurgeDeleted(ctx) }
