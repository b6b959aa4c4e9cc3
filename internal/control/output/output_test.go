package output_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func asJSON(text string) tool.Result { return tool.Result{Content: []byte(text), JSON: true} }

func compile(t *testing.T, settings tool.Output) *output.Shaper {
	t.Helper()
	shaper, err := output.Compile(settings)
	if err != nil {
		t.Fatal(err)
	}
	return shaper
}

func TestCompileNamesEachMistake(t *testing.T) {
	_, err := output.Compile(tool.Output{
		Fields: []string{"id", "lines[0].sku", "a..b"}, Redact: []string{"card", "emial"},
		RedactPatterns: []string{"("}, Guardrail: tool.Guardrail{Block: []string{""}},
	})
	for _, want := range []string{
		"fields[1]:", "fields[2]:", "redact[1]:", `did you mean "email"?`, "redact_patterns[0]:", "guardrail.block[0]:",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPick(t *testing.T) {
	shaper := compile(t, tool.Output{Fields: []string{"lines.sku", "id", "to.city", "to", `@odata\.count`}})
	for content, want := range map[string]string{
		`{"x":1,"id":1234567890123456789,"lines":[{"n":1,"sku":"é"},{"n":2}],"y":2}`: `{"id":1234567890123456789,"lines":[{"sku":"é"},{}]}`,
		`[{"to":{"zip":1,"city":2}},[{"\u0069d":1.50}],"private"]`:                   `[{"to":{"zip":1,"city":2}},[{"\u0069d":1.50}]]`,
		`{"lines":"private","@odata.count":3}`:                                       `{"@odata.count":3}`,
		`{"lines":null}`:                                                             `{"lines":null}`,
	} {
		if got, err := shaper.Pick(asJSON(content)); err != nil || string(got.Content) != want {
			t.Errorf("%s: got %s, %v", content, got.Content, err)
		}
	}
	for _, result := range []tool.Result{{Content: []byte("private")}, asJSON(`"private"`), asJSON(`{"id":`)} {
		if got, err := shaper.Pick(result); err == nil || got.Content != nil {
			t.Errorf("%s: got %s, %v", result.Content, got.Content, err)
		}
	}
}

func TestBlocked(t *testing.T) {
	shaper := compile(t, tool.Output{Guardrail: tool.Guardrail{Block: []string{`(?i)ignore\s+previous`, `^INTERNAL$`, `"role":"admin"`}}})
	for content, want := range map[string]bool{
		`{"a":"Ignore previous"}`: true, `{"a":"\u0049gnore\nprevious"}`: true, `["\"\\u0049gnore previous\""]`: true,
		`{"tag":"INTERNAL"}`: true, `{"role":"\u0061dmin"}`: true, `{"tag":"not INTERNAL"}`: false,
	} {
		if got := shaper.Blocked(asJSON(content)); got != want {
			t.Errorf("%s: got %v", content, got)
		}
	}
}

func TestOnlyTheChosenDetectorsRun(t *testing.T) {
	shaper := compile(t, tool.Output{Redact: []string{"email"}, RedactPatterns: []string{`EMP-\d+`}})
	if got := shaper.Redact(asJSON(`["a@example.com","203.0.113.7","EMP-1"]`)); string(
		got.Content) != `["[email]","203.0.113.7","[redacted]"]` {
		t.Errorf("got %s", got.Content)
	}
}

func rows(count int) tool.Result {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":%d,"name":"商品 😀 número %[1]d","tags":["a","b"]}`, i)
	}
	return asJSON(`{"rows":[` + strings.Join(items, ",") + `],"a/b":true}`)
}

func TestPreview(t *testing.T) {
	huge := rows(1000)
	got := output.Preview(huge, 500)
	for _, want := range []string{`{"rows":[{"id":0,"name":"商品 😀 número 0"`, "… 1000 items in all]", `"a/b":true}`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	for limit := 0; limit < 400; limit += 7 {
		for _, result := range []tool.Result{huge, {Content: huge.Content}} {
			if got := output.Preview(result, limit); utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) {
				t.Fatalf("limit %d: %q", limit, got)
			}
		}
	}
}

func TestPagesJoinToTheOriginal(t *testing.T) {
	huge := rows(35_000)
	var joined strings.Builder
	for start, total := 0, 1; start < total; {
		part, from, to, all, err := output.Read(huge, "", start, 0, 99_991)
		if err != nil || from != start || to-from != utf8.RuneCountInString(part) {
			t.Fatal(from, to, err)
		}
		joined.WriteString(part)
		start, total = to, all
	}
	if joined.String() != string(huge.Content) {
		t.Error("the pages differ from the result")
	}
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		pointer    string
		start, end int
		want       string
	}{
		{"/rows/99/name", 0, 0, `"商品 😀 número 99"`},
		{"/rows/99/name", 1, 5, "商品 😀"},
		{"/a~1b", 0, 1000, "true"},
		{"/row", 0, 0, `the result has no key "row" (its keys start with rows, a/b); did you mean "rows"?`},
		{"/rows/100", 0, 0, "/rows is an array; use an index from 0 to 99"},
		{"/rows/0/id/x", 0, 0, "/rows/0/id is a single value, with nothing inside"},
		{"/a~1b", 5, 0, "start is past the end: there are 4 characters"},
		{"", -1, 0, "start and end must not be negative"},
		{"", 9, 3, "end must not be before start: it is a position, not a length"},
	} {
		got, _, _, _, err := output.Read(rows(100), c.pointer, c.start, c.end, 100)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestYAML(t *testing.T) {
	arguments, err := jsonvalue.ParseObject([]byte(`{"id":1234567890123456789,"zip":"007","ok":"no","empty":{},
		"lines":[{"sku":"Blue mug","tags":[[1.50],null]}],"note":"hi\namount: 1","to":"a\u202eb\u200b\udb40\udc41"}`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `tool: refund
input:
  empty: {}
  id: 1234567890123456789
  lines:
    - sku: Blue mug
      tags:
        - - 1.50
        - null
  note: "hi\namount: 1"
  ok: "no"
  to: "a\u202Eb\u200B\U000E0041"
  zip: "007"
`
	if got := output.YAML("refund", arguments); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNoTextCanFakeALineOfThePrompt(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-c:#\- \n"'\\,?!\x{85}\x{2028}]{0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		key, value := text.Draw(t, "key"), text.Draw(t, "value")
		prompt := output.YAML("t", jsonvalue.Object{key: value})
		var read struct{ Input map[string]jsonvalue.Value }
		if err := yaml.Unmarshal([]byte(prompt), &read); err != nil || len(read.Input) != 1 ||
			read.Input[key] != value || strings.Count(prompt, "\n") != 3 {
			t.Fatalf("%s read as %v, %v", prompt, read, err)
		}
	})
}
