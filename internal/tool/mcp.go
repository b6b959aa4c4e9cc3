package tool

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// MCPServer is a server whose tools can be picked.
type MCPServer struct {
	meta.Meta
	URL     string             `json:"url,omitzero" doc:"Its Streamable HTTP address."`
	Auth    Auth               `json:"auth,omitzero"`
	Command string             `json:"command,omitzero" doc:"In place of url, a program that speaks over stdio. Only the server's own --config file can set it."`
	Args    []string           `json:"args,omitempty"`
	Env     map[string]*string `json:"env,omitempty" doc:"The values are write-only."`
	Shared  bool               `json:"shared,omitzero" doc:"All users share one session or process. Otherwise each has their own."`
}

// Secrets implements [meta.Spec].
func (s *MCPServer) Secrets() []meta.Secret {
	secrets := append(s.Auth.Secrets(Origin(s.URL)), meta.InHookURL("url", Origin(s.URL), &s.URL))
	for i := range s.Args {
		secrets = append(secrets, meta.InArgument(fault.Index("args", i), s.Command, s.Args[max(i-1, 0)], &s.Args[i]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if s.Env[name] == nil {
			s.Env[name] = new(string)
		}
		secrets = append(secrets, meta.Secret{Path: "env." + name, Value: s.Env[name], Destination: s.Command, Optional: true})
	}
	return secrets
}

// Addresses lists where requests go.
func (s *MCPServer) Addresses() map[string]string {
	addresses := s.Auth.Addresses()
	if s.URL != "" {
		addresses["url"] = s.URL
	}
	return addresses
}

// Check implements [meta.Spec].
func (s *MCPServer) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(s.Name))
	if faults.Nest("auth", s.Auth.checkOwn()); s.Auth.HasExtras() {
		faults.Add("auth", "an MCP server takes no signature, certificate or second credential; set a second one in headers")
	}
	switch {
	case (s.URL == "") == (s.Command == ""):
		faults.Add("url", "is required, or else command")
	case s.URL != "" && len(s.Args)+len(s.Env) > 0:
		faults.Add("command", "is required beside args or env")
	case s.URL != "" && !isURL(s.URL):
		faults.Add("url", "must be a URL that starts with http:// or https://, with no user name")
	case s.Command != "" && s.Auth.IsSet():
		faults.Add("auth", "does not apply to a program; pass it a credential in env")
	}
	return faults.Err()
}

// MCPSource says which server's tool a tool is.
type MCPSource struct {
	Server string `json:"server"`
	Tool   string `json:"tool,omitzero" doc:"Its name at the server; the tool's own unless set."`
	Pin

	// Resolved is set in a compiled tool only.
	Resolved *MCPServer `json:"-"`
}

func (m *MCPSource) check(d *Definition) error {
	if m.Tool = cmp.Or(m.Tool, d.Name); d.Auth.IsSet() {
		return fault.At("auth", "an MCP tool has its server's auth")
	}
	return nil
}

func (m *MCPSource) address() (field, url string) {
	if m.Resolved == nil {
		return "", ""
	}
	return "", m.Resolved.URL
}

func (*MCPSource) secrets() []meta.Secret { return nil }

func (m *MCPSource) references() []meta.Reference {
	return []meta.Reference{{Kind: "mcp_servers", Path: "mcp.server", Name: &m.Server}}
}

func (*MCPSource) traits() Traits { return Traits{Discovered: true} }

// Pin holds a tool that an MCP server or a worker describes to what a builder has accepted.
type Pin struct {
	// Pinned is nil until the tool has first been described.
	Pinned  *MCPOffer `json:"pinned,omitzero" doc:"The definition that was accepted. It is kept when left out."`
	Changed *MCPOffer `json:"changed,omitzero" doc:"Set by Toolcrib: what is offered in its place. The tool is withheld until that is accepted."`
}

// Pin is nil unless the tool is described by its source.
func (d *Definition) Pin() *Pin {
	switch {
	case d.MCP != nil:
		return &d.MCP.Pin
	case d.Function != nil:
		return &d.Function.Pin
	}
	return nil
}

// defaults believes a source's hints only where they make a tool more careful.
func (p *Pin) defaults() defaults {
	given, hints := defaults{safety: WriteSafe}, p.Pinned.hints()
	if hints.Destructive != nil && *hints.Destructive && !hints.ReadOnly {
		given.safety = Destructive
	}
	if hints.OpenWorld {
		given.labels = []string{Untrusted}
	}
	return given
}

// MCPOffer is a tool as its server or its worker describes it. All of it is untrusted.
type MCPOffer struct {
	Description  string        `json:"description,omitzero"`
	InputSchema  jsonvalue.Raw `json:"input_schema,omitzero"`
	OutputSchema jsonvalue.Raw `json:"output_schema,omitzero"`
	Annotations  jsonvalue.Raw `json:"annotations,omitzero"`
	Gone         bool          `json:"gone,omitzero" doc:"The server no longer has the tool."`
}

// Same compares two offers, either of which may be nil, whatever the order of their keys.
func (o *MCPOffer) Same(other *MCPOffer) bool {
	canonical := func(offer *MCPOffer) []byte {
		written := jsonvalue.Encode(offer)
		if value, err := jsonvalue.Parse(written); err == nil {
			return jsonvalue.Encode(value)
		}
		return written
	}
	return bytes.Equal(canonical(o), canonical(other))
}

type mcpHints struct {
	ReadOnly    bool  `json:"readOnlyHint"`
	Destructive *bool `json:"destructiveHint"`
	OpenWorld   bool  `json:"openWorldHint"`
}

func (o *MCPOffer) hints() (hints mcpHints) {
	if o != nil {
		_ = jsonvalue.Load(o.Annotations, &hints) // hints that cannot be read say nothing
	}
	return hints
}

// Suggested is the safety level that the server's hints point to. Only a builder can set it.
func (o *MCPOffer) Suggested() Safety {
	switch hints := o.hints(); {
	case hints.ReadOnly:
		return SafeRead
	case hints.Destructive != nil && !*hints.Destructive:
		return WriteSafe
	}
	return Destructive
}

// TextMember is added to an MCP tool's structured result, for the text that does not repeat it.
const TextMember = "_text"

// LegalName makes a tool's name from one that another system chose. Different names stay different.
func LegalName(name string) string {
	if namePattern.MatchString(name) && !IsReserved(name) {
		return name
	}
	legal := strings.Map(func(r rune) rune {
		if namePattern.MatchString("_" + string(r)) {
			return r
		}
		return '_'
	}, name)
	if legal = legal[:min(len(legal), 56)]; !namePattern.MatchString(legal) || IsReserved(legal+"_") {
		legal = "_" + legal
	}
	return legal + "_" + Digest(name)[:6]
}
