package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var formats = map[string]string{
	"date-time": "2026-01-02T03:04:05Z", "date": "2026-01-02", "time": "03:04:05Z", "duration": "P1D", "byte": "YWJj",
	"email": "a@example.invalid", "hostname": "example.invalid", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"uri": "https://example.invalid/a", "url": "https://example.com/a", "uri-reference": "/a", "json-pointer": "/a",
	"uuid": "123e4567-e89b-42d3-a456-426614174000",
}

// generate makes a value from a tool's own schema, as a model would. Values differ by seed where they can.
func generate(schema jsonvalue.Object, seed int) jsonvalue.Value {
	if values, _ := schema["enum"].(jsonvalue.Array); len(values) > 0 {
		return values[seed%len(values)]
	}
	if branches, _ := schema["anyOf"].(jsonvalue.Array); len(branches) > 0 {
		return generate(withBranch(schema, branches[0]), seed)
	}
	name := schema["type"]
	if names, _ := name.(jsonvalue.Array); len(names) > 0 {
		name = names[0]
	}
	switch {
	case name == "object", name == nil && schema["properties"] != nil:
		return generateObject(schema, false, seed)
	case name == "array":
		length := 2 // Two items show the delimiter.
		if schema["uniqueItems"] == true {
			length = 1
		}
		items := make(jsonvalue.Array, min(max(whole(schema["minItems"], 0), length), whole(schema["maxItems"], 100)))
		for i := range items {
			items[i] = generate(objectAt(schema, "items"), seed+i)
		}
		return items
	case name == "integer", name == "number":
		return generateNumber(schema, seed)
	case name == "boolean":
		return true
	case name == "null":
		return nil
	}
	return generateText(schema, seed)
}

// withBranch merges one of a schema's choices into it.
func withBranch(schema jsonvalue.Object, choice jsonvalue.Value) jsonvalue.Object {
	branch, _ := choice.(jsonvalue.Object)
	merged, properties := jsonvalue.Object{}, jsonvalue.Object{}
	maps.Copy(merged, schema)
	delete(merged, "anyOf")
	maps.Copy(merged, branch)
	maps.Copy(properties, objectAt(schema, "properties"))
	for name, property := range objectAt(branch, "properties") {
		properties[name] = withBranch(objectAt(properties, name), property)
	}
	if len(properties) > 0 {
		merged["properties"], merged["required"] = properties, slices.Concat(required(schema), required(branch))
	}
	return merged
}

func required(schema jsonvalue.Object) jsonvalue.Array {
	names, _ := schema["required"].(jsonvalue.Array)
	return names
}

func generateObject(schema jsonvalue.Object, all bool, seed int) jsonvalue.Object {
	object, properties := jsonvalue.Object{}, objectAt(schema, "properties")
	least := whole(schema["minProperties"], 0)
	// An empty object is nothing at all in a query or a form.
	if len(required(schema)) == 0 && schema["additionalProperties"] != false && properties == nil {
		object["key"] = generate(objectAt(schema, "additionalProperties"), seed)
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if all || len(object) < least || slices.Contains(required(schema), jsonvalue.Value(name)) {
			object[name] = generate(objectAt(properties, name), seed)
		}
	}
	return object
}

func whole(value jsonvalue.Value, otherwise int) int {
	if n, err := strconv.Atoi(fmt.Sprint(value)); err == nil {
		return n
	}
	return otherwise
}

func generateNumber(schema jsonvalue.Object, seed int) jsonvalue.Number {
	read := func(keyword string) *big.Rat {
		value, _ := new(big.Rat).SetString(fmt.Sprint(schema[keyword]))
		return value
	}
	one := big.NewRat(1, 1)
	value := cmp.Or(read("multipleOf"), big.NewRat(int64(1+seed), 1))
	if limit := read("minimum"); limit != nil && value.Cmp(limit) < 0 {
		value = limit
	}
	if limit := read("exclusiveMinimum"); limit != nil && value.Cmp(limit) <= 0 {
		value = limit.Add(limit, one)
	}
	if limit := read("maximum"); limit != nil && value.Cmp(limit) > 0 {
		value = limit
	}
	if limit := read("exclusiveMaximum"); limit != nil && value.Cmp(limit) >= 0 {
		value = limit.Sub(limit, big.NewRat(1, 2))
	}
	digits, _ := value.FloatPrec()
	return jsonvalue.Number(value.FloatString(digits))
}

func generateText(schema jsonvalue.Object, seed int) string {
	if text := formats[fmt.Sprint(schema["format"])]; text != "" {
		return text
	}
	least, most := min(whole(schema["minLength"], 1), 10_000), whole(schema["maxLength"], 10_000)
	pattern, _ := schema["pattern"].(string)
	parsed, err := syntax.Parse(strings.NewReplacer(`\u00`, `\x`).Replace(pattern), syntax.Perl)
	if pattern == "" || err != nil {
		text := fmt.Sprint("a", seed) + strings.Repeat("a", least)
		return text[:min(len(text), most)]
	}
	spare := max(least, 1) - len(spell(parsed, new(int)))
	return spell(parsed, &spare)
}

// spell writes a text that matches, and spends spare characters on repetitions.
func spell(pattern *syntax.Regexp, spare *int) (text string) {
	least, most := pattern.Min, pattern.Max
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, wanted := range "aA1" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= wanted && wanted <= bounds[1] {
					return string(wanted)
				}
			}
		}
		return string(pattern.Rune[:min(len(pattern.Rune), 1)])
	case syntax.OpAlternate:
		return spell(pattern.Sub[0], spare)
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		least, most = 1, -1
	case syntax.OpQuest:
		least, most = 0, 1
	case syntax.OpRepeat:
	default:
		for _, part := range pattern.Sub {
			text += spell(part, spare)
		}
		return text
	}
	piece := spell(pattern.Sub[0], new(int))
	for ; *spare > 0 && least != most && piece != ""; least++ {
		*spare -= len(piece)
	}
	return strings.Repeat(piece, least)
}
