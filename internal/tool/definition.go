// Package tool says what a tool and a call are. It does no I/O.
package tool

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Definition is a tool as its builder writes it.
type Definition struct {
	meta.Meta
	Description   string           `json:"description,omitzero" doc:"What the model reads to decide when to call the tool."`
	Type          Type             `json:"type,omitzero" doc:"Taken from the configuration block when left out."`
	Toolbox       string           `json:"toolbox,omitzero"`
	Safety        Safety           `json:"safety,omitzero" enum:"safe_read,sensitive_read,write_safe,write_sensitive,destructive"`
	SafetyAssumed bool             `json:"safety_assumed,omitzero" doc:"Set by the server while no builder has chosen the level. Leave it out to confirm the level."`
	ReadOnly      bool             `json:"read_only,omitzero" doc:"Marks any method as a read."`
	Examples      []string         `json:"examples,omitempty" doc:"Requests that this tool answers; they feed selection."`
	HTTP          *HTTP            `json:"http,omitzero"`
	Webhook       *Webhook         `json:"webhook,omitzero"`
	Function      *Function        `json:"function,omitzero"`
	Event         *EventSpec       `json:"event,omitzero"`
	Connector     *ConnectorAction `json:"connector,omitzero"`
	MCP           *MCPSource       `json:"mcp,omitzero"`
	Workflow      *WorkflowSource  `json:"workflow,omitzero"`
	Retriever     *Retriever       `json:"retriever,omitzero"`
	Browser       *Browser         `json:"browser,omitzero"`
	Shopify       *Shopify         `json:"shopify,omitzero"`
	InputSchema   jsonvalue.Raw    `json:"input_schema,omitempty" doc:"Refines the schema generated from the placeholders."`
	OutputSchema  jsonvalue.Raw    `json:"output_schema,omitempty"`
	Auth          Auth             `json:"auth,omitzero"`
	Controls      Controls         `json:"controls,omitzero"`
	Output        Output           `json:"output,omitzero"`
	Widget        Widget           `json:"widget,omitzero"`
}

// Type names a kind of tool.
type Type string

// The types on offer.
const (
	TypeHTTP      Type = "http"
	TypeWebhook   Type = "webhook"
	TypeFunction  Type = "function"
	TypeEvent     Type = "event"
	TypeMCP       Type = "mcp"
	TypeConnector Type = "connector"
	TypeWorkflow  Type = "workflow"
	TypeRetriever Type = "retriever"
	TypeBrowser   Type = "browser"
	TypeShopify   Type = "shopify"
)

// TypeDownload is the type behind an agent's capability to create documents. No builder can choose it.
const TypeDownload Type = "download"

// Widget is how a call appears to the person in a chat.
type Widget struct {
	Visibility string `json:"visibility,omitzero" enum:"hidden,status,full" doc:"status unless set."`
	Icon       string `json:"icon,omitzero" doc:"An icon's name, or an SVG document."`
	Label      string `json:"label,omitzero"`
	Status     string `json:"status,omitzero" doc:"The line shown while the tool runs."`
}

// Address is the URL or URL template that the tool's own requests go to, if it sends any.
func (d *Definition) Address() string {
	_, address := d.settings().address()
	return address
}

// Addresses maps the fields that say where requests go to their URLs or URL templates.
func (d *Definition) Addresses() map[string]string {
	addresses := d.Auth.Addresses()
	if field, address := d.settings().address(); field != "" {
		addresses[field] = address
	}
	if check := d.Output.Guardrail.Check; check != nil {
		addresses["output.guardrail.check.url"] = check.URL
	}
	return addresses
}

// Secrets implements [meta.Spec].
func (d *Definition) Secrets() []meta.Secret {
	secrets := append(d.Auth.Secrets(Origin(d.Address())), d.settings().secrets()...)
	secrets = append(secrets, d.Output.Guardrail.Secrets("output.guardrail")...)
	return append(secrets, SourceSecrets("controls.facts", d.Controls.Facts)...)
}

// References lists the fields that name other objects.
func (d *Definition) References() []meta.Reference {
	references := append(d.settings().references(), meta.Reference{Kind: "toolboxes", Path: "toolbox", Name: &d.Toolbox, Optional: true})
	references = append(references, GroupReferences("controls.", &d.Controls.Approvers, d.Controls.Rules, d.Controls.Limits)...)
	return slices.Concat(references, d.Auth.References(), SourceReferences("controls.facts", d.Controls.Facts))
}

// Origin is the scheme, host and port of a URL or a URL template.
func Origin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	origin := strings.ToLower(scheme + "://" + rest)
	if parsed, err := url.Parse(origin); err == nil && parsed.Port() == map[string]string{"http": "80", "https": "443"}[parsed.Scheme] {
		return strings.TrimSuffix(origin, ":"+parsed.Port())
	}
	return origin
}

// Title is what people see in place of the tool's name.
func (d *Definition) Title() string { return cmp.Or(d.Widget.Label, d.Name) }
