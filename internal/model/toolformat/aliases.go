package toolformat

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var (
	safeName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	unsafe   = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// chooseAliases prefers the plain spelling, page_size for page[size], and adds a digest when that
// is taken, too long or says nothing.
func chooseAliases(isProperty map[string]bool) map[string]string {
	aliases, given := map[string]string{}, map[string]bool{}
	for _, name := range sortedKeys(isProperty) {
		if !isProperty[name] || safeName.MatchString(name) {
			continue
		}
		stem := strings.Trim(unsafe.ReplaceAllString(name, "_"), "_")
		if stem != "" && stem[0] <= '9' {
			stem = "_" + stem
		}
		alias := stem
		for digest := sha256.Sum256([]byte(name)); !safeName.MatchString(alias) ||
			isProperty[alias] || given[alias]; digest = sha256.Sum256(digest[:]) {
			alias = fmt.Sprintf("%.32s_%x", stem, digest[:3])
		}
		aliases[name], given[alias] = alias, true
	}
	return aliases
}

// Aliases stand in for the property names that some provider refuses. They depend only on the schema.
type Aliases struct {
	document *document
	real     map[string]string
}

// NewAliases returns nil when the schema needs none.
func NewAliases(schema jsonvalue.Raw) *Aliases {
	source, err := parse(schema)
	if err != nil || len(source.aliases) == 0 {
		return nil
	}
	a := &Aliases{document: source, real: map[string]string{}}
	for name, alias := range source.aliases {
		a.real[alias] = name
	}
	return a
}

// Restore gives arguments their real names, in place. It renames a key only where the schema
// declares that property, and never over a real name that is also there.
func (a *Aliases) Restore(arguments jsonvalue.Object) {
	if a != nil {
		a.restore(arguments, a.applicable(jsonvalue.Array{a.document.top}))
	}
}

func (a *Aliases) restore(value jsonvalue.Value, schemas []schema) {
	if len(schemas) == 0 {
		return
	}
	if items := list(value); len(items) > 0 {
		var inner jsonvalue.Array
		for _, s := range schemas {
			inner = append(append(append(inner, s["items"]), list(s["items"])...), list(s["prefixItems"])...)
		}
		itemSchemas := a.applicable(inner)
		for _, item := range items {
			a.restore(item, itemSchemas)
		}
	}
	members := object(value)
	for _, key := range sortedKeys(members) {
		if name, ok := a.real[key]; ok && declares(schemas, name) {
			if _, taken := members[name]; !taken {
				members[name] = members[key]
				delete(members, key)
				key = name
			}
		}
		if object(members[key]) != nil || list(members[key]) != nil {
			a.restore(members[key], a.applicable(memberSchemas(schemas, key)))
		}
	}
}

func declares(schemas []schema, name string) bool {
	return slices.ContainsFunc(schemas, func(s schema) bool {
		return object(s["properties"])[name] != nil || slices.Contains(list(s["required"]), jsonvalue.Value(name))
	})
}

func memberSchemas(schemas []schema, name string) (inner jsonvalue.Array) {
	for _, s := range schemas {
		if property, ok := object(s["properties"])[name]; ok {
			inner = append(inner, property)
		} else {
			inner = append(inner, s["additionalProperties"])
		}
	}
	return inner
}

// applicable adds every schema that the given ones refer to or are composed of.
func (a *Aliases) applicable(pending jsonvalue.Array) (schemas []schema) {
	followed := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		s := object(pending[i])
		if s == nil {
			continue
		}
		schemas = append(schemas, s)
		if reference, ok := s["$ref"].(string); ok && !followed[reference] {
			followed[reference] = true
			target, _ := a.document.resolve(reference)
			pending = append(pending, target)
		}
		pending = append(pending, slices.Concat(list(s["allOf"]), list(s["anyOf"]), list(s["oneOf"]), jsonvalue.Array{s["then"], s["else"]})...)
	}
	return schemas
}
