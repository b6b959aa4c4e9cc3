package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// sound returns the history that [Request] promises, and leaves the original alone.
func sound(history []model.Message, keep func(model.Message) (opaque, ids bool)) []model.Message {
	var out []model.Message
	for i, message := range history {
		if message.Role == model.RoleTool {
			continue
		}
		opaque, ids := keep(message)
		message = replayable(message, opaque)
		calls := message.Calls()
		if len(calls) == 0 && strings.TrimSpace(message.Text()) == "" {
			continue
		}
		if out = append(out, message); len(calls) == 0 {
			continue
		}
		results := answer(calls, history[i+1:])
		if out = append(out, results); !ids {
			makePortable(slices.Concat(message.Parts, results.Parts))
		}
	}
	return out
}

// portableID has the one form that every provider takes: nine letters or digits.
func portableID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

func makePortable(parts []model.Part) {
	for _, part := range parts {
		if part.Call != nil {
			part.Call.ID = portableID(part.Call.ID)
		} else if part.Result != nil {
			part.Result.CallID = portableID(part.Result.CallID)
		}
	}
}

var illegalInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func replayable(message model.Message, own bool) model.Message {
	parts := make([]model.Part, 0, len(message.Parts))
	for _, part := range message.Parts {
		if !own {
			part.Opaque = ""
		}
		switch {
		case part.Call != nil:
			// Providers refuse a history with the malformed calls that their own models write.
			call := *part.Call
			call.Name = fmt.Sprintf("%.64s", cmp.Or(illegalInName.ReplaceAllString(call.Name, "_"), "unnamed"))
			if value, _ := jsonvalue.Parse([]byte(call.Arguments)); !isObject(value) {
				call.Arguments = "{}"
			}
			part.Call = &call
		case part.Opaque == "" && (part.Type != model.PartText || part.Text == ""):
			continue
		}
		parts = append(parts, part)
	}
	message.Parts = parts
	return message
}

func isObject(value jsonvalue.Value) bool {
	_, ok := value.(jsonvalue.Object)
	return ok
}

// answer gathers the calls' results from the messages before the next assistant message.
func answer(calls []model.Call, later []model.Message) model.Message {
	found := map[string]model.Result{}
	for _, message := range later {
		if message.Role == model.RoleAssistant {
			break
		}
		for _, result := range message.Results() {
			found[result.CallID] = result
		}
	}
	results := make([]model.Result, len(calls))
	for i, call := range calls {
		var ok bool
		if results[i], ok = found[call.ID]; !ok {
			results[i] = model.Result{CallID: call.ID, Content: "This call has no result; whether it ran is not known.", IsError: true}
		}
	}
	return model.ResultMessage(results...)
}
