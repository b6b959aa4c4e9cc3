package access

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// A member's token is a key that acts as them, with the groups that they have when it is used.
const (
	tokenPrefix      = "tcm_"
	tokenLifetime    = 90 * 24 * time.Hour
	maxTokenLifetime = 366 * 24 * time.Hour
	maxTokens        = 100
)

// TokenRequest describes a member's own token.
type TokenRequest struct {
	Name      string    `json:"name"`
	Agent     string    `json:"agent,omitzero" doc:"Ties it to one agent."`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"Within a year; in 90 days unless set."`
}

// CreateToken makes a token with which a member calls their agents.
func (s *Service) CreateToken(ctx context.Context, by *Principal, request TokenRequest) (*NewKey, error) {
	if time.Until(request.ExpiresAt) > maxTokenLifetime {
		return nil, fault.At("expires_at", "must be within a year")
	}
	snapshot, err := s.catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	if agent := snapshot.Lookup(catalog.Agents, request.Agent); request.Agent != "" && (agent == nil || by.MayUse(agent) != nil) {
		return nil, fault.At("agent", "is none of your agents")
	}
	return s.CreateKey(ctx, by, KeyRequest{
		Name: request.Name, Agent: request.Agent, User: userOf(by.Member), member: by.Member.Email,
		ExpiresAt: cmp.Or(request.ExpiresAt, time.Now().Add(tokenLifetime).Truncate(time.Second)),
	})
}

func userOf(member *store.Member) *store.KeyUser {
	return &store.KeyUser{ID: member.ID, Pool: tool.MemberPool}
}

// tokenOwner returns a member as they are now, if they may still have tokens.
func (s *Service) tokenOwner(organisation, accountID string) (*Principal, error) {
	member, err := s.store.Member(organisation, accountID)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	if owner := PrincipalOf(snapshot, *member); owner.Can(Self) {
		return owner, nil
	}
	return nil, fault.Forbidden.New("the role %s uses no agents", member.Role)
}

// makeRoom holds a member to their limit. It takes the lock that a removal does, so that no token outlives one.
func makeRoom(tx *store.Tx, key store.Key) error {
	if err := tx.Lock("members " + key.Organisation); err != nil {
		return err
	}
	if _, err := tx.Member(key.Organisation, key.User.ID); err != nil {
		return err
	}
	tokens, err := tx.Keys(key.Organisation, key.User.ID, store.Page{Limit: maxTokens})
	if len(tokens.Items) == maxTokens {
		return fault.Conflict.New("you have the limit of %d tokens and signed-in clients; revoke one first", maxTokens)
	}
	return err
}
