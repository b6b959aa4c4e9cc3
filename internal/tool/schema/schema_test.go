package schema_test

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func forInput(t testing.TB, declared string, inputs ...tool.Input) *schema.Schema {
	t.Helper()
	s, err := schema.ForInput(inputs, jsonvalue.Raw(declared))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func object(t testing.TB, text string) jsonvalue.Object {
	t.Helper()
	parsed, err := jsonvalue.ParseObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func same(t *testing.T, got jsonvalue.Raw, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPlaceholdersBecomeInputs(t *testing.T) {
	same(t, forInput(t, "").JSON(), `{"type":"object","properties":{},"additionalProperties":false}`)
	s := forInput(t, `{"properties": {"note": {"type": "string"}, "id": {"type": "integer", "maximum": 9007199254740993}}}`,
		tool.Input{Name: "id", Presence: tool.Mandatory, Description: "The order"},
		tool.Input{Name: "note"},
		tool.Input{Name: "reason"},
		tool.Input{Name: "notify", Presence: tool.Optional})
	same(t, s.JSON(), `{"type":"object","properties":{"note":{"type":"string"},`+
		`"id":{"type":"integer","maximum":9007199254740993,"description":"The order"},`+
		`"reason":{"type":"string"},"notify":{"type":"string"}},"required":["id","reason"],"additionalProperties":false}`)
}

func TestBadSchemasAreRefusedByName(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	doubling := `{"$ref":"#/$defs/d0","$defs":{"d40":{}`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, c := range []struct{ declared, want string }{
		{`[]`, "must be a JSON object"},
		{`{"type":"array"}`, `type: must be "object"`},
		{`{"required":"a"}`, "required: must be a list"},
		{`{"propertes":{}}`, `did you mean "properties"?`},
		{`{"amount":{"type":"number"}}`, "amount: is not a JSON Schema keyword; inputs belong under properties"},
		{`{"properties":{"a":{"type":"strng"}}}`, `properties.a.type: either (must be one of "array"`},
		{`{"properties":{"a":{"minimum":"1"}}}`, "properties.a.minimum: must be of type number"},
		{`{"properties":{"a":{"pattern":"(?=x"}}}`, "properties.a.pattern: must be a valid regex"},
		{`{"properties":{"a":{"maximum":1e999999999}}}`, "holds a number"},
		{`{"properties":{"a":{"$ref":"#/$defs/none"}}}`, "#/$defs/none"},
		{`{"properties":{"a":{"$ref":"file://` + filepath.ToSlash(file) + `"}}}`, "never loaded"},
		{`{"properties":{"a":{"$ref":"other.json"}}}`, "never loaded"},
		{`{"a":1,"a":2}`, "duplicate key"},
		{`{"description":"` + strings.Repeat("x", 600_000) + `"}`, "larger than the limit"},
		{strings.Repeat(`{"not":`, 70) + "{}" + strings.Repeat("}", 70), "nested deeper"},
		{`{"allOf":[{}` + strings.Repeat(",{}", 6000) + `]}`, "more parts than the limit"},
		{doubling + "}}", "references multiply"},
	} {
		if _, err := schema.ForInput(nil, jsonvalue.Raw(c.declared)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: got %v, want %q", c.declared, err, c.want)
		}
	}
}

const order = `{"properties":{
	"amount":{"type":"number","exclusiveMinimum":0},"count":{"type":"integer"},"note":{"type":"string","pattern":"^[\\u0020-\\u007e]*$"},
	"coupon":{"type":["string","null"]},"size":{"enum":["S","M"]},"day":{"type":"string","format":"date"},
	"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}},"required":["amount"],
	"$defs":{"line":{"type":"object","properties":{"sku":{"type":"string"},"qty":{"type":"integer"}},"required":["sku"],"additionalProperties":false}}}`

const union = `{"anyOf":[{"properties":{"sku":{"type":"integer"}},"required":["sku"]},{"properties":{"barcode":{"type":"string"}},"required":["barcode"]}]}`

func TestAdmit(t *testing.T) {
	for _, c := range []struct{ declared, arguments, want string }{
		{order, `{"amount":1.50,"count":1e3}`, `{"amount":1.50,"count":1000}`},
		{order, `{"amount":5.0,"count":1234567890123456789.0}`, `{"amount":5,"count":1234567890123456789}`},
		{order, `{"amount":1,"count":-0}`, `{"amount":1,"count":0}`},
		{order, `{"amount":1,"note":null,"coupon":null}`, `{"amount":1,"coupon":null}`},
		{order, `{"amount":1,"lines":[{"sku":"a","qty":null},{"sku":"b","qty":2.0}]}`, `{"amount":1,"lines":[{"sku":"a"},{"qty":2,"sku":"b"}]}`},
		{order, `{"amount":null}`, "amount: must be of type number, not null"},
		{order, `{"amout":1}`, `amout: unknown argument; did you mean "amount"?; amount: is required`},
		{order, `{"amount":0,"size":"XL"}`, `amount: must be more than 0; size: must be one of "S", "M"`},
		{order, `{"amount":1,"day":"tomorrow"}`, "day: must be a valid date, such as 2030-01-31"},
		{order, `{"amount":1,"note":"é"}`, `note: must match the pattern ^[\x{0020}-\x{007e}]*$`},
		{order, `{"amount":1,"lines":[{"skus":"a"}]}`, `lines[0].sku: is required; lines[0].skus: unknown key; did you mean "sku"?`},
		{order, `{"amount":1,"lines":[{"qty":1e999999999}]}`, "lines[0].qty: is out of range: a number can have at most 100 digits"},
		{union, `{"sku":1,"barcode":null}`, `{"sku":1}`},
		{union, `{"sku":1,"colour":"red"}`, "colour: unknown argument"},
		{union, `{}`, "either (sku: is required) or (barcode: is required)"},
		{`{"$ref":"#/$defs/a","$defs":{"a":{"properties":{"x":{}}}}}`, `{"x":1}`, `{"x":1}`},
		{`{"additionalProperties":true}`, `{"x":1}`, `{"x":1}`},
		{`{"additionalProperties":{}}`, `{"x":1}`, `{"x":1}`},
		{`{"additionalProperties":{"type":"string"}}`, `{"x":1}`, "x: must be of type string, not number"},
		{`{"patternProperties":{"^x":{}}}`, `{"x1":1,"other":2}`, "other: unknown argument"},
		{`{"required":["x"]}`, `{"x":1}`, `{"x":1}`},
	} {
		arguments := object(t, c.arguments)
		if err := forInput(t, c.declared).Admit(arguments); err != nil {
			same(t, jsonvalue.Raw(err.Error()), c.want)
		} else {
			same(t, jsonvalue.Encode(arguments), c.want)
		}
	}
}

func TestAPlaceholderDeclaredInABranchKeepsItsType(t *testing.T) {
	if err := forInput(t, union, tool.Input{Name: "sku"}, tool.Input{Name: "barcode"}).Admit(object(t, `{"sku":1}`)); err != nil {
		t.Error(err)
	}
}

func TestAdmitLeavesSharedValuesAlone(t *testing.T) {
	bound := object(t, `{"lines":[{"sku":"a","qty":2.0}]}`)
	if err := forInput(t, order).Admit(jsonvalue.Object{"amount": jsonvalue.Number("1"), "lines": bound["lines"]}); err != nil {
		t.Fatal(err)
	}
	same(t, jsonvalue.Encode(bound), `{"lines":[{"qty":2.0,"sku":"a"}]}`)
}

func TestMessagesAreBounded(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	err := forInput(t, order).Admit(object(t, `{"`+long+`":1,"size":"`+long+`","lines":[1`+strings.Repeat(",1", 5000)+`]}`))
	if err == nil || len(err.Error()) > 1000 {
		t.Errorf("got %.2000v", err)
	}
}

func TestBranchingRecursionIsCutShort(t *testing.T) {
	s := forInput(t, `{"oneOf":[{"properties":{"a":{"$ref":"#"}}},{"properties":{"a":{"$ref":"#"}},"required":["b"]}]}`)
	nested := func(depth int) jsonvalue.Object {
		return object(t, strings.Repeat(`{"a":`, depth)+"{}"+strings.Repeat("}", depth))
	}
	if err := s.Admit(nested(3)); err != nil {
		t.Error(err)
	}
	if err := s.Admit(nested(60)); err == nil || !strings.Contains(err.Error(), "nested too deeply") {
		t.Errorf("got %v", err)
	}
}

func TestAdmitKeepsTheValueOfEveryNumber(t *testing.T) {
	s := forInput(t, `{"properties":{"n":{"type":"number"}}}`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,8})?([eE][+-]?[0-4]?[0-9])?`).Draw(t, "number")
		arguments := jsonvalue.Object{"n": jsonvalue.Number(text)}
		if err := s.Admit(arguments); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(arguments["n"])
		before, _ := new(big.Rat).SetString(text)
		after, _ := new(big.Rat).SetString(got)
		if before.Cmp(after) != 0 || before.IsInt() && got != before.Num().String() {
			t.Fatalf("%s became %s", text, got)
		}
	})
}

func TestBoundInputs(t *testing.T) {
	bound := jsonvalue.Object{"a": "x"}
	same(t, forInput(t, "", tool.Input{Name: "a"}, tool.Input{Name: "b"}).Without(bound),
		`{"type":"object","properties":{"b":{"type":"string"}},"required":["b"],"additionalProperties":false}`)
	same(t, forInput(t, `{"allOf":[{"properties":{"a":{},"b":{}},"required":["a"]}]}`).Without(bound),
		`{"type":"object","allOf":[{"properties":{"b":{}}}],"properties":{}}`)
	same(t, forInput(t, `{"$ref":"#/$defs/x","$defs":{"x":{"required":["a","b"]}}}`).Without(bound),
		`{"type":"object","$defs":{"x":{"required":["a","b"]}},"properties":{},"allOf":[{"required":["b"]}]}`)

	s := forInput(t, order)
	if err := s.CheckBound(object(t, `{"count":2.0,"lines":[{"sku":"a"}]}`)); err != nil {
		t.Error(err)
	}
	err := s.CheckBound(object(t, `{"cont":1,"lines":[{}],"note":5}`))
	same(t, jsonvalue.Raw(fmt.Sprint(err)),
		`cont: is not an input of this tool; did you mean "count"?; lines[0].sku: is required; note: must be of type string, not number`)
}

func TestValidateQuotesNothingFromTheResult(t *testing.T) {
	s, err := schema.ForOutput(
		jsonvalue.Raw(`{"properties":{"mail":{"format":"email"},"n":{"maximum":5}},"additionalProperties":{"enum":[1]}}`))
	if err != nil {
		t.Fatal(err)
	}
	err = s.Validate(object(t, `{"mail":"private","n":77,"ann@example.com":"private"}`))
	same(t, jsonvalue.Raw(fmt.Sprint(err)), "*: must be one of 1; mail: must be a valid email; n: must be at most 5")
	if s.Validate(object(t, `{"n":1e999999999}`)) == nil || s.Validate(object(t, `{"n":5}`)) != nil {
		t.Error("only the absurd number should fail")
	}
}

func TestConceal(t *testing.T) {
	s := forInput(t,
		`{"properties":{"pin":{"writeOnly":true},"users":{"items":{"$ref":"#/$defs/u"}}},"$defs":{"u":{"properties":{"word":{"format":"password"}}}}}`)
	const given = `{"X-Api-Key":"k","connection_id":"c","page_token":"p","pin":1,"reset_password":true,"users":[{"accessToken":"t","name":"n","word":"w"}]}`
	arguments := object(t, given)
	same(t, jsonvalue.Encode(s.Conceal(arguments)), `{"X-Api-Key":"[secret]","connection_id":"[secret]","page_token":"p","pin":"[secret]",`+
		`"reset_password":true,"users":[{"accessToken":"[secret]","name":"n","word":"[secret]"}]}`)
	same(t, jsonvalue.Encode(arguments), given)
}

const refund = `{"properties":{"amount":{"type":"number","exclusiveMinimum":0},"reason":{"type":"string"},"notify":{"type":"boolean"}},"required":["amount","reason"]}`

func BenchmarkForInput(b *testing.B) {
	for b.Loop() {
		forInput(b, refund, tool.Input{Name: "order_id"})
	}
}

func BenchmarkAdmitAndConceal(b *testing.B) {
	s, arguments := forInput(b, refund, tool.Input{Name: "order_id"}), object(b, `{"order_id":"A1","amount":12.5,"reason":"late"}`)
	for b.Loop() {
		if err := s.Admit(arguments); err != nil {
			b.Fatal(err)
		}
		s.Conceal(arguments)
	}
}
