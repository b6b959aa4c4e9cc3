package toolformat_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestAdapt(t *testing.T) {
	for _, c := range []struct{ name, format, schema, want string }{
		{"nothing", "openai", ``, `{"properties":{},"type":"object"}`},
		{"root union", "anthropic",
			`{"oneOf":[{"properties":{"k":{"const":"a"},"sku":{"type":"string"}},"required":["k","sku"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`,
			`{"description":"(Give one of these sets of properties: [[\"k\",\"sku\"],[\"k\"]])","properties":{"k":{"anyOf":[{"enum":["a"],"type":"string"},` +
				`{"enum":["b"],"type":"string"}]},"sku":{"type":"string"}},"required":["k"],"type":"object"}`},
		{"references before keywords", "gemini",
			`{"additionalProperties":false,"properties":{"lines":{"type":"array","items":{"$ref":"#/$defs/a~1b"}}},` +
				`"$defs":{"a/b":{"additionalProperties":false,"properties":{"n":{"type":"integer","enum":[1,2]}}}}}`,
			`{"properties":{"lines":{"items":{"properties":{"n":{"description":"(enum: [1,2])","type":"integer"}},"type":"object"},"type":"array"}},"type":"object"}`},
		{"composition", "anthropic",
			`{"allOf":[{"$ref":"#base"},{"properties":{"a":{"minimum":1.10}},"required":["b"]}],"$defs":{"x":{"$anchor":"base","properties":{"a":{"type":"number"}}}}}`,
			`{"properties":{"a":{"minimum":1.10,"type":"number"},"b":{}},"required":["b"],"type":"object"}`},
		{"recursion", "openai", `{"type":"object","properties":{"c":{"$ref":"#"}}}`,
			`{"properties":{"c":{"properties":{"c":{"properties":{"c":{"type":"object"}},"type":"object"}},"type":"object"}},"type":"object"}`},
		{"keywords as names", "gemini", `{"properties":{"const":true,"no":false,"items":{"type":"array"}}}`,
			`{"properties":{"const":{},"items":{"items":{},"type":"array"}},"type":"object"}`},
		{"grammars", "openai", `{"properties":{"a":{"pattern":"^x","maxLength":99999,"minLength":1}}}`,
			`{"properties":{"a":{"description":"(pattern: \"^x\") (maxLength: 99999)","minLength":1}},"type":"object"}`},
	} {
		if got, err := toolformat.Adapt(c.format, jsonvalue.Raw(c.schema)); err != nil || string(got) != c.want {
			t.Errorf("%s: %v\n got %s\nwant %s", c.name, err, got, c.want)
		}
	}
}

func TestWhatCannotBeConverted(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string"}`:                                          "does not describe an object",
		`{"anyOf":[{"type":"string"}]}`:                              "does not describe an object",
		`{"properties":{"a":{"$ref":"https://example.com/a.json"}}}`: "not inside it",
		`{"properties":{"a":{"$ref":"#/$defs/gone"}}}`:               "not inside it",
	} {
		if _, err := toolformat.Adapt("openai", jsonvalue.Raw(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", schema, err)
		}
	}
}

func TestInliningIsBounded(t *testing.T) {
	definitions := jsonvalue.Object{}
	for i := range 30 {
		properties := jsonvalue.Object{}
		for j := range 10 {
			properties[fmt.Sprint("p", j)] = jsonvalue.Object{"$ref": fmt.Sprint("#/$defs/d", (i+1)%30)}
		}
		definitions[fmt.Sprint("d", i)] = jsonvalue.Object{"type": "object", "properties": properties}
	}
	got, err := toolformat.Adapt("gemini", jsonvalue.Encode(jsonvalue.Object{"$ref": "#/$defs/d0", "$defs": definitions}))
	if err != nil || len(got) > 100_000 || !strings.Contains(string(got), "p9") {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestDeclare(t *testing.T) {
	const schema = `{"properties":{},"type":"object"}`
	for format, want := range map[string]string{
		"openai":           `{"function":{"description":"D","name":"t","parameters":` + schema + `},"type":"function"}`,
		"openai_responses": `{"description":"D","name":"t","parameters":` + schema + `,"strict":false,"type":"function"}`,
		"anthropic":        `{"description":"D","input_schema":` + schema + `,"name":"t"}`,
		"gemini":           `{"description":"D","name":"t","parametersJsonSchema":` + schema + `}`,
	} {
		if got, err := toolformat.Declare(format, "t", "D", nil); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", format, got, err)
		}
	}
}

func TestRestoreFollowsTheSchema(t *testing.T) {
	if toolformat.NewAliases(jsonvalue.Raw(`{"properties":{"a":{"default":{"properties":{"x-y":1}}}},"$defs":{"a-b":{}}}`)) != nil {
		t.Error("there are aliases for what is not a property")
	}
	aliases := toolformat.NewAliases(jsonvalue.Raw(`{"properties":{"page[size]":{},"free":{"type":"object"},"rows":{"items":{"$ref":"#"}}}}`))
	arguments, _ := jsonvalue.ParseObject(
		[]byte(`{"page_size":1,"free":{"page_size":2},"rows":[{"page_size":3},{"page_size":4,"page[size]":5}]}`))
	aliases.Restore(arguments)
	if got := string(jsonvalue.Encode(arguments)); got != `{"free":{"page_size":2},"page[size]":1,"rows":[{"page[size]":3},{"page[size]":5,"page_size":4}]}` {
		t.Errorf("got %s", got)
	}
}

func TestAliasesAreLegalDistinctAndReversible(t *testing.T) {
	legal := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a1_.-]{1,3}`), rapid.StringMatching(`q{69}[ab]`))
	rapid.Check(t, func(t *rapid.T) {
		properties, want := jsonvalue.Object{}, jsonvalue.Object{}
		for _, name := range rapid.SliceOf(name).Draw(t, "names") {
			properties[name], want[name] = jsonvalue.Object{"title": name}, name
		}
		schema := jsonvalue.Encode(jsonvalue.Object{"properties": properties})
		adapted, err := toolformat.Adapt(rapid.SampledFrom(toolformat.Formats).Draw(t, "format"), schema)
		var shown struct {
			Properties map[string]map[string]string `json:"properties"`
		}
		if err != nil || jsonvalue.Load(adapted, &shown) != nil {
			t.Fatalf("got %s, %v", adapted, err)
		}
		arguments := jsonvalue.Object{}
		for alias, property := range shown.Properties {
			if arguments[alias] = property["title"]; !legal.MatchString(alias) {
				t.Fatalf("%q is not legal", alias)
			}
		}
		if toolformat.NewAliases(schema).Restore(arguments); !reflect.DeepEqual(arguments, want) {
			t.Fatalf("got %v", arguments)
		}
	})
}
