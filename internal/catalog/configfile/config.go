// Package configfile reads and writes the config file as text. It knows nothing of the objects inside.
package configfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/yamltext"
)

// MaxBytes is the size limit of a file, before and after its aliases and variables are filled in.
const MaxBytes = 64 << 20

const (
	maxValues   = 4_000_000
	maxDepth    = 100
	maxReported = 20
)

// File is a config file that has been read.
type File struct {
	name     string
	root     *yaml.Node
	document jsonvalue.Raw
}

// Read parses YAML or JSON and fills each ${NAME} in a value from lookup. A filled value is text,
// unless it is tagged as in `!!int ${NAME}`. Errors are lines of `file:line: field: message`.
func Read(name string, data []byte, lookup func(string) (string, bool)) (*File, error) {
	return read(name, data, func(variable, _ string) (string, bool) { return lookup(variable) })
}

// ReadLeniently is Read with a stand-in for each variable that is not set: a host that ends in suffix, or as much of an
// address as fits its place.
func ReadLeniently(name string, data []byte, lookup func(string) (string, bool), suffix string) (*File, error) {
	return read(name, data, func(variable, before string) (string, bool) {
		value, set := lookup(variable)
		host := strings.Trim(strings.ReplaceAll(strings.ToLower(variable), "_", "-"), "-") + suffix
		switch {
		case set:
			return value, true
		case before == "":
			return "https://" + host, true
		case strings.HasSuffix(before, ":") && strings.Count(before, "/") == 2:
			return "1", true
		}
		return host, true
	})
}

func read(name string, data []byte, lookup func(name, before string) (string, bool)) (*File, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MB", name, MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if line := yamltext.UnreadableLine(text); line > 0 {
		return nil, report(name, mistake{line: line, message: "the text is not UTF-8; save the file as UTF-8"})
	}
	root, wrong := parse(name, text)
	if wrong != nil {
		return nil, report(name, *wrong)
	}
	c := converter{fill: func(value string) (string, error) { return fill(value, lookup) }}
	if c.convert(root); len(c.mistakes) > 0 {
		return nil, report(name, c.mistakes...)
	}
	return &File{name: name, root: root, document: c.out}, nil
}

// JSON is the file's content, with keys in their written order.
func (f *File) JSON() jsonvalue.Raw { return f.document }

// Locate gives each of a fault.Fields its line in the file. Any other error is returned as it is.
func (f *File) Locate(err error) error {
	fields, ok := errors.AsType[fault.Fields](err)
	if !ok {
		return err
	}
	mistakes := make([]mistake, len(fields))
	for i, field := range fields[:min(len(fields), maxReported)] {
		line, node := find(f.root, f.root.Line, field.Path)
		mistakes[i] = mistake{line, field.Path, field.Message + typeAdvice(node, field.Message)}
	}
	return report(f.name, mistakes...)
}

// find follows a path as far as it exists. It returns the last line reached and, if the path exists, its node.
func find(node *yaml.Node, line int, path string) (int, *yaml.Node) {
	node = resolve(node)
	if path = strings.TrimPrefix(path, "."); path == "" {
		return line, node
	}
	if node.Kind == yaml.SequenceNode {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && 0 <= i && i < len(node.Content) {
			return find(node.Content[i], node.Content[i].Line, rest)
		}
	}
	if node.Kind != yaml.MappingNode {
		return line, nil
	}
	// A key can hold dots, or be digits that the path shows as an index, so the longest match wins.
	var best member
	remaining := path
	for _, each := range new(converter).members(node, 0) {
		for _, spelling := range []string{each.name, "[" + each.name + "]"} {
			if rest, ok := strings.CutPrefix(path, spelling); ok && len(rest) < len(remaining) && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				best, remaining = each, rest
			}
		}
	}
	if best.value == nil {
		return line, nil
	}
	return find(best.value, best.line, remaining)
}

func typeAdvice(node *yaml.Node, message string) string {
	wantsScalar := strings.HasPrefix(message, "must be") && (strings.Contains(message, "number") || strings.Contains(message, "true or false"))
	if node == nil || !wantsScalar || !strings.HasPrefix(node.Value, "${") || node.Style&yaml.TaggedStyle != 0 {
		return ""
	}
	return "; a variable is text unless YAML tags it, as in !!int ${NAME}, !!float ${NAME} or !!bool ${NAME}"
}

type mistake struct {
	line          int
	path, message string
}

func report(name string, mistakes ...mistake) error {
	var lines []string
	for _, each := range mistakes[:min(len(mistakes), maxReported)] {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", name, max(each.line, 1), fault.At(each.path, "%s", each.message)))
	}
	if rest := len(mistakes) - maxReported; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return errors.New(strings.Join(lines, "\n"))
}
