package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Admit puts a call's arguments into their one spelling and checks them. It changes the map itself,
// but replaces nested values by copies. The error is a fault.Fields that quotes no value.
func (s *Schema) Admit(arguments jsonvalue.Object) error {
	var mistake fault.Field
	tidy, changed := plainNumbers(arguments, &mistake)
	if mistake.Message != "" {
		return fault.Fields{mistake}
	}
	if holds(tidy, func(value jsonvalue.Value) bool { return value == nil }) {
		var dropped bool
		tidy, dropped = dropNulls(parts{s.root}, tidy)
		changed = changed || dropped
	}
	if changed {
		object, _ := tidy.(jsonvalue.Object)
		clear(arguments)
		maps.Copy(arguments, object)
	}

	for _, name := range s.unlisted {
		if value, given := arguments[name]; given {
			delete(arguments, name)
			defer func() { arguments[name] = value }()
		}
	}
	var unknown []string
	for name := range arguments {
		if !s.top.allow(name) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return summarise(s.mistakes(s.root, arguments, clip))
	}
	known := maps.Clone(arguments)
	var faults fault.Fields
	slices.Sort(unknown)
	for i, name := range unknown {
		delete(known, name)
		if i < maxMistakes/2 {
			faults.Add(clip(name), "unknown argument%s", fault.Suggest(name, s.top.names()))
		}
	}
	return summarise(append(faults, s.mistakes(s.root, known, clip)...))
}

// dropNulls removes the nulls with which models fill optional properties that cannot be null.
func dropNulls(described parts, value jsonvalue.Value) (jsonvalue.Value, bool) {
	if len(described) == 0 || !is[jsonvalue.Object](value) && !is[jsonvalue.Array](value) {
		return value, false
	}
	certain, possible := expand(described, always), expand(described, possibly)
	return edit(value, func(at step, child jsonvalue.Value) (jsonvalue.Value, bool) {
		if child != nil || at.inArray {
			return dropNulls(possible.below(at), child)
		}
		return omitted{}, !certain.require(at.key) && refuser(certain.below(at), possible.below(at), nil) != nil
	})
}

// refuser returns a schema that keeps a value out: one that is certain to apply or, failing those,
// the first possible one when none of them accepts it.
func refuser(certain, possible parts, value jsonvalue.Value) *jsonschema.Schema {
	fits := func(part *jsonschema.Schema) bool { return affordable(part, value) && part.Validate(value) == nil }
	for _, part := range certain {
		if !fits(part) {
			return part
		}
	}
	if len(certain) > 0 || len(possible) == 0 || slices.ContainsFunc(possible, fits) {
		return nil
	}
	return possible[0]
}

// CheckBound checks that each name is an input and that its value fits. Paths start with the name.
func (s *Schema) CheckBound(bound jsonvalue.Object) error {
	var faults fault.Fields
	certain := expand(parts{s.root}, always)
	for _, name := range sortedKeys(bound) {
		if len(faults) >= maxMistakes {
			break
		}
		var mistake fault.Field
		at := step{key: name}
		value, _ := plainNumbers(bound[name], &mistake)
		switch {
		case !s.top.allow(name):
			faults.Add(clip(name), "is not an input of this tool%s", fault.Suggest(name, s.top.names()))
		case mistake.Message != "":
			faults.Nest(name, fault.Fields{mistake})
		default:
			value, _ = dropNulls(s.top.below(at), value)
			if part := refuser(certain.below(at), s.top.below(at), value); part != nil {
				faults.Nest(name, summarise(s.mistakes(part, value, clip)))
			}
		}
	}
	return faults.Err()
}
