package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// notesOn returns the text that follows a result. A step reads the result as data, so its notes are warnings instead.
func (c *call) notesOn(result tool.Result) string {
	var text strings.Builder
	for _, note := range result.Notes {
		blocks := func(shaping catalog.Shaping) bool { return shaping.Blocked(tool.Result{Content: []byte(note)}) }
		if slices.ContainsFunc(c.tool.Shapings, blocks) {
			note = "This may not be the whole answer. A note on it is withheld, as it matches a blocked pattern."
		}
		if note = c.sanitise(note); c.state.Caller.Step != "" {
			c.warn("%s", note)
		} else {
			text.WriteString(noted(note))
		}
	}
	return text.String()
}

func noted(note string) string { return "\n\n[" + note + "]" }

// withoutText is a result as its server described it, for the output schema.
func withoutText(result jsonvalue.Value) jsonvalue.Value {
	members, _ := result.(jsonvalue.Object)
	if members[tool.TextMember] == nil {
		return result
	}
	members = maps.Clone(members)
	delete(members, tool.TextMember)
	return members
}
