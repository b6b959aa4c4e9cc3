package configfile

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Write turns a document into a file, in yaml (the default) or json, that Read turns back into the same document.
func Write(document jsonvalue.Raw, format string) ([]byte, error) {
	if err := fault.OneOf(format, "yaml", "json"); err != nil {
		return nil, fault.Under("format", err)
	}
	root, wrong := parseJSON(document)
	if wrong != nil {
		return nil, errors.New(wrong.message)
	}
	// Converting also proves that the document is within the limits that Read applies.
	c := converter{fill: func(value string) (string, error) { return escape(value), nil }}
	if c.convert(root); len(c.mistakes) > 0 {
		return nil, fault.At(c.mistakes[0].path, "%s", c.mistakes[0].message)
	}
	if format == "json" {
		text := jsontext.Value(c.out)
		err := text.Indent(jsontext.WithIndent("  "))
		return append(text, '\n'), err
	}
	restyle(root, false)
	return yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false),
		yaml.WithLineWidth(-1), yaml.WithQuotePreference(yaml.QuoteDouble))
}

// restyle escapes text values, and drops the quotes that they do not need.
func restyle(node *yaml.Node, isKey bool) {
	for i, child := range node.Content {
		restyle(child, node.Kind == yaml.MappingNode && i%2 == 0)
	}
	if node.Style != yaml.DoubleQuotedStyle {
		return
	}
	if node.Tag = "!!str"; !isKey {
		node.Value = escape(node.Value)
	}
	first, _ := utf8.DecodeRuneInString(node.Value)
	switch {
	case !unicode.IsLetter(first) || strings.ContainsFunc(node.Value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }):
	case !strings.Contains(node.Value, "\n"):
		if !slices.Contains(reservedWords, strings.ToLower(node.Value)) {
			node.Style = 0
		}
	case !isKey && !strings.HasSuffix(node.Value, "\n\n"):
		node.Style = yaml.LiteralStyle
	}
}

// reservedWords are not text to some version of YAML.
var reservedWords = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
