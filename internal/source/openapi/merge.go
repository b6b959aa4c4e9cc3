package openapi

import (
	"cmp"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Merge joins a builder's edits with a new import. base is the tool as it was last imported, ours
// as it is now, and theirs as the new spec gives it. Field by field, ours wins where it differs
// from base. The name and the version stay ours, as agents refer to the tool by name.
func Merge(base, ours, theirs *tool.Definition) *tool.Definition {
	var merged tool.Definition
	if err := jsonvalue.Load(merge("", treeOf(base), treeOf(ours), treeOf(theirs)).appendJSON(nil, MaxBytes), &merged); err != nil {
		panic(err) // Each field comes from a definition.
	}
	merged.Meta = ours.Meta
	return &merged
}

func treeOf(definition *tool.Definition) *node {
	tree, err := new(parser).json(jsonvalue.Encode(definition))
	if err != nil {
		panic(err) // A checked definition is within the limits.
	}
	return tree
}

// merge returns nil for a field that is to be left out.
func merge(path string, base, ours, theirs *node) *node {
	switch {
	case equal(base, ours):
		return theirs
	// Half of one credential and half of another would be neither.
	case equal(base, theirs), path == "/auth":
		return ours
	case ours.is(mapping) && theirs.is(mapping):
		return mergeMembers(path, base, ours, theirs)
	}
	// A list of parameters or of required inputs is a set of names.
	before, mine, other := byName(base), byName(ours), byName(theirs)
	if mine == nil || other == nil || before == nil {
		return ours
	}
	merged := mergeMembers(path, before, mine, other)
	if merged.kind = list; merged.size() == 0 {
		return nil
	}
	return merged
}

func mergeMembers(path string, base, ours, theirs *node) *node {
	merged := mappingOf()
	for _, side := range []*node{theirs, ours} {
		for name := range side.members() {
			if side == ours && theirs.get(name) != nil {
				continue
			}
			if value := merge(path+"/"+name, base.get(name), ours.get(name), theirs.get(name)); value != nil {
				merged.set(name, value)
			}
		}
	}
	return merged
}

// byName is nil unless n is absent, or a list of distinct texts or of objects with distinct names.
func byName(n *node) *node {
	if n != nil && !n.is(list) {
		return nil
	}
	named := mappingOf()
	for _, item := range n.items() {
		name := cmp.Or(item.str("name"), item.String())
		if name == "" || named.get(name) != nil {
			return nil
		}
		named.set(name, item)
	}
	return named
}

// equal ignores the order of keys, which a round trip through a form may change.
func equal(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.kind != b.kind || a.size() != b.size() || a.text != b.text {
		return false
	}
	for i, each := range a.children {
		other := b.children[i].node
		if a.is(mapping) {
			other = b.get(each.name)
		}
		if !equal(each.node, other) {
			return false
		}
	}
	return true
}
