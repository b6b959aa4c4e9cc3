package catalog

import (
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Roles lists those that a member can have, from the one that may do the most.
var Roles = []string{"owner", "builder", "approver", "group_approver", "viewer", "member"}

// SSOProvider is an OpenID provider through which members sign in.
type SSOProvider struct {
	meta.Meta
	Label        string              `json:"label,omitzero" doc:"For the sign-in button; its name unless set."`
	Issuer       string              `json:"issuer"`
	ClientID     string              `json:"client_id"`
	ClientSecret string              `json:"client_secret,omitzero" doc:"Write-only."`
	Scopes       []string            `json:"scopes,omitempty" doc:"Asked for beside openid, email and profile."`
	GroupsClaim  string              `json:"groups_claim,omitzero" doc:"A name or a dotted path; groups unless set."`
	Roles        map[string][]string `json:"roles,omitempty" doc:"The provider's groups for each role, which each sign-in then sets."`
	DefaultRole  string              `json:"default_role,omitzero" enum:"builder,approver,group_approver,viewer,member" doc:"For all others."`
	Domains      []string            `json:"domains,omitempty" doc:"If set, an email address must be at one of these."`
	Required     bool                `json:"required,omitzero" doc:"Passwords no longer open this organisation."`
}

// Secrets implements [meta.Spec].
func (p *SSOProvider) Secrets() []meta.Secret {
	return []meta.Secret{{Path: "client_secret", Value: &p.ClientSecret, Destination: tool.Origin(p.Issuer), Optional: true}}
}

// Addresses lists where requests go.
func (p *SSOProvider) Addresses() map[string]string { return map[string]string{"issuer": p.Issuer} }

// Check implements [meta.Spec].
func (p *SSOProvider) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(p.Name))
	faults.Nest("label", tool.CheckLabel(p.Label))
	if issuer, err := url.Parse(p.Issuer); err != nil || issuer.Host == "" {
		faults.Add("issuer", "must be the URL that its tokens have as iss")
	}
	if p.ClientID == "" {
		faults.Add("client_id", "is required")
	}
	for _, role := range keys(p.Roles) {
		faults.Nest("roles."+role, fault.OneOf(role, Roles...))
	}
	faults.Nest("default_role", fault.OneOf(p.DefaultRole, Roles[1:]...))
	return faults.Err()
}

// RoleOf is the role of someone in some of the provider's groups. It is empty if they get none.
func (p *SSOProvider) RoleOf(groups []string) string {
	if i := slices.IndexFunc(Roles, func(role string) bool { return overlap(p.Roles[role], groups) }); i >= 0 {
		return Roles[i]
	}
	return p.DefaultRole
}

// Admits reports whether an email address is at one of its domains.
func (p *SSOProvider) Admits(email string) bool {
	at := func(domain string) bool {
		return strings.HasSuffix(email, "@"+strings.TrimPrefix(NormalEmail(domain), "@"))
	}
	return len(p.Domains) == 0 || slices.ContainsFunc(p.Domains, at)
}

// RequiresSSO reports whether passwords are refused.
func (s *Snapshot) RequiresSSO() bool {
	return slices.ContainsFunc(s.List(SSOProviders), func(entry *Entry) bool { return entry.Spec.(*SSOProvider).Required })
}
