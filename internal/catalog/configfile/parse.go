package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/toolcrib/toolcrib/internal/util/yamltext"
)

var (
	errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	errTooMany = fmt.Errorf("the file has more than the limit of %d values", maxValues)
)

// parse reads JSON with a JSON parser, as YAML's refuses some of it, such as escaped emoji.
func parse(name string, text []byte) (*yaml.Node, *mistake) {
	if yamltext.Separators(text) > 2*maxValues {
		return nil, &mistake{message: errTooMany.Error()}
	}
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, &mistake{message: "the file is empty"}
	case bytes.HasPrefix(start, []byte("```")):
		return nil, &mistake{message: "the file starts with a Markdown code fence; remove the ``` lines"}
	}
	if root, wrong := parseJSON(text); wrong == nil || strings.EqualFold(filepath.Ext(name), ".json") {
		return root, wrong
	}
	return parseYAML(text)
}

func parseYAML(text []byte) (*yaml.Node, *mistake) {
	root, second, err := yamltext.Load(text, yaml.WithPlugin(loaderlimits.New(
		loaderlimits.DepthFunc(func(depth int, _ *loaderlimits.DepthContext) error {
			if depth > maxDepth {
				return errTooDeep
			}
			return nil
		}))))
	switch {
	case err != nil:
		return nil, explainYAML(text, err)
	case second != nil:
		return nil, &mistake{
			line: second.Line, message: "a second YAML document starts here; a config file holds one, so remove the --- and join the lists",
		}
	case root == nil:
		return nil, &mistake{message: "the file is empty"}
	}
	return root, nil
}

func explainYAML(text []byte, err error) *mistake {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &mistake{message: "not valid YAML: " + err.Error()}
	}
	wrong := &mistake{line: yamltext.LineOf(text, failure), message: "not valid YAML: " + failure.Message}
	if start := failure.ContextMark.Line; start > 0 && start != wrong.line {
		wrong.message += fmt.Sprintf(" (%s that starts on line %d)", failure.ContextMsg, start)
	}
	if advice := yamltext.NoBreakAdvice(text, wrong.line); advice != "" {
		wrong.message += advice
		return wrong
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; number == wrong.line && !strings.Contains(failure.Message, errTooDeep.Error()) {
			wrong.message += syntaxAdvice(string(line))
		}
	}
	return wrong
}

func syntaxAdvice(line string) string {
	content := strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(content, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(content, "\u00a0"):
		return "; this line has a no-break space where a plain one may be meant"
	case strings.Contains(content, `\`) && strings.Contains(content, `"`):
		return "; put text with backslashes in single quotes"
	case strings.Contains(content, "{"):
		return "; put a value with a {placeholder} or a ${VARIABLE} in quotes"
	case strings.Count(content, ": ") > 1:
		return "; put text with a colon in quotes"
	}
	return ""
}

// jsonParser builds the same tree from JSON that the YAML library builds from YAML.
type jsonParser struct {
	decoder       *jsontext.Decoder
	text          []byte
	line, counted int
}

func parseJSON(text []byte) (*yaml.Node, *mistake) {
	// The converter reports duplicate keys, with both their lines.
	p := jsonParser{decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), text: text, line: 1}
	root, err := p.value()
	if err == nil {
		if _, err = p.token(); errors.Is(err, io.EOF) {
			return root, nil
		}
		return nil, &mistake{line: p.line, message: "not valid JSON: there is more text after the document"}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, &mistake{line: yamltext.LineAt(text, int(syntax.ByteOffset)),
			message: "not valid JSON: " + syntax.Err.Error() + jsonAdvice(text[syntax.ByteOffset:])}
	}
	return nil, &mistake{line: p.line, message: err.Error()}
}

func jsonAdvice(rest []byte) string {
	switch {
	case bytes.HasPrefix(rest, []byte("/")):
		return "; JSON has no comments"
	case bytes.HasPrefix(rest, []byte(",")):
		return "; JSON allows no comma after the last item"
	}
	return ""
}

func (p *jsonParser) token() (jsontext.Token, error) {
	token, err := p.decoder.ReadToken()
	offset := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.text[p.counted:offset], []byte("\n"))
	p.counted = offset
	return token, err
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	case '"':
		node.Style, node.Value = yaml.DoubleQuotedStyle, token.String()
		return node, nil
	default:
		node.Value = token.String()
		return node, nil
	}
	if p.decoder.StackDepth() > maxDepth {
		return nil, errTooDeep
	}
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		child, err := p.value()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = p.token()
	return node, err
}
