package redact

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding is a way of escaping text that could hide a match.
type encoding struct {
	marker byte
	// read appends what the escape at the start of text stands for, and returns its length, or 0.
	read func(out, text []byte) ([]byte, int)
}

var (
	jsonEscapes    = encoding{'\\', readJSONEscape}
	percentEscapes = encoding{'%', readPercentEscape}
	// layers are undone in this order: JSON quoted inside JSON, then a URL.
	layers = []encoding{jsonEscapes, jsonEscapes, percentEscapes}
)

// Unescape returns a copy of text with its JSON escapes decoded. Any other backslash stays.
func Unescape(text []byte) []byte { return jsonEscapes.decode(make([]byte, 0, len(text)), text) }

// decode appends the decoded text to out. As that is never longer, out may be text[:0].
func (e encoding) decode(out, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, e.marker)
		if i < 0 {
			return append(out, text...)
		}
		var size int
		if out, size = e.read(append(out, text[:i]...), text[i:]); size == 0 {
			out, size = append(out, e.marker), 1
		}
		text = text[i+size:]
	}
}

// origins returns, for each offset in the decoded text, the offset in text that it came from.
func (e encoding) origins(text []byte) []int {
	origins := make([]int, 0, len(text)+1)
	scratch := make([]byte, 0, utf8.UTFMax)
	for i := 0; i < len(text); {
		width, size := 1, 1
		if text[i] == e.marker {
			if decoded, n := e.read(scratch, text[i:]); n > 0 {
				width, size = len(decoded), n
			}
		}
		for range width {
			origins = append(origins, i)
		}
		i += size
	}
	return append(origins, len(text))
}

// findDecoded looks in text as it stands and under each layer of escapes.
func findDecoded(text, key []byte, find finder) []span {
	if !escaped(text) {
		return find(nil, text, key)
	}
	return findUnder(layers, text, key, find)
}

func escaped(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 || bytes.IndexByte(text, '%') >= 0
}

func findUnder(layers []encoding, text, key []byte, find finder) []span {
	found := find(nil, text, key)
	for i, layer := range layers {
		decoded := layer.decode(nil, text)
		if len(decoded) == len(text) {
			continue
		}
		if deeper := findUnder(layers[i+1:], decoded, key, find); len(deeper) > 0 {
			origins := layer.origins(text)
			for _, each := range deeper {
				found = append(found, span{origins[each.start], origins[each.end], each.mask})
			}
		}
		break
	}
	return found
}

func readJSONEscape(out, text []byte) ([]byte, int) {
	if i := strings.IndexByte(`"\/bfnrt`, at(text, 1)); i >= 0 {
		return append(out, "\"\\/\b\f\n\r\t"[i]), 2
	}
	first, ok := readCodeUnit(text)
	if !ok {
		return out, 0
	}
	if second, ok := readCodeUnit(text[6:]); ok {
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return utf8.AppendRune(out, pair), 12
		}
	}
	return utf8.AppendRune(out, first), 6
}

func readCodeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

func readPercentEscape(out, text []byte) ([]byte, int) {
	if !hexadecimal.has(at(text, 1)) || !hexadecimal.has(at(text, 2)) {
		return out, 0
	}
	var decoded [1]byte
	_, _ = hex.Decode(decoded[:], text[1:3])
	return append(out, decoded[0]), 3
}
