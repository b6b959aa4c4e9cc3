package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	problem "github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Limits that keep a message short enough for a model to act on.
const (
	maxMistakes  = 10
	maxExplained = 1000
	maxChoices   = 20
	maxName      = 80
	maxMessage   = 400
)

func (s *Schema) mistakes(part *jsonschema.Schema, value jsonvalue.Value, label func(string) string) fault.Fields {
	if s.refers && !affordable(part, value) {
		return fault.Fields{{Message: "is too large or nested too deeply to check against this schema"}}
	}
	cause, failed := errors.AsType[*jsonschema.ValidationError](part.Validate(value))
	if !failed {
		return nil
	}
	return explainer{root: part, value: value, label: label}.explain(cause)
}

func summarise(faults fault.Fields) error {
	if len(faults) > maxMistakes {
		faults = append(faults[:maxMistakes], fault.Field{Message: "and more"})
	}
	return faults.Err()
}

// explainer words the validator's errors by what was expected, never by what was given.
type explainer struct {
	root  *jsonschema.Schema
	value jsonvalue.Value
	// label is how a key of the value appears in a path.
	label func(string) string
	// schema is whether the value is itself a schema, whose author may see it quoted.
	schema bool
}

func (e explainer) explain(cause *jsonschema.ValidationError) fault.Fields {
	var faults fault.Fields
	e.collect(cause, &faults)
	slices.SortFunc(faults, func(a, b fault.Field) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(faults)
}

func (e explainer) collect(cause *jsonschema.ValidationError, faults *fault.Fields) {
	if len(*faults) >= maxExplained {
		return
	}
	path, steps := e.locate(cause.InstanceLocation)
	each := func(names []string, message string) {
		for _, name := range names {
			faults.Add(fault.Join(path, clip(name)), "%s", message)
		}
	}
	switch k := cause.ErrorKind.(type) {
	case *problem.Schema, *problem.Group, *problem.Reference, *problem.AllOf:
		for _, inner := range cause.Causes {
			e.collect(inner, faults)
		}
	case *problem.Required:
		each(k.Missing, "is required")
	case *problem.Dependency:
		each(k.Missing, "is required when "+clip(k.Prop)+" is given")
	case *problem.DependentRequired:
		each(k.Missing, "is required when "+clip(k.Prop)+" is given")
	case *problem.AdditionalProperties:
		known := e.namesAt(steps)
		slices.Sort(k.Properties)
		for _, name := range k.Properties[:min(len(k.Properties), maxMistakes)] {
			faults.Add(fault.Join(path, e.label(name)), "unknown key%s", fault.Suggest(name, known))
		}
	case *problem.PropertyNames:
		faults.Add(fault.Join(path, e.label(k.Property)), "is not an allowed key")
	case *problem.AnyOf, *problem.OneOf:
		*faults = append(*faults, e.alternatives(path, cause.Causes)...)
	case *problem.Format:
		if e.schema {
			faults.Add(path, "must be a valid %s: %s", k.Want, shorten(k.Err.Error(), maxMessage))
		} else {
			faults.Add(path, "must be a valid %s%s", k.Want, formatExamples[k.Want])
		}
	default:
		faults.Add(path, "%s", shorten(expectation(k), maxMessage))
	}
}

var formatExamples = map[string]string{
	"date":      ", such as 2030-01-31",
	"date-time": " with a zone, such as 2030-01-31T09:30:00Z",
	"uri":       ", such as https://example.com/page",
}

func (e explainer) alternatives(path string, branches []*jsonschema.ValidationError) fault.Fields {
	if len(branches) == 0 {
		return fault.Fields{{Path: path, Message: "fits several of the alternatives, and must fit exactly one"}}
	}
	var options []string
	for _, branch := range branches[:min(len(branches), maxMistakes)] {
		faults := e.explain(branch)
		for i := range faults {
			faults[i].Path = strings.TrimPrefix(strings.TrimPrefix(faults[i].Path, path), ".")
		}
		options = append(options, shorten(faults.Error(), maxMessage/2))
	}
	return fault.Fields{{Path: path, Message: shorten("either ("+strings.Join(options, ") or (")+")", maxMessage)}}
}

// locate follows the value, since only it can tell an index from a key made of digits.
func (e explainer) locate(tokens []string) (path string, steps []step) {
	value := e.value
	for _, token := range tokens {
		if array, ok := value.(jsonvalue.Array); ok {
			index, err := strconv.Atoi(token)
			if err != nil || index >= len(array) {
				break
			}
			value, path, steps = array[index], fault.Index(path, index), append(steps, step{index: index, inArray: true})
		} else {
			object, _ := value.(jsonvalue.Object)
			value, path, steps = object[token], fault.Join(path, e.label(token)), append(steps, step{key: token})
		}
	}
	return path, steps
}

func (e explainer) namesAt(steps []step) []string {
	described := expand(parts{e.root}, possibly)
	for _, at := range steps {
		described = expand(described.below(at), possibly)
	}
	return described.names()
}

func expectation(kind jsonschema.ErrorKind) string {
	switch k := kind.(type) {
	case *problem.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *problem.Enum:
		return "must be one of " + choices(k.Want)
	case *problem.Const:
		return "must be " + choices(jsonvalue.Array{k.Want})
	case *problem.Pattern:
		return "must match the pattern " + k.Want
	case *problem.FalseSchema, *problem.Not:
		return "is not allowed"
	case *problem.UniqueItems:
		return fmt.Sprintf("must not repeat an item, but items %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	case *problem.RefCycle:
		return "cannot be checked, as its schema refers to itself without end"
	}
	return bound(kind)
}

func bound(kind jsonschema.ErrorKind) string {
	switch k := kind.(type) {
	case *problem.Minimum:
		return "must be at least " + decimal(k.Want)
	case *problem.Maximum:
		return "must be at most " + decimal(k.Want)
	case *problem.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *problem.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *problem.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *problem.MinLength:
		return "must have at least " + count(k.Want, "character")
	case *problem.MaxLength:
		return "must have at most " + count(k.Want, "character")
	case *problem.MinItems:
		return "must have at least " + count(k.Want, "item")
	case *problem.MaxItems:
		return "must have at most " + count(k.Want, "item")
	case *problem.MinProperties:
		return "must have at least " + count(k.Want, "key")
	case *problem.MaxProperties:
		return "must have at most " + count(k.Want, "key")
	}
	return "does not meet the schema's " + cmp.Or(strings.Join(kind.KeywordPath(), "."), "rules")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func decimal(number *big.Rat) string {
	places, _ := number.FloatPrec()
	return number.FloatString(places)
}

func choices(values jsonvalue.Array) string {
	var texts []string
	for _, value := range values[:min(len(values), maxChoices)] {
		texts = append(texts, clip(string(jsonvalue.Encode(value))))
	}
	if rest := len(values) - maxChoices; rest > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(texts, ", ")
}

// clip makes a name short and visible.
func clip(name string) string {
	name = shorten(name, maxName)
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
