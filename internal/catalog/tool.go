package catalog

import (
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Tool is one version of a tool, compiled. It is immutable.
type Tool struct {
	*tool.Definition
	// ID stays the same across versions and renames.
	ID string
	// Unusable says why a stored tool cannot be called; the fields below are then unset.
	Unusable string

	Executor   tool.Executor
	Claims     []string
	Input      *schema.Schema
	Returns    *schema.Schema
	Governance Governance
	ErrorWhen  *rule.Program
	Require    *rule.Program
	Shaper     *output.Shaper
	Scrubber   *redact.Scrubber
}

// Governance is compiled rules and limits, and who must approve regardless of them.
type Governance struct {
	Approvers []tool.Approver
	Rules     []Rule
	Limits    []Limit
}

// Rule is a rule with its compiled condition.
type Rule struct {
	tool.Rule
	Condition *rule.Program
}

// Limit is a limit with its compiled sum, which is nil when calls are counted.
type Limit struct {
	tool.Limit
	Amount *rule.Program
}

// Compile prepares a checked definition with the compiler of its type.
func Compile(organisation string, definition *tool.Definition, compiler tool.Compiler) (*Tool, error) {
	if compiler == nil {
		return nil, fmt.Errorf("its type %q is no longer offered", definition.Type)
	}
	executor, err := compiler(organisation, definition)
	if err != nil {
		return nil, err
	}
	needs := executor.Needs()
	t := &Tool{Definition: definition, Executor: executor, Claims: needs.Claims, Scrubber: scrubberOf(definition)}
	if t.Input, err = schema.ForInput(needs.Inputs, definition.InputSchema); err != nil {
		return nil, fault.Under("input_schema", err)
	}
	var faults fault.Fields
	if len(definition.OutputSchema) > 0 {
		t.Returns, err = schema.ForOutput(definition.OutputSchema)
		faults.Nest("output_schema", err)
	}
	if source := definition.Output.Require; source != "" {
		t.Require, err = rule.Requirement(source)
		faults.Nest("output.require", err)
	}
	if source := definition.Output.ErrorWhen; source != "" {
		t.ErrorWhen, err = rule.Requirement(source)
		faults.Nest("output.error_when", err)
	}
	t.Shaper, err = output.Compile(definition.Output)
	faults.Nest("output", err)
	t.Governance, err = t.tighten(Tightening{definition.Approver(), definition.Controls.Rules, definition.Controls.Limits})
	faults.Nest("controls", err)
	return t, faults.Err()
}

func scrubberOf(definition *tool.Definition) *redact.Scrubber {
	secrets := []string{definition.Auth.Credential(tool.User{}).Secret}
	for _, secret := range definition.Secrets() {
		secrets = append(secrets, *secret.Value)
	}
	if definition.MCP != nil {
		for _, value := range definition.MCP.Resolved.Env {
			secrets = append(secrets, *value)
		}
	}
	return redact.NewScrubber(slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" }))
}

// tighten returns the tool's governance with more added.
func (t *Tool) tighten(by Tightening) (Governance, error) {
	var faults fault.Fields
	g := Governance{slices.Clip(t.Governance.Approvers), slices.Clip(t.Governance.Rules), slices.Clip(t.Governance.Limits)}
	if by.Approval == tool.ByUser || by.Approval == tool.ByStaff {
		g.Approvers = append(g.Approvers, by.Approval)
	}
	compile := func(path string, as func(string) (*rule.Program, error), source string) *rule.Program {
		program, err := as(source)
		if err == nil {
			err = t.checkArguments(program)
		}
		faults.Nest(path, err)
		return program
	}
	for i, r := range by.Rules {
		g.Rules = append(g.Rules, Rule{r, compile(fault.Index("rules", i)+".when", rule.Condition, r.When)})
	}
	for i, l := range by.Limits {
		limit := Limit{Limit: l}
		if l.Sum != "" {
			limit.Amount = compile(fault.Index("limits", i)+".sum", rule.Sum, l.Sum)
		}
		g.Limits = append(g.Limits, limit)
	}
	return g, faults.Err()
}

// checkArguments catches a misspelt input, which at run time would deny every call.
func (t *Tool) checkArguments(program *rule.Program) error {
	for _, name := range program.Arguments() {
		if !t.Takes(name) {
			return fmt.Errorf("the tool has no input %q%s", name, fault.Suggest(name, keys(t.shape().Properties)))
		}
	}
	return nil
}

type shape struct {
	Properties map[string]jsonvalue.Raw `json:"properties"`
	Required   []string                 `json:"required"`
	Additional jsonvalue.Raw            `json:"additionalProperties"`
	Patterns   jsonvalue.Raw            `json:"patternProperties"`
}

func (t *Tool) shape() (s shape) {
	_ = jsonvalue.Load(t.Input.JSON(), &s) // a compiled input schema is an object
	return s
}

// Takes reports whether the input schema may have room for an argument of this name.
func (t *Tool) Takes(name string) bool {
	s := t.shape()
	return s.Properties[name] != nil || string(s.Additional) != "false" || s.Patterns != nil
}
