package tool

import (
	"path"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const maxPatterns = 1000

// Patterns choose among the things that an MCP server offers. The zero value takes all.
type Patterns struct {
	Only   []string `json:"only,omitempty" doc:"With mcp_server: just the tools, prompts and resources whose names match. * is any text."`
	Except []string `json:"except,omitempty" doc:"With mcp_server: none whose name matches."`

	// outer must take a thing too.
	outer *Patterns
}

// And returns patterns that take what both do.
func (p Patterns) And(outer Patterns) Patterns {
	if p.outer != nil {
		outer = p.outer.And(outer)
	}
	if !outer.TakeAll() {
		p.outer = &outer
	}
	return p
}

// TakeAll reports whether there are no patterns.
func (p Patterns) TakeAll() bool { return len(p.Only)+len(p.Except) == 0 && p.outer == nil }

// Take judges a thing by all the names that it has.
func (p Patterns) Take(names ...string) bool {
	matches := func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(withoutSlashes(pattern), withoutSlashes(name))
			return name != "" && (matched || name == pattern)
		})
	}
	return (len(p.Only) == 0 || slices.ContainsFunc(p.Only, matches)) && !slices.ContainsFunc(p.Except, matches) &&
		(p.outer == nil || p.outer.Take(names...))
}

// withoutSlashes lets * reach across the parts of a URI.
func withoutSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// Check reports the patterns that cannot be read.
func (p Patterns) Check() error {
	var faults fault.Fields
	for i, patterns := range [][]string{p.Only, p.Except} {
		field := []string{"only", "except"}[i]
		if len(patterns) > maxPatterns {
			return fault.At(field, "has more than the limit of %d entries", maxPatterns)
		}
		for j, pattern := range patterns {
			if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
				faults.Add(fault.Index(field, j), "must be a name, in which * is any text and ? any character")
			}
		}
	}
	return faults.Err()
}
