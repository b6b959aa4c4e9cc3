// Package yamltext holds the first steps of reading a hand-written file, which config files and
// OpenAPI specs share. Each reader has its own limits and words its own errors.
package yamltext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// LineAt is the number of the line that holds a byte, counted from 1.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

// UnreadableLine is the first line with a NUL or a byte that is not UTF-8, or 0 when there is none.
func UnreadableLine(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return number
		}
	}
	return 0
}

// Separators counts what separates values. A tree takes far more memory than its text, so count before [Load].
func Separators(text []byte) int {
	return bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("- "))
}

// Load returns the root of the first document that is not blank, if any, and stops at a second one.
func Load(text []byte, options ...yaml.Option) (root, second *yaml.Node, err error) {
	loader, err := yaml.NewLoader(bytes.NewReader(text), options...)
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 || IsBlank(document.Content[0]) {
			continue
		}
		if root != nil {
			return root, &document, nil
		}
		root = document.Content[0]
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	return root, nil, nil
}

// IsBlank reports whether nothing at all was written for a value.
func IsBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 && node.Value == ""
}

// LineOf is the line of a failure of [Load], some of which have only an offset.
func LineOf(text []byte, failure *yaml.LoadError) int {
	if failure.Mark.Line == 0 {
		return LineAt(text, failure.Mark.Index)
	}
	return failure.Mark.Line
}

// NoBreakAdvice names a no-break space after a colon, which fails only a line or more later. It is
// empty when there is none up to the line that failed.
func NoBreakAdvice(text []byte, line int) string {
	if i := bytes.Index(text, []byte(":\u00a0")); i >= 0 && LineAt(text, i) <= line {
		return fmt.Sprintf("; line %d has a no-break space after a colon", LineAt(text, i))
	}
	return ""
}
