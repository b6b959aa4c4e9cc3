package policy

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxElements bounds one for_each.
const maxElements = 1000

// Source is a compiled fact or workflow step.
type Source struct {
	tool.Source
	when, forEach, value *rule.Program
	inputs               map[string]*rule.Program
	// needs are the earlier facts that it reads.
	needs []*Source
}

// Expression is a compiled expression and the field that it stands in.
type Expression struct {
	Path string
	*rule.Program
}

var sourceName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

// CompileSource checks a source by itself. Its caller knows which names it may read.
func CompileSource(spec tool.Source, scope rule.Scope) (*Source, error) {
	var faults fault.Fields
	compile := func(path string, as func(string) (*rule.Program, error), source string) *rule.Program {
		program, err := as(source)
		faults.Nest(path, err)
		return program
	}
	s := &Source{Source: spec, inputs: map[string]*rule.Program{}}
	if !sourceName.MatchString(spec.Name) {
		faults.Add("name", "must be 1 to 64 letters, digits or _, and start with a letter or _")
	}
	if spec.When != "" {
		s.when = compile("when", scope.Condition, spec.When)
	}
	if spec.ForEach != "" {
		s.forEach = compile("for_each", scope.Value, spec.ForEach)
		scope |= rule.WithItem
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Inputs)) {
		s.inputs[name] = compile("inputs."+name, scope.Value, string(spec.Inputs[name]))
	}
	if spec.Value != "" {
		s.value = compile("value", scope.Value, string(spec.Value))
		if spec.Tool != "" || len(spec.Inputs) > 0 {
			faults.Add("value", "stands in place of a tool and its inputs")
		}
	}
	return s, faults.Err()
}

// Expressions lists those that are set.
func (s *Source) Expressions() []Expression {
	expressions := []Expression{{"when", s.when}, {"for_each", s.forEach}, {"value", s.value}}
	for _, name := range slices.Sorted(maps.Keys(s.inputs)) {
		expressions = append(expressions, Expression{"inputs." + name, s.inputs[name]})
	}
	return slices.DeleteFunc(expressions, func(e Expression) bool { return e.Program == nil })
}

// Fetch gives a result for each set of inputs, in their order.
type Fetch func(inputs []jsonvalue.Object) (jsonvalue.Array, error)

// Mistake is an expression that could not be worked out. Its words quote no value.
type Mistake struct{ error }

func mistake(what string, err error) error {
	return Mistake{fmt.Errorf("its %s could not be worked out: %w", what, err)}
}

// Evaluate works out the source's value, which is not present when the source is skipped.
func (s *Source) Evaluate(variables rule.Variables, fetch Fetch) (value jsonvalue.Value, present bool, err error) {
	if s.when != nil {
		if holds, err := s.when.Holds(&variables); err != nil {
			return nil, false, mistake("condition", err)
		} else if !holds {
			return nil, false, nil
		}
	}
	items, err := s.Items(&variables)
	if err != nil {
		return nil, false, err
	}
	values, inputs := jsonvalue.Array{}, []jsonvalue.Object{}
	for _, variables.Item = range items {
		if s.value == nil {
			next, err := s.InputsFor(&variables)
			if err != nil {
				return nil, false, err
			}
			inputs = append(inputs, next)
		} else if value, present, err := s.value.Value(&variables); err != nil {
			return nil, false, mistake("value", err)
		} else if present {
			values = append(values, value)
		}
	}
	if len(inputs) > 0 {
		values, err = fetch(inputs)
	}
	switch {
	case err != nil || s.forEach == nil && len(values) == 0:
		return nil, false, err
	case s.forEach == nil:
		return values[0], true, nil
	}
	return values, true, nil
}

// Items is one empty element when there is no for_each.
func (s *Source) Items(variables *rule.Variables) (jsonvalue.Array, error) {
	if s.forEach == nil {
		return jsonvalue.Array{nil}, nil
	}
	value, _, err := s.forEach.Value(variables)
	items, isList := value.(jsonvalue.Array)
	switch {
	case err != nil:
		return nil, mistake("for_each", err)
	case !isList:
		return nil, mistake("for_each", errors.New("it is not a list"))
	case len(items) > maxElements:
		return nil, mistake("for_each", fmt.Errorf("it has more than the limit of %d elements", maxElements))
	}
	return items, nil
}

// InputsFor works out the inputs for one element.
func (s *Source) InputsFor(variables *rule.Variables) (jsonvalue.Object, error) {
	inputs := jsonvalue.Object{}
	for name, mapping := range s.inputs {
		value, present, err := mapping.Value(variables)
		if err != nil {
			return nil, mistake("input "+name, err)
		}
		if present {
			inputs[name] = value
		}
	}
	return inputs, nil
}
