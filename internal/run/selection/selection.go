// Package selection decides which tools a model call gets: withholding, selection and search_tools.
package selection

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Embed asks one of an organisation's providers for a vector of each text.
type Embed func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error)

// Config is what the service is built from.
type Config struct {
	Store   *store.Store
	Signals *wake.Hub
	Catalog *catalog.Catalog
	Embed   Embed
	// Discover has an agent's MCP servers checked before its tools are bound.
	Discover func(context.Context, *catalog.Agent, *tool.Caller)
	// History is the built-in that is bound beside any other tool.
	History *catalog.Attachment
}

// Service binds tools.
type Service struct {
	store           *store.Store
	signals         *wake.Hub
	catalog         *catalog.Catalog
	embed           Embed
	discover        func(context.Context, *catalog.Agent, *tool.Caller)
	history, search *catalog.Attachment

	indexes   sync.Map // indexKey → *index
	embedding sync.Map // embedJob → *sync.Mutex
}

// New returns the service, which works on the store's embedding jobs.
func New(c Config) *Service {
	s := &Service{store: c.Store, signals: c.Signals, catalog: c.Catalog, embed: c.Embed, discover: c.Discover, history: c.History}
	s.search = catalog.Builtin(searchTool, s.searchTools)
	s.signals.Subscribe(touchTopic, s.hearTouch)
	store.Work(s.store, s.embedPending)
	return s
}

// SearchTool is the built-in with which a model binds more tools.
func (s *Service) SearchTool() *catalog.Attachment { return s.search }

// Request asks for the tools that answer a message.
type Request struct {
	Caller  *tool.Caller
	Message string
	// Format, if set, withholds the tools that the provider could not take.
	Format string
	// Keep are tools that stay bound whatever the message, within max_tools.
	Keep []string
	// Current keeps what the conversation has bound, if anything is.
	Current bool
	// PinnedOnly selects nothing, for a caller whose list must stay fixed.
	PinnedOnly bool
}

// Binding is the tools for one model call.
type Binding struct {
	// Tools are in the agent's order, so that the same set makes the same prompt. Built-ins come last.
	Tools    []*catalog.Attachment
	Unbound  []string
	Withheld []tool.Withheld
	// Warning says when selection had to do without vectors.
	Warning string
	// servers is what the agent's whole MCP servers tell a model.
	servers string
}

// Bind selects tools for a message and, in a conversation, stores the choice.
func (s *Service) Bind(ctx context.Context, request Request) (*Binding, error) {
	caller := request.Caller
	agent, err := s.catalog.AgentOf(caller)
	if err != nil {
		return nil, err
	}
	s.discover(ctx, agent, caller)
	if agent, err = s.catalog.AgentOf(caller); err != nil {
		return nil, err
	}
	if !agent.Selection.On() {
		return s.assemble(agent, request, nil), nil
	}
	if request.PinnedOnly {
		return s.assemble(agent, request, map[string]bool{}), nil
	}
	if request.Current {
		if stored, err := s.stored(agent, caller); err != nil {
			return nil, err
		} else if stored != nil {
			return s.assemble(agent, request, setOf(stored.Tools)), nil
		}
	}
	selected, warning, err := s.choose(ctx, agent, request)
	if err != nil {
		return nil, err
	}
	if caller.Conversation != "" {
		stored := &store.Binding{Tools: selected}
		if agent.Selection.Learn {
			stored.Request = clip(redact.Personal(clip(request.Message, 2*maxLearnedLength)), maxLearnedLength)
		}
		if err := s.store.Write(ctx, func(tx *store.Tx) error { return tx.SetBinding(caller, stored) }); err != nil {
			return nil, err
		}
	}
	b := s.assemble(agent, request, setOf(selected))
	b.Warning = warning
	return b, nil
}

// Current returns what is bound in the caller's conversation now, search_tools' additions included.
// Outside one, that is every tool.
func (s *Service) Current(request Request) (*Binding, error) {
	agent, err := s.catalog.AgentOf(request.Caller)
	if err != nil {
		return nil, err
	}
	stored, err := s.stored(agent, request.Caller)
	if err != nil || stored == nil {
		return s.assemble(agent, request, nil), err
	}
	return s.assemble(agent, request, setOf(stored.Tools)), nil
}

// stored is nil when every tool counts as bound.
func (s *Service) stored(agent *catalog.Agent, caller *tool.Caller) (*store.Binding, error) {
	if !agent.Selection.On() || caller.Conversation == "" {
		return nil, nil
	}
	conversation, err := s.store.Conversation(caller.Scope())
	return conversation.Binding, err
}

// choose puts the kept tools first, then the best matches, then what was bound before.
func (s *Service) choose(ctx context.Context, agent *catalog.Agent, request Request) (selected []string, warning string, err error) {
	limit := agent.Selection.Limit()
	selectable := func(name string) bool {
		attachment := agent.Attachment(name)
		return attachment != nil && !attachment.Spec.Pinned && attachment.Withheld(request.Caller) == ""
	}
	for _, attachment := range agent.Attachments() {
		if len(selected) <= limit && selectable(attachment.Name) {
			selected = append(selected, attachment.Name)
		}
	}
	if len(selected) <= limit {
		return selected, "", nil
	}
	matches, warning, err := s.rank(ctx, agent, agent.Selection.Mode, request.Message, limit, selectable)
	if err != nil {
		return nil, "", err
	}
	before, err := s.stored(agent, request.Caller)
	candidates := slices.Concat(request.Keep[:min(len(request.Keep), limit/2)], matches)
	if before != nil {
		candidates = append(candidates, before.Tools...)
	}
	return firstDistinct(slices.DeleteFunc(candidates, func(name string) bool { return !selectable(name) }), limit), warning, err
}

// assemble sorts an agent's tools into bound, unbound and withheld. A nil selection binds all.
func (s *Service) assemble(agent *catalog.Agent, request Request, selected map[string]bool) *Binding {
	b := &Binding{servers: agent.ServerInstructions(request.Caller)}
	for _, attachment := range agent.Attachments() {
		reason := attachment.Withheld(request.Caller)
		bound := selected == nil || attachment.Spec.Pinned || selected[attachment.Name]
		if reason == "" && bound && request.Format != "" {
			if _, err := attachment.Declare(request.Format); err != nil {
				reason = fmt.Sprintf("its input schema cannot be given to %s: %v", request.Format, err)
			}
		}
		switch {
		case reason != "":
			b.Withheld = append(b.Withheld, tool.Withheld{Name: attachment.Name, Reason: reason})
		case bound:
			b.Tools = append(b.Tools, attachment)
		default:
			b.Unbound = append(b.Unbound, attachment.Name)
		}
	}
	if len(b.Tools)+len(b.Unbound) == 0 {
		return b
	}
	if agent.Selection.On() {
		b.Tools = append(b.Tools, s.search)
	}
	b.Tools = append(b.Tools, s.history)
	return b
}

// Gate refuses a tool that is attached but not bound in the caller's conversation.
func (s *Service) Gate(caller *tool.Caller, agent *catalog.Agent, attachment *catalog.Attachment) (*tool.Error, error) {
	stored, err := s.stored(agent, caller)
	if stored == nil || attachment.Spec.Pinned || slices.Contains(stored.Tools, attachment.Name) {
		return nil, err
	}
	return tool.ToolNotBound.Errorf("%s is not bound yet; first call %s, then call it again",
		attachment.Name, bindingCall(attachment.Name)), nil
}

// Names lists the bound tools.
func (b *Binding) Names() []string {
	names := make([]string, len(b.Tools))
	for i, attachment := range b.Tools {
		names[i] = attachment.Name
	}
	return names
}

// maxListed caps the unbound tools that a prompt names.
const maxListed = 50

// Instructions tells a model what is bound and how to bind the rest, if there is any, and what its MCP servers say of their tools.
func (b *Binding) Instructions() string {
	if len(b.Unbound) == 0 {
		return b.servers
	}
	listed := b.Unbound[:min(len(b.Unbound), maxListed)]
	tools := struct {
		Bound    []string          `json:"bound"`
		NotBound map[string]string `json:"not_bound"`
		More     int               `json:"more_not_listed,omitzero"`
	}{b.Names(), map[string]string{}, len(b.Unbound) - len(listed)}
	for _, name := range listed {
		tools.NotBound[name] = bindingCall(name)
	}
	return "Only some of your tools are bound. To use another, first make the call shown beside it, " +
		"or call search_tools with a description of what you need.\n" + strings.TrimSpace(string(jsonvalue.Encode(tools))+"\n\n"+b.servers)
}

func bindingCall(name string) string { return fmt.Sprintf(`%s({"query":%q})`, tool.SearchTools, name) }

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func firstDistinct(names []string, limit int) []string {
	distinct := []string{}
	for _, name := range names {
		if len(distinct) < limit && !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}
