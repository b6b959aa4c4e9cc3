package catalog

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Connection is a credential that tools share, or the way in which each user gives their own.
type Connection struct {
	meta.Meta
	Description string    `json:"description,omitzero"`
	App         string    `json:"app,omitzero" doc:"The connector or the imported API that it is for."`
	Hosts       []string  `json:"hosts" doc:"Where it may be sent: api.example.com for HTTPS, or a scheme, host and port."`
	Auth        tool.Auth `json:"auth" doc:"Any type with a secret of its own. A connection that only end users fill needs no secret."`
	ReturnURL   string    `json:"return_url,omitzero" doc:"Where an end user who connects outside the widget is sent, with a code to confirm."`
}

// Origins are the hosts with their schemes.
func (c *Connection) Origins() []string {
	origins := make([]string, len(c.Hosts))
	for i, host := range c.Hosts {
		if !strings.Contains(host, "://") {
			host = "https://" + host
		}
		origins[i] = tool.Origin(host)
	}
	slices.Sort(origins)
	return origins
}

// ConnectionFor returns the connection that a tool names, provided that the tool may use it.
func (s *Snapshot) ConnectionFor(definition *tool.Definition) (*Entry, error) {
	entry, err := s.Find(Connections, definition.Auth.Name)
	if err != nil {
		return nil, err
	}
	c := entry.Spec.(*Connection)
	switch origin := tool.Origin(definition.Address()); {
	case !slices.Contains(c.Origins(), origin):
		return nil, fmt.Errorf("the connection %q may be sent only to %s, not to %s", c.Name, strings.Join(c.Origins(), ", "), origin)
	case definition.MCP != nil && c.Auth.HasExtras():
		return nil, fmt.Errorf("the connection %q has a signature, a certificate or a second credential, which an MCP server is not sent", c.Name)
	case definition.Auth.EndUser && (c.Auth.Type == tool.AuthAWS || c.Auth.Type == tool.AuthCertificate):
		return nil, fmt.Errorf("the connection %q has the type %s, so end users cannot connect their own accounts to it", c.Name, c.Auth.Type)
	case definition.Auth.EndUser && c.Auth.HasTokens() && c.Auth.AuthorizeURL == "":
		return nil, fmt.Errorf("the connection %q uses client credentials, so end users cannot connect their own accounts to it", c.Name)
	}
	return entry, nil
}

// Secrets implements [meta.Spec].
func (c *Connection) Secrets() []meta.Secret {
	secrets := c.Auth.Secrets(strings.Join(c.Origins(), ", "))
	for i := range secrets {
		secrets[i].Optional = true
	}
	return secrets
}

// Addresses lists where requests go.
func (c *Connection) Addresses() map[string]string { return c.Auth.Addresses() }

// Check implements [meta.Spec].
func (c *Connection) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(c.Name))
	if len(c.Hosts) == 0 || len(c.Hosts) > 100 {
		faults.Add("hosts", "must name 1 to 100 hosts that the credential may be sent to")
	}
	for i, host := range c.Hosts {
		_, bare, hasScheme := strings.Cut(host, "://")
		if !hasScheme {
			bare = host
		}
		if bare = strings.TrimSuffix(bare, "/"); bare == "" || strings.ContainsAny(bare, "/?#@*{ ") {
			faults.Add(fault.Index("hosts", i), "must be one host, such as api.example.com or http://localhost:3000")
		}
	}
	if err := fault.OneOf(c.Auth.Type, tool.StoredAuthTypes...); err != nil || c.Auth.Type == "" {
		faults.Add("auth.type", "must be api_key, bearer, basic, header, oauth2, jwt_bearer, aws_sigv4 or certificate")
	} else {
		faults.Nest("auth", c.Auth.Check())
	}
	if back, err := url.Parse(c.ReturnURL); c.ReturnURL != "" && (err != nil || back.Scheme != "https" && back.Scheme != "http") {
		faults.Add("return_url", "must be a URL that starts with http:// or https://")
	}
	return faults.Err()
}
