package rest

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (a *API) mountTools() {
	read, write := needs(access.Read), needs(access.Write)
	route(a, operation{
		pattern: "GET /api/v1/tool_summaries", id: "list_tool_summaries",
		summary: "List all tools in brief, in one page", scopes: read, ofObjects: true,
	}, a.toolSummaries)
	route(a, operation{
		pattern: "POST /api/v1/tools/check", id: "check_tool", summary: "Check an unsaved tool and generate its input schema", scopes: write,
	}, a.checkTool)
	route(a, operation{pattern: "GET /api/v1/tools/{name}/details", id: "get_tool_details",
		summary: "Get a tool's generated schema, agents and YAML", scopes: read}, a.toolDetails)
	register(a, operation{
		pattern: "POST /api/v1/tools/{name}/test", id: "test_tool", summary: "Call a tool through the real pipeline", scopes: write,
	}, a.testTool)
	route(a, operation{pattern: "POST /api/v1/tools/{name}/dry_run", id: "dry_run_tool",
		summary: "Show a call's request and rules without sending it", scopes: write}, a.dryRun)
	action(a, operation{
		pattern: "DELETE /api/v1/tools/{name}/cache", id: "clear_tool_cache", summary: "Clear a tool's cache", scopes: write,
	}, a.clearCache)
	action(a, operation{
		pattern: "POST /api/v1/toolboxes/{name}/tools", id: "move_tools", summary: "Move tools into a toolbox", scopes: write,
	}, a.moveTools)
}

// ToolSummary is what a table or a picker shows of a tool.
type ToolSummary struct {
	Name        string        `json:"name"`
	Description string        `json:"description" doc:"Its first 200 characters."`
	Type        tool.Type     `json:"type"`
	Method      string        `json:"method,omitzero"`
	Toolbox     string        `json:"toolbox,omitzero"`
	Safety      tool.Safety   `json:"safety" enum:"safe_read,sensitive_read,write_safe,write_sensitive,destructive"`
	Auth        tool.AuthType `json:"auth" enum:"none,api_key,bearer,basic,header,end_user_token,oauth2,connection"`
	Connection  string        `json:"connection,omitzero"`
	EndUser     bool          `json:"end_user,omitzero" doc:"It acts with each user's own token or connection."`
	Approval    tool.Approver `json:"approval" enum:"none,user,staff" doc:"Who must approve every call."`
	MCPServer   string        `json:"mcp_server,omitzero"`
	Worker      string        `json:"worker,omitzero"`
	Changed     bool          `json:"changed,omitzero" doc:"Its MCP server or its worker has changed it, so it is withheld."`
	Rules       int           `json:"rules"`
	Agents      []string      `json:"agents"`
	UpdatedAt   time.Time     `json:"updated_at"`
}

func (a *API) toolSummaries(_ context.Context, by *access.Principal, _ *struct{}) (list store.List[ToolSummary], err error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return list, err
	}
	agents := snapshot.AgentsByTool()
	for _, entry := range snapshot.List(catalog.Tools) {
		d := entry.Spec.(*tool.Definition)
		if d.Workflow != nil {
			d = entry.Tool().Definition
		}
		description := []rune(entry.Description())
		summary := ToolSummary{
			Name: d.Name, Description: string(description[:min(len(description), 200)]), Type: d.Type, Method: cmp.Or(d.HTTP, &tool.HTTP{}).Method,
			Toolbox: d.Toolbox, Safety: d.Safety, Approval: d.Approver(),
			Rules: len(d.Controls.Rules), Agents: agents[d.Name], UpdatedAt: d.UpdatedAt,
		}
		auth := d.Auth
		if d.MCP != nil {
			auth, summary.MCPServer, summary.Changed = snapshot.Lookup(catalog.MCPServers, d.MCP.Server).
				Spec.(*tool.MCPServer).Auth, d.MCP.Server, d.MCP.Changed != nil
		}
		if d.Function != nil {
			summary.Worker, summary.Changed = d.Function.Worker, d.Function.Changed != nil
		}
		summary.Auth, summary.EndUser = cmp.Or(auth.Type, tool.AuthNone), auth.IsPersonal()
		if auth.Type == tool.AuthConnection {
			summary.Connection = auth.Name
		}
		list.Items = append(list.Items, summary)
	}
	return list, nil
}

// ToolShape is what follows from a tool's definition.
type ToolShape struct {
	InputSchema jsonvalue.Raw `json:"input_schema,omitzero" doc:"Generated from the placeholders, and refined by the tool's own."`
	Claims      []string      `json:"claims" doc:"Without these the tool is withheld."`
	Labels      []string      `json:"labels" doc:"What a conversation gains with a result."`
	Safety      tool.Safety   `json:"safety" enum:"safe_read,sensitive_read,write_safe,write_sensitive,destructive"`
	Approval    tool.Approver `json:"approval" enum:"none,user,staff"`
	Unusable    string        `json:"unusable,omitzero" doc:"Why the tool is withheld from everyone."`
}

func shapeOf(t *catalog.Tool) ToolShape {
	shape := ToolShape{Claims: t.Claims, Labels: t.Labels, Safety: t.Safety, Approval: t.Approver(), Unusable: t.Unusable}
	if t.Input != nil {
		shape.InputSchema = t.Input.JSON()
	}
	return shape
}

// ToolCheck is a draft's shape, or its mistakes.
type ToolCheck struct {
	ToolShape
	Errors fault.Fields `json:"errors,omitempty"`
}

func (a *API) checkTool(_ context.Context, by *access.Principal, in *body[tool.Definition]) (check ToolCheck, _ error) {
	draft, err := a.Catalog.Preview(by.Organisation, &in.Body)
	if check.Errors.Nest("", err); err != nil {
		draft = &catalog.Tool{Definition: &in.Body}
	}
	check.ToolShape = shapeOf(draft)
	return check, nil
}

// ToolDetails is a stored tool's shape, the agents that have it, and its entry in a config file.
type ToolDetails struct {
	ToolShape
	Agents []string `json:"agents"`
	YAML   string   `json:"yaml"`
}

func (a *API) toolDetails(_ context.Context, by *access.Principal, in *Named) (*ToolDetails, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	entry, err := snapshot.Find(catalog.Tools, in.Name)
	if err != nil {
		return nil, err
	}
	document := catalog.Document{Version: 1, Tools: []tool.Definition{*entry.Exported().(*tool.Definition)}}
	yaml, err := configfile.Write(jsonvalue.Encode(document), "yaml")
	return &ToolDetails{ToolShape: shapeOf(entry.Tool()), Agents: snapshot.AgentsByTool()[in.Name], YAML: string(yaml)}, err
}

// Trial is a call that a builder makes to try a tool.
type Trial struct {
	access.Acting
	Arguments jsonvalue.Raw `json:"arguments,omitzero"`
	Agent     string        `json:"agent,omitzero" doc:"Try the tool as this agent has it attached."`
}

func (*Trial) holdsArguments() {}

func (t *Trial) request(a *API, by *access.Principal, name string) (pipeline.Request, error) {
	caller, err := a.caller(by, t.Agent, tool.ChannelTest, t.Acting, false)
	return pipeline.Request{Caller: caller, Tool: name, Arguments: t.Arguments}, err
}

func (a *API) testTool(ctx context.Context, by *access.Principal, in *struct {
	Named
	Waiting
	Body Trial
}) (*progress[*tool.Call], error) {
	request, err := in.Body.request(a, by, in.Name)
	if err != nil {
		return nil, err
	}
	if request.Wait, err = in.wait(defaultWait); err != nil {
		return nil, err
	}
	return callProgress(a.Pipeline.Call(ctx, request))
}

// DryRunRequest is a trial that is not sent.
type DryRunRequest struct {
	Trial
	Channel    tool.Channel            `json:"channel,omitzero" doc:"The channel that rules see; rest unless set."`
	Definition *tool.Definition        `json:"definition,omitzero" doc:"An unsaved version to try in place of the stored one."`
	Entry      *catalog.AttachmentSpec `json:"entry,omitzero" doc:"With agent, and in place of definition: an unsaved version of its entry."`
}

func (a *API) dryRun(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body DryRunRequest
}) (*pipeline.DryRun, error) {
	request, err := in.Body.request(a, by, in.Name)
	if err != nil {
		return nil, err
	}
	request.Caller.Channel = cmp.Or(in.Body.Channel, tool.ChannelREST)
	switch definition, entry := in.Body.Definition, in.Body.Entry; {
	case entry != nil && (definition != nil || in.Body.Agent == ""):
		return nil, fault.At("entry", "needs an agent, and no definition")
	case entry != nil:
		if request.Draft, err = a.Catalog.PreviewEntry(by.Organisation, in.Name, *entry); err != nil {
			return nil, fault.Under("entry", err)
		}
	case definition != nil:
		if request.Draft, err = a.Catalog.Preview(by.Organisation, definition); err != nil {
			return nil, fault.Under("definition", err)
		}
	}
	return a.Pipeline.DryRun(ctx, request)
}

func (a *API) clearCache(_ context.Context, by *access.Principal, in *Named) error {
	entry, err := a.find(by, catalog.Tools, in.Name)
	if err == nil {
		a.Pipeline.ClearCache(entry.ID)
	}
	return err
}

// ToolNames is a list of tools.
type ToolNames struct {
	Tools []string `json:"tools"`
}

func (a *API) moveTools(ctx context.Context, by *access.Principal, in *struct {
	Named
	Forcible
	Body ToolNames
}) error {
	_, _, err := a.Catalog.Change(ctx, by.Organisation, by.Name, func(draft *catalog.Draft) error {
		draft.Force = in.Force
		return draft.Move(in.Body.Tools, in.Name)
	})
	return err
}
