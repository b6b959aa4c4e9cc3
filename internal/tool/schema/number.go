package schema

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Limits of a number's length and of its exponent. Schemas and results may span all doubles;
// arguments less, as 1e300 would be written out in full.
const (
	maxNumber   = 400
	maxArgument = 100
)

func inRange(number jsonvalue.Number, limit int) bool {
	if len(number) > limit {
		return false
	}
	e := strings.IndexAny(string(number), "eE")
	if e < 0 {
		return true
	}
	exponent, err := strconv.Atoi(string(number[e+1:]))
	return err == nil && -limit <= exponent && exponent <= limit
}

func numbersInRange(value jsonvalue.Value) bool {
	return !holds(value, func(each jsonvalue.Value) bool {
		number, ok := each.(jsonvalue.Number)
		return ok && !inRange(number, maxNumber)
	})
}

// plainNumbers writes each whole number as plain digits, and notes the first number out of range.
func plainNumbers(value jsonvalue.Value, mistake *fault.Field) (jsonvalue.Value, bool) {
	switch v := value.(type) {
	case jsonvalue.Number:
		plain, ok := plainNumber(v)
		if !ok {
			mistake.Message = "is out of range: a number can have at most " + strconv.Itoa(maxArgument) + " digits"
		}
		if plain != v {
			return plain, true
		}
	case jsonvalue.Object, jsonvalue.Array:
		return edit(value, func(at step, child jsonvalue.Value) (jsonvalue.Value, bool) {
			if mistake.Message != "" {
				return child, false
			}
			plain, changed := plainNumbers(child, mistake)
			if mistake.Message != "" {
				mistake.Path = fault.Join(at.String(), mistake.Path)
			}
			return plain, changed
		})
	}
	return value, false
}

func plainNumber(number jsonvalue.Number) (jsonvalue.Number, bool) {
	text := string(number)
	if !inRange(number, maxArgument) {
		return number, false
	}
	if !strings.ContainsAny(text, "eE") && !strings.HasSuffix(text, "0") {
		return number, true
	}
	if !strings.ContainsAny(text, ".eE") && text != "-0" {
		return number, true
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok || !exact.IsInt() {
		return number, ok
	}
	plain := jsonvalue.Number(exact.Num().String())
	return plain, len(plain) <= maxArgument
}
