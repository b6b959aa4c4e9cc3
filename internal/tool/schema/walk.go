package schema

import (
	"iter"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// step leads from an object or an array to one of its values.
type step struct {
	key     string
	index   int
	inArray bool
}

func (s step) String() string {
	if s.inArray {
		return fault.Index("", s.index)
	}
	return clip(s.key)
}

func children(value jsonvalue.Value) iter.Seq2[step, jsonvalue.Value] {
	return func(yield func(step, jsonvalue.Value) bool) {
		switch v := value.(type) {
		case jsonvalue.Object:
			for key, child := range v {
				if !yield(step{key: key}, child) {
					return
				}
			}
		case jsonvalue.Array:
			for i, child := range v {
				if !yield(step{index: i, inArray: true}, child) {
					return
				}
			}
		}
	}
}

// omitted, given as a member's new value, removes the member.
type omitted struct{}

// edit replaces the children that change says to, in a copy: a bound value is shared by all calls.
func edit(value jsonvalue.Value, change func(step, jsonvalue.Value) (jsonvalue.Value, bool)) (jsonvalue.Value, bool) {
	var object jsonvalue.Object
	var array jsonvalue.Array
	for at, child := range children(value) {
		replacement, changed := change(at, child)
		switch {
		case !changed:
		case at.inArray:
			if array == nil {
				original, _ := value.(jsonvalue.Array)
				array = slices.Clone(original)
			}
			array[at.index] = replacement
		default:
			if object == nil {
				original, _ := value.(jsonvalue.Object)
				object = maps.Clone(original)
			}
			if object[at.key] = replacement; is[omitted](replacement) {
				delete(object, at.key)
			}
		}
	}
	switch {
	case object != nil:
		return object, true
	case array != nil:
		return array, true
	}
	return value, false
}

// holds reports whether value, or anything inside it, passes the test.
func holds(value jsonvalue.Value, test func(jsonvalue.Value) bool) bool {
	for _, child := range children(value) {
		if holds(child, test) {
			return true
		}
	}
	return test(value)
}
