package catalog

import (
	"cmp"
	"net/url"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// IdentityProvider is an OAuth server whose access tokens sign MCP clients in.
type IdentityProvider struct {
	meta.Meta
	Issuer   string   `json:"issuer"`
	Agents   []string `json:"agents" doc:"The agents that its users may reach."`
	JWKSURL  string   `json:"jwks_url,omitzero" doc:"From the issuer's metadata unless set."`
	Audience string   `json:"audience,omitzero" doc:"Each agent's own MCP address unless set."`
	Scopes   []string `json:"scopes,omitempty" doc:"A token must have all of these."`
	UserPool string   `json:"user_pool,omitzero" doc:"As an app's."`
}

// Algorithms lists those that its tokens may be signed with.
func (*IdentityProvider) Algorithms() []string { return publicAlgorithms }

// Addresses lists where requests go.
func (p *IdentityProvider) Addresses() map[string]string {
	if p.JWKSURL != "" {
		return map[string]string{"jwks_url": p.JWKSURL}
	}
	return map[string]string{"issuer": p.Issuer}
}

// Check implements [meta.Spec].
func (p *IdentityProvider) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(p.Name))
	if issuer, err := url.Parse(p.Issuer); err != nil || issuer.Host == "" {
		faults.Add("issuer", "must be the URL that its tokens have as iss")
	}
	faults.Nest("user_pool", meta.CheckName(cmp.Or(p.UserPool, tool.DefaultPool)))
	if len(p.Agents) == 0 {
		faults.Add("agents", "must name the agents that its users may reach")
	}
	return faults.Err()
}
