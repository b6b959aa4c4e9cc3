package rest

import (
	"context"
	"fmt"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func (a *API) mountMCPImport() {
	write := needs(access.Write)
	route(a, operation{
		pattern: "POST /api/v1/mcp_servers/import", id: "import_mcp_servers", summary: "Add the remote servers of an MCP client's JSON",
		scopes: write,
	}, a.importServers)
	route(a, operation{pattern: "GET /api/v1/mcp_registry", id: "search_mcp_registry", summary: "Search the MCP Registry",
		scopes: write}, a.searchRegistry)
}

// ServerImport is a client's list of servers.
type ServerImport struct {
	Text      string            `json:"text" doc:"JSON with mcpServers or servers. It may have comments."`
	Variables map[string]string `json:"variables,omitempty" doc:"What the text leaves to be filled in. An empty one leaves its header out."`
}

// ImportedServers says what was added, or else what is missing.
type ImportedServers struct {
	Added   []string             `json:"added"`
	Missing []mcpimport.Variable `json:"missing" doc:"Nothing is added until these are given."`
	Notes   []string             `json:"notes"`
}

func (a *API) importServers(ctx context.Context, by *access.Principal, in *struct{ Body ServerImport }) (result ImportedServers, _ error) {
	imported, err := mcpimport.Read([]byte(in.Body.Text))
	if err != nil {
		return result, fault.Under("text", err)
	}
	servers, missing := imported.Remote(in.Body.Variables)
	_, _, err = a.Catalog.Change(ctx, by.Organisation, by.Name, func(draft *catalog.Draft) error {
		result = ImportedServers{Missing: missing, Notes: imported.Notes}
		for _, server := range servers {
			if draft.Snapshot().Lookup(catalog.MCPServers, server.Name) != nil {
				result.Notes = append(result.Notes, fmt.Sprintf("%q is left out, as there is a server of that name already", server.Name))
			} else if err := draft.Put(catalog.MCPServers, &server); err != nil {
				return fault.At("text", "%s: %v", server.Name, err)
			} else {
				result.Added = append(result.Added, server.Name)
			}
		}
		return nil
	})
	return result, err
}

func (a *API) searchRegistry(ctx context.Context, by *access.Principal, in *struct {
	Search string `query:"q" maxLength:"200" doc:"A part of the server's name."`
	Cursor string `query:"cursor" maxLength:"1000"`
}) (mcpimport.RegistryPage, error) {
	return a.Registry.Search(ctx, by.Organisation, in.Search, in.Cursor)
}
