package catalog

import (
	"fmt"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Agent is an agent joined to its tools as they are in one snapshot.
type Agent struct {
	*AgentSpec
	ID string
	// Snapshot is the moment that the agent is of.
	Snapshot    *Snapshot
	attachments map[string]func() *Attachment
	all         func() []*Attachment
}

// Attachment is a tool as one agent has it.
type Attachment struct {
	*Tool
	Spec  AttachmentSpec
	Bound jsonvalue.Object
	// Visible is the input schema without the bound inputs.
	Visible jsonvalue.Raw
	// Governance is the tool's own and the attachment's.
	Governance Governance
	// Aliases maps back the short names under which providers see awkward inputs.
	Aliases      func() *toolformat.Aliases
	problem      error
	declarations sync.Map // format → declaration
}

// Attachment returns an attached tool, or nil.
func (a *Agent) Attachment(name string) *Attachment {
	if attachment := a.attachments[name]; attachment != nil {
		return attachment()
	}
	return nil
}

// join compiles nothing yet, so that a change to one tool costs little however many there are.
func (s *Snapshot) join(entry *Entry, extra []AttachmentSpec) *Agent {
	agent := &Agent{AgentSpec: entry.Spec.(*AgentSpec), ID: entry.ID, Snapshot: s, attachments: map[string]func() *Attachment{}}
	var names []string
	for _, spec := range slices.Concat(agent.Tools, extra) {
		if attached := s.entries[Tools][spec.Name]; attached != nil && agent.attachments[spec.Name] == nil {
			agent.attachments[spec.Name] = sync.OnceValue(func() *Attachment { return Attach(attached.tool(), spec) })
			names = append(names, spec.Name)
		}
	}
	for _, definition := range agent.Capabilities.definitions() {
		agent.attachments[definition.Name] = sync.OnceValue(func() *Attachment { return s.attachCapability(agent, definition) })
		names = append(names, definition.Name)
	}
	agent.all = sync.OnceValue(func() (all []*Attachment) {
		for _, name := range names {
			all = append(all, agent.Attachment(name))
		}
		return all
	})
	return agent
}

// Attachments returns all attached tools in the agent's order, and then its capabilities. The caller must not change the list.
func (a *Agent) Attachments() []*Attachment { return a.all() }

// Attach joins a tool to what an agent says about it. The zero spec leaves the tool as it is.
func Attach(t *Tool, spec AttachmentSpec) *Attachment {
	a := &Attachment{Tool: t, Spec: spec}
	if t.Unusable != "" {
		return a
	}
	var faults fault.Fields
	var err error
	a.Visible = t.Input.JSON()
	if a.Bound, err = jsonvalue.ParseObject(spec.Inputs); len(a.Bound) > 0 {
		err = t.Input.CheckBound(a.Bound)
		a.Visible = t.Input.Without(a.Bound)
	}
	faults.Nest("inputs", err)
	a.Governance, err = t.tighten(spec.Controls)
	faults.Nest("controls", err)
	a.problem = faults.Err()
	a.Aliases = sync.OnceValue(func() *toolformat.Aliases { return toolformat.NewAliases(a.Visible) })
	return a
}

// Withheld says why a caller cannot use the tool. It is empty when they can.
func (a *Attachment) Withheld(caller *tool.Caller) string {
	switch {
	case a.Spec.Enabled != nil && !*a.Spec.Enabled:
		return "it is switched off for this agent"
	case a.Unusable != "":
		return a.Unusable
	case a.MCP != nil && a.MCP.Changed != nil:
		return "TOOL_CHANGED: its MCP server has changed or removed it, and no builder has accepted that yet"
	case a.MCP != nil && a.MCP.Pinned == nil && !a.Auth.IsPersonal():
		return fmt.Sprintf("the MCP server %s has not described it yet", a.MCP.Server)
	case a.problem != nil:
		return "its attachment no longer fits it: " + a.problem.Error()
	case a.Event != nil && caller.App == "" && caller.Channel != tool.ChannelTest:
		return "it acts in a visitor's page, so it binds only in the chat widget"
	case a.Shopify != nil && a.Event != nil && caller.App != "" && !slices.Contains(caller.Listening, a.Event.Name):
		return "it acts on the shopper's cart, and the visitor's page is not a Shopify storefront"
	case a.Event != nil && caller.App != "" && !slices.Contains(caller.Listening, a.Event.Name):
		return fmt.Sprintf("the visitor's page does not listen for the event %q", a.Event.Name)
	case a.Auth.EndUser && caller.User.ID == "":
		return "it acts with the signed-in user's own connection, and nobody is signed in"
	case a.Auth.Type == tool.AuthEndUserToken && caller.User.ToolToken == "":
		return "it forwards the signed-in user's tool token, and there is none"
	}
	for _, claim := range a.Claims {
		if _, ok := tool.Claim(caller.Auth, claim); !ok {
			return fmt.Sprintf("it needs the claim auth.%s of a signed-in user, which is missing or empty", claim)
		}
	}
	return ""
}

// MayAsk reports whether a call can end up waiting for an approval.
func (a *Attachment) MayAsk() bool {
	g := a.Governance
	return len(g.Approvers) > 0 ||
		slices.ContainsFunc(g.Rules, func(r Rule) bool { return r.Then.Approver() != tool.ByNobody }) ||
		slices.ContainsFunc(g.Limits, func(l Limit) bool { return l.Then.Approver() != tool.ByNobody })
}

// Declaration is a tool as a model sees it.
type Declaration struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	InputSchema jsonvalue.Raw `json:"input_schema"`
}

// Declare returns the tool in a provider's format, or as a [Declaration] when format is empty.
func (a *Attachment) Declare(format string) (jsonvalue.Raw, error) {
	if format == "" {
		return jsonvalue.Encode(Declaration{a.Name, a.Description, a.Visible}), nil
	}
	if known, ok := a.declarations.Load(format); ok {
		return known.(jsonvalue.Raw), nil
	}
	declaration, err := toolformat.Declare(format, a.Name, a.Description, a.Visible)
	if err == nil {
		a.declarations.Store(format, declaration)
	}
	return declaration, err
}

// Revision changes whenever the same arguments could make another request.
func (a *Attachment) Revision() string {
	revision := fmt.Sprintf("%s.%d.%s", a.ID, a.Version, a.Spec.Inputs)
	if a.Workflow != nil {
		revision += fmt.Sprint(".", a.Workflow.Resolved.Metadata().Version)
	}
	if a.MCP != nil {
		revision += fmt.Sprint(".", a.MCP.Resolved.Version)
	}
	return revision
}
