package access

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 14 * 24 * time.Hour

// Session authenticates a session's token in one of its account's organisations: the first, unless one is named.
func (s *Service) Session(token, organisation string) (*Principal, error) {
	account, err := s.store.AccountBySession(hash(token))
	if fault.NotFound.Has(err) {
		return nil, fault.Unauthenticated.New("the session has ended; sign in again")
	} else if err != nil {
		return nil, err
	}
	memberships, err := s.store.Memberships(account.ID)
	if err != nil {
		return nil, err
	}
	for _, member := range memberships {
		if organisation == "" || organisation == member.Organisation {
			return &Principal{Organisation: member.Organisation, Credential: account.ID, Name: account.Email, Scopes: roles[member.Role], Account: account}, nil
		}
	}
	return nil, fault.Forbidden.New("you are not a member of this organisation")
}

// SignIn checks a password and returns the token of a new session. address is where the request came from.
func (s *Service) SignIn(ctx context.Context, email, password, address string) (token string, err error) {
	account, err := s.verify(normalEmail(email), password, address)
	if err != nil {
		return "", err
	}
	if account == nil {
		return "", fault.Unauthenticated.New("the email or the password is wrong")
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		memberships, err := tx.Memberships(account.ID)
		if err != nil || len(memberships) == 0 {
			return cmp.Or(err, fault.Forbidden.New("you are no longer a member of any organisation; ask an owner for an invitation"))
		}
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
	return token, tx.AddSession(hash(token), account.ID, time.Now().Add(SessionLifetime))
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

func normalEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }
