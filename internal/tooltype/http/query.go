package http

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type query struct {
	parameters []parameter
	// taken holds the identity of every name that the definition sets.
	taken []string
}

type parameter struct {
	name  string
	value template.Template
	// written is the whole pair, when the URL spells it out.
	written string
	// delimiter joins a list or an object into one value; without one, each item is a pair.
	delimiter    string
	deep, asJSON bool
}

// compilePair reads one name=value of the URL's own query.
func (e *executor) compilePair(pair template.Template) error {
	if len(pair) == 0 {
		return nil
	}
	nameParts, value := cut(pair, "=")
	name, fixed := nameParts.Fixed()
	if !fixed {
		return errors.New("the name of a query parameter cannot hold a placeholder")
	}
	p := parameter{name: unescapeLiteral(name), value: value}
	if text, fixed := pair.Fixed(); fixed {
		p.written = escapeLiteral(text)
	}
	for i, part := range value {
		if part.Source == template.Literal {
			value[i].Text = unescapeLiteral(part.Text)
		}
	}
	e.needs.add(value, tool.Declared, "")
	e.query.add(p)
	return nil
}

func unescapeLiteral(text string) string {
	text, _ = url.QueryUnescape(escapeLiteral(text))
	return text
}

func (e *executor) compileQuery(definition tool.Parameter) error {
	parsed, err := template.Parse(definition.Name)
	name, _ := parsed.Fixed()
	if err != nil || name == "" {
		return fault.At("name", "is required and cannot hold a placeholder")
	}
	if err := fault.OneOf(definition.Style, queryStyles...); err != nil {
		return fault.Under("style", err)
	}
	value, err := e.needs.addParameter(definition)
	if err != nil {
		return err
	}
	p := parameter{
		name: name, value: value, delimiter: delimiterOf(definition), deep: definition.Style == styleDeep, asJSON: definition.Style == styleJSON,
	}
	if p.delimiter != "," {
		p.delimiter = outbound.Escape(p.delimiter)
	}
	e.query.add(p)
	return nil
}

func (q *query) add(p parameter) {
	q.parameters = append(q.parameters, p)
	q.taken = append(q.taken, identity(p.name))
}

// reserve keeps a name for the credential. It follows the last add.
func (q *query) reserve(name string) error {
	if slices.Contains(q.taken, identity(name)) {
		return fmt.Errorf("the query already has a parameter %q", name)
	}
	q.taken = append(q.taken, identity(name))
	return nil
}

var lookalikes = strings.NewReplacer("[]", "", "]", "", ".", "_", " ", "_")

// identity is equal for names that some server reads as one, and a prefix of the names nested in it.
func identity(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return lookalikes.Replace(strings.ToLower(strings.TrimLeft(name, " []"))) + "["
}

// claim refuses a name that a model chose if it could replace any parameter but the one at index own.
func (q *query) claim(name string, own int) error {
	chosen := identity(name)
	for i, taken := range q.taken {
		if i != own && (strings.HasPrefix(chosen, taken) || strings.HasPrefix(taken, chosen)) {
			return fmt.Errorf("%.80q is set by the tool itself; leave it out", name)
		}
	}
	return nil
}

func (q *query) render(values template.Values, unused jsonvalue.Object) (string, error) {
	out := pairs{limit: maxURL, tooLong: errLongURL}
	for i := range q.parameters {
		p := &q.parameters[i]
		if p.written != "" {
			out.separate()
			out.text = append(out.text, p.written...)
		} else if value, ok := p.value.Value(values); ok {
			if err := q.write(&out, p, i, value); err != nil {
				return "", err
			}
		}
	}
	if len(unused) == 0 {
		return string(out.text), nil
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		if err := q.claim(name, -1); err != nil {
			return "", err
		}
		_, isObject := unused[name].(jsonvalue.Object)
		if err := q.write(&out, &parameter{name: name, deep: isObject}, -1, unused[name]); err != nil {
			return "", err
		}
	}
	return string(out.text), nil
}

func (q *query) write(out *pairs, p *parameter, index int, value jsonvalue.Value) error {
	object, isObject := value.(jsonvalue.Object)
	array, isArray := value.(jsonvalue.Array)
	addChosen := func(name, text string) error {
		if err := q.claim(name, index); err != nil {
			return err
		}
		return out.add(name, text)
	}
	switch {
	case p.asJSON && value != nil:
		return out.add(p.name, string(jsonvalue.Encode(value)))
	case value == nil, isObject && len(object) == 0, isArray && len(array) == 0:
		return nil
	case !isObject && !isArray:
		return out.add(p.name, template.Text(value))
	case p.deep:
		return flatten(p.name, jsonvalue.Encode(value), addChosen)
	case p.delimiter != "":
		return out.addEscaped(p.name, join(value, p.delimiter, outbound.Escape))
	}
	for _, item := range array {
		if err := out.add(p.name, template.Text(item)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := addChosen(name, template.Text(object[name])); err != nil {
			return err
		}
	}
	return nil
}

// join writes a list's items, or an object's keys and values, with a delimiter between them.
// Each passes through escape unless it is nil.
func join(value jsonvalue.Value, delimiter string, escape func(string) string) string {
	var items jsonvalue.Array
	switch v := value.(type) {
	case jsonvalue.Array:
		items = v
	case jsonvalue.Object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, key, v[key])
		}
	default:
		if escape == nil {
			return template.Text(value)
		}
		return escape(template.Text(value))
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = join(template.Text(item), "", escape)
	}
	return strings.Join(texts, delimiter)
}
