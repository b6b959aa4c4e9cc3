package store

import (
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Account is a person who can sign in to the dashboard.
type Account struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
	// Password is a hash, and empty when the account signs in by link only.
	Password string `json:"-"`
}

func accountColumns(a *Account) []any { return []any{&a.ID, &a.Email, &a.Name, &a.Password} }

// AccountByEmail finds an account by its lower-case address.
func (r Reader) AccountByEmail(email string) (*Account, error) {
	return one(r, "account", accountColumns, `SELECT id, email, name, password FROM accounts WHERE email = $1`, email)
}

// PutAccount creates an account or changes its password.
func (t *Tx) PutAccount(a *Account) error {
	return t.exec(`INSERT INTO accounts (id, email, name, password) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET password = $4`, a.ID, a.Email, a.Name, a.Password)
}

// AddSession starts a session. One from single sign-on names the only organisation that it opens.
func (t *Tx) AddSession(hash, accountID, organisation string, expires time.Time) error {
	return t.exec(`INSERT INTO sessions (hash, account_id, organisation, expires_at) VALUES ($1, $2, $3, $4)`,
		hash, accountID, organisation, expires.UnixMicro())
}

// SignedIn is who holds a session.
type SignedIn struct {
	Account
	// Only is the organisation of a session from single sign-on.
	Only string
}

// Session finds a live one.
func (r Reader) Session(hash string) (*SignedIn, error) {
	return one(r, "session", func(s *SignedIn) []any { return append(accountColumns(&s.Account), &s.Only) },
		`SELECT id, email, name, password, organisation FROM accounts
		JOIN sessions ON account_id = id WHERE hash = $1 AND expires_at > $2`, hash, time.Now().UnixMicro())
}

// EndSession signs one browser out.
func (t *Tx) EndSession(hash string) error {
	return t.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
}

// EndSessions signs an account out everywhere.
func (t *Tx) EndSessions(accountID string) error {
	return t.exec(`DELETE FROM sessions WHERE account_id = $1`, accountID)
}

// Member is an account's place in an organisation.
type Member struct {
	Account
	Organisation   string   `json:"organisation"`
	Role           string   `json:"role" enum:"owner,builder,approver,group_approver,viewer,member"`
	ProviderGroups []string `json:"provider_groups,omitempty" doc:"From their last single sign-on."`
	Groups         []string `json:"groups,omitempty"`
}

const selectMembers = `SELECT id, email, name, organisation, role, provider_groups FROM accounts JOIN members ON account_id = id`

func memberColumns(m *Member) []any {
	return []any{&m.ID, &m.Email, &m.Name, &m.Organisation, &m.Role, document[[]string]{&m.ProviderGroups}}
}

// Member returns one of an organisation's.
func (r Reader) Member(organisation, accountID string) (*Member, error) {
	return one(r, "member", memberColumns, selectMembers+` WHERE organisation = $1 AND id = $2`, organisation, accountID)
}

// Members lists an organisation's members.
func (r Reader) Members(organisation string) ([]Member, error) {
	return all(r, memberColumns, selectMembers+` WHERE organisation = $1 ORDER BY email`, organisation)
}

// Memberships lists an account's organisations.
func (r Reader) Memberships(accountID string) ([]Member, error) {
	return all(r, memberColumns, selectMembers+` WHERE id = $1 ORDER BY organisation`, accountID)
}

// PutMember adds a member or changes their role.
func (t *Tx) PutMember(organisation, accountID, role string) error {
	if err := t.exec(`DELETE FROM former_members WHERE organisation = $1 AND account_id = $2`, organisation, accountID); err != nil {
		return err
	}
	return t.exec(`INSERT INTO members (organisation, account_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (organisation, account_id) DO UPDATE SET role = $3`, organisation, accountID, role)
}

// DeleteMember takes an account out of an organisation, with its tokens and the sessions that open no other.
func (t *Tx) DeleteMember(organisation, accountID string) (err error) {
	for _, rows := range []string{
		`members WHERE organisation = $1 AND account_id = $2`,
		`api_keys WHERE organisation = $1 AND account_id = $2 AND account_id <> ''`,
		`sessions WHERE account_id = $2 AND (organisation = $1 OR NOT EXISTS (SELECT 1 FROM members WHERE account_id = $2))`,
	} {
		if err == nil {
			err = t.exec(`DELETE FROM `+rows, organisation, accountID)
		}
	}
	return err
}

// Link lets whoever holds its token in, once.
type Link struct {
	ID           string    `json:"id"`
	Organisation string    `json:"organisation"`
	Purpose      string    `json:"purpose" enum:"setup,invitation,reset,demo,sso"`
	Email        string    `json:"email,omitzero"`
	Role         string    `json:"role,omitzero" enum:"owner,builder,approver,group_approver,viewer,member"`
	ExpiresAt    time.Time `json:"expires_at"`
	Arrival      *Arrival  `json:"arrival,omitzero" doc:"The single sign-on that the account's password would link to it."`
}

// Arrival is what an OpenID provider has said of someone who signs in.
type Arrival struct {
	Identity
	Provider meta.Ref `json:"provider"`
	Email    string   `json:"email"`
	Verified bool     `json:"email_verified"`
	Name     string   `json:"name"`
	Groups   []string `json:"groups"`
}

// AddLink stores a link.
func (t *Tx) AddLink(link Link, hash string) error {
	return t.exec(`INSERT INTO links (id, organisation, purpose, hash, expires_at, record) VALUES ($1, $2, $3, $4, $5, $6)`,
		link.ID, link.Organisation, link.Purpose, hash, link.ExpiresAt.UnixMicro(), encode(link))
}

// LinkByHash finds a link that has not expired.
func (r Reader) LinkByHash(hash string) (*Link, error) {
	return one(r, "link; it may have been used or have expired", record[Link],
		`SELECT record FROM links WHERE hash = $1 AND expires_at > $2`, hash, time.Now().UnixMicro())
}

// Links lists an organisation's links of one purpose.
func (r Reader) Links(organisation, purpose string, page Page) (List[Link], error) {
	return newest[Link](r, "links", "id", within(organisation).and("purpose = ?", purpose), page)
}

// DeleteLink uses a link up, or revokes it.
func (t *Tx) DeleteLink(organisation, linkID string) error {
	return t.require(fault.NotFound.New("there is no such link; it may have been used"),
		`DELETE FROM links WHERE organisation = $1 AND id = $2`, organisation, linkID)
}

// DeleteLinks revokes all links of one purpose.
func (t *Tx) DeleteLinks(organisation, purpose string) error {
	return t.exec(`DELETE FROM links WHERE organisation = $1 AND purpose = $2`, organisation, purpose)
}

// LinksTo lists the live links that an organisation has made for one person.
func (r Reader) LinksTo(organisation, email string) ([]Link, error) {
	links, err := all(r, record[Link], `SELECT record FROM links WHERE organisation = $1 AND expires_at > $2 ORDER BY id`,
		organisation, time.Now().UnixMicro())
	return slices.DeleteFunc(links, func(link Link) bool { return link.Email != email }), err
}

// DeleteLinksTo revokes an organisation's links of some purposes that were made for one person.
func (t *Tx) DeleteLinksTo(organisation, email string, purposes ...string) error {
	links, err := t.LinksTo(organisation, email)
	for _, link := range links {
		if err == nil && slices.Contains(purposes, link.Purpose) {
			err = t.exec(`DELETE FROM links WHERE id = $1`, link.ID)
		}
	}
	return err
}
