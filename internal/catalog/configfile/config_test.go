package configfile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func lookup(name string) (string, bool) {
	value, set := map[string]string{"N": "12", "EMPTY": "", "SLY": "x\"\nb: ${N}"}[name]
	return value, set
}

func read(name, text string) string {
	file, err := configfile.Read(name, []byte(text), lookup)
	if err != nil {
		return err.Error()
	}
	return string(file.JSON())
}

func TestRead(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: é\n")
	for text, want := range map[string]string{
		"z: 1.50\na: 1234567890123456789012\n200: .5\nb: [true, ~, 1e999]": `{"z":1.50,"a":1234567890123456789012,"200":0.5,"b":[true,null,1e999]}`,
		`a: [no, 007, 0x1F, +15550100, 12:30, 2030-01-31, 1_000, "1"]`:     `{"a":["no","007","0x1F","+15550100","12:30","2030-01-31","1_000","1"]}`,
		"a: ${N}\nb: !!int ${N}\nc: x${EMPTY}$${N}$5\n${N}: ${EMPTY}":      `{"a":"12","b":12,"c":"x${N}$5","${N}":""}`,
		"a: ${SLY} # ${UNSET}": `{"a":"x\"\nb: ${N}"}`,
		"a: &a {x: 1, y: 1}\nb: {<<: [*a, {x: 3, z: 3}], y: 2}\nc: *a": `{"a":{"x":1,"y":1},"b":{"x":1,"z":3,"y":2},"c":{"x":1,"y":1}}`,
		"\ufeff---\r\na: |\r\n  x\r\n  y\r\n---\r\n":                   `{"a":"x\ny\n"}`,
		"{\n\t\"a\":\t\"\\ud83d\\ude00\\/${N}\",\n\t\"<<\": 1\n}":      `{"a":"😀/12","<<":1}`,
		"{a: 1}": `{"a":1}`,
		wide:     `{"a":"é"}`,
	} {
		if got := read("t.yaml", text); got != want {
			t.Errorf("%q\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	aliases, merges := "a0: &a0 [x, x]\n", "a0: &a0 {x: 1}\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"# nothing":                     "t.yaml:1: the file is empty",
		"t:\n  - a: 1\n    a: 2":        "t.yaml:3: t[0].a: duplicate key; it is also on line 2",
		"{\"a\": 1,\n\"a\": 2}":         "t.yaml:2: a: duplicate key",
		"a: ${A}\nb: ${B}":              "t.yaml:2: b: the environment variable B is not set",
		"a: ${N:-1}":                    "t.yaml:1: a: a variable is written ${NAME}",
		"a: !!int ${SLY}":               "t.yaml:1: a: is not a valid !!int",
		"a: 1\n---\nb: 2":               "t.yaml:2: a second YAML document",
		"a:\n  value: {id}":             `t.yaml:2: a.value: put the placeholder in quotes, as in "{id}"`,
		"a: {{auth.id}}":                "t.yaml:1: a: put the placeholder in quotes",
		"a: {b: one, two}":              "put text with a comma in quotes",
		"a: 1\nurl: {base}/x":           "a ${VARIABLE} in quotes",
		"a: {token: ${N}}":              "a ${VARIABLE} in quotes",
		"a: Note: this":                 "put text with a colon in quotes",
		"when: ! has(args.x)":           "t.yaml:1: when: YAML tags are not supported",
		"when: !has(args.x)":            "t.yaml:1: when: YAML tags are not supported",
		"a:\n\tb: 1":                    "indent with spaces",
		"a: 1\nb: caf\xe9":              "t.yaml:2: the text is not UTF-8",
		"a: \ufffd\nb: caf\xe9":         "t.yaml:2: the text is not UTF-8",
		"```yaml\na: 1\n```":            "Markdown code fence",
		"a:\u00a01\nb: 2":               "line 1 has a no-break space",
		"a: *none":                      "unknown anchor",
		"a: &a [*a]":                    "inside its own anchor",
		"a: &a {<<: *a}":                "inside its own anchor",
		strings.Repeat("[", 100_000):    "nested deeper than the limit",
		strings.Repeat(" ", 64<<20+1):   "larger than the limit of 64 MB",
		strings.Repeat("1,", 9_000_000): "more than the limit",
		aliases:                         "once its aliases are expanded",
		merges:                          "once its aliases are expanded",
	} {
		if got := read("t.yaml", text); !strings.Contains(got, want) {
			t.Errorf("%.60q\ngot  %.300s\nwant %s", text, got, want)
		}
	}
	if got := read("t.json", "{\n\"a\": [1,]}"); !strings.HasPrefix(got, "t.json:2: not valid JSON") ||
		!strings.Contains(got, "no comma after") {
		t.Error(got)
	}
}

func TestLocate(t *testing.T) {
	file, err := configfile.Read("t.yaml", []byte(`base: &base
  timeout: 1s
tools:
  - name: a
  - <<: *base
    http:
      url: x
      a.b: 1
      404: 1
    max: ${N}
`), lookup)
	if err != nil {
		t.Fatal(err)
	}
	for path, line := range map[string]int{
		"tools[1].http.url": 7, "tools[1].http.method": 6, "tools[1].http.a.b": 8, "tools[1].http[404]": 9,
		"tools[1].timeout": 2, "tools[0].auth.token": 4, "tools[9]": 3, "agents": 1,
	} {
		if got, want := file.Locate(fault.At(path, "wrong")).Error(), fmt.Sprintf("t.yaml:%d: %s: wrong", line, path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := file.Locate(fault.At("tools[1].max", "must be a number")).Error(); !strings.Contains(got, "!!int ${NAME}") {
		t.Error(got)
	}
	if got := file.Locate(make(fault.Fields, 25)).Error(); strings.Count(got, "\n") != 20 || !strings.HasSuffix(got, "and 5 more") {
		t.Error(got)
	}
	if other := errors.New("other"); !errors.Is(file.Locate(other), other) || file.Locate(nil) != nil {
		t.Error("another error was changed")
	}
}

func TestWrite(t *testing.T) {
	const document = `{"z":[{"name":"a","text":"One\ntwo","id":"{id}","cost":"costs ${N}","n":1.50,"ok":"no"}],"a":{}}`
	const want = "z:\n  - name: a\n    text: |-\n      One\n      two\n    id: \"{id}\"\n    cost: costs $${N}\n    \"n\": 1.50\n    ok: \"no\"\na: {}\n"
	if got, err := configfile.Write(jsonvalue.Raw(document), "yaml"); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := configfile.Write(jsonvalue.Raw(document), "toml"); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func values(depth int) *rapid.Generator[jsonvalue.Value] {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`a?(\$|\{|\}|N| |\n|\t|: | #|-|<<|!|'|"|\\|no|null|007|1e3|---|\x{85}|😀){0,6}`))
	choices := []*rapid.Generator[jsonvalue.Value]{
		text.AsAny(), rapid.SampledFrom(jsonvalue.Array{nil, true, false}),
		rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,4})?([eE]-?[0-9]{1,3})?`),
			func(s string) jsonvalue.Value { return jsonvalue.Number(s) }),
	}
	if depth > 0 {
		inner := values(depth - 1)
		choices = append(choices, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(text, inner, 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestReadUndoesWrite(t *testing.T) {
	generator := values(3)
	rapid.Check(t, func(t *rapid.T) {
		document := jsonvalue.Encode(jsonvalue.Object{"value": generator.Draw(t, "value")})
		for _, format := range []string{"yaml", "json"} {
			text, err := configfile.Write(document, format)
			if got := read("t."+format, string(text)); err != nil || got != string(document) {
				t.Fatalf("%s\nwritten as %s (%v)\nread as %s", document, text, err, got)
			}
		}
	})
}

func BenchmarkFiveThousandTools(b *testing.B) {
	text := []byte("tools:\n" + strings.Repeat(`  - name: refund_order
    description: Refunds part of one order of the signed-in customer.
    http:
      method: POST
      url: https://shop.example.com/orders/{order_id}/refunds
      query:
        - {name: notify, value: "{notify}", description: Email the customer, required: false}
    input_schema:
      properties: {amount: {type: number, exclusiveMinimum: 0}, reason: {type: string}}
      required: [amount, reason]
    auth: {type: bearer, token: "${N}"}
`, 5000))
	file, err := configfile.Read("t.yaml", text, lookup)
	if err != nil {
		b.Fatal(err)
	}
	for name, work := range map[string]func() error{
		"read":  func() error { _, err := configfile.Read("t.yaml", text, lookup); return err },
		"write": func() error { _, err := configfile.Write(file.JSON(), "yaml"); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
