package access

import (
	"context"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

var environmentAdmin = &Principal{
	Organisation: DefaultOrganisation, Credential: store.AdminKeyID, Name: "key TOOLCRIB_ADMIN_KEY", Scopes: Scopes,
}

// Bearer authenticates the value of an Authorization header.
func (s *Service) Bearer(ctx context.Context, authorization string) (*Principal, error) {
	presented := jwt.Bearer(authorization)
	if presented == "" {
		return nil, fault.Unauthenticated.New("send an API key as Authorization: Bearer KEY")
	}
	hashed := hash(presented)
	if subtle.ConstantTimeCompare([]byte(hashed), []byte(s.adminHash)) == 1 {
		return environmentAdmin, nil
	}
	principal, err := s.keyHolder(ctx, presented, hashed)
	switch {
	case fault.NotFound.Has(err):
		return nil, fault.Unauthenticated.New("the API key is unknown or revoked")
	case err != nil:
		return nil, err
	case !principal.expires.IsZero() && time.Now().After(principal.expires):
		return nil, fault.Unauthenticated.New("the API key expired at %s", principal.expires.Format(time.RFC3339))
	}
	return principal, nil
}

// keyHolder remembers no member's token, so that a removal or a change of groups holds at once on every server.
func (s *Service) keyHolder(ctx context.Context, presented, hashed string) (*Principal, error) {
	switch {
	case strings.HasPrefix(presented, accessPrefix):
		return s.loadAccessToken(ctx, hashed)
	case strings.HasPrefix(presented, tokenPrefix):
		return s.loadKey(ctx, hashed)
	}
	return s.keys.Load(ctx, hashed, s.loadKey)
}

func (s *Service) loadKey(ctx context.Context, hashed string) (*Principal, error) {
	key, err := s.store.KeyByHash(hashed)
	if err != nil {
		return nil, err
	}
	return s.holderOf(ctx, key)
}

func (s *Service) holderOf(ctx context.Context, key *store.Key) (*Principal, error) {
	s.noteUse(ctx, key)
	principal := &Principal{
		Organisation: key.Organisation, Credential: key.ID, Name: "key " + key.Name, Scopes: key.Scopes, User: key.User,
		Agent: meta.RefOr(key.AgentRef, key.Agent), OnlyMCP: key.SignedIn, expires: key.ExpiresAt,
	}
	if key.Member == "" {
		return principal, nil
	}
	owner, err := s.tokenOwner(key.Organisation, key.User.ID)
	if err != nil {
		return nil, err
	}
	principal.Name, principal.Member = owner.Name, owner.Member
	return principal.AsUser(), nil
}

// noteUse writes once a minute at most, and never refuses a request.
func (s *Service) noteUse(ctx context.Context, key *store.Key) {
	now := time.Now().Truncate(time.Second)
	if now.Sub(key.LastUsedAt) < time.Minute || !key.ExpiresAt.IsZero() && now.After(key.ExpiresAt) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, keyMemory)
	defer cancel()
	_ = s.store.Write(ctx, func(tx *store.Tx) error { return tx.NoteKeyUse(key.ID, now) })
}

// KeyRequest describes a new API key.
type KeyRequest struct {
	Name      string         `json:"name"`
	Scopes    []string       `json:"scopes,omitempty" doc:"read, write, call, work, approve, skip_approval or admin; call unless set."`
	Agent     string         `json:"agent,omitzero" doc:"Ties the key to one agent."`
	User      *store.KeyUser `json:"user,omitzero" doc:"Ties the key to one end user."`
	ExpiresAt time.Time      `json:"expires_at,omitzero" doc:"Never unless set."`

	agent meta.Ref
	// member is the email address of the one whose own token it is.
	member string
}

// NewKey is a key with its secret.
type NewKey struct {
	store.Key
	Secret string `json:"key" doc:"Shown only now."`
}

func (r *KeyRequest) check() error {
	var faults fault.Fields
	if r.Name == "" {
		faults.Add("name", "is required")
	}
	faults.Nest("name", tool.CheckLabel(r.Name))
	if !r.ExpiresAt.IsZero() && r.ExpiresAt.Before(time.Now()) {
		faults.Add("expires_at", "must be in the future")
	}
	if r.Agent != "" {
		faults.Nest("agent", meta.CheckName(r.Agent))
	}
	if r.User != nil {
		_, err := tool.User{ID: r.User.ID, Pool: r.User.Pool, Claims: r.User.Claims}.Auth()
		if faults.Nest("user", err); err == nil && r.User.ID == "" {
			faults.Add("user.id", "is required")
		}
	}
	for i, scope := range r.Scopes {
		path := fault.Index("scopes", i)
		faults.Nest(path, fault.OneOf(scope, Scopes...))
		switch {
		case r.User != nil && scope == Approve:
			faults.Add(path, "a key tied to a user cannot approve as staff")
		case r.User != nil && scope == Work:
			faults.Add(path, "a worker gets the calls of every user, so a key tied to one cannot have it")
		case (r.User != nil || r.Agent != "") && slices.Contains([]string{Read, Write, Admin}, scope):
			faults.Add(path, "%s covers the whole organisation, so a key tied to an agent or a user cannot have it", scope)
		}
	}
	return faults.Err()
}

// CreateKey makes an API key in the principal's organisation.
func (s *Service) CreateKey(ctx context.Context, by *Principal, request KeyRequest) (*NewKey, error) {
	if len(request.Scopes) == 0 {
		request.Scopes = []string{Call}
	}
	if err := request.check(); err != nil {
		return nil, err
	}
	snapshot, err := s.catalog.Latest(by.Organisation)
	if err != nil {
		return nil, err
	}
	if agent := snapshot.Lookup(catalog.Agents, request.Agent); agent != nil {
		request.agent = agent.Ref
	} else if request.Agent != "" {
		request.agent = catalog.Unclaimed(request.Agent)
	}
	key := new(NewKey)
	return key, s.store.Write(ctx, func(tx *store.Tx) (err error) {
		*key, err = addKey(tx, by.Organisation, by.Name, request)
		return err
	})
}

func addKey(tx *store.Tx, organisation, actor string, request KeyRequest) (NewKey, error) {
	made := seal.NewToken("tck_")
	if request.member != "" {
		made = seal.NewToken(tokenPrefix)
	}
	key := store.Key{
		ID: id.New("key"), Organisation: organisation, Name: request.Name, Scopes: request.Scopes, Agent: request.Agent, User: request.User,
		AgentRef: request.agent, Hint: made[len(made)-4:], CreatedAt: time.Now().UTC().Truncate(time.Millisecond),
		ExpiresAt: request.ExpiresAt.UTC(), Member: request.member,
	}
	return NewKey{key, made}, putKey(tx, actor, key, hash(made))
}

func putKey(tx *store.Tx, actor string, key store.Key, hashed string) error {
	if key.Member != "" {
		if err := makeRoom(tx, key); err != nil {
			return err
		}
	}
	if err := tx.AddKey(key, hashed); err != nil {
		return err
	}
	return audit(tx, key.Organisation, key.ID,
		store.Change{Kind: "keys", Name: key.Name, Action: store.Created, Actor: actor, Spec: jsonvalue.Encode(key)})
}

// RevokeKey ends a key at once. Without the admin scope it must be the member's own token.
func (s *Service) RevokeKey(ctx context.Context, by *Principal, keyID string) error {
	var hashed string
	err := s.store.Write(ctx, func(tx *store.Tx) error {
		key, err := tx.Key(by.Organisation, keyID)
		if err != nil {
			return err
		}
		if !by.Can(Admin) && (key.Member == "" || key.User.ID != by.Credential) {
			return fault.NotFound.New("there is no such API key")
		}
		hashed, err = deleteKey(tx, by.Name, key)
		return err
	})
	s.keys.Forget(hashed)
	return err
}

func deleteKey(tx *store.Tx, actor string, key *store.Key) (hashed string, err error) {
	if hashed, err = tx.DeleteKey(key.Organisation, key.ID); err != nil {
		return "", err
	}
	return hashed, audit(tx, key.Organisation, key.ID, store.Change{Kind: "keys", Name: key.Name, Action: store.Deleted, Actor: actor})
}

// Keys lists an organisation's, or one member's tokens, each with its agent's present name.
func (s *Service) Keys(organisation, accountID string, page store.Page) (list store.List[store.Key], _ error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return list, err
	}
	list, err = s.store.Keys(organisation, accountID, page)
	for i, key := range list.Items {
		list.Items[i].Agent = snapshot.NameOf(catalog.Agents, key.AgentRef, key.Agent)
	}
	return list, err
}

// FollowChanges is a [catalog.Observer] that gives a key that was made before its agent to the first agent of that name.
func FollowChanges(tx *store.Tx, next *catalog.Snapshot, edits []catalog.Edit) (err error) {
	for _, edit := range edits {
		if edit.After != nil && edit.After.Kind == catalog.Agents && err == nil {
			err = tx.RetieKeys(next.Organisation, catalog.Unclaimed(edit.Name), edit.After.Ref)
		}
	}
	return err
}
