package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Situation is a call that is not being made: a test's, or one from the log.
type Situation struct {
	// Agent is its name.
	Agent      string
	Channel    tool.Channel
	Args, Auth jsonvalue.Object
	Now        time.Time
	// Seen counts calls by the tools' names.
	Seen       tool.Seen
	NewAddress bool
	Read       policy.Read
}

func (a *Attachment) variables(s Situation) rule.Variables {
	return rule.Variables{Args: s.Args, Auth: s.Auth, Agent: s.Agent, Channel: string(s.Channel), Now: s.Now, Seen: s.Seen, Tool: a.Variable()}
}

// Foresee decides as the pipeline would, but for limits. The arguments have been admitted.
func (a *Attachment) Foresee(s Situation) (policy.Decision, policy.Facts) {
	if reason := a.withheldFrom(s); reason != "" {
		return policy.Decision{Refusal: tool.ToolWithheld.Errorf("%s cannot be used: %s", a.Name, reason)}, nil
	}
	question := a.Case(a.variables(s))
	question.Facts, question.NewAddress = policy.Gather(a.Policies, question.Variables, s.Read), s.NewAddress
	return policy.Decide(question), question.Facts
}

// TestResult is how a test went.
type TestResult struct {
	Name     string        `json:"name"`
	Passed   bool          `json:"passed"`
	Expect   tool.Effect   `json:"expect"`
	Decision tool.Effect   `json:"decision,omitzero" doc:"Left out if the test could not be run."`
	Rules    []string      `json:"rules" doc:"Those that matched."`
	Problem  string        `json:"problem,omitzero" doc:"Why it failed."`
	Reasons  []string      `json:"reasons,omitempty"`
	Facts    []policy.Fact `json:"facts,omitempty" doc:"Given for a test that failed."`

	fired []RulePlace
}

// RulePlace is a rule and where it stands: on a tool, on an agent, or on the agent's entry for the tool.
type RulePlace struct {
	Agent string `json:"agent,omitzero"`
	Tool  string `json:"tool,omitzero"`
	Rule  string `json:"rule"`
}

// TestReport is how all tests went.
type TestReport struct {
	Passed   int          `json:"passed"`
	Failed   int          `json:"failed"`
	Results  []TestResult `json:"results"`
	Untested []string     `json:"untested_rules" doc:"The rules that no test fires."`
	Places   []RulePlace  `json:"untested_places" doc:"Where each of those stands."`
}

// RunTests runs every test, with no I/O.
func (s *Snapshot) RunTests() (report TestReport) {
	fired := map[RulePlace]bool{}
	for _, entry := range s.List(Tests) {
		result := s.RunTest(entry.Spec.(*Test))
		if report.Results = append(report.Results, result); result.Passed {
			report.Passed++
		} else {
			report.Failed++
		}
		for _, place := range result.fired {
			fired[place] = true
		}
	}
	note := func(agent, toolName string, rules []tool.Rule) {
		for _, r := range rules {
			if place := (RulePlace{agent, toolName, r.Title()}); !fired[place] {
				report.Untested, report.Places = append(report.Untested, place.Rule), append(report.Places, place)
			}
		}
	}
	for _, entry := range s.List(Tools) {
		note("", entry.Name(), entry.Spec.(*tool.Definition).Controls.Rules)
	}
	for _, entry := range s.List(Agents) {
		agent := entry.Spec.(*AgentSpec)
		note(agent.Name, "", agent.Rules)
		for _, attachment := range s.spread(agent.Tools) {
			note(agent.Name, attachment.Name, attachment.Controls.Rules)
		}
	}
	return report
}

// RunTest runs one test, which need not be stored.
func (s *Snapshot) RunTest(t *Test) TestResult {
	result := TestResult{Name: t.Name, Expect: t.Expect}
	run := &testRun{test: t, snapshot: s}
	attachment, err := run.prepare()
	if err != nil {
		result.Problem = err.Error()
		return result
	}
	decision, facts := attachment.Foresee(run.situation)
	result.Decision, result.Reasons = decision.Effect(), policy.Reasons(decision.Asks)
	if decision.Refusal != nil {
		result.Reasons = []string{decision.Refusal.Message}
	}
	broken := ""
	for _, outcome := range decision.Rules {
		if outcome.Error != "" && outcome.Enforced() && decision.Refusal.Code == tool.PolicyDenied {
			broken = fmt.Sprintf("the rule %s could not be evaluated: %s", outcome.Title(), outcome.Error)
		}
		if outcome.Fired {
			place := map[string]RulePlace{policy.OnTool: {Tool: t.Tool}, policy.OnEntry: {Agent: t.Agent,
				Tool: t.Tool}, policy.OnAgent: {Agent: t.Agent}}[outcome.Place]
			place.Rule = outcome.Title()
			result.Rules, result.fired = append(result.Rules, place.Rule), append(result.fired, place)
		}
	}
	switch slices.Sort(run.missing); {
	case len(run.missing) > 0:
		result.Problem = "it supplies no read of " + strings.Join(slices.Compact(run.missing), ", ")
	case result.Decision != t.Expect:
		result.Problem = strings.TrimSuffix(fmt.Sprintf("expected %s, and got %s; %s", t.Expect, result.Decision, broken), "; ")
	case t.Rules != nil && !slices.Equal(distinct(t.Rules), distinct(result.Rules)):
		result.Problem = fmt.Sprintf("expected the rules %q to match, and %q did", distinct(t.Rules), distinct(result.Rules))
	}
	if result.Passed = result.Problem == ""; !result.Passed {
		result.Facts = facts.List(attachment.Policies)
	}
	return result
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

type testRun struct {
	test      *Test
	snapshot  *Snapshot
	agent     *Agent
	situation Situation
	replies   map[string]jsonvalue.Raw

	mu      sync.Mutex
	missing []string
}

// prepare fails a call that would never reach the rules, as a misspelt test must not pass for a denial.
func (r *testRun) prepare() (attachment *Attachment, err error) {
	t := r.test
	if r.agent, err = r.snapshot.AgentOrNone(r.snapshot.RefOf(Agents, t.Agent), ""); err != nil {
		return nil, err
	}
	if attachment = cmp.Or(r.agent.Attachment(t.Tool), r.agent.ForStep(t.Tool)); attachment == nil ||
		t.Agent != "" && !r.agent.Reaches(t.Tool) {
		return nil, fmt.Errorf("the agent %s has no tool %s", t.Agent, t.Tool)
	}
	if attachment.Unusable != "" || attachment.problem != nil {
		return nil, errors.New(attachment.withheldFrom(Situation{}))
	}
	s := Situation{Agent: t.Agent, Channel: cmp.Or(t.Channel, tool.ChannelREST), Now: cmp.Or(t.Now, time.Now()), Read: r.read}
	if conversation := t.Conversation; conversation != nil {
		s.Seen, s.NewAddress = tool.Seen{Calls: conversation.Calls, Labels: map[string]tool.Labelled{}}, conversation.NewAddress
		for _, label := range conversation.Labels {
			s.Seen.Labels[label] = tool.Labelled{}
		}
	}
	// Checking the test has shown that these can be read.
	s.Auth, _ = tool.User{ID: t.User.ID, Claims: t.User.Claims}.Auth()
	s.Args, _ = jsonvalue.ParseObject(t.Arguments)
	r.situation, r.replies = s, map[string]jsonvalue.Raw{}
	for _, read := range t.Reads {
		arguments, _ := jsonvalue.ParseObject(read.Arguments)
		r.replies[describeRead(read.Tool, arguments)] = read.Result
	}
	if _, err := attachment.Admit(s.Args, s.Auth); err != nil && attachment.withheldFrom(s) == "" {
		return nil, fmt.Errorf("its arguments are not valid: %w", err)
	}
	return attachment, nil
}

// read gives a supplied reply the checks that a real one gets.
func (r *testRun) read(_, toolName string, arguments jsonvalue.Object) (jsonvalue.Value, error) {
	reply, supplied := r.replies[describeRead(toolName, arguments)]
	if !supplied {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.missing = append(r.missing, describeRead(toolName, arguments))
		return nil, errors.New("the test does not supply the read")
	}
	attachment, s := r.agent.ForFact(toolName), r.situation
	s.Args, s.NewAddress = maps.Clone(arguments), false
	if _, err := attachment.Admit(s.Args, s.Auth); err != nil {
		return nil, fmt.Errorf("reading %s ended with %s: %w", toolName, tool.InvalidArguments, err)
	}
	decision, facts := attachment.Foresee(s)
	if decision.Effect() != tool.Allow {
		return nil, fmt.Errorf("reading %s is not allowed", toolName)
	}
	variables, err := attachment.variables(s), error(nil)
	if variables.Result, err = jsonvalue.Parse(reply); err != nil {
		return nil, err
	}
	for _, shaping := range attachment.Shapings {
		variables.Facts = facts.Of(shaping.Facts)
		if owned, _ := shaping.Owned(&variables); !owned || shaping.Failed(&variables) {
			return nil, fmt.Errorf("the reply of %s does not pass its output.require or output.error_when", toolName)
		}
	}
	return variables.Result, nil
}

// findBrokenTests lists the tests that fail after the draft, but for those that it leaves alone and that failed before.
func (d *Draft) findBrokenTests() {
	if len(d.Edits) == 0 {
		return
	}
	for _, entry := range d.next.List(Tests) {
		result := d.next.RunTest(entry.Spec.(*Test))
		if !result.Passed && (d.base.ByRef(Tests, entry.Ref) != entry || d.base.RunTest(entry.Spec.(*Test)).Passed) {
			d.BrokenTests = append(d.BrokenTests, result)
		}
	}
}

func (d *Draft) refuseBrokenTests() error {
	if d.Force || len(d.BrokenTests) == 0 {
		return nil
	}
	var problems []string
	for _, result := range d.BrokenTests[:min(len(d.BrokenTests), 5)] {
		problems = append(problems, fmt.Sprintf("%s (%s)", result.Name, result.Problem))
	}
	if more := len(d.BrokenTests) - len(problems); more > 0 {
		problems = append(problems, fmt.Sprintf("and %d more", more))
	}
	return fault.Conflict.New("this change breaks a test: %s. Mend that, or go ahead with --force (?force=true)", strings.Join(problems, ", "))
}
