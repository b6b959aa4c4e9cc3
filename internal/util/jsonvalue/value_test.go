package jsonvalue_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestNumbersKeepTheirDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?`).Draw(t, "number")
		written := `{"a":[` + number + `],"b":` + string(jsonvalue.Encode(rapid.String().Draw(t, "text"))) + `}`
		if value, err := jsonvalue.Parse([]byte(written)); err != nil || string(jsonvalue.Encode(value)) != written {
			t.Fatalf("%s became %s (%v)", written, jsonvalue.Encode(value), err)
		}
	})
}

func TestEqualValuesHaveEqualBytes(t *testing.T) {
	value, err := jsonvalue.Parse([]byte(` { "b": "\u0041\/", "a": null } `))
	if got := string(jsonvalue.Encode(value)); err != nil || got != `{"a":null,"b":"A/"}` {
		t.Fatalf("%s, %v", got, err)
	}
}

func TestWhatCouldBeReadTwoWaysIsRefused(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for written, want := range map[string]string{
		`{"a":1,"a":2}`: "duplicate", `{"a":{"b":1,"\u0062":2}}`: "duplicate", `{} {}`: "more text", `{"a":`: "not valid",
		nested(jsonvalue.MaxDepth + 1): "limit",
	} {
		if _, err := jsonvalue.Parse([]byte(written)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", written, err)
		}
	}
	if _, err := jsonvalue.Parse([]byte(nested(jsonvalue.MaxDepth))); err != nil {
		t.Error(err)
	}
}
