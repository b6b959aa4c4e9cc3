// Package template reads text with placeholders: {input}, {{auth.claim}}, and \{ for a literal brace.
// A value is put in once and never read as a template.
package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Source is where a part's text comes from.
type Source int

// The sources.
const (
	Literal Source = iota
	Input
	Claim
)

// Part is literal text, or the name of an input or a claim.
type Part struct {
	Source Source
	Text   string
}

// Template is a parsed string. No two literals are neighbours.
type Template []Part

const namePattern = `[\pL_$][\pL\pM\pN_$.\-\[\]]*`

var (
	inputName = regexp.MustCompile(`^` + namePattern + `$`)
	// Any other brace is text, so that JSON, GraphQL and patterns such as a{2} need no escapes.
	syntax = regexp.MustCompile(`\\\{|\{\{ *([\pL_$][^\s{}"]*) *\}\}|\{(` + namePattern + `)\}`)

	tokenClaims = []string{
		"token", "tooltoken", "usertoken", "endusertoken", "accesstoken", "refreshtoken", "idtoken", "identitytoken",
		"authtoken", "bearertoken", "bearer", "jwt", "authorization",
	}
	separators = strings.NewReplacer("_", "", "-", "")
)

// IsName reports whether {name} would be a placeholder.
func IsName(name string) bool { return inputName.MatchString(name) }

// Escape returns the template whose only part is this text.
func Escape(text string) string { return strings.ReplaceAll(text, "{", `\{`) }

// Parse reads a template.
func Parse(text string) (Template, error) {
	var (
		parts   Template
		literal strings.Builder
		end     int
	)
	flush := func() {
		if literal.Len() > 0 {
			parts = append(parts, Part{Literal, literal.String()})
			literal.Reset()
		}
	}
	for _, match := range syntax.FindAllStringSubmatchIndex(text, -1) {
		literal.WriteString(text[end:match[0]])
		end = match[1]
		var (
			part Part
			err  error
		)
		switch {
		case match[2] >= 0:
			part, err = claimPart(text[match[2]:match[3]])
		case match[4] >= 0:
			part, err = inputPart(text[match[4]:match[5]])
		default:
			literal.WriteByte('{')
			continue
		}
		if err != nil {
			return nil, err
		}
		flush()
		parts = append(parts, part)
	}
	literal.WriteString(text[end:])
	flush()
	return parts, nil
}

func inputPart(name string) (Part, error) {
	if strings.HasPrefix(name, "auth.") {
		return Part{}, fmt.Errorf("{%.80s} would be filled by the model; a claim needs two braces on each side: {{%.80[1]s}}", name)
	}
	return Part{Input, name}, nil
}

func claimPart(reference string) (Part, error) {
	name, ok := strings.CutPrefix(reference, "auth.")
	if !ok || name == "" {
		return Part{}, fmt.Errorf(
			`{{%.80s}} is not a placeholder; write {name} for an input, {{auth.name}} for a claim, or \{ for each literal brace`, reference)
	}
	for segment := range strings.SplitSeq(name, ".") {
		if slices.Contains(tokenClaims, separators.Replace(strings.ToLower(segment))) {
			return Part{}, fmt.Errorf("{{%.80s}}: the user's token cannot be templated; forward it with auth type end_user_token", reference)
		}
	}
	return Part{Claim, name}, nil
}

// Fixed returns the text of a template that has no placeholder.
func (t Template) Fixed() (string, bool) {
	switch {
	case len(t) == 0:
		return "", true
	case len(t) == 1 && t[0].Source == Literal:
		return t[0].Text, true
	}
	return "", false
}

// IsPlaceholder reports whether the template is exactly one placeholder.
func (t Template) IsPlaceholder() bool { return len(t) == 1 && t[0].Source != Literal }

// Values is what fills placeholders.
type Values struct {
	Arguments jsonvalue.Object
	Auth      jsonvalue.Object
}

// Of returns a part's value, if it has one.
func (v Values) Of(part Part) (jsonvalue.Value, bool) {
	switch part.Source {
	case Input:
		value, ok := v.Arguments[part.Text]
		return value, ok
	case Claim:
		return tool.Claim(v.Auth, part.Text)
	default:
		return part.Text, true
	}
}

// Value fills the template. A lone placeholder keeps its JSON type, and anything else is text.
// There is no value when a claim is missing, or when none of the placeholders is filled.
func (t Template) Value(values Values) (jsonvalue.Value, bool) {
	if len(t) == 1 {
		return values.Of(t[0])
	}
	filled := len(t) == 0
	for _, part := range t {
		value, ok := values.Of(part)
		if !ok && part.Source == Claim {
			return nil, false
		}
		filled = filled || part.Source != Literal && value != nil
	}
	if !filled {
		return nil, false
	}
	return t.Text(values, nil), true
}

// Text fills the template as text, with nothing in place of a missing value. Values, but not
// literals, pass through escape unless it is nil.
func (t Template) Text(values Values, escape func(string) string) string {
	var out strings.Builder
	for _, part := range t {
		text := part.Text
		if part.Source != Literal {
			value, _ := values.Of(part)
			if text = Text(value); escape != nil {
				text = escape(text)
			}
		}
		out.WriteString(text)
	}
	return out.String()
}

// Text writes a value inside text: a string as it is, null as nothing, and anything else as JSON.
func Text(value jsonvalue.Value) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case jsonvalue.Number:
		return string(v)
	}
	return string(jsonvalue.Encode(value))
}
