package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Attachment is a tool as one agent has it.
type Attachment struct {
	*Tool
	Spec  AttachmentSpec
	Bound jsonvalue.Object
	// Visible is the input schema without the bound inputs.
	Visible jsonvalue.Raw
	// Policies, Shapings, Claims and Labels are the tool's, and what the agent and its entries add.
	Policies       []*policy.Policy
	Shapings       []Shaping
	Claims, Labels []string
	AfterUntrusted tool.Effect
	// Aliases maps back the short names under which providers see awkward inputs.
	Aliases func() *toolformat.Aliases

	// inputs is the bound inputs as they were written.
	inputs       string
	secretInputs []string
	off          bool
	conditions   []*rule.Program
	problem      error
	declarations *sync.Map // format → declaration
}

// Attach joins a tool to an agent's entry, and to the entries around it, whose bound inputs win. The zero entry adds nothing.
func Attach(t *Tool, spec AttachmentSpec, around ...AttachmentSpec) *Attachment {
	a := &Attachment{
		Tool: t, Spec: spec, Bound: jsonvalue.Object{}, declarations: new(sync.Map),
		Policies: slices.Clip(t.Policies), Shapings: slices.Clip(t.Shapings), Claims: slices.Clip(t.Claims), Labels: t.Labels,
	}
	var entries []AttachmentSpec
	for _, entry := range append([]AttachmentSpec{spec}, around...) {
		entries = append(append(entries, entry), entry.under...)
	}
	for _, entry := range entries[1:] {
		a.Spec.Patterns = a.Spec.And(entry.Patterns)
	}
	var faults fault.Fields
	for _, entry := range entries {
		if a.off = a.off || entry.Enabled != nil && !*entry.Enabled; t.Unusable == "" {
			faults.Nest("when", a.restrict(entry.When))
			faults.Nest("inputs", a.bind(entry))
			faults.Nest("", a.tighten(entry.Controls))
			faults.Nest("output", a.narrow(entry.Output))
		}
	}
	if t.Unusable != "" {
		return a
	}
	a.Visible, a.problem = t.Input.Without(a.Bound), faults.Err()
	if len(a.Claims)+len(a.secretInputs) > len(t.Claims) {
		a.Labels = t.Definition.Labels(true, t.Labels...)
	}
	a.Aliases = sync.OnceValue(func() *toolformat.Aliases { return toolformat.NewAliases(a.Visible) })
	return a
}

func (a *Attachment) restrict(when string) error {
	if when == "" {
		return nil
	}
	condition, err := rule.OfCaller.Condition(when)
	a.conditions = append(a.conditions, condition)
	return err
}

func (a *Attachment) tighten(by Tightening) error {
	if by.Approval == "" && !by.Approvers.Named() && len(by.Facts)+len(by.Rules)+len(by.Limits) == 0 {
		return nil
	}
	added, err := a.compilePolicy(policy.Spec{
		Place: policy.OnEntry, Approval: by.Approval, Approvers: by.Approvers, Facts: by.Facts, Rules: by.Rules, Limits: by.Limits,
	}, a.Policies[0])
	a.Policies = append(a.Policies, added)
	return err
}

func (a *Attachment) narrow(by Narrowing) error {
	if by.empty() {
		return nil
	}
	shaping, err := compileShaping(by.settings())
	if err == nil {
		a.Shapings = append(a.Shapings, shaping)
	}
	return err
}

// ShowsMedia reports whether a result's media may be passed on.
func (a *Attachment) ShowsMedia() bool {
	return !slices.ContainsFunc(a.Shapings, func(s Shaping) bool { return !s.Settings.ShowsMedia() })
}

// Unshaped reports whether no setting changes or shortens a result.
func (a *Attachment) Unshaped() bool { return a.Output.MaxCharacters == 0 && a.ShowsMedia() }

// Masked is what an upstream says beside a result, after the tool's secrets and redaction. It is nil if a pattern blocks it.
func (a *Attachment) Masked(said tool.Result) []byte {
	said = a.Scrubber.Scrub(said)
	for _, shaping := range a.Shapings {
		if shaping.Blocked(said) {
			return nil
		}
		said = shaping.Redact(said)
	}
	return said.Content
}

// Unvetted reports whether masking is all that a result needs. Otherwise a log line could tell what a control would withhold.
func (a *Attachment) Unvetted() bool {
	return !slices.ContainsFunc(a.Shapings, func(s Shaping) bool {
		return len(s.Settings.Fields) > 0 || s.Settings.Guardrail.Check != nil || s.Require != nil
	})
}

// Withheld says why a caller cannot use the tool. It is empty when they can.
func (a *Attachment) Withheld(caller *tool.Caller) string {
	switch {
	case a.off, a.Unusable != "":
	case a.MCP != nil && a.MCP.Changed != nil:
		return "TOOL_CHANGED: its MCP server has changed or removed it, and no builder has accepted that yet"
	case a.Function != nil && a.Function.Changed != nil:
		return "TOOL_CHANGED: its worker has changed it, and no builder has accepted that yet"
	case a.MCP != nil && a.MCP.Pinned == nil && !a.MCP.Resolved.IsPersonal():
		return fmt.Sprintf("the MCP server %s has not described it yet", a.MCP.Server)
	case a.MCP != nil && a.MCP.Prompt != "" && caller.Channel != tool.ChannelMCP && caller.Channel != tool.ChannelTest:
		return "it is a prompt, which an MCP client offers to its user"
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
	return a.withheldFrom(Situation{Auth: caller.Auth, Channel: caller.Channel})
}

// withheldFrom is the part of that which needs no live caller.
func (a *Attachment) withheldFrom(s Situation) string {
	switch {
	case a.off:
		return "it is switched off for this agent"
	case a.Unusable != "":
		return a.Unusable
	case a.problem != nil:
		return "its attachment no longer fits it: " + a.problem.Error()
	}
	for _, condition := range a.conditions {
		// One that cannot be evaluated, as for a caller with no such claim, does not hold.
		if holds, _ := condition.Holds(&rule.Variables{Auth: s.Auth, Channel: string(s.Channel), Now: cmp.Or(s.Now, time.Now())}); !holds {
			return "the agent does not offer it to this user"
		}
	}
	for _, claim := range a.Claims {
		if _, ok := tool.Claim(s.Auth, claim); !ok {
			return fmt.Sprintf("it needs the claim auth.%s of a signed-in user, which is missing or empty", claim)
		}
	}
	return ""
}

// Refusal is [Attachment.Withheld] as a call ends with it.
func (a *Attachment) Refusal(caller *tool.Caller) *tool.Error {
	if pin := a.Pin(); pin != nil && pin.Changed != nil {
		source, _ := describedBy(a.Definition)
		return tool.ToolChanged.Errorf("the %s has changed or removed %s, so it is withheld until a builder accepts that", source, a.Name)
	}
	if reason := a.Withheld(caller); reason != "" {
		return tool.ToolWithheld.Errorf("%s cannot be used: %s", a.Name, reason)
	}
	return nil
}

// MayAsk reports whether its approval, rules or limits can have a call wait for a person.
func (a *Attachment) MayAsk() bool { return slices.ContainsFunc(a.Policies, (*policy.Policy).MayAsk) }

// ReadsFacts reports whether a call must gather any.
func (a *Attachment) ReadsFacts() bool {
	return slices.ContainsFunc(a.Policies, (*policy.Policy).ReadsFacts)
}

// Variable is the tool as expressions read it.
func (t *Tool) Variable() rule.Tool {
	return rule.Tool{Name: t.Name, Type: string(t.Type), Safety: string(t.Safety), Toolbox: t.Toolbox}
}

// Case is a call of the tool, as the decision takes it. The caller adds the facts.
func (a *Attachment) Case(variables rule.Variables) policy.Case {
	// A workflow's steps ask for themselves, but one that is sure to be denied half way should not begin.
	write := !a.Safety.IsRead() && (!a.Traits.Delegates || a.AfterUntrusted == tool.Deny)
	return policy.Case{Policies: a.Policies, Variables: variables, AfterUntrusted: a.AfterUntrusted, Write: write}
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
	revision := fmt.Sprintf("%s.%d.%s", a.ID, a.Version, a.inputs)
	if a.Workflow != nil {
		revision += fmt.Sprint(".", a.Workflow.Edition.Version)
	}
	if a.MCP != nil {
		revision += fmt.Sprint(".", a.MCP.Resolved.Version)
	}
	return revision
}
