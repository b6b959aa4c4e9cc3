package anthropic

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	defaultMaxTokens = 8192
	leastBudget      = 1024
)

var aboutThinking = regexp.MustCompile(`(?i)adaptive|thinking(\.\w|:| is not)|support.*thinking`)

// thinking is the opaque data of a reasoning part.
type thinking struct {
	// Prefix is the digest of all that came before. The block is refused once any of that changes.
	Prefix string        `json:"prefix"`
	Block  jsonvalue.Raw `json:"block"`
}

type turn struct {
	Role    model.Role      `json:"role"`
	Content jsonvalue.Array `json:"content"`
}

// transcript keeps a running digest of what it is given.
type transcript struct {
	turns  []turn
	digest hash.Hash
}

func (t *transcript) prefix() string { return hex.EncodeToString(t.digest.Sum(nil)[:16]) }

func (t *transcript) add(message model.Message) {
	role, prefix := model.RoleUser, t.prefix()
	if message.Role == model.RoleAssistant {
		role = model.RoleAssistant
	}
	for _, part := range message.Parts {
		block := encodeBlock(part, prefix)
		if block == nil {
			continue
		}
		if len(t.turns) == 0 || t.turns[len(t.turns)-1].Role != role {
			t.turns = append(t.turns, turn{Role: role})
		}
		last := &t.turns[len(t.turns)-1]
		last.Content = append(last.Content, block)
		t.digest.Write(append(jsonvalue.Encode(block), role...))
	}
}

func encodeBlock(part model.Part, prefix string) jsonvalue.Value {
	switch part.Type {
	case model.PartReasoning:
		var signed thinking
		if jsonvalue.Load([]byte(part.Opaque), &signed) == nil && signed.Prefix == prefix {
			return signed.Block
		}
	case model.PartCall:
		return jsonvalue.Object{"type": "tool_use", "id": part.Call.ID, "name": part.Call.Name, "input": jsonvalue.Raw(part.Call.Arguments)}
	case model.PartResult:
		return jsonvalue.Object{
			"type": "tool_result", "tool_use_id": part.Result.CallID, "content": encodeResult(part.Result), "is_error": part.Result.IsError,
		}
	case model.PartText:
		if strings.TrimSpace(part.Text) != "" {
			return jsonvalue.Object{"type": "text", "text": part.Text}
		}
	}
	return nil
}

func encodeResult(result *model.Result) jsonvalue.Value {
	if len(result.Images) == 0 {
		return result.Content
	}
	blocks := []jsonvalue.Object{{"type": "text", "text": result.Content}}
	for _, image := range result.Images {
		source := jsonvalue.Object{"type": "base64", "media_type": image.ContentType, "data": image.Base64()}
		blocks = append(blocks, jsonvalue.Object{"type": "image", "source": source})
	}
	return blocks
}

// encode also returns the prefix that the reply's thinking will be bound to.
func encode(request wire.Request) (body jsonvalue.Object, prefix string) {
	history := transcript{digest: sha256.New()}
	history.digest.Write(jsonvalue.Encode(jsonvalue.Array{request.System, request.Declarations}))
	for _, message := range request.Messages {
		history.add(message)
	}
	maxTokens := cmp.Or(request.MaxTokens, defaultMaxTokens)
	body = jsonvalue.Object{"model": request.Model, "messages": history.turns, "max_tokens": maxTokens, "stream": true}
	// The previous user turn ended the previous request, so a mark there finds its cache entry
	// however many blocks the last step added.
	for _, i := range []int{len(history.turns) - 1, len(history.turns) - 3} {
		if i >= 0 && history.turns[i].Role == model.RoleUser {
			markLast(history.turns[i].Content)
		}
	}
	if strings.TrimSpace(request.System) != "" {
		body["system"] = markLast(jsonvalue.Array{jsonvalue.Object{"type": "text", "text": request.System}})
	}
	if len(request.Declarations) > 0 {
		tools := make(jsonvalue.Array, len(request.Declarations))
		for i, declaration := range request.Declarations {
			tools[i] = declaration
		}
		tools[len(tools)-1], _ = jsonvalue.Parse(request.Declarations[len(tools)-1])
		body["tools"] = markLast(tools)
		if request.NoMoreTools {
			body["tool_choice"] = jsonvalue.Object{"type": "none"}
		} else if !request.ParallelCalls {
			body["tool_choice"] = jsonvalue.Object{"type": "auto", "disable_parallel_tool_use": true}
		}
	}
	switch {
	case request.Reasoning && request.Refusals(aboutThinking) == 0:
		body["thinking"] = jsonvalue.Object{"type": "adaptive", "display": "summarized"}
	case request.Reasoning && request.Refusals(aboutThinking) == 1 && maxTokens > leastBudget:
		// Older models think only within a budget.
		body["thinking"] = jsonvalue.Object{"type": "enabled", "budget_tokens": max(maxTokens/2, leastBudget)}
	case request.Temperature != nil:
		body["temperature"] = *request.Temperature
	}
	return body, history.prefix()
}

func markLast(blocks jsonvalue.Array) jsonvalue.Array {
	if last, ok := blocks[len(blocks)-1].(jsonvalue.Object); ok {
		last["cache_control"] = jsonvalue.Object{"type": "ephemeral"}
	}
	return blocks
}
