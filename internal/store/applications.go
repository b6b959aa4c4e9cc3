package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Application is an imported API. Its tools are ordinary ones, in a toolbox.
type Application struct {
	Name       string    `json:"name"`
	Title      string    `json:"title"`
	BaseURL    string    `json:"base_url"`
	URL        string    `json:"url,omitzero" doc:"Where the spec was fetched from, with [secret] for a credential."`
	ImportedAt time.Time `json:"imported_at"`
	// Toolbox and Connection are as they are named now. Both have the import's own name until they are renamed.
	Toolbox       string   `json:"toolbox,omitzero"`
	ToolboxRef    meta.Ref `json:"toolbox_ref,omitzero"`
	Connection    string   `json:"connection,omitzero"`
	ConnectionRef meta.Ref `json:"connection_ref,omitzero"`
	// Auth holds no secret, and AuthRef is the connection that it names.
	Auth    *tool.Auth `json:"auth,omitzero" doc:"Chosen in place of a connection of its own: none, end_user_token or another connection."`
	AuthRef meta.Ref   `json:"auth_ref,omitzero"`
}

// Imported is the tool that an operation became, and its definition as it was imported. One that was left out has neither.
type Imported struct {
	ToolID   string           `json:"tool_id"`
	Baseline *tool.Definition `json:"baseline"`
	// Unticked is true if it was left out of a list of single operations.
	Unticked bool `json:"unticked,omitzero"`
}

// PutApplication stores an application and its imported operations, by their keys.
func (t *Tx) PutApplication(organisation string, a Application, imported map[string]Imported) error {
	return t.exec(`INSERT INTO applications (organisation, name, record, imported) VALUES ($1, $2, $3, $4)
		ON CONFLICT (organisation, name) DO UPDATE SET record = $3, imported = $4`, organisation, a.Name, encode(a), encode(imported))
}

// Applications lists an organisation's applications by name.
func (r Reader) Applications(organisation string) ([]Application, error) {
	return all(r, record[Application], `SELECT record FROM applications WHERE organisation = $1 ORDER BY name`, organisation)
}

// Imported returns an application's imported operations, or nil.
func (r Reader) Imported(organisation, name string) (map[string]Imported, error) {
	return orZero(r, record[map[string]Imported],
		`SELECT imported FROM applications WHERE organisation = $1 AND name = $2`, organisation, name)
}

// DeleteApplication forgets an import, and leaves its tools.
func (t *Tx) DeleteApplication(organisation, name string) error {
	return t.require(fault.NotFound.New("there is no imported API named %.100q", name),
		`DELETE FROM applications WHERE organisation = $1 AND name = $2`, organisation, name)
}
