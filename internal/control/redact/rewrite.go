package redact

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// span is a range of bytes and what to put in its place.
type span struct {
	start, end int
	mask       string
}

// finder appends what it finds in text. In JSON, key names the member that text is the value of.
type finder func(found []span, text, key []byte) []span

func rewrite(result tool.Result, find finder) tool.Result {
	if result.JSON {
		result.Content = rewriteJSON(result.Content, find)
	} else if found := findDecoded(result.Content, nil, find); len(found) > 0 {
		result.Content = apply(result.Content, found)
	}
	return result
}

// apply returns a copy of text with the spans masked. Spans that overlap share the first one's mask.
func apply(text []byte, found []span) []byte {
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	masked, done := make([]byte, 0, len(text)), 0
	for _, each := range found {
		if each.start >= done {
			masked = append(append(masked, text[done:each.start]...), each.mask...)
		}
		done = max(done, each.end)
	}
	return append(masked, text[done:]...)
}

func rewriteJSON(content []byte, find finder) []byte {
	var out, key []byte
	var keys renamer
	done := 0
	for token := range scalars(content) {
		text, context := token.text(content), key
		if token.isKey {
			key, context = text, nil
		} else if !token.isMember {
			context = nil
		}
		found := findDecoded(text, context, find)
		if len(found) == 0 {
			continue
		}
		masked := apply(text, found)
		if token.isKey {
			masked = keys.rename(content, text, masked)
		}
		if out == nil {
			out = make([]byte, 0, len(content)+len(tool.Mask))
		}
		out, _ = jsontext.AppendQuote(append(out, content[done:token.start]...), masked) // Broken UTF-8 becomes U+FFFD.
		done = token.end
	}
	if out == nil {
		return content
	}
	return append(out, content[done:]...)
}

// scalar is a string, with its quotes, or a number in a JSON text.
type scalar struct {
	start, end      int
	escaped         bool
	isKey, isMember bool
}

func (s scalar) text(content []byte) []byte {
	switch {
	case content[s.start] != '"':
		return content[s.start:s.end]
	case s.escaped:
		return Unescape(content[s.start+1 : s.end-1])
	}
	return content[s.start+1 : s.end-1]
}

// scalars yields the strings and numbers of valid JSON. It is several times quicker than a decoder,
// which would check the syntax again.
func scalars(content []byte) iter.Seq[scalar] {
	return func(yield func(scalar) bool) {
		isMember := false
		for i := 0; i < len(content); {
			token := scalar{start: i, isMember: isMember}
			switch c := content[i]; {
			case c == '"':
				for i++; i < len(content) && content[i] != '"'; i++ {
					if content[i] == '\\' {
						token.escaped = true
						i++
					}
				}
				if i++; i > len(content) {
					return
				}
				token.isKey = at(content, skip(content, i, space)) == ':'
			case c == '-' || digit.has(c):
				i = skip(content, i, numeric)
			default:
				isMember = c == ':' || isMember && space.has(c)
				i++
				continue
			}
			if token.end = i; !yield(token) {
				return
			}
		}
	}
}

// Texts yields each key, string and number of valid JSON, decoded.
func Texts(content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for token := range scalars(content) {
			if !yield(token.text(content)) {
				return
			}
		}
	}
}

// renamer keeps masked keys apart, since an object with two keys named [email] is not valid.
type renamer struct {
	taken map[string]bool
	given map[string][]byte
	count map[string]int
}

func (r *renamer) rename(content, original, masked []byte) []byte {
	if r.taken == nil {
		*r = renamer{map[string]bool{}, map[string][]byte{}, map[string]int{}}
		for token := range scalars(content) {
			if token.isKey {
				r.taken[string(token.text(content))] = true
			}
		}
	}
	if name, ok := r.given[string(original)]; ok {
		return name
	}
	masked = bytes.ToValidUTF8(masked, []byte("\uFFFD"))
	name := masked
	for r.taken[string(name)] {
		r.count[string(masked)]++
		name = fmt.Appendf(nil, "%s %d", masked, r.count[string(masked)]+1)
	}
	r.taken[string(name)], r.given[string(original)] = true, name
	return name
}
