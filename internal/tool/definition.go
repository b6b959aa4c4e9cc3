// Package tool says what a tool and a call are. It does no I/O.
package tool

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Definition is a tool as its builder writes it.
type Definition struct {
	meta.Meta
	Description  string           `json:"description,omitzero" doc:"What the model reads to decide when to call the tool."`
	Type         Type             `json:"type,omitzero" doc:"Taken from the configuration block when left out."`
	Toolbox      string           `json:"toolbox,omitzero"`
	Safety       Safety           `json:"safety,omitzero" enum:"safe_read,sensitive_read,write_safe,write_sensitive,destructive"`
	ReadOnly     bool             `json:"read_only,omitzero" doc:"Marks any method as a read."`
	Examples     []string         `json:"examples,omitempty" doc:"Requests that this tool answers; they feed selection."`
	HTTP         *HTTP            `json:"http,omitzero"`
	Webhook      *Webhook         `json:"webhook,omitzero"`
	Event        *EventSpec       `json:"event,omitzero"`
	Connector    *ConnectorAction `json:"connector,omitzero"`
	MCP          *MCPSource       `json:"mcp,omitzero"`
	Workflow     *WorkflowSource  `json:"workflow,omitzero"`
	Retriever    *Retriever       `json:"retriever,omitzero"`
	Browser      *Browser         `json:"browser,omitzero"`
	Shopify      *Shopify         `json:"shopify,omitzero"`
	InputSchema  jsonvalue.Raw    `json:"input_schema,omitempty" doc:"Refines the schema generated from the placeholders."`
	OutputSchema jsonvalue.Raw    `json:"output_schema,omitempty"`
	Auth         Auth             `json:"auth,omitzero"`
	Controls     Controls         `json:"controls,omitzero"`
	Output       Output           `json:"output,omitzero"`
	Widget       Widget           `json:"widget,omitzero"`
}

// Type names a kind of tool.
type Type string

// The types on offer.
const (
	TypeHTTP      Type = "http"
	TypeWebhook   Type = "webhook"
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

// ConnectorAction names a ready-made action, from which the tool's http block is filled at each save.
type ConnectorAction struct {
	App     string `json:"app"`
	Action  string `json:"action"`
	BaseURL string `json:"base_url,omitzero" doc:"For an app that each customer has their own address of."`
}

// HTTP is the request template of an HTTP API tool.
type HTTP struct {
	Method     string        `json:"method,omitzero"`
	URL        string        `json:"url"`
	Path       []Parameter   `json:"path,omitempty" doc:"The styles of the URL's placeholders."`
	Query      []Parameter   `json:"query,omitempty"`
	Headers    []Parameter   `json:"headers,omitempty"`
	Cookies    []Parameter   `json:"cookies,omitempty"`
	Body       jsonvalue.Raw `json:"body,omitzero"`
	BodyFormat string        `json:"body_format,omitzero" enum:"json,form,multipart,text"`
	Fields     []Parameter   `json:"fields,omitempty" doc:"The styles of a form or multipart body's fields."`
}

// Parameter is a query parameter or a header.
type Parameter struct {
	Name        string `json:"name"`
	Value       Scalar `json:"value,omitzero"`
	Description string `json:"description,omitzero"`
	Required    *bool  `json:"required,omitzero" doc:"True unless set."`
	Style       string `json:"style,omitzero" enum:"form,space_delimited,pipe_delimited,tab_delimited,deep_object,json,simple,label,matrix,segments,file" doc:"How the value is written; each position has its own styles."`
	Explode     *bool  `json:"explode,omitzero" doc:"Repeat the name for each item; true unless set."`
}

// Scalar is text that may also be written as a bare number or boolean, as in `value: 20`.
type Scalar string

// UnmarshalJSON keeps a number's digits as written.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return errUnquotedPlaceholder
	case '"', 'n':
		return jsonvalue.Load(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

// Webhook is where a webhook tool posts its arguments.
type Webhook struct {
	URL    string `json:"url"`
	Event  string `json:"event,omitzero" doc:"The payload's type; the tool's name unless set."`
	Secret string `json:"secret,omitzero" doc:"Write-only."`
}

// Widget is how a call appears to the person in a chat.
type Widget struct {
	Visibility string `json:"visibility,omitzero" enum:"hidden,status,full" doc:"status unless set."`
	Icon       string `json:"icon,omitzero" doc:"An icon's name, or an SVG document."`
	Label      string `json:"label,omitzero"`
	Status     string `json:"status,omitzero" doc:"The line shown while the tool runs."`
}

// Address is the URL or URL template that the tool's own requests go to, if it sends any.
func (d *Definition) Address() string {
	switch {
	case d.HTTP != nil:
		return d.HTTP.URL
	case d.Webhook != nil:
		return d.Webhook.URL
	case d.MCP != nil && d.MCP.Resolved != nil:
		return d.MCP.Resolved.URL
	case d.Browser != nil && d.Browser.Search != nil:
		return d.Browser.Search.Address()
	case d.Shopify != nil:
		origin, _ := ShopifyOrigin(d.Shopify.Store) // Check reports a bad one
		return origin
	}
	return ""
}

// Addresses maps the fields that say where requests go to their URLs or URL templates.
func (d *Definition) Addresses() map[string]string {
	addresses := d.Auth.Addresses()
	if d.HTTP != nil {
		addresses["http.url"] = d.HTTP.URL
	}
	if d.Webhook != nil {
		addresses["webhook.url"] = d.Webhook.URL
	}
	if d.Browser != nil && d.Browser.Search != nil && d.Browser.Search.URL != "" {
		addresses["browser.search.url"] = d.Address()
	}
	if d.Shopify != nil && !d.Shopify.Action.InPage() {
		addresses["shopify.store"] = d.Address()
	}
	if check := d.Output.Guardrail.Check; check != nil {
		addresses["output.guardrail.check.url"] = check.URL
	}
	return addresses
}

// Secrets implements [meta.Spec].
func (d *Definition) Secrets() []meta.Secret {
	address := d.Address()
	secrets := d.Auth.Secrets(Origin(address))
	if d.Webhook != nil {
		secrets = append(secrets, meta.Secret{Path: "webhook.secret", Value: &d.Webhook.Secret, Destination: Origin(address)})
	}
	if check := d.Output.Guardrail.Check; check != nil {
		secrets = append(secrets, meta.Secret{
			Path: "output.guardrail.check.token", Value: &check.Token, Destination: Origin(check.URL), Optional: true,
		})
	}
	return secrets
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
