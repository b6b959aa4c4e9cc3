package access

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// How long a sign-in lasts. One through a provider is short, as each brings the member's role and groups up to date.
const (
	SessionLifetime    = 14 * 24 * time.Hour
	ssoSessionLifetime = 12 * time.Hour
)

var errSSORequired = fault.Forbidden.New("this organisation requires single sign-on")

// Session authenticates a session's token in one of its account's organisations: the first that it opens, unless one is named.
func (s *Service) Session(token, organisation string) (*Principal, error) {
	session, err := s.store.Session(hash(token))
	if fault.NotFound.Has(err) {
		return nil, fault.Unauthenticated.New("the session has ended; sign in again")
	} else if err != nil {
		return nil, err
	}
	return s.enter(session, organisation)
}

func (s *Service) enter(session *store.SignedIn, organisation string) (*Principal, error) {
	memberships, err := s.store.Memberships(session.ID)
	if err != nil {
		return nil, err
	}
	refusal := fault.Forbidden.New("you are not a member of this organisation")
	if len(memberships) == 0 {
		refusal = fault.Forbidden.New("you are no longer a member of any organisation; ask an owner for an invitation")
	}
	for _, member := range memberships {
		if organisation != "" && organisation != member.Organisation || session.Only != "" && session.Only != member.Organisation {
			continue
		}
		snapshot, err := s.catalog.Snapshot(member.Organisation)
		if err != nil {
			return nil, err
		}
		if session.Only == "" && snapshot.RequiresSSO() {
			refusal = errSSORequired
			continue
		}
		principal := PrincipalOf(snapshot, member)
		principal.BySSO = session.Only != ""
		return principal, nil
	}
	return nil, refusal
}

// SignIn checks a password and returns the token of a new session. address is where the request came from.
func (s *Service) SignIn(ctx context.Context, email, password, address string) (token string, err error) {
	account, err := s.verify(catalog.NormalEmail(email), password, address)
	if err != nil {
		return "", err
	}
	if account == nil {
		return "", fault.Unauthenticated.New("the email or the password is wrong")
	}
	if _, err := s.enter(&store.SignedIn{Account: *account}, ""); err != nil {
		return "", err
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		token, err = startSession(tx, account)
		return err
	})
	return token, err
}

// verify returns no account when the email or the password is wrong.
func (s *Service) verify(email, password, address string) (*store.Account, error) {
	if err := s.attempts.attempt(email, address); err != nil || tool.CheckLabel(email) != nil {
		return nil, err
	}
	account, err := s.store.AccountByEmail(email)
	if fault.NotFound.Has(err) {
		account = &store.Account{}
	} else if err != nil {
		return nil, err
	}
	if !passwordMatches(account.Password, password) {
		return nil, nil
	}
	s.attempts.forgive(email)
	return account, nil
}

func startSession(tx *store.Tx, account *store.Account) (string, error) {
	token := seal.NewToken("")
	return token, tx.AddSession(hash(token), account.ID, "", time.Now().Add(SessionLifetime))
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, token string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error { return tx.EndSession(hash(token)) })
}

// ChangePassword ends all of a member's sessions and password links, and returns the token of a new one.
func (s *Service) ChangePassword(ctx context.Context, by *Principal, current, next, address string) (token string, err error) {
	if by.Account == nil {
		return "", fault.Forbidden.New("an API key has no password")
	}
	account, err := s.verify(by.Account.Email, current, address)
	if err != nil {
		return "", err
	}
	if account == nil {
		return "", fault.At("current_password", "is wrong")
	}
	if account.Password, err = hashPassword("new_password", next); err != nil {
		return "", err
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		token, err = replacePassword(tx, account)
		return err
	})
	return token, err
}

func replacePassword(tx *store.Tx, account *store.Account) (token string, err error) {
	if err := tx.PutAccount(account); err != nil {
		return "", err
	}
	if err := tx.EndSessions(account.ID); err != nil {
		return "", err
	}
	// Only an operator makes these, so they are all in the default organisation.
	if err := tx.DeleteLinksTo(DefaultOrganisation, account.Email, Reset); err != nil {
		return "", err
	}
	return startSession(tx, account)
}
