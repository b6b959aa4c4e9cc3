package catalog

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Capabilities are built-in tools that an agent has switched on. They are always bound.
type Capabilities struct {
	WebSearch       bool           `json:"web_search,omitzero" doc:"Needs search."`
	ReadPages       bool           `json:"read_pages,omitzero" doc:"Reads public web pages and PDFs."`
	CreateDocuments bool           `json:"create_documents,omitzero" doc:"Markdown, HTML or CSV that only the conversation can download."`
	CodeExecution   bool           `json:"code_execution,omitzero" doc:"Always refused."`
	Search          *SearchAccount `json:"search,omitzero"`
	tool.Domains
}

// SearchAccount is a search back end with its key.
type SearchAccount struct {
	tool.WebSearch
	APIKey string `json:"api_key,omitzero" doc:"Required for Brave and Tavily. Write-only."`
}

func (c *Capabilities) check() error {
	var faults fault.Fields
	faults.Nest("", c.Check())
	if c.CodeExecution {
		faults.Add("code_execution", "%s", tool.Type("code_execution").Refusal())
	}
	if c.Search != nil {
		faults.Nest("search", c.Search.Check())
	} else if c.WebSearch {
		faults.Add("search", "is required for web_search: its provider is searxng, brave or tavily")
	}
	return faults.Err()
}

// Secrets implements [meta.Spec].
func (a *AgentSpec) Secrets() []meta.Secret {
	secrets, search := attachmentSecrets("tools", a.Tools), a.Capabilities.Search
	if search == nil {
		return secrets
	}
	return append(secrets, meta.Secret{
		Path: "capabilities.search.api_key", Value: &search.APIKey,
		Destination: tool.Origin(search.Address()), Optional: search.Provider == tool.SearXNG,
	})
}

// Addresses lists where requests go.
func (a *AgentSpec) Addresses() map[string]string {
	if search := a.Capabilities.Search; search != nil && search.URL != "" {
		return map[string]string{"capabilities.search.url": search.URL}
	}
	return nil
}

// definitions are the tools behind the capabilities that are on.
func (c *Capabilities) definitions() (definitions []tool.Definition) {
	browser := func(name string, config tool.Browser, auth tool.Auth) {
		config.Domains = c.Domains
		definitions = append(definitions, tool.Definition{
			Meta: meta.Meta{Name: name}, Type: tool.TypeBrowser, Safety: tool.SafeRead, Browser: &config, Auth: auth,
		})
	}
	if c.WebSearch {
		var auth tool.Auth
		if c.Search.APIKey != "" {
			auth = tool.Auth{Type: tool.AuthBearer, Token: c.Search.APIKey}
		}
		browser(tool.WebSearchTool, tool.Browser{Action: tool.BrowserSearch, Search: &c.Search.WebSearch}, auth)
	}
	if c.ReadPages {
		browser(tool.ReadPageTool, tool.Browser{Action: tool.BrowserFetch}, tool.Auth{})
	}
	if c.CreateDocuments {
		definitions = append(definitions, createDocument)
	}
	return definitions
}

var createDocument = tool.Definition{
	Meta: meta.Meta{Name: tool.CreateDocumentTool}, Type: tool.TypeDownload, Safety: tool.WriteSafe,
	Description: "Makes a document that the user can download from this conversation. They are offered it, so write no link.",
	InputSchema: jsonvalue.Raw(`{"type":"object","properties":{
		"name":{"type":"string","minLength":1,"maxLength":100,"description":"The file's name, without an extension."},
		"format":{"type":"string","enum":["markdown","html","csv"]},
		"content":{"type":"string","minLength":1,"description":"The whole document. CSV is separated by commas."}
	},"required":["name","format","content"]}`),
	Controls: tool.Controls{
		Limits: []tool.Limit{{Allowance: tool.Allowance{Per: "user", Max: 100 * tool.One, Window: meta.Duration(time.Hour)}}},
	},
	Widget: tool.Widget{Icon: "file", Status: "Writing the document"},
}

// attachCapability compiles a capability's tool as the agent's own, so that limits and records follow the agent.
func (s *Snapshot) attachCapability(agent *Agent, definition tool.Definition) *Attachment {
	definition.Version = agent.Version
	compiled, err := Compile(s.Organisation, definition.WithDefaults(), s.catalog.compilers[definition.Type])
	if err != nil {
		compiled = &Tool{Definition: &definition, Unusable: err.Error()}
	}
	compiled.ID, compiled.Ref = agent.ID+"."+definition.Name, meta.Ref(definition.Name)
	return agent.attach(compiled, AttachmentSpec{Name: definition.Name, Pinned: true})
}
