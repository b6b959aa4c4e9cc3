package template_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var values = template.Values{
	Arguments: jsonvalue.Object{
		"a": "{b}", "b": "B", "n": jsonvalue.Number("1234567890123456789"), "list": jsonvalue.Array{true}, "nothing": nil,
	},
	Auth: jsonvalue.Object{"user_id": "u1", "org": jsonvalue.Object{"id": "o1"}, "blank": " "},
}

func TestDocuments(t *testing.T) {
	for source, want := range map[string]string{
		`{"z": "{n}", "a": "{list}", "m": 1.10}`:                  `{"z":1234567890123456789,"a":[true],"m":1.10}`,
		`"{a} {n} {list}"`:                                        `"{b} 1234567890123456789 [true]"`,
		`["{{auth.user_id}}", "{{ auth.org.id }}"]`:               `["u1","o1"]`,
		`["\\{a}", "a{2}", "{ shop { name } }", "{\"k\":{b}}"]`:   `["{a}","a{2}","{ shop { name } }","{\"k\":B}"]`,
		`{"x": "{gone}", "y": "Why: {gone}", "z": "{b}-{gone}"}`:  `{"z":"B-"}`,
		`{"x": {"y": ["{gone}"]}, "kept": {}, "n": "{nothing}"}`:  `{"kept":{},"n":null}`,
		`["{gone}", "{b}", "{gone}", "{b} {{auth.blank}}", null]`: `["B",null]`,
		`{"x": "{gone}"}`:    `{}`,
		`{"assignee": null}`: `{"assignee":null}`,
		`"{gone}"`:           ``,
	} {
		document, err := template.ParseDocument(jsonvalue.Raw(source))
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := string(document.Render(values)); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		`"{{auth.tool_token}}"`:        "cannot be templated",
		`"x {{ auth.Token }}"`:         "cannot be templated",
		`"{{auth.oauth.accessToken}}"`: "cannot be templated",
		`"{auth.user_id}"`:             "two braces",
		`{"a": ["{{order_id}}"]}`:      "a[0]: {{order_id}} is not a placeholder",
		`"{{auth}}"`:                   "not a placeholder",
		`{"amount": {"amount": null}}`: `amount: looks like a placeholder without quotes`,
		`{"{key}": 1}`:                 "a key cannot hold a placeholder",
		`{"a": 1, "a": 2}`:             "duplicate key",
		strings.Repeat("[", 100):       "limit of 64",
	} {
		if _, err := template.ParseDocument(jsonvalue.Raw(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

var tricky = rapid.OneOf(rapid.String(), rapid.StringMatching(`(\{|\}|\\|a|"|\{\{auth\.user_id\}\}|\{b\}|\n){0,8}`))

func TestEscapedTextIsLiteral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := tricky.Draw(t, "text")
		parsed, err := template.Parse(template.Escape(text))
		if got, fixed := parsed.Fixed(); err != nil || !fixed || got != text {
			t.Fatalf("got %v, %v", parsed, err)
		}
	})
}

func TestValuesArriveUnchanged(t *testing.T) {
	document, err := template.ParseDocument(jsonvalue.Raw(`{"whole": "{a}", "inside": ["<{a}|{b}>"]}`))
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := tricky.Draw(t, "a"), tricky.Draw(t, "b")
		got, err := jsonvalue.Parse(document.Render(template.Values{Arguments: jsonvalue.Object{"a": a, "b": b}, Auth: values.Auth}))
		if want := (jsonvalue.Object{"whole": a, "inside": jsonvalue.Array{"<" + a + "|" + b + ">"}}); err != nil ||
			!reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzRender(f *testing.F) {
	f.Add(`{"a": "{a}", "b": ["x {b} {{auth.user_id}}", "\\{c}"]}`, "\"}{{auth.secret}}")
	f.Add(`"{{{auth.org.id}}} {a"`, "{a}")
	f.Fuzz(func(t *testing.T, source, argument string) {
		document, err := template.ParseDocument(jsonvalue.Raw(source))
		if err != nil {
			return
		}
		filled := template.Values{Arguments: jsonvalue.Object{}, Auth: jsonvalue.Object{"secret": "\U0010FFFD"}}
		mayShow := strings.Contains(argument, "\U0010FFFD")
		for part := range document.Parts() {
			mayShow = mayShow || part.Source == template.Claim
			if part.Source == template.Input {
				filled.Arguments[part.Text] = argument
			}
		}
		rendered := document.Render(filled)
		if len(rendered) > 0 && !json.Valid(rendered) {
			t.Fatalf("not JSON: %s", rendered)
		}
		plain, _ := jsonvalue.Parse([]byte(source))
		if !mayShow && bytes.Contains(rendered, []byte("\U0010FFFD")) && !bytes.Contains(jsonvalue.Encode(plain), []byte("\U0010FFFD")) {
			t.Fatalf("an argument was expanded: %s", rendered)
		}
	})
}
