package catalog

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// App publishes an agent as a chat widget.
type App struct {
	meta.Meta
	Agent      string           `json:"agent"`
	PublicKey  string           `json:"public_key,omitzero" doc:"Names the app in a page. Generated unless set."`
	Secret     string           `json:"secret,omitzero" doc:"Lets the site's server answer events, and verifies identity tokens unless identity says otherwise. Write-only."`
	Origins    []string         `json:"origins,omitempty" doc:"The sites that may show the widget, such as https://shop.example.com."`
	Tools      []AttachmentSpec `json:"tools,omitempty" doc:"Beside the agent's. Where both have a tool, the agent's attachment holds."`
	Identity   Identity         `json:"identity,omitzero"`
	UserPool   string           `json:"user_pool,omitzero" doc:"Apps share users only by naming one pool. The first app's is default unless set, and any other has its own."`
	Anonymous  Anonymous        `json:"anonymous,omitzero"`
	Appearance Appearance       `json:"appearance,omitzero"`
}

// Identity says how a page's identity tokens are verified.
type Identity struct {
	Secret     string   `json:"secret,omitzero" doc:"A shared secret in place of the app's. Write-only."`
	JWKSURL    string   `json:"jwks_url,omitzero" doc:"Public keys, in place of a shared secret."`
	Algorithms []string `json:"algorithms,omitempty" doc:"HS256 with a secret, and RS256 and ES256 with public keys, unless set."`
	Issuer     string   `json:"issuer,omitzero"`
	Audience   string   `json:"audience,omitzero"`
}

// Anonymous limits the messages of visitors who are not signed in, in any hour.
type Anonymous struct {
	Refused    bool `json:"refused,omitzero" doc:"Only signed-in visitors may chat."`
	PerVisitor int  `json:"per_visitor,omitzero" doc:"60 unless set."`
	PerAddress int  `json:"per_address,omitzero" doc:"300 unless set."`
	Total      int  `json:"total,omitzero" doc:"3000 unless set."`
}

// Appearance is what the widget looks like.
type Appearance struct {
	Title    string `json:"title,omitzero"`
	Greeting string `json:"greeting,omitzero"`
	Accent   string `json:"accent,omitzero" doc:"A colour such as #4f46e5."`
	Theme    string `json:"theme,omitzero" enum:"auto,light,dark"`
	Position string `json:"position,omitzero" enum:"right,left"`
}

const minAppSecret = 16

var (
	colour           = regexp.MustCompile(`^#[0-9A-Fa-f]{6}$`)
	sharedAlgorithms = []string{"HS256", "HS384", "HS512"}
	publicAlgorithms = []string{"RS256", "ES256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES384", "ES512", "EdDSA"}
)

// Accepted lists the algorithms that a token may be signed with.
func (i Identity) Accepted() []string {
	switch {
	case len(i.Algorithms) > 0:
		return i.Algorithms
	case i.JWKSURL != "":
		return publicAlgorithms[:2]
	}
	return sharedAlgorithms[:1]
}

// Secrets implements [meta.Spec].
func (a *App) Secrets() []meta.Secret {
	return append(a.ownSecrets(), attachmentSecrets("tools", a.Tools)...)
}

// ownSecrets are never sent anywhere.
func (a *App) ownSecrets() []meta.Secret {
	secrets := []meta.Secret{{Path: "secret", Value: &a.Secret, Optional: true}}
	if a.Identity.JWKSURL == "" {
		secrets = append(secrets, meta.Secret{Path: "identity.secret", Value: &a.Identity.Secret, Optional: true})
	}
	return secrets
}

// Addresses lists where requests go.
func (a *App) Addresses() map[string]string {
	if a.Identity.JWKSURL == "" {
		return nil
	}
	return map[string]string{"identity.jwks_url": a.Identity.JWKSURL}
}

// Check implements [meta.Spec].
func (a *App) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(a.Name))
	faults.Nest("public_key", meta.CheckName(cmp.Or(a.PublicKey, "generated")))
	faults.Nest("user_pool", meta.CheckName(cmp.Or(a.UserPool, tool.DefaultPool)))
	if a.Agent == "" {
		faults.Add("agent", "is required")
	}
	for _, secret := range a.ownSecrets() {
		if n := len(*secret.Value); n > 0 && n < minAppSecret {
			faults.Add(secret.Path, "must have at least %d characters", minAppSecret)
		}
	}
	for i, origin := range a.Origins {
		parsed, err := url.Parse(origin)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil ||
			strings.Trim(parsed.Path, "/") != "" || strings.ContainsAny(origin, "*?#") {
			faults.Add(fault.Index("origins", i), "must be one site's scheme and host, such as https://shop.example.com")
		}
		a.Origins[i] = tool.Origin(origin)
	}
	if limits := a.Anonymous; min(limits.PerVisitor, limits.PerAddress, limits.Total) < 0 ||
		max(limits.PerVisitor, limits.PerAddress, limits.Total) > 1e9 {
		faults.Add("anonymous", "a limit must be between 1 and 1000000000")
	}
	faults.Nest("identity", a.Identity.check())
	faults.Nest("appearance", a.Appearance.check())
	faults.Nest("", checkAttachments(a.Tools))
	return faults.Err()
}

func (i Identity) check() error {
	var faults fault.Fields
	known := sharedAlgorithms
	if i.JWKSURL != "" {
		known = publicAlgorithms
		if i.Secret != "" {
			faults.Add("secret", "cannot stand beside jwks_url")
		}
		if i.Issuer == "" || i.Audience == "" {
			faults.Add("audience", "is required with jwks_url, as is issuer: the same keys sign tokens for other applications")
		}
	}
	for n, algorithm := range i.Algorithms {
		if !slices.Contains(known, algorithm) {
			faults.Add(fault.Index("algorithms", n), "must be one of %s for this kind of key", strings.Join(known, ", "))
		}
	}
	return faults.Err()
}

func (a Appearance) check() error {
	var faults fault.Fields
	faults.Nest("title", tool.CheckLabel(a.Title))
	faults.Nest("theme", fault.OneOf(a.Theme, "auto", "light", "dark"))
	faults.Nest("position", fault.OneOf(a.Position, "right", "left"))
	if len(a.Greeting) > 2000 {
		faults.Add("greeting", "is longer than the limit of 2000 bytes")
	}
	if a.Accent != "" && !colour.MatchString(a.Accent) {
		faults.Add("accent", `must be a colour such as "#4f46e5"`)
	}
	return faults.Err()
}
