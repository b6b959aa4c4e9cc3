// Package meta holds what all named, versioned definitions share.
package meta

import (
	"cmp"
	"errors"
	"regexp"
	"time"
)

// Meta is embedded in every definition. The server sets Version and UpdatedAt and ignores them in requests.
type Meta struct {
	Name      string    `json:"name"`
	Version   int       `json:"version,omitzero" doc:"Set by the server; also the ETag."`
	UpdatedAt time.Time `json:"updated_at,omitzero" doc:"Set by the server."`
	// ClearSecrets acts on one save, and is never stored.
	ClearSecrets []string `json:"clear_secrets,omitempty" doc:"Optional secrets to remove, such as auth.token. Write-only."`
}

// Metadata gives access to the embedded Meta.
func (m *Meta) Metadata() *Meta { return m }

// Secrets lists none; a definition that holds secrets overrides it.
func (m *Meta) Secrets() []Secret { return nil }

// Spec is a pointer to a definition.
type Spec interface {
	Metadata() *Meta
	// Secrets lists the write-only fields that apply to this definition.
	Secrets() []Secret
	// Check fills in defaults and reports the mistakes that show without looking at other objects.
	Check() error
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

// CheckName accepts the names that need no escaping in a URL.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return errors.New("must be 1 to 64 letters, digits, _, . or -, and not start with . or -")
	}
	return nil
}

// Ref is how records, keys and waiting work know an object. A rename keeps it, and no later object gets it.
type Ref string

// RefOr is the ref in a record. Records of storage format 8 have none, and the objects of that time have their names as refs.
func RefOr(ref Ref, name string) Ref { return cmp.Or(ref, Ref(name)) }

// Kind is a kind of object, by its name in routes and config files.
type Kind string

// Reference is a field of one object that names another.
type Reference struct {
	Kind Kind
	Path string
	Name *string
	// Optional references are dropped when their object is deleted; the others prevent that.
	Optional bool
}
