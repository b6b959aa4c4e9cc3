package catalog

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/source/connector"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Tool is one version of a tool, compiled. It is immutable.
type Tool struct {
	*tool.Definition
	// ID and Ref stay the same across versions and renames.
	ID  string
	Ref meta.Ref
	// Unusable says why a stored tool cannot be called; the fields below are then unset.
	Unusable string

	Executor tool.Executor
	Traits   tool.Traits
	Claims   []string
	Labels   []string
	Input    *schema.Schema
	Returns  *schema.Schema
	// Policies and Shapings have one entry each, but for a workflow that is run by itself, which has those of all its tools.
	Policies []*policy.Policy
	Shapings []Shaping
	Scrubber *redact.Scrubber
	// Secrets are the values that the scrubber masks.
	Secrets []string

	// entry is set in a preview of an agent's entry for the tool.
	entry *AttachmentSpec
}

// Shaping is compiled output settings.
type Shaping struct {
	*output.Shaper
	Settings           tool.Output
	ErrorWhen, Require *rule.Program
	// Facts are those that the two expressions can read.
	Facts []*policy.Source
}

// Failed applies error_when. Most are about a member that a good reply lacks, so one that cannot be evaluated has not matched.
func (s Shaping) Failed(variables *rule.Variables) bool {
	if s.ErrorWhen == nil {
		return false
	}
	failed, _ := s.ErrorWhen.Holds(variables)
	return failed
}

// Owned applies require.
func (s Shaping) Owned(variables *rule.Variables) (bool, error) {
	if s.Require == nil {
		return true, nil
	}
	return s.Require.Holds(variables)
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
	t := &Tool{
		Definition: definition, Executor: executor, Traits: definition.Traits(), Claims: needs.Claims, Secrets: secretValues(definition),
	}
	t.Scrubber = redact.NewScrubber(t.Secrets)
	t.Labels = definition.Labels(len(t.Claims) > 0 || len(t.Secrets) > 0, connector.Labels(definition)...)
	if t.Input, err = schema.ForInput(needs.Inputs, definition.InputSchema); err != nil {
		return nil, fault.Under("input_schema", err)
	}
	var faults fault.Fields
	if len(definition.OutputSchema) > 0 {
		t.Returns, err = schema.ForOutput(definition.OutputSchema)
		faults.Nest("output_schema", err)
	}
	shaping, err := compileShaping(definition.Output)
	faults.Nest("output", err)
	controls := definition.Controls
	own, err := t.compilePolicy(policy.Spec{
		Place: policy.OnTool, Approval: definition.Approver(), Approvers: controls.Approvers,
		Facts: controls.Facts, Rules: controls.Rules, Limits: controls.Limits,
		Also: []policy.Expression{{Path: "output.require", Program: shaping.Require}, {Path: "output.error_when", Program: shaping.ErrorWhen}},
	}, nil)
	faults.Nest("", err)
	shaping.Facts = own.Facts
	t.Policies, t.Shapings = []*policy.Policy{own}, []Shaping{shaping}
	return t, faults.Err()
}

func compileShaping(settings tool.Output) (s Shaping, err error) {
	var faults fault.Fields
	if s.Settings = settings; settings.Require != "" {
		s.Require, err = rule.Requirement(settings.Require)
		faults.Nest("require", err)
	}
	if settings.ErrorWhen != "" {
		s.ErrorWhen, err = rule.Requirement(settings.ErrorWhen)
		faults.Nest("error_when", err)
	}
	s.Shaper, err = output.Compile(settings)
	faults.Nest("", err)
	return s, faults.Err()
}

func secretValues(definition *tool.Definition) []string {
	values, secrets := []string{definition.Auth.Credential(tool.User{}).Secret}, definition.Secrets()
	if definition.MCP != nil {
		secrets = append(secrets, definition.MCP.Resolved.Secrets()...)
	}
	meta.EachSecret(secrets, func(secret meta.Secret) {
		decoded, _ := url.QueryUnescape(*secret.Value)
		values = append(append(values, *secret.Value, decoded), meta.FixedParts(*secret.Value)...)
	})
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(s string) bool { return s == "" })
}

// compilePolicy also catches a misspelt input, which at run time would deny every call.
func (t *Tool) compilePolicy(spec policy.Spec, base *policy.Policy) (*policy.Policy, error) {
	var faults fault.Fields
	compiled, err := policy.Compile(spec, base)
	faults.Nest("", err)
	for _, e := range compiled.Expressions {
		if name, hint := t.unknownArgument(e.Program); name != "" && !strings.HasPrefix(e.Path, "output.") {
			faults.Add(e.Path, "the tool has no input %q%s", name, hint)
		}
	}
	return compiled, faults.Err()
}

func (t *Tool) unknownArgument(program *rule.Program) (name, hint string) {
	names, _ := program.Members(rule.Args)
	for _, name := range names {
		if !t.Takes(name) {
			return name, fault.Suggest(name, keys(t.shape().Properties))
		}
	}
	return "", ""
}

// Builtin compiles a read that Toolcrib answers itself, and that every agent has. It panics on a bad definition.
func Builtin(definition tool.Definition, answer tool.Answer) *Attachment {
	definition.Type, definition.Safety = "builtin", tool.SafeRead
	// Built-ins bound their own results, and a preview of a page would help nobody.
	definition.Output.MaxCharacters = 1_000_000
	compiled, err := Compile("", &definition, func(string, *tool.Definition) (tool.Executor, error) { return answer, nil })
	if err != nil {
		panic(err)
	}
	compiled.ID, compiled.Ref = definition.Name, meta.Ref(definition.Name)
	return Attach(compiled, AttachmentSpec{})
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
