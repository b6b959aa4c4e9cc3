package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/recent"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// keyMemory is how long another server may go on accepting a revoked key.
const keyMemory = 500 * time.Millisecond

// Service authenticates requests and manages who has access.
type Service struct {
	store     *store.Store
	catalog   *catalog.Catalog
	adminHash string
	keys      recent.Cache[*Principal]
	attempts  *throttle
}

// New returns the service. adminKey, when given, has every scope in the default organisation and is never stored.
func New(db *store.Store, objects *catalog.Catalog, adminKey string) (*Service, error) {
	keys := recent.New(recent.Limits[*Principal]{Most: 10_000, Lifetime: recent.For[*Principal](keyMemory)})
	s := &Service{store: db, catalog: objects, attempts: newThrottle(), keys: keys}
	if adminKey != "" {
		if len(adminKey) < seal.MinKeyLength {
			return nil, fmt.Errorf("TOOLCRIB_ADMIN_KEY must have at least %d characters", seal.MinKeyLength)
		}
		s.adminHash = hash(adminKey)
	}
	return s, nil
}

// hash needs no salt or stretching, as tokens are random and long.
func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// CreateDefaultOrganisation does so unless it exists.
func (s *Service) CreateDefaultOrganisation(ctx context.Context) error {
	err := s.store.Write(ctx, func(tx *store.Tx) error { return tx.AddOrganisation(DefaultOrganisation) })
	if fault.Conflict.Has(err) {
		return nil
	}
	return err
}

// FirstAdminKey makes and returns a key with every scope, on the first start that was given none.
func (s *Service) FirstAdminKey(ctx context.Context) (adminKey string, err error) {
	if s.adminHash != "" {
		return "", nil
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		first, err := tx.AddSetting("admin_key_made", []byte{1})
		if err != nil || !first {
			return err
		}
		key, err := addKey(tx, DefaultOrganisation, "first start", KeyRequest{Name: "admin", Scopes: Scopes})
		adminKey = key.Secret
		return err
	})
	return adminKey, err
}

// NewOrganisation is a new tenant and its first key.
type NewOrganisation struct {
	Name string `json:"name"`
	Key  string `json:"key" doc:"An API key with every scope in the organisation, shown only now."`
}

// CreateOrganisation adds a tenant. A member who creates it becomes its owner.
func (s *Service) CreateOrganisation(ctx context.Context, by *Principal, name string) (*NewOrganisation, error) {
	if err := by.NeedOperator(); err != nil {
		return nil, err
	}
	if err := meta.CheckName(name); err != nil {
		return nil, fault.Under("name", err)
	}
	created := &NewOrganisation{Name: name}
	return created, s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.AddOrganisation(name); err != nil {
			return err
		}
		if by.Account != nil {
			if err := tx.PutMember(name, by.Account.ID, Owner); err != nil {
				return err
			}
		}
		key, err := addKey(tx, name, by.Name, KeyRequest{Name: "admin", Scopes: Scopes})
		if err != nil {
			return err
		}
		created.Key = key.Secret
		return audit(tx, by.Organisation, name, store.Change{Kind: "organisations", Name: name, Action: store.Created, Actor: by.Name})
	})
}

func audit(tx *store.Tx, organisation, objectID string, change store.Change) error {
	change.At = time.Now().UTC().Truncate(time.Millisecond)
	return tx.Audit(organisation, objectID, change)
}

func became(field, before, after string) []store.Difference {
	difference := store.Difference{Field: field, After: jsonvalue.Encode(after)}
	if before != "" {
		difference.Before = jsonvalue.Encode(before)
	}
	return []store.Difference{difference}
}
