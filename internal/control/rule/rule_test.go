package rule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func facts(t testing.TB) *rule.Variables {
	t.Helper()
	args, err := jsonvalue.ParseObject([]byte(`{"amount":50.01,"qty":3,"price":0.1,"id":1234567890123456789,"big":18446744073709551615,
		"fine":50.00000000000000000001,"absurd":1e999999999,"text":"Late","none":null,"ids":[1,2.5],"lines":[{"qty":2},{"qty":7}],
		"many":[0` + strings.Repeat(",0", 300) + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return &rule.Variables{
		Args: args, Auth: jsonvalue.Object{"user_id": "u1"}, Agent: "support", Channel: "rest",
		Tool:   rule.Tool{Name: "refund", Type: "http", Safety: "write_safe", Toolbox: "orders"},
		Now:    time.Date(2030, 1, 31, 23, 0, 0, 0, time.UTC),
		Result: jsonvalue.Object{"customer_id": "u1", "mail": "private@example.com", "id": jsonvalue.Number("1234567890123456788")},
	}
}

func TestExpressionsThatHold(t *testing.T) {
	for _, source := range []string{
		`args.amount > 50 && args.amount < 50.02 && args.qty > 2.5 && args.qty == 3.0`,
		`args.qty * args.price == 0.3 && args.price + 0.2 == 0.3 && args.amount - 50 == 0.01`,
		`args.qty / 2 == 1.5 && size(args.lines) * 1.5 == 3 && args.qty % 2 == 1 && args.ids[4 / 2 - 1] == 2.5`,
		`args.id == 1234567890123456789 && args.id != result.id && args.id - 1 == result.id && args.big > args.id`,
		`args.lines.exists(l, l.qty > 5) && args.lines.map(l, l.qty * 2) == [4, 14] && args.lines.filter(l, l.qty > 5).size() == 1`,
		`2.5 in args.ids && args.qty in [1, 3] && args.ids == [1, 2.5] && args.lines[0] == {"qty": 2} && (args.ids + [3])[0] == 1`,
		`!has(args.note) && args.?note.orValue("x") == "x" && args.?qty.orValue(0) == 3 && args.none == null`,
		`args.text.lowerAscii() + "!" == "late!" && args.text.matches("^L") && string(args.qty) == "3"`,
		`tool == "refund" && tool.name == "refund" && tool.type == "http" && tool.safety == "write_safe" && tool.toolbox == "orders"`,
		`agent == "support" && agent.name == "support" && channel == "rest" && tool.startsWith("ref") && tool.name.startsWith("ref")`,
		`now.getHours() == 23 && (now + duration("2h")).getHours() == 1 && now - timestamp("2030-01-31T22:00:00Z") == duration("1h")`,
		`result.customer_id == auth.user_id`,
	} {
		program, err := rule.Requirement(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if holds, err := program.Holds(facts(t)); !holds || err != nil {
			t.Errorf("%s: got %v, %v", source, holds, err)
		}
	}
}

func TestMistakesAreFoundAtSave(t *testing.T) {
	for source, want := range map[string]string{
		``:                        "is required",
		`args.amount >`:           "column 14: Syntax error",
		`arg.amount > 5`:          `column 1: unknown name "arg"; did you mean "args"?`,
		`result.id == 1`:          "only in output.require",
		`tool.nme == "x"`:         "there are tool.name",
		`agent == 1`:              "no matching overload",
		`"yes"`:                   "must give true or false, but gives string",
		`args.amount * 2`:         "must give true or false",
		`args.a.matches("(")`:     "invalid matches argument",
		"true &&\nnope":           "line 2, column 1",
		strings.Repeat("(", 5000): "longer than the limit",
		strings.Repeat("(", 500) + "true" + strings.Repeat(")", 500): "limit",
	} {
		if _, err := rule.Condition(source); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
	if _, err := rule.Sum(`args.amount > 1`); err == nil {
		t.Error("a condition was accepted as a sum")
	}
}

func TestFailuresNameTheCauseAndQuoteNoValue(t *testing.T) {
	for source, want := range map[string]string{
		`args.note == "x"`:               `"note" is missing`,
		`args.text > 5`:                  "wrong type",
		`args.text * 2 > 5`:              "wrong type",
		`args.fine > 50`:                 "too many digits",
		`args.fine == 50`:                "too many digits",
		`args.absurd > 50`:               "too many digits",
		`args.qty / 0 > 1`:               "division by zero",
		`args.text`:                      "not true or false",
		`auth[result.mail] == 1`:         "a key is missing",
		`timestamp(result.mail) > now`:   "could not be converted",
		`"a".matches(result.mail + "(")`: "could not be converted",
		`args.many.all(a, args.many.all(b, args.many.all(c, a == c)))`: "cost limit",
	} {
		program, err := rule.Requirement(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		holds, err := program.Holds(facts(t))
		if holds || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v, %v, want %q", source, holds, err, want)
		}
	}
}

func TestAmount(t *testing.T) {
	for source, want := range map[string]string{
		`args.amount`:           "50.01",
		`args.qty * args.price`: "0.3",
		`size(args.lines)`:      "2",
		`-args.amount`:          "the amount must not be negative",
		`double("NaN")`:         "the amount must be a number",
		`args.text`:             "the amount must be a number, not of type string",
		`args.id`:               "the amount must be at most 1000000000000",
	} {
		program, err := rule.Sum(source)
		if err != nil {
			t.Fatal(err)
		}
		amount, err := program.Amount(facts(t))
		if got := amount.String(); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%s: got %s, %v, want %s", source, got, err, want)
		}
	}
}

func TestMoneyMultipliesExactly(t *testing.T) {
	program, err := rule.Sum("args.qty * args.price")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		qty, cents := rapid.Int64Range(0, 10_000).Draw(t, "qty"), rapid.Int64Range(0, 10_000_000).Draw(t, "cents")
		got, err := program.Amount(&rule.Variables{Args: jsonvalue.Object{
			"qty": jsonvalue.Number(fmt.Sprint(qty)), "price": jsonvalue.Number(fmt.Sprintf("%d.%02d", cents/100, cents%100)),
		}})
		if want := tool.Amount(qty*cents) * (tool.One / 100); got != want || err != nil {
			t.Fatalf("got %s, %v, want %s", got, err, want)
		}
	})
}

func TestArguments(t *testing.T) {
	program, err := rule.Condition(`args.a.x > 1 && has(args.b) && args["c-d"] == args.?e.orValue(1) && "f" in args && auth.g == args.a`)
	if err != nil {
		t.Fatal(err)
	}
	if got := first(program.Members(rule.Args)); !slices.Equal(got, []string{"a", "b", "c-d", "e", "f"}) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkHolds(b *testing.B) {
	program, err := rule.Condition(`args.amount > 50`)
	if err != nil {
		b.Fatal(err)
	}
	for given := facts(b); b.Loop(); {
		if holds, _ := program.Holds(given); !holds {
			b.Fatal("the rule did not hold")
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		if _, err := rule.Condition(fmt.Sprint("args.amount > ", i)); err != nil {
			b.Fatal(err)
		}
	}
}

func first(names []string, _ bool) []string { return names }

func TestRenamesKeepAnExpressionsMeaning(t *testing.T) {
	for source, want := range map[string]string{
		`agent == 'a'`: `agent == 'b'`,
		`args.note == 'é' && "a" != agent.name && args.x == 'a'`: `args.note == 'é' && "b" != agent.name && args.x == 'a'`,
		`agent in ['ab', 'a'] || agent == r'a'`:                  `agent in ['ab', 'b'] || agent == r'b'`,
		`args.items.exists(i, i > 1 && agent == 'a')`:            `args.items.exists(i, i > 1 && agent == 'b')`,
		`agent.startsWith('test_')`:                              `agent.startsWith('test_')`,
		`'by ' + agent`:                                          `'by ' + agent`,
		`tool == 'a'`:                                            `tool == 'a'`,
		`agent.startsWith('a')`:                                  ``,
		`agent == auth.agent`:                                    ``,
		`{'a': 5}[agent] > args.amount`:                          ``,
	} {
		if got, err := rule.Rename(source, rule.AgentName, "a", "b"); got != want || (err != nil) != (want == "") {
			t.Errorf("%s became %q (%v), want %q", source, got, err, want)
		}
	}
	got := rule.RenameCounted(`conversation.calls.v + conversation.calls['v'] > conversation.calls.v2`, "v", "w-1")
	if want := `conversation.calls['w-1'] + conversation.calls['w-1'] > conversation.calls.v2`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestListsAndTheConversation(t *testing.T) {
	variables := &rule.Variables{
		Facts: jsonvalue.Object{"paid": jsonvalue.Array{jsonvalue.Number("0.1"), jsonvalue.Number("0.2"), jsonvalue.Number("3")}},
		Seen:  tool.Seen{Calls: map[string]int{"verify": 2}, Labels: map[string]tool.Labelled{"private": {}}},
	}
	for _, source := range []string{
		`facts.paid.sum() == 3.3 && sum([]) == 0`, `[[1], [1, 2]].flatten().distinct() == [1, 2]`, `math.greatest(0, facts.paid[0] - 1) == 0`,
		`facts.paid.all(i, p, i < 2 || p == 3)`, `!has(facts.skipped)`, `conversation.labels == ['private']`,
		`conversation.calls.verify == 2 && conversation.calls.other == 0 && conversation.calls[tool.name] == 0`,
	} {
		program, err := rule.Condition(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if holds, err := program.Holds(variables); !holds {
			t.Errorf("%s does not hold: %v", source, err)
		}
	}
}
