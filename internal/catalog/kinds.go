package catalog

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/webhook"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Kind is a kind of object, by its name in routes and config files.
type Kind string

// The kinds of object.
const (
	Toolboxes         Kind = "toolboxes"
	Connections       Kind = "connections"
	MCPServers        Kind = "mcp_servers"
	IdentityProviders Kind = "identity_providers"
	Tools             Kind = "tools"
	Providers         Kind = "providers"
	KnowledgeBases    Kind = "knowledge_bases"
	Workflows         Kind = "workflows"
	Agents            Kind = "agents"
	Apps              Kind = "apps"
	Webhooks          Kind = "webhooks"
	Tests             Kind = "tests"
	Groups            Kind = "groups"
	Channels          Kind = "channels"
	SSOProviders      Kind = "sso_providers"
)

// kinds lists each kind after those that it can refer to, but that tools and workflows refer to each other.
var kinds = []kindInfo{
	{Groups, "group", func() meta.Spec { return new(Group) }},
	{Channels, "channel", func() meta.Spec { return new(Channel) }},
	{SSOProviders, "sso_provider", func() meta.Spec { return new(SSOProvider) }},
	{Toolboxes, "toolbox", func() meta.Spec { return new(Toolbox) }},
	{Connections, "connection", func() meta.Spec { return new(Connection) }},
	{MCPServers, "mcp_server", func() meta.Spec { return new(tool.MCPServer) }},
	{Providers, "provider", func() meta.Spec { return new(model.Provider) }},
	{KnowledgeBases, "knowledge_base", func() meta.Spec { return new(KnowledgeBase) }},
	{Tools, "tool", func() meta.Spec { return new(tool.Definition) }},
	{Workflows, "workflow", func() meta.Spec { return new(Workflow) }},
	{Agents, "agent", func() meta.Spec { return new(AgentSpec) }},
	{Apps, "app", func() meta.Spec { return new(App) }},
	{IdentityProviders, "identity_provider", func() meta.Spec { return new(IdentityProvider) }},
	{Webhooks, "webhook", func() meta.Spec { return new(Subscription) }},
	{Tests, "test", func() meta.Spec { return new(Test) }},
}

type kindInfo struct {
	kind     Kind
	singular string
	empty    func() meta.Spec
}

func (k Kind) info() kindInfo {
	return kinds[slices.IndexFunc(kinds, func(info kindInfo) bool { return info.kind == k })]
}

// decode reads JSON that was encoded from the kind's own type.
func (k Kind) decode(data jsonvalue.Raw) meta.Spec {
	spec := k.info().empty()
	if err := jsonvalue.Load(data, &spec); err != nil {
		panic(err)
	}
	return spec
}

// Singular is the word for one object of the kind.
func (k Kind) Singular() string { return k.info().singular }

// ForAdmins reports whether only an admin may change the kind's objects. Whoever can could let themselves in, approve
// in another's name, or read the links that are sent by email.
func (k Kind) ForAdmins() bool { return k == Groups || k == Channels || k == SSOProviders }

// addresser is a definition that names where requests go.
type addresser interface {
	// Addresses maps fields to URLs.
	Addresses() map[string]string
}

// Toolbox is a named group of tools. Each tool names the toolbox that it is in.
type Toolbox struct {
	meta.Meta
	Description string `json:"description,omitzero"`
}

// Check implements [meta.Spec].
func (t *Toolbox) Check() error { return fault.Under("name", meta.CheckName(t.Name)) }

// The events that an organisation can subscribe to.
const (
	ApprovalOpened = "approval.opened"
	CallHeld       = "call.held"
	CallFinished   = "call.finished"
	OutcomeUnknown = "call.outcome_unknown"
)

// Subscription is an address that is told when approvals open, paused calls end, and writes need checking.
type Subscription struct {
	meta.Meta
	URL    string   `json:"url"`
	Secret string   `json:"secret,omitzero" doc:"Signs each message. Write-only."`
	Events []string `json:"events,omitempty" doc:"approval.opened, call.held, call.finished or call.outcome_unknown; all unless set."`
}

// Wants reports whether an event is subscribed to.
func (s *Subscription) Wants(event string) bool {
	return len(s.Events) == 0 || slices.Contains(s.Events, event)
}

// Secrets implements [meta.Spec].
func (s *Subscription) Secrets() []meta.Secret {
	origin := tool.Origin(s.URL)
	return []meta.Secret{{Path: "secret", Value: &s.Secret, Destination: origin}, meta.InHookURL("url", origin, &s.URL)}
}

// Addresses lists where requests go.
func (s *Subscription) Addresses() map[string]string { return map[string]string{"url": s.URL} }

// Check implements [meta.Spec].
func (s *Subscription) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(s.Name))
	if s.Secret != "" {
		faults.Nest("secret", webhook.CheckSecret(s.Secret))
	}
	for i, event := range s.Events {
		faults.Nest(fault.Index("events", i), fault.OneOf(event, ApprovalOpened, CallHeld, CallFinished, OutcomeUnknown))
	}
	return faults.Err()
}
