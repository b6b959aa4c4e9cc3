// Package rule compiles and runs the CEL expressions of rules, facts, limits, results and workflows.
package rule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Program is a checked expression. It is immutable and safe for concurrent use.
type Program struct {
	source  string
	program cel.Program
	paths   []Path
}

// Holds evaluates a condition or a requirement.
func (p *Program) Holds(variables *Variables) (bool, error) {
	value, err := p.evaluate(variables)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result is of type %s, not true or false", value.Type().TypeName())
	}
	return bool(holds), nil
}

// Amount evaluates a sum. Anything but a number of zero or more is an error.
func (p *Program) Amount(variables *Variables) (tool.Amount, error) {
	value, err := p.evaluate(variables)
	if err != nil {
		return 0, err
	}
	digits, ok := digitsOf(value)
	if !ok {
		return 0, fmt.Errorf("the amount must be a number, not of type %s", value.Type().TypeName())
	}
	amount, err := tool.ParseAmount(digits)
	if err != nil {
		return 0, fmt.Errorf("the amount %w", err)
	}
	return amount, nil
}

func (p *Program) evaluate(variables *Variables) (ref.Val, error) {
	value, _, err := p.program.Eval(activation{variables})
	if err != nil {
		return nil, p.explain(err)
	}
	return value, nil
}

// Missing is the failure of an expression that read a key which is not there.
type Missing struct{ error }

// explain rewords a failure from a fixed list, as CEL's own messages can quote results and secrets.
func (p *Program) explain(err error) error {
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		return errors.New("the expression went over its cost limit")
	}
	message := err.Error()
	if key, missing := strings.CutPrefix(message, "no such key: "); missing {
		if strings.Contains(p.source, "."+key) || strings.Contains(p.source, strconv.Quote(key)) || strings.Contains(p.source, "'"+key+"'") {
			return Missing{fmt.Errorf("%q is missing; test an optional value with has() first", key)}
		}
		return Missing{errors.New("a key is missing")}
	}
	for _, known := range failures {
		if strings.Contains(message, known.sign) {
			return errors.New(known.message)
		}
	}
	return errors.New("a value could not be converted or used")
}

var failures = []struct{ sign, message string }{
	{errInexact.Error(), errInexact.Error()},
	{"no such overload", "a value has the wrong type for its operator or function"},
	{"by zero", "division by zero"},
	{"overflow", "a number is out of range"},
	{"out of bounds", "an index is out of range"},
}

// Source is the expression as it was written.
func (p *Program) Source() string { return p.source }
