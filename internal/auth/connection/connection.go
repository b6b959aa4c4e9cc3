// Package connection turns stored connections and OAuth clients into the credential for one call.
package connection

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Service holds grants, and lets people connect.
type Service struct {
	catalog    *catalog.Catalog
	store      *store.Store
	box        *seal.Box
	guard      *outbound.Guard
	signals    *wake.Hub
	publicURL  string
	refreshing singleflight.Group
}

// New returns the service, whose links point to publicURL.
func New(db *store.Store, box *seal.Box, guard *outbound.Guard, signals *wake.Hub, objects *catalog.Catalog, publicURL string) *Service {
	return &Service{catalog: objects, store: db, box: box, guard: guard, signals: signals, publicURL: publicURL}
}

// FollowChanges is a [catalog.Observer] that ends the grants of deleted objects.
func FollowChanges(tx *store.Tx, _ *catalog.Snapshot, edits []catalog.Edit) (err error) {
	for _, edit := range edits {
		if edit.After == nil && err == nil {
			err = tx.DeleteGrants(edit.ID())
		}
	}
	return err
}

// holder is a connection, or a tool with an OAuth client of its own.
type holder struct {
	organisation, id, name string
	auth                   tool.Auth
	origins                []string
	ref                    meta.Ref
}

func holderOf(organisation string, entry *catalog.Entry) holder {
	connection := entry.Spec.(*catalog.Connection)
	return holder{organisation, entry.ID, connection.Name, connection.Auth, connection.Origins(), entry.Ref}
}

// machine reports whether tokens are had by asking, with nobody signing in.
func (h holder) machine() bool { return h.auth.HasTokens() && h.auth.AuthorizeURL == "" }

// digest changes with whatever decides where a grant's secrets go, which then ends the grant.
func (h holder) digest() string {
	parts := []string{string(h.auth.Type), h.auth.TokenURL, h.auth.ClientID, strings.Join(h.origins, " ")}
	if h.machine() {
		parts = append(parts, h.auth.ClientSecret+h.auth.PrivateKey+h.auth.Subject)
	}
	if h.machine() && len(h.auth.TokenParameters) > 0 {
		parts = append(parts, string(jsonvalue.Encode(h.auth.TokenParameters)))
	}
	// An MCP server refuses a token that lacks a scope, and only a new sign-in can add one.
	if h.machine() || h.auth.Resource != "" {
		parts = append(parts, strings.Join(h.auth.Scopes, " "))
	}
	return tool.Digest(parts...)
}

// tokens is a grant's sealed state. A user's own API key or password is its Access too.
type tokens struct {
	Access   string    `json:"access,omitzero"`
	Refresh  string    `json:"refresh,omitzero"`
	Username string    `json:"username,omitzero"`
	Renew    time.Time `json:"renew,omitzero"`
	// Scopes are those that the sign-in asked for. They are nil where that is not known.
	Scopes []string `json:"scopes,omitzero"`
}

// lacksScopes reports whether the holder has been given a scope since the sign-in.
func (t tokens) lacksScopes(h holder) bool {
	return t.Scopes != nil && slices.ContainsFunc(h.auth.Scopes, func(scope string) bool { return !slices.Contains(t.Scopes, scope) })
}

func (t tokens) fresh() bool {
	return t.Access != "" && (t.Renew.IsZero() || time.Now().Before(t.Renew))
}

// grant returns no grant when the stored one was given under other settings.
func (s *Service) grant(r store.Reader, h holder, user string) (g store.Grant, t tokens, err error) {
	if g, err = r.Grant(h.id, user); err != nil || g.Digest != h.digest() {
		return store.Grant{}, t, err
	}
	err = seal.Load(s.box, g.ID, g.State, &t)
	return g, t, err
}

func (s *Service) putGrant(tx *store.Tx, h holder, user string, t tokens) error {
	g := store.Grant{ID: id.New("grant"), Organisation: h.organisation, HolderID: h.id, Person: user, Digest: h.digest()}
	g.State = s.box.Seal(g.ID, jsonvalue.Encode(t))
	return tx.PutGrant(g)
}

// active reports whether calls can be made with a holder's own credential, or with a user's.
func (s *Service) active(h holder, user string) (store.Grant, bool, error) {
	if user == "" && !h.auth.HasTokens() {
		return store.Grant{}, h.auth.HasSecret(), nil
	}
	g, t, err := s.grant(s.store.Reader, h, user)
	if h.machine() {
		return g, h.auth.HasSecret() && !g.Refused, err
	}
	// A user can be asked to connect again on the spot. The shared account works on until a builder does.
	return g, g.ID != "" && !g.Refused && (t.fresh() || t.Refresh != "") && (user == "" || !t.lacksScopes(h)), err
}

// Source gives one call its credential.
type Source struct {
	service *Service
	holder  holder
	caller  *tool.Caller
	// user is a [tool.User.Person], and empty when the credential is shared.
	user string
	// Key tells this credential's cached results from those of any other.
	Key string
}

// Source returns nil for a tool whose credential is in its own definition, and a refusal when someone must connect first.
func (s *Service) Source(
	ctx context.Context, snapshot *catalog.Snapshot, caller *tool.Caller, t *catalog.Tool,
) (*Source, *tool.Error, error) {
	switch t.Auth.Type {
	case tool.AuthOAuth2, tool.AuthJWTBearer:
		h := holder{caller.Organisation, t.ID, t.Name, t.Auth, []string{tool.Origin(t.Address())}, t.Ref}
		return &Source{service: s, holder: h, caller: caller}, nil, nil
	case tool.AuthConnection:
	default:
		return nil, nil, nil
	}
	entry, err := snapshot.ConnectionFor(t.Definition)
	if err != nil {
		return nil, tool.ConnectionRequired.Errorf("%v", err), nil
	}
	source := &Source{service: s, holder: holderOf(caller.Organisation, entry), caller: caller}
	if t.Auth.EndUser {
		source.user = caller.User.Person()
	}
	g, active, err := s.active(source.holder, source.user)
	if err != nil {
		return nil, nil, err
	}
	// A client that was refused may be let in again, so it keeps asking.
	if !active && (!source.holder.machine() || !source.holder.auth.HasSecret()) {
		refusal, err := source.Required(ctx)
		return nil, refusal, err
	}
	if source.Key = tool.Digest(entry.ID, string(entry.Public)); !source.holder.machine() {
		source.Key += g.ID
	}
	return source, nil, nil
}

// Missing has a link, by the name of its connection, for each account that the caller's user must connect before some of the tools work.
func (s *Service) Missing(
	ctx context.Context, snapshot *catalog.Snapshot, caller *tool.Caller, tools []*catalog.Attachment,
) (map[string]*tool.Connect, error) {
	links, checked := map[string]*tool.Connect{}, map[string]bool{}
	for _, t := range tools {
		if !t.Auth.EndUser || checked[t.Auth.Name] {
			continue
		}
		checked[t.Auth.Name] = true
		_, refusal, err := s.Source(ctx, snapshot, caller, t.Tool)
		if err != nil {
			return nil, err
		}
		if refusal != nil && refusal.Connect != nil {
			links[t.Auth.Name] = refusal.Connect
		}
	}
	return links, nil
}

// Required says who must connect, and gives a user the link.
func (c *Source) Required(ctx context.Context) (*tool.Error, error) {
	if c.user == "" {
		return tool.ConnectionRequired.Errorf(
			"the connection %q needs to be authenticated by a builder; tell the user that this is unavailable for now", c.holder.name), nil
	}
	link, err := c.service.link(ctx, c.holder, c.caller)
	refusal := tool.ConnectionRequired.Errorf("the user must first connect their own %s account", c.holder.name)
	refusal.Connect = &tool.Connect{Connection: c.holder.name, URL: link}
	return refusal, err
}

// Placeholder has the credential's shape without its secret, for a request that is only shown.
func (c *Source) Placeholder() tool.Credential { return c.credential(tokens{Access: tool.Mask}) }

func (c *Source) credential(t tokens) tool.Credential {
	if c.holder.auth.HasTokens() {
		return c.holder.auth.WithExtras(tool.Credential{Name: "Authorization", Prefix: "Bearer ", Secret: t.Access})
	}
	return c.holder.auth.WithSecret(t.Username, t.Access).Credential(tool.User{})
}

// Refreshes reports whether a credential that the upstream refused can be replaced.
func (c *Source) Refreshes() bool { return c.holder.auth.HasTokens() }

// Origins are where the credential may be sent.
func (c *Source) Origins() []string { return c.holder.origins }

// Credential returns what to send, other than the token refused if one is given, and the secrets to keep out of the result.
// Its error is a *tool.Error unless the database failed.
func (c *Source) Credential(ctx context.Context, refused string) (tool.Credential, []string, error) {
	t := tokens{Username: c.holder.auth.Username}
	var err error
	switch {
	case c.Refreshes():
		t, err = c.token(ctx, refused)
	case c.user == "":
		t.Access = *c.holder.auth.Secrets("")[0].Value
	default:
		_, t, err = c.service.grant(c.service.store.Reader, c.holder, c.user)
	}
	if err == nil && t.Access == "" {
		refusal, err := c.Required(ctx)
		if err != nil {
			return tool.Credential{}, nil, err
		}
		return tool.Credential{}, nil, refusal
	}
	credential := c.credential(t)
	secrets := []string{credential.Secret, t.Access, t.Refresh}
	for _, secret := range c.holder.auth.Secrets("") {
		if secret.Value != nil {
			secrets = append(secrets, *secret.Value)
		}
	}
	return credential, secrets, err
}
