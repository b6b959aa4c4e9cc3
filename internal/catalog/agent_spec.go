package catalog

import (
	"cmp"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// AgentSpec is an agent as its builder writes it.
type AgentSpec struct {
	meta.Meta
	Description       string           `json:"description,omitzero"`
	Instructions      string           `json:"instructions,omitzero"`
	Model             *Model           `json:"model,omitzero" doc:"Needed for runs only."`
	Tools             []AttachmentSpec `json:"tools,omitempty" doc:"An entry may also be just a tool's name."`
	Access            *Access          `json:"access,omitzero" doc:"For members and their tokens; every member unless set."`
	Capabilities      Capabilities     `json:"capabilities,omitzero"`
	ParallelToolCalls *bool            `json:"parallel_tool_calls,omitzero" doc:"True unless set."`
	MaxSteps          int              `json:"max_steps,omitzero" doc:"Model steps in one turn; 20 unless set."`
	Selection         Selection        `json:"selection,omitzero"`
	Response          Response         `json:"response,omitzero"`
	Budgets           []tool.Allowance `json:"budgets,omitempty" doc:"Caps on the summed cost of calls."`
	Rules             []tool.Rule      `json:"rules,omitempty" doc:"For every tool of this agent, and every step of its workflows."`
	AfterUntrusted    tool.Effect      `json:"after_untrusted,omitzero" enum:"user_approval,staff_approval,deny,allow" doc:"What a write needs after an untrusted result; user_approval unless set."`
}

// Model is the model that runs an agent's turns.
type Model struct {
	Provider      string   `json:"provider"`
	Name          string   `json:"name"`
	MaxTokens     int      `json:"max_tokens,omitzero" doc:"For one reply."`
	Temperature   *float64 `json:"temperature,omitzero"`
	Reasoning     bool     `json:"reasoning,omitzero" doc:"Ask for readable reasoning, for statuses and the trace."`
	HistoryTokens int      `json:"history_tokens,omitzero" doc:"Older turns are dropped beyond about this many tokens; 60000 unless set."`
}

// Mode is a way to select tools.
type Mode string

// The selection modes.
const (
	All    Mode = "all"
	Vector Mode = "vector"
	Hybrid Mode = "hybrid"
)

// Selection says which of the attached tools a model sees.
type Selection struct {
	Mode     Mode   `json:"mode,omitzero" enum:"all,vector,hybrid" doc:"all unless set."`
	MaxTools int    `json:"max_tools,omitzero" doc:"20 unless set; pinned and built-in tools come on top."`
	Learn    bool   `json:"learn,omitzero" doc:"Index the redacted request behind each successful call."`
	Provider string `json:"provider,omitzero" doc:"Whose embeddings to rank by; the first embedding provider unless set."`
}

// On reports whether tools are selected for each message.
func (s Selection) On() bool { return s.Mode == Vector || s.Mode == Hybrid }

// Limit is how many tools are selected.
func (s Selection) Limit() int { return cmp.Or(s.MaxTools, 20) }

// Response says what the person in a chat sees of the agent's work.
type Response struct {
	HideStatus   bool `json:"hide_status,omitzero"`
	HideToolName bool `json:"hide_tool_name,omitzero"`
}

// AttachmentSpec gives a tool to an agent.
type AttachmentSpec struct {
	Name      string `json:"name,omitzero"`
	Toolbox   string `json:"toolbox,omitzero" doc:"In place of name: attaches each tool that is in the toolbox now."`
	MCPServer string `json:"mcp_server,omitzero" doc:"In place of name: all that has been accepted of the server. An entry by name adds to it."`
	tool.Patterns
	Enabled      *bool         `json:"enabled,omitzero" doc:"True unless set."`
	When         string        `json:"when,omitzero" doc:"CEL over auth, channel and now. Unless it holds, the tool is withheld."`
	Pinned       bool          `json:"pinned,omitzero" doc:"Bound whatever the message."`
	Inputs       jsonvalue.Raw `json:"inputs,omitempty" doc:"Fixed values or claims, which the model neither sees nor overrides."`
	SecretInputs []string      `json:"secret_inputs,omitempty" doc:"The bound inputs that are write-only. The server adds those that the tool keeps secret."`
	Controls     Tightening    `json:"controls,omitzero"`
	Output       Narrowing     `json:"output,omitzero"`

	// under is the entry of the tool's whole server, which holds too.
	under []AttachmentSpec
}

// Narrowing shapes what the tool's own output settings have let through, and so cannot show more.
type Narrowing struct {
	Fields         []string       `json:"fields,omitempty" doc:"Dotted paths to keep, of those that the tool keeps."`
	Guardrail      tool.Guardrail `json:"guardrail,omitzero"`
	Redact         []string       `json:"redact,omitempty" doc:"email, phone, card, iban, ssn, ip or secret."`
	RedactPatterns []string       `json:"redact_patterns,omitempty" doc:"Regular expressions to mask."`
}

// empty relies on this: a result's media are shown only where no setting reads its text.
func (n Narrowing) empty() bool { return n.settings().ShowsMedia() }

func (n Narrowing) settings() tool.Output {
	return tool.Output{Fields: n.Fields, Guardrail: n.Guardrail, Redact: n.Redact, RedactPatterns: n.RedactPatterns}
}

// Tightening adds to a tool's own controls, and so cannot loosen them.
type Tightening struct {
	Approval  tool.Approver  `json:"approval,omitzero" enum:"none,user,staff"`
	Approvers tool.Approvers `json:"approvers,omitzero" doc:"Who gives staff approval, beside the tool's own approvers."`
	Facts     []tool.Source  `json:"facts,omitempty" doc:"After the tool's own, which they can read."`
	Rules     []tool.Rule    `json:"rules,omitempty"`
	Limits    []tool.Limit   `json:"limits,omitempty"`
}

// UnmarshalJSONFrom also takes a bare name.
func (a *AttachmentSpec) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '"' {
		return jsonv2.UnmarshalDecode(decoder, &a.Name)
	}
	type fields AttachmentSpec
	return jsonv2.UnmarshalDecode(decoder, (*fields)(a))
}

const maxInstructions = 200_000

// Check implements [meta.Spec].
func (a *AgentSpec) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(a.Name))
	faults.Nest("selection", a.Selection.check())
	faults.Nest("capabilities", a.Capabilities.check())
	if a.MaxSteps < 0 || a.MaxSteps > 100 {
		faults.Add("max_steps", "must be between 1 and 100")
	}
	if len(a.Instructions) > maxInstructions {
		faults.Add("instructions", "are longer than the limit of %d bytes", maxInstructions)
	}
	if a.Model != nil {
		faults.Nest("model", a.Model.check())
	}
	for i, budget := range a.Budgets {
		faults.Nest(fault.Index("budgets", i), budget.Check())
	}
	faults.Nest("", checkAttachments(a.Tools))
	faults.Nest("", tool.CheckGovernance("", a.Rules, nil))
	faults.Nest("after_untrusted", fault.OneOf(a.AfterUntrusted, tool.UserApproval, tool.StaffApproval, tool.Deny, tool.Allow))
	return faults.Err()
}

func (a *AgentSpec) policy() (*policy.Policy, error) {
	return policy.Compile(policy.Spec{Place: policy.OnAgent, Rules: a.Rules}, nil)
}

func attachmentSecrets(list string, attachments []AttachmentSpec) (secrets []meta.Secret) {
	for i := range attachments {
		if a := &attachments[i]; len(a.Inputs)+len(a.Controls.Facts) > 0 || a.Output.Guardrail.Check != nil {
			path := list + "[" + cmp.Or(a.Name, "mcp_server "+a.MCPServer) + "]"
			secrets = append(secrets, meta.InJSON(path+".inputs", "", &a.Inputs, a.SecretInputs...))
			secrets = append(secrets, tool.SourceSecrets(path+".controls.facts", a.Controls.Facts)...)
			secrets = append(secrets, a.Output.Guardrail.Secrets(path+".output.guardrail")...)
		}
	}
	return secrets
}

func (s Selection) check() error {
	var faults fault.Fields
	faults.Nest("mode", fault.OneOf(s.Mode, All, Vector, Hybrid))
	if s.MaxTools < 0 || s.MaxTools > 100 {
		faults.Add("max_tools", "must be between 1 and 100")
	}
	return faults.Err()
}

func (m *Model) check() error {
	switch {
	case m.Provider == "":
		return fault.At("provider", "is required")
	case m.Name == "":
		return fault.At("name", "is required: the model's name at its provider")
	case m.MaxTokens < 0:
		return fault.At("max_tokens", "must not be negative")
	case m.HistoryTokens < 0:
		return fault.At("history_tokens", "must not be negative")
	}
	return nil
}

func checkAttachments(attachments []AttachmentSpec) error {
	var faults fault.Fields
	seen := map[string]bool{}
	for i := range attachments {
		attachment, path := &attachments[i], fault.Index("tools", i)
		attachment.Enabled = cmp.Or(attachment.Enabled, new(true))
		switch {
		case attachment.MCPServer != "" && attachment.Name+attachment.Toolbox == "":
			faults.Nest(path, attachment.checkWhole())
		case (attachment.Name == "") == (attachment.Toolbox == "") || attachment.MCPServer != "":
			faults.Add(path, "needs either the name of a tool or a toolbox, or else an mcp_server")
		case !attachment.TakeAll():
			faults.Add(path, "only and except go with mcp_server")
		case seen[attachment.Name] && attachment.Name != "":
			faults.Add(path, "%q is attached twice", attachment.Name)
		}
		seen[attachment.Name] = true
		controls := attachment.Controls
		faults.Nest(path+".controls", tool.CheckGovernance(controls.Approval, controls.Rules, controls.Limits))
		faults.Nest(path+".controls", controls.Approvers.Check(true))
		if attachment.When != "" {
			_, err := rule.OfCaller.Condition(attachment.When)
			faults.Nest(path+".when", err)
		}
		faults.Nest(path+".output.guardrail", attachment.Output.Guardrail.Validate())
	}
	return faults.Err()
}
