package access

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// A member's consent becomes a token of theirs. The MCP client gets access tokens that stand for it, so that its calls
// have one credential, and revoking that ends them all.
const (
	Code         = "code"
	AccessToken  = "access"
	RefreshToken = "refresh"

	accessPrefix   = "tca_"
	codeLifetime   = 5 * time.Minute
	accessLifetime = time.Hour
	// grantLifetime has members pass their provider's sign-in again now and then.
	grantLifetime = 30 * 24 * time.Hour
)

// Grant is what an MCP client is given for a code or a refresh token.
type Grant struct {
	Access, Refresh string
	Lifetime        time.Duration
}

// IssueCode records that a member has let a client use one agent.
func (s *Service) IssueCode(ctx context.Context, by *Principal, consent store.OAuthToken) (string, error) {
	code := seal.NewToken("")
	consent.Organisation, consent.AccountID, consent.KeyID = by.Organisation, by.Member.ID, id.New("key")
	return code, s.store.Write(ctx, func(tx *store.Tx) error {
		return tx.AddOAuthToken(hash(code), Code, consent, time.Now().Add(codeLifetime))
	})
}

// OAuthToken finds a live token of some kind.
func (s *Service) OAuthToken(token, kind string) (*store.OAuthToken, error) {
	return s.store.OAuthToken(hash(token), kind)
}

// Exchange uses a code or a refresh token up. A second use means that two parties hold it, and so signs the client out.
func (s *Service) Exchange(ctx context.Context, presented string, token *store.OAuthToken) (*Grant, error) {
	key, err := s.keyFor(token)
	if err != nil {
		return nil, err
	}
	grant := &Grant{seal.NewToken(accessPrefix), seal.NewToken("tcr_"), min(accessLifetime, time.Until(key.ExpiresAt))}
	next := store.OAuthToken{Organisation: key.Organisation, KeyID: key.ID, ClientID: token.ClientID, Agent: key.AgentRef}
	var first bool
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if first, err = tx.UseOAuthToken(hash(presented)); err != nil || !first {
			return err
		}
		if token.AccountID != "" {
			err = putKey(tx, key.Member, *key, "signed in "+key.ID)
		}
		if err == nil {
			err = tx.AddOAuthToken(hash(grant.Access), AccessToken, next, time.Now().Add(grant.Lifetime))
		}
		if err == nil {
			err = tx.AddOAuthToken(hash(grant.Refresh), RefreshToken, next, key.ExpiresAt)
		}
		return err
	})
	if err != nil || first {
		return grant, err
	}
	if err := s.RevokeGrant(ctx, token, "a token that was used twice"); err != nil {
		return nil, err
	}
	return nil, fault.Conflict.New("it has been used before, so the client is signed out")
}

// keyFor returns the key of a refresh token, or the one that a code is to make.
func (s *Service) keyFor(token *store.OAuthToken) (*store.Key, error) {
	if token.AccountID == "" {
		return s.store.Key(token.Organisation, token.KeyID)
	}
	owner, err := s.tokenOwner(token.Organisation, token.AccountID)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.catalog.Snapshot(token.Organisation)
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	return &store.Key{
		ID: token.KeyID, Organisation: token.Organisation, Name: token.ClientName, Scopes: []string{Call}, User: userOf(owner.Member),
		Agent: snapshot.NameOf(catalog.Agents, token.Agent, ""), AgentRef: token.Agent, Member: owner.Member.Email, SignedIn: true,
		CreatedAt: now, ExpiresAt: now.Add(grantLifetime),
	}, nil
}

// RevokeGrant ends all tokens of the sign-in that one is from.
func (s *Service) RevokeGrant(ctx context.Context, token *store.OAuthToken, actor string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		key, err := tx.Key(token.Organisation, token.KeyID)
		if err == nil {
			_, err = deleteKey(tx, actor, key)
		} else if fault.NotFound.Has(err) {
			return nil
		}
		return err
	})
}

func (s *Service) loadAccessToken(ctx context.Context, hashed string) (*Principal, error) {
	token, err := s.store.OAuthToken(hashed, AccessToken)
	if fault.NotFound.Has(err) {
		return nil, fault.Unauthenticated.New("the access token is unknown or has expired")
	} else if err != nil {
		return nil, err
	}
	key, err := s.store.Key(token.Organisation, token.KeyID)
	if err != nil {
		return nil, err
	}
	return s.holderOf(ctx, key)
}
