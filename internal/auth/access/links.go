package access

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// What a one-time link is for.
const (
	Setup      = "setup"
	Invitation = "invitation"
	Reset      = "reset"
	Demo       = "demo"
	// SSO asks for an account's password, before single sign-on may open it.
	SSO = "sso"
)

const (
	linkLifetime = 7 * 24 * time.Hour
	demoEmail    = "demo@toolcrib.invalid"
)

// NewLink is a link with its token.
type NewLink struct {
	store.Link
	Token   string `json:"token" doc:"Shown only now. The dashboard takes it at /join#TOKEN."`
	Emailed bool   `json:"emailed,omitzero" doc:"It is being sent by email too."`
}

func addLink(tx *store.Tx, link store.Link) (NewLink, error) {
	link.ID, link.ExpiresAt = id.New("link"), cmp.Or(link.ExpiresAt, time.Now().Add(linkLifetime)).UTC().Truncate(time.Second)
	token := seal.NewToken("")
	return NewLink{Link: link, Token: token}, tx.AddLink(link, hash(token))
}

// OwnerLink returns the token of a link that creates the first owner, or nothing when there is one.
// With demo it returns one that signs straight in. Earlier links of the same purpose end.
func (s *Service) OwnerLink(ctx context.Context, demo bool) (token string, err error) {
	link := store.Link{Organisation: DefaultOrganisation, Purpose: Setup, Role: Owner}
	if demo {
		link.Purpose, link.Email = Demo, demoEmail
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		members, err := tx.Members(DefaultOrganisation)
		if err != nil {
			return err
		}
		if err := tx.DeleteLinks(DefaultOrganisation, link.Purpose); err != nil {
			return err
		}
		if !demo && slices.ContainsFunc(members, func(m store.Member) bool { return m.Role == Owner && m.Email != demoEmail }) {
			return nil
		}
		made, err := addLink(tx, link)
		token = made.Token
		return err
	})
	return token, err
}

// Invite makes a link with which one person joins the principal's organisation.
func (s *Service) Invite(ctx context.Context, by *Principal, email, role string) (*NewLink, error) {
	var faults fault.Fields
	email = catalog.NormalEmail(email)
	faults.Nest("", checkEmail(email))
	faults.Nest("", checkRole(role))
	if len(faults) > 0 {
		return nil, faults
	}
	members, err := s.store.Members(by.Organisation)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(members, func(m store.Member) bool { return m.Email == email }) {
		return nil, fault.At("email", "is a member already")
	}
	return s.issue(ctx, by, "invitations", store.Link{Organisation: by.Organisation, Purpose: Invitation, Email: email, Role: role})
}

// ResetPassword makes a link with which an account gets a new password. Only an operator may,
// as the account can belong to other organisations too.
func (s *Service) ResetPassword(ctx context.Context, by *Principal, email string) (*NewLink, error) {
	if err := cmp.Or(by.NeedOperator(), checkEmail(catalog.NormalEmail(email))); err != nil {
		return nil, err
	}
	account, err := s.store.AccountByEmail(catalog.NormalEmail(email))
	if err != nil {
		return nil, err
	}
	return s.issue(ctx, by, "password_resets", store.Link{Organisation: by.Organisation, Purpose: Reset, Email: account.Email})
}

func (s *Service) issue(ctx context.Context, by *Principal, kind string, link store.Link) (*NewLink, error) {
	made := new(NewLink)
	return made, s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if *made, err = addLink(tx, link); err != nil {
			return err
		}
		return audit(tx, by.Organisation, made.ID, store.Change{Kind: kind, Name: link.Email, Action: store.Created, Actor: by.Name})
	})
}

// RevokeInvitation ends an invitation that has not been taken up.
func (s *Service) RevokeInvitation(ctx context.Context, by *Principal, linkID string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteLink(by.Organisation, linkID); err != nil {
			return err
		}
		return audit(tx, by.Organisation, linkID, store.Change{Kind: "invitations", Name: linkID, Action: store.Deleted, Actor: by.Name})
	})
}

// LinkInfo tells the holder of a link what it asks for.
type LinkInfo struct {
	store.Link
	HasAccount bool `json:"has_account" doc:"An invitation then asks for the account's present password."`
}

// Inspect describes a link without using it up.
func (s *Service) Inspect(token string) (*LinkInfo, error) {
	link, err := s.store.LinkByHash(hash(token))
	if err != nil {
		return nil, err
	}
	if _, err = s.store.AccountByEmail(link.Email); err != nil && !fault.NotFound.Has(err) {
		return nil, err
	}
	return &LinkInfo{*link, err == nil}, nil
}

// Redemption is what the holder of a link fills in.
type Redemption struct {
	Token    string `json:"token"`
	Email    string `json:"email,omitzero" doc:"For the setup link only."`
	Name     string `json:"name,omitzero"`
	Password string `json:"password,omitzero"`
}

// Redeem uses a link up, and returns the token of a new session.
func (s *Service) Redeem(ctx context.Context, r Redemption, address string) (token string, err error) {
	link, err := s.store.LinkByHash(hash(r.Token))
	if err != nil {
		return "", err
	}
	snapshot, err := s.catalog.Snapshot(link.Organisation)
	if err != nil {
		return "", err
	}
	if link.Purpose == Invitation && snapshot.RequiresSSO() {
		return "", errSSORequired
	}
	account, err := s.accountFor(link, r, address)
	if err != nil {
		return "", err
	}
	if link.Purpose == SSO {
		return s.linkIdentity(ctx, snapshot, link, account)
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.DeleteLink(link.Organisation, link.ID); err != nil {
			return err
		}
		if link.Purpose == Reset {
			token, err = replacePassword(tx, account)
			return err
		}
		if err := join(tx, link, account); err != nil {
			return err
		}
		token, err = startSession(tx, account)
		return err
	})
	return token, err
}

func join(tx *store.Tx, link *store.Link, account *store.Account) error {
	if err := tx.PutAccount(account); err != nil {
		return err
	}
	if err := tx.PutMember(link.Organisation, account.ID, link.Role); err != nil {
		return err
	}
	if err := tx.DeleteLinksTo(link.Organisation, account.Email, Invitation); err != nil {
		return err
	}
	return audit(tx, link.Organisation, account.ID, store.Change{
		Kind: "members", Name: account.Email, Action: store.Created, Actor: account.Email, Differences: became("role", "", link.Role),
	})
}

// accountFor returns the account that redeems a link, as it is to be stored.
func (s *Service) accountFor(link *store.Link, r Redemption, address string) (*store.Account, error) {
	email := cmp.Or(link.Email, catalog.NormalEmail(r.Email))
	if err := cmp.Or(checkEmail(email), fault.Under("name", tool.CheckLabel(r.Name))); err != nil {
		return nil, err
	}
	account, err := s.store.AccountByEmail(email)
	exists := err == nil
	if fault.NotFound.Has(err) {
		account = &store.Account{ID: id.New("account"), Email: email, Name: r.Name}
	} else if err != nil {
		return nil, err
	}
	switch {
	case link.Purpose == Demo:
		return account, nil
	case exists && link.Purpose != Reset:
		// An invitation must not become a way into someone's account.
		if account, err = s.verify(email, r.Password, address); err == nil && account == nil {
			err = fault.At("password", "is not the password of the account %s", email)
		}
		return account, err
	}
	account.Password, err = hashPassword("password", r.Password)
	return account, err
}

func checkEmail(email string) error { return fault.Under("email", catalog.CheckEmail(email)) }
