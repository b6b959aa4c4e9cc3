package output

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// YAML shows a call to the person who must approve it. Each value stays on its own line, and
// every character that could hide or reorder text appears as an escape.
func YAML(toolName string, arguments jsonvalue.Object) string {
	var text strings.Builder
	text.WriteString("tool: " + yamlString(toolName) + "\ninput:")
	writeYAML(&text, arguments, "  ", false)
	return text.String()
}

// writeYAML writes a value after a colon or, when inItem, after a dash, where its first line can follow at once.
func writeYAML(text *strings.Builder, value jsonvalue.Value, indent string, inItem bool) {
	lead := "\n" + indent
	if inItem {
		lead = " "
	}
	object, _ := value.(jsonvalue.Object)
	array, _ := value.(jsonvalue.Array)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		text.WriteString(lead + yamlString(key) + ":")
		writeYAML(text, object[key], indent+"  ", false)
		lead = indent
	}
	for _, item := range array {
		text.WriteString(lead + "-")
		writeYAML(text, item, indent+"  ", true)
		lead = indent
	}
	if s, ok := value.(string); ok {
		text.WriteString(" " + yamlString(s) + "\n")
	} else if len(object)+len(array) == 0 {
		text.WriteString(" " + string(jsonvalue.Encode(value)) + "\n")
	}
}

// yamlWords are read as booleans or null by some version of YAML.
var yamlWords = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}

func yamlString(s string) string {
	if isPlain(s) {
		return s
	}
	var text strings.Builder
	text.WriteByte('"')
	for _, r := range s {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			text.WriteString(`\` + `"\nrt`[i:i+1])
		case isVisible(r):
			text.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&text, `\U%08X`, r)
		default:
			fmt.Fprintf(&text, `\u%04X`, r)
		}
	}
	return text.String() + `"`
}

func isPlain(s string) bool {
	for i, r := range s {
		inside := unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(" _-./@,'()!?+", r)
		if !isVisible(r) || !unicode.IsLetter(r) && (i == 0 || !inside) {
			return false
		}
	}
	return s != "" && !strings.HasSuffix(s, " ") && !strings.Contains(s, "  ") && !slices.Contains(yamlWords, strings.ToLower(s))
}

func isVisible(r rune) bool {
	const blankBraille = '\u2800'
	return unicode.IsPrint(r) && r != blankBraille && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
