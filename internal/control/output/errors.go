package output

import (
	"maps"
	"regexp"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// explaining matches the keys under which APIs say what went wrong.
var explaining = regexp.MustCompile(`(?i)^(error.*|messages?|msg|detail|title|reason|code|type|param|field|loc)$`)

// PickError keeps only the explanation from the JSON error body of a tool that has fields, as an
// API may send the whole record along with it.
func (s *Shaper) PickError(body tool.Result) tool.Result {
	if s.fields == nil || !body.JSON {
		return body
	}
	value, err := jsonvalue.Parse(body.Content)
	if err != nil {
		return tool.Result{}
	}
	keepExplanation(value)
	return tool.Result{Content: jsonvalue.Encode(value), JSON: true}
}

func keepExplanation(value jsonvalue.Value) {
	switch value := value.(type) {
	case jsonvalue.Array:
		for _, item := range value {
			keepExplanation(item)
		}
	case jsonvalue.Object:
		maps.DeleteFunc(value, func(key string, _ jsonvalue.Value) bool { return !explaining.MatchString(key) })
		for key, member := range value {
			// An object under "errors" has the names of the wrong inputs as its keys.
			if _, byInput := member.(jsonvalue.Object); !byInput || key != "errors" {
				keepExplanation(member)
			}
		}
	}
}
