package tool

import (
	"bytes"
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
	URL     string             `json:"url,omitzero" doc:"Its address, for Streamable HTTP or HTTP+SSE."`
	Auth    Auth               `json:"auth,omitzero"`
	Headers []Parameter        `json:"headers,omitempty" doc:"Sent with each request. A value may hold claims."`
	Command string             `json:"command,omitzero" doc:"In place of url, a program that speaks over stdio. Only the server's own --config file can set it."`
	Args    []string           `json:"args,omitempty"`
	Env     map[string]*string `json:"env,omitempty" doc:"The values are write-only."`
	Shared  bool               `json:"shared,omitzero" doc:"All users share one session or process. Otherwise each has their own."`
	Pinned  *ServerPin         `json:"pinned,omitzero" doc:"Set once all that it offers has been accepted. It is kept when left out."`
}

// ServerPin is what was accepted of a server as a whole.
type ServerPin struct {
	Instructions string `json:"instructions,omitzero" doc:"For the models of the agents that have the whole server."`
}

// IsPersonal reports whether the server can be reached only as one of its users.
func (s *MCPServer) IsPersonal() bool {
	return s.Auth.IsPersonal() || slices.ContainsFunc(s.Headers, func(h Parameter) bool { return strings.Contains(string(h.Value), "{{") })
}

// Secrets implements [meta.Spec].
func (s *MCPServer) Secrets() []meta.Secret {
	secrets := append(s.Auth.Secrets(Origin(s.URL)), meta.InHookURL("url", Origin(s.URL), &s.URL))
	secrets = append(secrets, ParameterSecrets("headers", Origin(s.URL), s.Headers)...)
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
	case s.Command != "" && len(s.Headers) > 0:
		faults.Add("headers", "do not apply to a program; pass it settings in env")
	}
	return faults.Err()
}

// MCPItem is one thing that a server offers. Each is governed as a tool, so just one field is set.
type MCPItem struct {
	Tool      string `json:"tool,omitzero" doc:"Its name at the server; the tool's own unless set."`
	Prompt    string `json:"prompt,omitzero" doc:"In place of tool: the prompt that it gets."`
	Resources bool   `json:"resources,omitzero" doc:"In place of tool: it lists and reads the server's resources."`
}

// NameAt is a name for the item's tool that says which server it is of.
func (i MCPItem) NameAt(server string) string {
	switch {
	case i.Resources:
		return LegalName(server + "_resources")
	case i.Prompt != "":
		return LegalName(server + "_prompt_" + i.Prompt)
	}
	return LegalName(server + "_" + i.Tool)
}

// MCPSource says which server's tool, prompt or resources a tool is.
type MCPSource struct {
	Server string `json:"server"`
	MCPItem
	Pin

	// Resolved is set in a compiled tool only.
	Resolved *MCPServer `json:"-"`
}

func (m *MCPSource) check(d *Definition) error {
	switch {
	case d.Auth.IsSet():
		return fault.At("auth", "an MCP tool has its server's auth")
	case m.Tool != "" && m.Prompt != "", m.Resources && m.Tool+m.Prompt != "":
		return fault.At("mcp", "takes only one of tool, prompt and resources")
	case m.MCPItem == MCPItem{}:
		m.Tool = d.Name
	}
	return nil
}

func (m *MCPSource) defaults() defaults {
	switch {
	case m.Resources:
		return defaults{
			safety: SafeRead, description: "Lists or reads the resources, such as documents and data, of the MCP server " + m.Server + ".",
			input: `{"type":"object","properties":{"uri":{"type":"string","maxLength":8192,` +
				`"description":"The resource to read. An empty string lists them, with the templates from which further URIs are made."}},` +
				`"required":["uri"]}`,
		}
	case m.Prompt != "":
		return defaults{safety: SafeRead}
	}
	return m.Pin.defaults()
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

func (*MCPSource) traits() Traits { return Traits{Discovered: true, Converses: true} }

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
	Display      *MCPDisplay   `json:"display,omitzero" doc:"No model reads it, so a change to it withholds nothing."`
}

// MCPDisplay is what a client shows its user of a tool or a prompt.
type MCPDisplay struct {
	Title     string        `json:"title,omitzero"`
	Icons     jsonvalue.Raw `json:"icons,omitzero"`
	Meta      jsonvalue.Raw `json:"_meta,omitzero"`
	Arguments jsonvalue.Raw `json:"arguments,omitzero" doc:"A prompt's."`
	Names     []string      `json:"names,omitempty" doc:"Those of the resources that there were at first."`
}

// Shown is empty for an offer that has no display, or is nil.
func (o *MCPOffer) Shown() MCPDisplay {
	if o == nil || o.Display == nil {
		return MCPDisplay{}
	}
	return *o.Display
}

// Offered is an item with what its server says of it.
type Offered struct {
	MCPItem
	Offer MCPOffer
}

// Offers is all that a server offers.
type Offers struct {
	Items        []Offered
	Instructions string
	// PromptsUnknown is set when the server has prompts, and failed to list them.
	PromptsUnknown bool
}

// Digest is equal for equal offers.
func (o *Offers) Digest() string { return Digest(string(jsonvalue.Encode(o))) }

// Same compares two offers, either of which may be nil, whatever the order of their keys.
func (o *MCPOffer) Same(other *MCPOffer) bool {
	canonical := func(offer *MCPOffer) []byte {
		if offer != nil && offer.Display != nil {
			offer = new(*offer)
			offer.Display = nil
		}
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
