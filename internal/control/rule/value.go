package rule

import (
	"fmt"
	"math"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Value evaluates a mapping. present is false for an optional value that is not there, as in args.?note.
func (p *Program) Value(variables *Variables) (value jsonvalue.Value, present bool, err error) {
	result, err := p.evaluate(variables)
	if err != nil {
		return nil, false, err
	}
	if optional, ok := result.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil, false, nil
		}
		result = optional.GetValue()
	}
	value, err = p.jsonOf(result)
	return value, true, err
}

func (p *Program) jsonOf(value ref.Val) (jsonvalue.Value, error) {
	// What was only passed through keeps its numbers exactly as they were written.
	switch native := value.Value().(type) {
	case jsonvalue.Object, jsonvalue.Array, string, bool:
		return native, nil
	case float64:
		if math.IsNaN(native) || math.IsInf(native, 0) {
			return nil, fmt.Errorf("%v is not a number that JSON can hold", native)
		}
	}
	if digits, ok := digitsOf(value); ok {
		return jsonvalue.Number(digits), nil
	}
	switch v := value.(type) {
	case *types.Err:
		return nil, p.explain(v)
	case types.Null:
		return nil, nil
	case types.Timestamp:
		return v.Format(time.RFC3339Nano), nil
	case types.Duration:
		return v.String(), nil
	case traits.Lister:
		return p.arrayOf(v)
	case traits.Mapper:
		return p.objectOf(v)
	}
	return nil, fmt.Errorf("a value of type %s cannot be written as JSON", value.Type().TypeName())
}

func (p *Program) arrayOf(list traits.Lister) (jsonvalue.Array, error) {
	array := jsonvalue.Array{}
	for items := list.Iterator(); items.HasNext() == types.True; {
		item, err := p.jsonOf(items.Next())
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	return array, nil
}

func (p *Program) objectOf(members traits.Mapper) (object jsonvalue.Object, err error) {
	object = jsonvalue.Object{}
	for keys := members.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("an object's keys must be text, not of type %s", key.Type().TypeName())
		}
		if object[string(name)], err = p.jsonOf(members.Get(key)); err != nil {
			return nil, err
		}
	}
	return object, nil
}
