package connection

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Status says whether calls can be made.
type Status string

func statusOf(active bool) Status {
	if active {
		return "active"
	}
	return "needs_authentication"
}

// State is how a connection's shared credential stands.
type State struct {
	Name        string `json:"name"`
	Status      Status `json:"status" enum:"active,needs_authentication"`
	EndUsers    bool   `json:"end_users" doc:"Users can connect their own accounts, whatever the status."`
	LacksScopes bool   `json:"lacks_scopes,omitzero" doc:"A scope has been added since the shared account signed in."`
}

// States returns the state of each of an organisation's connections.
func (s *Service) States(organisation string) (states []State, err error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	for _, entry := range snapshot.List(catalog.Connections) {
		h := holderOf(organisation, entry)
		_, active, err := s.active(h, "")
		if err != nil {
			return nil, err
		}
		_, t, err := s.grant(s.store.Reader, h, "")
		if err != nil {
			return nil, err
		}
		states = append(states, State{h.name, statusOf(active), !h.machine(), t.lacksScopes(h)})
	}
	return states, nil
}

// UserConnection is a user who has connected their own account.
type UserConnection struct {
	User        string    `json:"user"`
	UserPool    string    `json:"user_pool,omitzero"`
	Status      Status    `json:"status" enum:"active,needs_authentication"`
	ConnectedAt time.Time `json:"connected_at"`
}

// Users lists who has connected.
func (s *Service) Users(organisation string, entry *catalog.Entry, page store.Page) (list store.List[UserConnection], err error) {
	grants, err := s.store.UserGrants(entry.ID, page)
	if len(grants) > page.Size() {
		grants = grants[:page.Size()]
		list.NextCursor = grants[len(grants)-1].Person
	}
	for i := 0; err == nil && i < len(grants); i++ {
		var active bool
		_, active, err = s.active(holderOf(organisation, entry), grants[i].Person)
		user := tool.UserOf(grants[i].Person)
		list.Items = append(list.Items, UserConnection{user.ID, user.Pool, statusOf(active), time.UnixMicro(grants[i].CreatedAt).UTC()})
	}
	return list, err
}

// Revoke forgets a user's credentials. They stay valid at the provider until revoked there too.
func (s *Service) Revoke(ctx context.Context, organisation, actor string, entry *catalog.Entry, user tool.User) error {
	return s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteGrant(entry.ID, user.Person()); err != nil {
			return err
		}
		return tx.Audit(organisation, "grants of "+entry.ID, store.Change{
			Kind: "user_connections", Name: entry.Name() + " of " + user.ID,
			Action: store.Deleted, Actor: actor, At: time.Now().UTC().Truncate(time.Millisecond),
		})
	})
}

// Connected reports whether a user's own account at a connection works.
func (s *Service) Connected(organisation string, entry *catalog.Entry, person string) (bool, error) {
	g, active, err := s.active(holderOf(organisation, entry), person)
	return active && g.ID != "", err
}
