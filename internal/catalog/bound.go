package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// A bound input's text can hold claims. Any other brace in it is text.
var (
	boundClaim  = regexp.MustCompile(`\{\{ *auth\.[^\s{}"]+ *\}\}`)
	singleBrace = regexp.MustCompile(`(?:^|[^{])(\{auth\.[^\s{}"]+\})`)
)

// mapText returns a copy of a value with each text in it replaced.
func mapText(value jsonvalue.Value, replace func(string) jsonvalue.Value) jsonvalue.Value {
	switch v := value.(type) {
	case string:
		return replace(v)
	case jsonvalue.Array:
		items := make(jsonvalue.Array, len(v))
		for i, item := range v {
			items[i] = mapText(item, replace)
		}
		return items
	case jsonvalue.Object:
		members := make(jsonvalue.Object, len(v))
		for name, member := range v {
			members[name] = mapText(member, replace)
		}
		return members
	}
	return value
}

// claimsIn lists the placeholders in a value that are meant as claims.
func claimsIn(value jsonvalue.Value) (placeholders []string) {
	mapText(value, func(text string) jsonvalue.Value {
		placeholders = append(placeholders, boundClaim.FindAllString(text, -1)...)
		for _, mistaken := range singleBrace.FindAllStringSubmatch(text, -1) {
			placeholders = append(placeholders, mistaken[1])
		}
		return nil
	})
	return placeholders
}

func (a *Attachment) bind(entry AttachmentSpec) error {
	bound, err := jsonvalue.ParseObject(entry.Inputs)
	if err != nil || len(bound) == 0 {
		return err
	}
	var faults fault.Fields
	fixed := jsonvalue.Object{}
	for _, name := range keys(bound) {
		placeholders := claimsIn(bound[name])
		if len(placeholders) == 0 || !a.Takes(name) {
			fixed[name] = bound[name]
		}
		for _, placeholder := range placeholders {
			parsed, err := template.Parse(placeholder)
			if faults.Nest(name, err); err == nil && !slices.Contains(a.Claims, parsed[0].Text) {
				a.Claims = append(a.Claims, parsed[0].Text)
			}
		}
	}
	faults.Nest("", a.Input.CheckBound(fixed))
	maps.Copy(a.Bound, bound)
	a.inputs, a.secretInputs = a.inputs+string(entry.Inputs), append(a.secretInputs, entry.SecretInputs...)
	return faults.Err()
}

func fillClaims(text string, auth jsonvalue.Object) jsonvalue.Value {
	claim := func(placeholder string) jsonvalue.Value {
		value, _ := tool.Claim(auth, strings.TrimPrefix(strings.Trim(placeholder, "{} "), "auth."))
		return value
	}
	if text != "" && boundClaim.FindString(text) == text {
		return claim(text)
	}
	return boundClaim.ReplaceAllStringFunc(text, func(placeholder string) string { return template.Text(claim(placeholder)) })
}

// Admit turns a model's arguments into the call's, in place, and checks them. The warnings say what it ignored or converted.
func (a *Attachment) Admit(args, auth jsonvalue.Object) (warnings []string, err error) {
	a.Aliases().Restore(args)
	for _, claim := range a.Tool.Claims {
		if _, given := args[claim]; given && !a.Takes(claim) {
			delete(args, claim)
			warnings = append(warnings, fmt.Sprintf("the argument %q was ignored: it comes from the signed-in user", claim))
		}
	}
	for name, value := range a.Bound {
		if _, given := args[name]; given {
			warnings = append(warnings, fmt.Sprintf("the argument %q was ignored: it is bound to a fixed value", name))
		}
		args[name] = mapText(value, func(text string) jsonvalue.Value { return fillClaims(text, auth) })
	}
	written := maps.Clone(args)
	if err = a.Input.Admit(args); err == nil {
		return warnings, nil
	}
	converted, changes := a.Input.Convert(written)
	if len(changes) == 0 {
		return warnings, err
	}
	clear(args)
	maps.Copy(args, converted)
	return append(warnings, changes...), a.Input.Admit(args)
}

// Conceal masks the arguments that are secrets, and lists their values.
func (a *Attachment) Conceal(args jsonvalue.Object) (shown jsonvalue.Object, secrets []string) {
	shown, secrets = a.Input.Conceal(args), a.Input.Secrets(args)
	for _, name := range a.secretInputs {
		if value, given := args[name]; given {
			shown = maps.Clone(shown)
			shown[name], secrets = tool.Mask, append(secrets, template.Text(value))
		}
	}
	return shown, secrets
}
