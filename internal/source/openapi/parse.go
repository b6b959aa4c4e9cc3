package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolcrib/toolcrib/internal/util/yamltext"
)

const (
	maxValues = 6_000_000
	maxDepth  = 200
)

var (
	errTooLarge = fmt.Errorf("is larger than the limit of %d MB", MaxBytes>>20)
	errTooMany  = fmt.Errorf("has more than the limit of %d values", maxValues)
	errTooDeep  = fmt.Errorf("is nested deeper than the limit of %d levels", maxDepth)
)

// startOfJSON includes a comment, which is then reported as JSON's fault and not YAML's.
var startOfJSON = regexp.MustCompile(`^(\{\s*)?/[/*]|^\{\s*"`)

// file is the spec, or a document that it refers to.
type file struct {
	address string
	root    *node
}

// parser counts across all the files of one spec, so that the limits hold for them together.
type parser struct {
	bytes, values int
	file          *file
	anchored      map[*yaml.Node]subtree
}

type subtree struct {
	root   *node
	height int
}

func (p *parser) parse(address string, data []byte) (*file, error) {
	if p.bytes += len(data); p.bytes > MaxBytes {
		return nil, errTooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if line := yamltext.UnreadableLine(data); line > 0 {
		return nil, fmt.Errorf("line %d: the text is not UTF-8; save the file as UTF-8", line)
	}
	p.file = &file{address: address}
	switch start := bytes.TrimSpace(data); {
	case len(start) == 0:
		err = errors.New("is empty")
	case start[0] == '<':
		err = errors.New("is a web page or XML; give the spec's own JSON or YAML, which its documentation page usually links to")
	case bytes.HasPrefix(start, []byte("```")):
		err = errors.New("line 1: starts with a Markdown code fence; remove the ``` lines")
	case startOfJSON.Match(start):
		p.file.root, err = p.json(data)
	default:
		p.file.root, err = p.yaml(data)
	}
	return p.file, err
}

func (p *parser) node(depth int) (*node, error) {
	switch p.values++; {
	case p.values > maxValues:
		return nil, errTooMany
	case depth > maxDepth:
		return nil, errTooDeep
	}
	return &node{file: p.file}, nil
}

func (p *parser) json(data []byte) (*node, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := p.jsonValue(decoder)
	offset := int(decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), fmt.Errorf("not valid JSON: %w", syntax.Err)
		if bytes.HasPrefix(data[min(offset, len(data)):], []byte("/")) {
			err = errors.New("not valid JSON: it cannot have comments")
		}
	} else if err == nil && len(bytes.TrimSpace(data[offset:])) > 0 {
		err = errors.New("not valid JSON: there is more text after the document")
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", yamltext.LineAt(data, offset), err)
	}
	return root, nil
}

func (p *parser) jsonValue(decoder *jsontext.Decoder) (*node, error) {
	n, err := p.node(decoder.StackDepth())
	if err != nil {
		return nil, err
	}
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case '"':
		n.kind, n.text = text, token.String()
	case '0':
		n.kind, n.text = number, token.String()
	case 't', 'f':
		n.kind, n.text = boolean, token.String()
	case '{':
		n.kind = mapping
	case '[':
		n.kind = list
	}
	if err != nil || n.kind < list {
		return n, err
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		var each child
		if n.kind == mapping {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			// A repeated path or method would lose operations. Deeper down, the last one wins, as in other readers.
			if each.name = token.String(); decoder.StackDepth() <= 3 && n.get(each.name) != nil {
				return nil, fmt.Errorf("the key %.80q is repeated", each.name)
			}
		}
		if each.node, err = p.jsonValue(decoder); err != nil {
			return nil, err
		}
		if n.kind == mapping {
			n.set(each.name, each.node)
		} else {
			n.children = append(n.children, each)
		}
	}
	_, err = decoder.ReadToken()
	return n, err
}

func (p *parser) yaml(data []byte) (*node, error) {
	if yamltext.Separators(data) > maxValues {
		return nil, errTooMany
	}
	root, second, err := yamltext.Load(data)
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		line := yamltext.LineOf(data, failure)
		return nil, fmt.Errorf("line %d: not valid YAML: %s%s", line, failure.Message, yamlAdvice(data, line))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("not valid YAML: %w", err)
	case second != nil:
		return nil, fmt.Errorf("line %d: a second YAML document starts here, and a spec is one", second.Line)
	case root == nil:
		return nil, errors.New("is empty")
	}
	p.anchored = map[*yaml.Node]subtree{}
	tree, err := p.yamlValue(root, 0)
	p.anchored = nil
	return tree.root, err
}

func yamlAdvice(data []byte, line int) string {
	if advice := yamltext.NoBreakAdvice(data, line); advice != "" {
		return advice
	}
	if i := bytes.Index(data, []byte("\n\t")); i >= 0 && yamltext.LineAt(data, i+1) == line {
		return "; indent with spaces, not tabs"
	}
	return ""
}

// yamlValue shares the children of an anchor among its aliases, so that they cost no memory.
func (p *parser) yamlValue(source *yaml.Node, depth int) (tree subtree, err error) {
	known := p.anchored[source.Alias]
	if tree.root, err = p.node(depth + known.height); err != nil {
		return tree, fmt.Errorf("line %d: %w", source.Line, err)
	}
	switch n := tree.root; source.Kind {
	case yaml.AliasNode:
		if known.root == nil {
			return tree, fmt.Errorf("line %d: the alias *%.80s is inside its own anchor; use $ref", source.Line, source.Value)
		}
		*n, tree.height = *known.root, known.height
	case yaml.MappingNode:
		n.kind = mapping
		tree.height, err = p.yamlMembers(n, source, depth)
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range source.Content {
			inner, err := p.yamlValue(item, depth+1)
			if err != nil {
				return tree, err
			}
			n.children, tree.height = append(n.children, child{node: inner.root}), max(tree.height, inner.height+1)
		}
	default:
		n.kind, n.text = yamlScalar(source)
	}
	if source.Anchor != "" {
		p.anchored[source] = tree
	}
	return tree, err
}

func (p *parser) yamlMembers(n *node, source *yaml.Node, depth int) (height int, err error) {
	var merged []*node
	for pair := range slices.Chunk(source.Content, 2) {
		key, err := p.yamlValue(pair[0], depth+1)
		if err != nil {
			return 0, err
		}
		value, err := p.yamlValue(pair[1], depth+1)
		if err != nil {
			return 0, err
		}
		switch height = max(height, value.height+1); {
		case key.root.text == "<<" && pair[0].Style == 0:
			merged = append(append(merged, value.root), value.root.items()...)
		case n.get(key.root.text) != nil:
			return 0, fmt.Errorf("line %d: the key %.80q is repeated", pair[0].Line, key.root.text)
		case strings.HasPrefix(key.root.text, "\u00a0") || strings.Contains(key.root.text, ":\u00a0"):
			return 0, fmt.Errorf("line %d: has a no-break space where a plain one is meant", pair[0].Line)
		default:
			n.set(key.root.text, value.root)
		}
	}
	for _, other := range merged {
		if p.values += other.size(); p.values > maxValues {
			return 0, fmt.Errorf("line %d: %w once its merge keys are expanded", source.Line, errTooMany)
		}
		for name, value := range other.members() {
			if n.get(name) == nil {
				n.set(name, value)
			}
		}
	}
	return height, nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?$`)

// yamlScalar leaves as text whatever versions of YAML disagree on, such as no, 007 and dates.
func yamlScalar(n *yaml.Node) (nodeKind, string) {
	if n.Style != 0 && (n.Style&yaml.TaggedStyle == 0 || n.Tag == "!!str") {
		return text, n.Value
	}
	switch n.Value {
	case "", "~", "null", "Null", "NULL":
		return null, n.Value
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return boolean, strings.ToLower(n.Value)
	}
	if n.Value[0] <= '9' && jsonNumber.MatchString(n.Value) {
		return number, n.Value
	}
	return text, n.Value
}
