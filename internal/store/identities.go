package store

// Identity is a person as an OpenID provider knows them.
type Identity struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// AccountByIdentity finds the account that an identity is linked to.
func (r Reader) AccountByIdentity(i Identity) (*Account, error) {
	return one(r, "account", accountColumns, `SELECT id, email, name, password FROM accounts
		JOIN identities ON account_id = id WHERE issuer = $1 AND subject = $2`, i.Issuer, i.Subject)
}

// Identities lists an account's.
func (r Reader) Identities(accountID string) ([]Identity, error) {
	return all(r, func(i *Identity) []any { return []any{&i.Issuer, &i.Subject} },
		`SELECT issuer, subject FROM identities WHERE account_id = $1`, accountID)
}

// LinkIdentity does so unless the identity is linked already.
func (t *Tx) LinkIdentity(i Identity, accountID string) error {
	return t.exec(`INSERT INTO identities (issuer, subject, account_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		i.Issuer, i.Subject, accountID)
}

// SetProviderGroups stores the groups that single sign-on has put a member in.
func (t *Tx) SetProviderGroups(organisation, accountID string, groups []string) error {
	return t.exec(`UPDATE members SET provider_groups = $3 WHERE organisation = $1 AND account_id = $2`,
		organisation, accountID, encode(groups))
}

// BarMember keeps single sign-on from letting someone back, until they are made a member again.
func (t *Tx) BarMember(organisation, accountID string) error {
	return t.exec(`INSERT INTO former_members (organisation, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, organisation, accountID)
}

// Barred reports whether an owner has removed an account.
func (r Reader) Barred(organisation, accountID string) (bool, error) {
	rows, err := orZero(r, scalar[int], `SELECT count(*) FROM former_members WHERE organisation = $1 AND account_id = $2`,
		organisation, accountID)
	return rows > 0, err
}
