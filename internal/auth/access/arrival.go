package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const proofLifetime = 10 * time.Minute

// Arrive signs in someone whom an organisation's provider vouches for, and returns the token of their session.
// If their address has an account already, it returns that of a link instead, which asks for the account's password:
// accounts span organisations, and any owner can set up a provider that says anything.
func (s *Service) Arrive(ctx context.Context, objects *catalog.Snapshot, arrival store.Arrival) (session, link string, err error) {
	account, err := s.store.AccountByIdentity(arrival.Identity)
	if fault.NotFound.Has(err) {
		if account, err = s.store.AccountByEmail(arrival.Email); fault.NotFound.Has(err) {
			account, err = &store.Account{ID: id.New("account"), Email: arrival.Email, Name: arrival.Name}, nil
		} else if err == nil {
			link, err = s.askForProof(ctx, objects.Organisation, account, arrival)
		}
	}
	if err != nil || link != "" {
		return "", link, err
	}
	session, err = s.admit(ctx, objects, account, arrival, nil)
	return session, "", err
}

// askForProof returns no link for an account that only this organisation's earlier provider ever opened.
func (s *Service) askForProof(ctx context.Context, organisation string, account *store.Account, arrival store.Arrival) (string, error) {
	memberships, err := s.store.Memberships(account.ID)
	identities, identitiesErr := s.store.Identities(account.ID)
	switch {
	case err != nil || identitiesErr != nil:
		return "", cmp.Or(err, identitiesErr)
	case account.Password != "":
	case arrival.Verified && len(memberships) == 1 && memberships[0].Organisation == organisation &&
		!slices.ContainsFunc(identities, func(i store.Identity) bool { return i.Issuer == arrival.Issuer }):
		return "", nil
	default:
		return "", fault.Forbidden.New("%s has an account that signs in another way; an operator can send you a password link for it",
			account.Email)
	}
	var made NewLink
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		made, err = addLink(tx, store.Link{
			Organisation: organisation, Purpose: SSO, Email: account.Email, Arrival: &arrival, ExpiresAt: time.Now().Add(proofLifetime),
		})
		return err
	})
	return made.Token, err
}

func (s *Service) linkIdentity(ctx context.Context, objects *catalog.Snapshot, link *store.Link, account *store.Account) (string, error) {
	return s.admit(ctx, objects, account, *link.Arrival, func(tx *store.Tx) error { return tx.DeleteLink(link.Organisation, link.ID) })
}

// admit brings a member's role and groups up to date, and starts their session.
func (s *Service) admit(
	ctx context.Context, objects *catalog.Snapshot, account *store.Account, arrival store.Arrival, first func(*store.Tx) error,
) (string, error) {
	organisation, entry := objects.Organisation, objects.ByRef(catalog.SSOProviders, arrival.Provider)
	if entry == nil {
		return "", fault.NotFound.New("the provider has been deleted")
	}
	token, admitted := seal.NewToken(""), false
	err := s.store.Write(ctx, store.InOrder(first, func(tx *store.Tx) (err error) {
		if admitted, err = assignRole(tx, organisation, entry.Spec.(*catalog.SSOProvider), account, arrival.Groups); !admitted || err != nil {
			return err
		}
		return cmp.Or(tx.LinkIdentity(arrival.Identity, account.ID), tx.SetProviderGroups(organisation, account.ID, arrival.Groups),
			tx.AddSession(hash(token), account.ID, organisation, time.Now().Add(ssoSessionLifetime)))
	}))
	if err == nil && !admitted {
		err = fault.Forbidden.New("%s has no access to this organisation; ask an owner", account.Email)
	}
	return token, err
}

// assignRole reports whether the account is a member afterwards. A provider with roles has the last word, but over the only owner.
func assignRole(tx *store.Tx, organisation string, provider *catalog.SSOProvider, account *store.Account, groups []string) (bool, error) {
	role, decides := provider.RoleOf(groups), len(provider.Roles) > 0
	member, err := tx.Member(organisation, account.ID)
	switch {
	case fault.NotFound.Has(err):
		return welcome(tx, organisation, account, role, decides)
	case err != nil || !decides || role == member.Role:
		return true, err
	}
	err = changeRole(tx, organisation, "single sign-on", account.ID, role)
	if fault.Conflict.Has(err) {
		return true, nil
	}
	return role != "", err
}

func welcome(tx *store.Tx, organisation string, account *store.Account, role string, providerDecides bool) (bool, error) {
	barred, err := tx.Barred(organisation, account.ID)
	links, linksErr := tx.LinksTo(organisation, account.Email)
	for _, link := range links {
		if link.Purpose == Invitation {
			if barred = false; !providerDecides {
				role = link.Role
			}
		}
	}
	if err = cmp.Or(err, linksErr); err != nil || barred || role == "" {
		return false, err
	}
	return true, join(tx, &store.Link{Organisation: organisation, Role: role}, account)
}
