package policy_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func compile(t rapid.TB, yaml string) *policy.Policy {
	t.Helper()
	var controls tool.Controls
	file, err := configfile.Read("controls", []byte(yaml), os.LookupEnv)
	if err == nil {
		err = jsonvalue.Decode(file.JSON(), &controls)
	}
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := policy.Compile(policy.Spec{Approval: controls.Approval, Facts: controls.Facts, Rules: controls.Rules}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func orders(_, name string, _ jsonvalue.Object) (jsonvalue.Value, error) {
	if name == "broken" {
		return nil, errors.New("it is down")
	}
	return jsonvalue.Object{"total": jsonvalue.Number("80"), "card": "4111"}, nil
}

func decide(c policy.Case) policy.Decision {
	c.Variables.Args = jsonvalue.Object{"amount": jsonvalue.Number("100")}
	c.Facts = policy.Gather(c.Policies, c.Variables, orders)
	return policy.Decide(c)
}

func describe(d policy.Decision) string {
	text := fmt.Sprint(d.Effect(), " ", policy.Reasons(d.Asks), " ", d.Matches())
	if d.Refusal != nil {
		text += " " + d.Refusal.Error()
	}
	return text
}

func TestRulesDecide(t *testing.T) {
	const order, broken = `facts: [{name: order, tool: get}], `, `facts: [{name: order, tool: broken}, {name: total, value: facts.order.total}], `
	for controls, want := range map[string]string{
		`{}`:               `allow [] []`,
		`{approval: user}`: `user_approval [] []`,
		`{rules: [{when: args.amount > 100, then: deny}]}`:                                                         `allow [] []`,
		`{approval: user, rules: [{name: big, when: args.amount > 50, then: staff_approval}]}`:                     `staff_approval [big] [{big staff_approval true}]`,
		`{rules: [{name: a, when: "true", then: deny, reason: One}, {name: b, when: "true", then: deny}]}`:         `deny [] [{a deny true} {b deny true}] POLICY_DENIED: One; the rule b denies this call`,
		`{rules: [{name: a, when: "true", then: deny, enforce: false}]}`:                                           `allow [] [{a deny false}]`,
		`{rules: [{when: args.note == 'x', then: user_approval}]}`:                                                 `deny [] [] POLICY_DENIED: a rule could not be evaluated, so the call is denied: "note" is missing; test an optional value with has() first`,
		`{rules: [{when: args.note == 'x', then: deny, enforce: false}]}`:                                          `allow [] []`,
		`{` + order + `rules: [{name: over, when: args.amount > facts.order.total, then: user_approval}]}`:         `user_approval [over] [{over user_approval true}]`,
		`{` + broken + `rules: [{when: "false && facts.total > 0", then: user_approval}]}`:                         `deny [] [] FACT_UNAVAILABLE: the call was not made, as the fact order is unavailable: it is down`,
		`{` + broken + `rules: [{when: "!has(facts.total)", then: deny, enforce: false}]}`:                         `allow [] []`,
		`{` + broken + `rules: [{when: "false", then: deny}]}`:                                                     `allow [] []`,
		`{facts: [{name: none, when: "false", tool: broken}], rules: [{when: "has(facts.none)", then: deny}]}`:     `allow [] []`,
		`{facts: [{name: all, for_each: "[]", tool: broken}], rules: [{when: "size(facts.all) > 0", then: deny}]}`: `allow [] []`,
	} {
		if got := describe(decide(policy.Case{Policies: []*policy.Policy{compile(t, controls)}})); got != want {
			t.Errorf("%s\n got %s\nwant %s", controls, got, want)
		}
	}
}

func TestAnApproverIsShownOnlyWhatTheMatchingRulesRead(t *testing.T) {
	d := decide(policy.Case{Policies: []*policy.Policy{compile(t, `
facts: [{name: order, tool: get}]
rules: [{when: facts.order.total > 50, then: staff_approval}, {when: facts.order.card == '', then: deny}]`)}})
	if got := string(jsonvalue.Encode(d.Used)); got != `{"facts.order.total":80}` {
		t.Error(got)
	}
}

func TestLabelsDecide(t *testing.T) {
	untrusted, both := map[string]tool.Labelled{tool.Untrusted: {}}, map[string]tool.Labelled{tool.Untrusted: {}, tool.Private: {}}
	for i, row := range []struct {
		labels map[string]tool.Labelled
		call   policy.Case
		want   tool.Effect
	}{
		{nil, policy.Case{Write: true}, tool.Allow},
		{map[string]tool.Labelled{tool.Private: {}}, policy.Case{Write: true, NewAddress: true}, tool.Allow},
		{untrusted, policy.Case{}, tool.Allow},
		{untrusted, policy.Case{NewAddress: true}, tool.Allow},
		{untrusted, policy.Case{Write: true}, tool.UserApproval},
		{untrusted, policy.Case{Write: true, AfterUntrusted: tool.StaffApproval}, tool.StaffApproval},
		{untrusted, policy.Case{Write: true, AfterUntrusted: tool.Deny}, tool.Deny},
		{untrusted, policy.Case{Write: true, AfterUntrusted: tool.Allow}, tool.Allow},
		{both, policy.Case{}, tool.Allow},
		{both, policy.Case{NewAddress: true}, tool.UserApproval},
	} {
		row.call.Variables.Seen.Labels = row.labels
		if d := decide(row.call); d.Effect() != row.want {
			t.Errorf("row %d: got %s, want %s", i, d.Effect(), row.want)
		}
	}
}

func TestAddingAPolicyNeverLoosens(t *testing.T) {
	strictness := []tool.Effect{tool.Allow, tool.UserApproval, tool.StaffApproval, tool.Deny}
	policies := rapid.Custom(func(t *rapid.T) *policy.Policy {
		rules := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf("{when: args.amount > %d, then: %s, enforce: %t}",
				rapid.SampledFrom([]int{0, 200}).Draw(t, "over"), rapid.SampledFrom(strictness[1:]).Draw(t, "then"), rapid.Bool().Draw(t, "enforce"))
		}), 0, 3).Draw(t, "rules")
		return compile(t, "rules: ["+strings.Join(rules, ",")+"]")
	})
	rapid.Check(t, func(t *rapid.T) {
		level := func(list ...*policy.Policy) int {
			d := decide(policy.Case{Policies: list})
			return slices.Index(strictness, d.Effect())
		}
		if a, b := policies.Draw(t, "a"), policies.Draw(t, "b"); level(a, b) != max(level(a), level(b)) {
			t.Fatalf("together they give %s", strictness[level(a, b)])
		}
	})
}
