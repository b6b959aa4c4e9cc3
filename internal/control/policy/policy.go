// Package policy decides whether a call is allowed, needs a person or is denied. It does no I/O: a live
// call, a dry run, a test and a replay differ only in the [Read] that they gather facts with.
package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const maxFacts = 50

// The places where rules stand.
const (
	OnTool  = "tool"
	OnEntry = "entry"
	OnAgent = "agent"
)

// Spec is the controls that a tool, an agent's entry for it or an agent has.
type Spec struct {
	// Place tells the rules of one from equal ones of another.
	Place     string
	Approval  tool.Approver
	Approvers tool.Approvers
	Facts     []tool.Source
	Rules     []tool.Rule
	Limits    []tool.Limit
	// Also are other expressions that read the facts, such as output.require.
	Also []Expression
}

// Policy is a compiled [Spec]. It is immutable.
type Policy struct {
	Place    string
	Approver tool.Approver
	// Approvers give the staff approvals that name none of their own.
	Approvers tool.Approvers
	// Subject is the id of the tool that its limits count towards, where that is not the tool that is called.
	Subject string
	// Facts are all that its expressions can read: those of the policy that it adds to, and its own.
	Facts  []*Source
	Rules  []Rule
	Limits []Limit
	// Expressions are all of its own, for checks against other objects.
	Expressions []Expression
	// ReadsConversation is true if one of them does.
	ReadsConversation bool
	inherited         int
	// wanted are the facts that something reads, and required those without which there is no call.
	wanted, required []*Source
}

// Rule is a rule with its compiled condition.
type Rule struct {
	tool.Rule
	Condition *rule.Program
	// key is how an approval knows the rule after an edit.
	key   string
	needs []*Source
}

// Limit is a limit with its compiled sum, which is nil when calls are counted.
type Limit struct {
	tool.Limit
	Amount *rule.Program
}

// Compile prepares a spec that adds to a base, which may be nil.
func Compile(spec Spec, base *Policy) (*Policy, error) {
	c := compiler{Policy: &Policy{Place: spec.Place, Approver: spec.Approval, Approvers: spec.Approvers}}
	if base != nil {
		c.Facts, c.inherited = slices.Clip(base.Facts), len(base.Facts)
	}
	if len(spec.Facts) > maxFacts {
		return c.Policy, fault.At("controls.facts", "has more than the limit of %d entries", maxFacts)
	}
	for i, fact := range spec.Facts {
		c.addFact(fault.Index("controls.facts", i), fact)
	}
	keys := map[string]int{}
	for i, r := range spec.Rules {
		compiled := Rule{Rule: r, key: spec.Place + " rule " + identity(r)}
		keys[compiled.key]++
		compiled.key += fmt.Sprint(" ", keys[compiled.key])
		compiled.Condition, compiled.needs = c.compile(fault.Index("controls.rules", i)+".when", rule.Condition, r.When)
		c.want(compiled.needs, r.Enforced())
		c.Rules = append(c.Rules, compiled)
	}
	for i, l := range spec.Limits {
		limit := Limit{Limit: l}
		if l.Sum != "" {
			var needs []*Source
			limit.Amount, needs = c.compile(fault.Index("controls.limits", i)+".sum", rule.Sum, l.Sum)
			c.want(needs, true)
		}
		c.Limits = append(c.Limits, limit)
	}
	for _, e := range spec.Also {
		c.want(c.note(e), true)
	}
	return c.Policy, c.faults.Err()
}

var numbers = regexp.MustCompile(`\b[0-9][0-9.]*`)

// identity is a rule's name. Without one, it is the same rule for as long as only its thresholds change.
func identity(r tool.Rule) string {
	return cmp.Or(r.Name, numbers.ReplaceAllString(r.When+"\n"+r.Reason, "#"))
}

type compiler struct {
	*Policy
	faults fault.Fields
}

func (c *compiler) addFact(path string, spec tool.Source) {
	fact, err := CompileSource(spec, rule.InRule)
	c.faults.Nest(path, err)
	if spec.Tool == "" && spec.Value == "" {
		c.faults.Add(path, "needs either a tool or a value")
	}
	if slices.ContainsFunc(c.Facts, func(earlier *Source) bool { return earlier.Name == spec.Name }) {
		c.faults.Add(path+".name", "an earlier fact is named %q", spec.Name)
	}
	for _, e := range fact.Expressions() {
		fact.needs = append(fact.needs, c.note(Expression{path + "." + e.Path, e.Program})...)
	}
	c.Facts = append(c.Facts, fact)
}

func (c *compiler) compile(path string, as func(string) (*rule.Program, error), source string) (*rule.Program, []*Source) {
	program, err := as(source)
	c.faults.Nest(path, err)
	return program, c.note(Expression{path, program})
}

// note returns the facts that an expression reads, of those that come before it.
func (c *compiler) note(e Expression) (needs []*Source) {
	if e.Program == nil {
		return nil
	}
	c.Expressions = append(c.Expressions, e)
	c.ReadsConversation = c.ReadsConversation || len(e.Paths(rule.Calls))+len(e.Paths(rule.Labels)) > 0
	read, whole := e.Members(rule.Facts)
	var known []string
	for _, fact := range c.Facts {
		if known = append(known, fact.Name); whole || slices.Contains(read, fact.Name) {
			needs = append(needs, fact)
		}
	}
	for _, name := range read {
		if !slices.Contains(known, name) {
			c.faults.Add(e.Path, "no earlier fact is named %q%s", name, fault.Suggest(name, known))
		}
	}
	return needs
}

func (c *compiler) want(facts []*Source, required bool) {
	if c.wanted = append(c.wanted, facts...); required {
		c.required = append(c.required, facts...)
	}
}

// OwnFacts leaves out those of the policy that it adds to.
func (p *Policy) OwnFacts() []*Source { return p.Facts[p.inherited:] }

// ReadsFacts reports whether anything reads one.
func (p *Policy) ReadsFacts() bool { return len(p.wanted) > 0 }

// MayAsk reports whether a call can end up waiting for a person.
func (p *Policy) MayAsk() bool {
	return p.Approver == tool.ByUser || p.Approver == tool.ByStaff ||
		slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Enforced() && r.Then.Approver() != tool.ByNobody }) ||
		slices.ContainsFunc(p.Limits, func(l Limit) bool { return l.Then.Approver() != tool.ByNobody })
}
