package openapi

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type nodeKind byte

const (
	null nodeKind = iota
	boolean
	number
	text
	list
	mapping
)

// node is a value in a spec. Every method accepts nil and a value of the wrong kind, as specs are sloppy.
type node struct {
	kind nodeKind
	// text is a scalar's spelling.
	text     string
	children []child
	// index speeds up a large mapping.
	index map[string]*node
	file  *file
}

// child is a mapping's member, or a list's item without a name.
type child struct {
	name string
	*node
}

const indexFrom = 16

// set adds a member. The last of a repeated key wins.
func (n *node) set(name string, value *node) {
	if old := n.get(name); old != nil {
		*old = *value
		return
	}
	n.children = append(n.children, child{name, value})
	if n.index != nil {
		n.index[name] = value
	} else if len(n.children) > indexFrom {
		n.index = make(map[string]*node, 2*indexFrom)
		for _, each := range n.children {
			n.index[each.name] = each.node
		}
	}
}

func (n *node) is(kind nodeKind) bool { return n != nil && n.kind == kind }

func (n *node) isScalar() bool { return n.is(text) || n.is(number) || n.is(boolean) }

func (n *node) get(name string) *node {
	if !n.is(mapping) {
		return nil
	}
	if n.index != nil {
		return n.index[name]
	}
	for _, each := range n.children {
		if each.name == name {
			return each.node
		}
	}
	return nil
}

func (n *node) String() string {
	if !n.isScalar() {
		return ""
	}
	return n.text
}

func (n *node) str(name string) string { return n.get(name).String() }

// isTrue also accepts what older YAML takes for true.
func (n *node) isTrue() bool { return n.spells("true", "yes", "on") }

func (n *node) isFalse() bool { return n.spells("false", "no", "off") }

func (n *node) spells(words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(n.String(), word) {
			return true
		}
	}
	return false
}

func (n *node) size() int {
	if n == nil {
		return 0
	}
	return len(n.children)
}

func (n *node) members() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n.is(mapping) && i < len(n.children); i++ {
			if !yield(n.children[i].name, n.children[i].node) {
				return
			}
		}
	}
}

// items takes a lone scalar for a list of one.
func (n *node) items() []*node {
	if n.isScalar() {
		return []*node{n}
	}
	var all []*node
	for i := 0; n.is(list) && i < len(n.children); i++ {
		all = append(all, n.children[i].node)
	}
	return all
}

func (n *node) strings() []string {
	var all []string
	for _, item := range n.items() {
		if item.isScalar() {
			all = append(all, item.text)
		}
	}
	return all
}

// appendJSON stops, with the text unfinished, once out is longer than limit.
func (n *node) appendJSON(out []byte, limit int) []byte {
	switch n.kind {
	case null:
		return append(out, "null"...)
	case text:
		return appendQuoted(out, n.text[:min(len(n.text), limit)])
	case number, boolean:
		return append(out, n.text...)
	}
	brackets := "[]"
	if n.kind == mapping {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, each := range n.children {
		if len(out) > limit {
			return out
		}
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == mapping {
			out = append(appendQuoted(out, each.name), ':')
		}
		out = each.appendJSON(out, limit)
	}
	return append(out, brackets[1])
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Invalid UTF-8 is replaced.
	return out
}

func textNode(value string) *node { return &node{kind: text, text: value} }

func mappingOf(members ...child) *node { return &node{kind: mapping, children: members} }

func listOf(items ...*node) *node {
	n := &node{kind: list}
	for _, item := range items {
		n.children = append(n.children, child{node: item})
	}
	return n
}

func ofType(name string) *node { return mappingOf(child{"type", textNode(name)}) }
