package configfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/yamltext"
)

// converter writes a parsed file as JSON, with its aliases and merge keys expanded.
type converter struct {
	// fill rewrites each text value.
	fill     func(string) (string, error)
	out      []byte
	path     []step
	values   int
	mistakes []mistake
	stopped  bool
}

// step is a key or, when index is not negative, a place in a list.
type step struct {
	key   string
	index int
}

// maxMistakes is where a file is too wrong to go on counting.
const maxMistakes = 10_000

func (c *converter) fail(line int, format string, args ...any) {
	if c.stopped {
		return
	}
	wrong := mistake{line: line}
	if len(c.mistakes) < maxReported {
		wrong.message = fmt.Sprintf(format, args...)
		for _, at := range c.path {
			if at.index >= 0 {
				wrong.path = fault.Index(wrong.path, at.index)
			} else {
				wrong.path = fault.Join(wrong.path, fmt.Sprintf("%.80s", at.key))
			}
		}
	}
	c.mistakes = append(c.mistakes, wrong)
	c.stopped = len(c.mistakes) == maxMistakes
}

// withinLimits counts the values about to be read, and stops the conversion at the first limit.
func (c *converter) withinLimits(line, values, depth int) bool {
	var message string
	switch c.values += values; {
	case c.stopped:
		return false
	case depth > maxDepth:
		message = errTooDeep.Error() + ", or an alias is inside its own anchor"
	case c.values > maxValues:
		message = errTooMany.Error() + " once its aliases are expanded"
	case len(c.out) > MaxBytes:
		message = fmt.Sprintf("the file is larger than the limit of %d MB once its aliases and variables are expanded", MaxBytes>>20)
	default:
		return true
	}
	c.mistakes, c.stopped = append(c.mistakes, mistake{line: line, message: message}), true
	return false
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (c *converter) convert(node *yaml.Node) {
	if !c.withinLimits(node.Line, 1, len(c.path)) {
		return
	}
	node = resolve(node)
	// YAML takes the ! of an unquoted `!has(args.note)` for a tag, which would turn the rule around.
	if tagged := node.Style&yaml.TaggedStyle != 0 || node.Tag == "!"; tagged && !slices.Contains(knownTags, node.Tag) {
		c.fail(node.Line, "YAML tags are not supported; put text that starts with ! in quotes")
		return
	}
	switch node.Kind {
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		for i, each := range c.members(node, 0) {
			c.separate(i)
			c.quote(each.name)
			c.out = append(c.out, ':')
			c.descend(step{each.name, -1}, each.value)
		}
		c.out = append(c.out, '}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range node.Content {
			c.separate(i)
			c.descend(step{index: i}, item)
		}
		c.out = append(c.out, ']')
	default:
		c.scalar(node)
	}
}

var knownTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

func (c *converter) descend(at step, node *yaml.Node) {
	c.path = append(c.path, at)
	c.convert(node)
	c.path = c.path[:len(c.path)-1]
}

func (c *converter) separate(i int) {
	if i > 0 {
		c.out = append(c.out, ',')
	}
}

func (c *converter) quote(text string) {
	if !c.stopped {
		c.out, _ = jsontext.AppendQuote(c.out, text) // The file and each variable are known to be UTF-8.
	}
}

func (c *converter) scalar(node *yaml.Node) {
	if literal := literalOf(node.Value); node.Style == 0 && literal != "" {
		c.out = append(c.out, literal...)
		return
	}
	text, err := c.fill(node.Value)
	switch {
	case err != nil:
		c.fail(node.Line, "%v", err)
	case node.Style&yaml.TaggedStyle == 0 || node.Tag == "!!str":
		c.quote(text)
	case !fitsTag(literalOf(text), node.Tag):
		c.fail(node.Line, "is not a valid %s", node.Tag)
	default:
		c.out = append(c.out, literalOf(text)...)
	}
}

var number = regexp.MustCompile(`^-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?$`)

// literalOf is the JSON for an unquoted null, boolean or number, and empty for text. Whatever versions
// of YAML disagree on (no, 007, 0x1F, +1555, 12:30, dates) is text, exactly as it was written.
func literalOf(plain string) string {
	switch plain {
	case "", "~", "null", "Null", "NULL":
		return "null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.ToLower(plain)
	}
	if plain[0] > '9' || !number.MatchString(plain) {
		return ""
	}
	if strings.HasPrefix(strings.TrimPrefix(plain, "-"), ".") {
		return strings.Replace(plain, ".", "0.", 1)
	}
	return plain
}

func fitsTag(literal, tag string) bool {
	switch tag {
	case "!!bool":
		return literal == "true" || literal == "false"
	case "!!int":
		return number.MatchString(literal) && !strings.ContainsAny(literal, ".eE")
	case "!!float":
		return number.MatchString(literal)
	}
	return tag == "!!null" && literal == "null"
}

type member struct {
	name  string
	line  int
	value *yaml.Node
}

// members lists a mapping's keys. Its own win over merged ones, and an earlier merge over a later one.
func (c *converter) members(node *yaml.Node, depth int) []member {
	if !c.withinLimits(node.Line, depth*len(node.Content)/2+depth, depth) || !c.hasTextKeys(node) {
		return nil
	}
	lines := make(map[string]int, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		name := resolve(pair[0]).Value
		if first, seen := lines[name]; seen {
			c.path = append(c.path, step{name, -1})
			c.fail(pair[0].Line, "duplicate key; it is also on line %d", first)
			c.path = c.path[:len(c.path)-1]
		}
		lines[name] = pair[0].Line
	}
	all := make([]member, 0, len(lines))
	for pair := range slices.Chunk(node.Content, 2) {
		if key := resolve(pair[0]); key.Value != "<<" || key.Style != 0 {
			all = append(all, member{key.Value, pair[0].Line, pair[1]})
			continue
		}
		for _, each := range c.merged(pair[1], depth+1) {
			if _, seen := lines[each.name]; !seen {
				lines[each.name] = each.line
				all = append(all, each)
			}
		}
	}
	return all
}

func (c *converter) merged(node *yaml.Node, depth int) (all []member) {
	sources := []*yaml.Node{node}
	if list := resolve(node); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	for _, source := range sources {
		if resolve(source).Kind != yaml.MappingNode {
			c.fail(source.Line, "<< merges a mapping, or a list of mappings")
			break
		}
		all = append(all, c.members(resolve(source), depth)...)
	}
	return all
}

// hasTextKeys refuses {id} and {{auth.id}}, which YAML reads as mappings.
func (c *converter) hasTextKeys(node *yaml.Node) bool {
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		bare := node.Style&yaml.FlowStyle != 0 && yamltext.IsBlank(pair[1])
		switch {
		case bare && key.Kind == yaml.MappingNode:
			c.fail(key.Line, `put the placeholder in quotes, as in "{{auth.user_id}}"; without them YAML reads a mapping`)
		case bare && len(node.Content) == 2:
			c.fail(key.Line, `put the placeholder in quotes, as in "{%.80s}"; without them YAML reads a mapping`, key.Value)
		case bare:
			c.fail(key.Line, "a key inside { } has no value; put text with a comma in quotes, and a space after each colon")
		case key.Kind != yaml.ScalarNode:
			c.fail(key.Line, "a key must be text; put it in quotes")
		default:
			continue
		}
		return false
	}
	return true
}
