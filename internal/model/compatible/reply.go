package compatible

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type chunk struct {
	Choices []struct {
		Delta struct {
			Content          jsonvalue.Value    `json:"content"`
			Refusal          string             `json:"refusal"`
			Reasoning        string             `json:"reasoning"`
			ReasoningContent string             `json:"reasoning_content"`
			ReasoningDetails []jsonvalue.Object `json:"reasoning_details"`
			ToolCalls        []jsonvalue.Raw    `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string           `json:"finish_reason"`
		Error        jsonvalue.Object `json:"error"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		Details          struct {
			CachedTokens int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
}

type callPiece struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string        `json:"name"`
		Arguments jsonvalue.Raw `json:"arguments"`
	} `json:"function"`
}

type call struct {
	id, name  string
	arguments strings.Builder
	unknown   map[string]jsonvalue.Raw
}

// reply joins the chunks of a stream.
type reply struct {
	text, reasoning, refusal strings.Builder
	reasoningField           string
	details                  []jsonvalue.Object
	calls                    []*call
	latest                   map[int]*call
	finishReason             string
	usage                    model.Usage
}

func (r *reply) Add(data []byte, emit func(model.Delta)) error {
	var c chunk
	if err := jsonvalue.Load(data, &c); err != nil {
		return err
	}
	if c.Usage != nil {
		r.usage = model.Usage{
			InputTokens: c.Usage.PromptTokens, CachedTokens: c.Usage.Details.CachedTokens, OutputTokens: c.Usage.CompletionTokens,
		}
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	if choice.Error != nil {
		return wire.Failure(0, jsonvalue.Encode(choice.Error))
	}
	r.finishReason = cmp.Or(choice.FinishReason, r.finishReason)
	if choice.Delta.ReasoningContent != "" {
		r.reasoningField = "reasoning_content"
	} else if choice.Delta.Reasoning != "" {
		r.reasoningField = "reasoning"
	}
	for _, detail := range choice.Delta.ReasoningDetails {
		r.addDetail(detail)
	}
	delta := readContent(choice.Delta.Content)
	delta.Reasoning += cmp.Or(choice.Delta.ReasoningContent, choice.Delta.Reasoning)
	r.refusal.WriteString(choice.Delta.Refusal)
	r.text.WriteString(delta.Text)
	r.reasoning.WriteString(delta.Reasoning)
	emit(delta)
	for _, piece := range choice.Delta.ToolCalls {
		if err := r.addCall(piece); err != nil {
			return err
		}
	}
	return nil
}

// readContent takes text, or a list of pieces of which some may be thinking.
func readContent(content jsonvalue.Value) (delta model.Delta) {
	delta.Text, _ = content.(string)
	pieces, _ := content.(jsonvalue.Array)
	for _, item := range pieces {
		piece, _ := item.(jsonvalue.Object)
		delta.Text += readContent(piece["text"]).Text
		delta.Reasoning += readContent(piece["thinking"]).Text
	}
	return delta
}

// addDetail joins the fragments of a block, since its signature is over the whole text. A block ends
// with its signature, or where the type or the index changes.
func (r *reply) addDetail(fragment jsonvalue.Object) {
	var last jsonvalue.Object
	if n := len(r.details); n > 0 {
		last = r.details[n-1]
	}
	signature, _ := last["signature"].(string)
	if last == nil || signature != "" || fragment["data"] != nil ||
		!reflect.DeepEqual(last["type"], fragment["type"]) || !reflect.DeepEqual(last["index"], fragment["index"]) {
		r.details = append(r.details, fragment)
		return
	}
	for name, value := range fragment {
		if name == "text" || name == "summary" {
			last[name] = readContent(last[name]).Text + readContent(value).Text
		} else if value != nil {
			last[name] = value
		}
	}
}

func (r *reply) addCall(raw jsonvalue.Raw) error {
	var (
		piece   callPiece
		members map[string]jsonvalue.Raw
	)
	if err := cmp.Or(jsonvalue.Load(raw, &piece), jsonvalue.Load(raw, &members)); err != nil {
		return err
	}
	arguments := ""
	if jsonvalue.Load(piece.Function.Arguments, &arguments) != nil {
		arguments = string(piece.Function.Arguments) // an object where a string belongs
	}
	current := r.latest[piece.Index]
	if current == nil || current.isFollowedBy(piece, arguments) {
		if r.latest == nil {
			r.latest = map[int]*call{}
		}
		current = &call{unknown: map[string]jsonvalue.Raw{}}
		r.calls, r.latest[piece.Index] = append(r.calls, current), current
	}
	current.id, current.name = cmp.Or(current.id, piece.ID), cmp.Or(current.name, piece.Function.Name)
	current.arguments.WriteString(arguments)
	maps.DeleteFunc(members, func(name string, value jsonvalue.Raw) bool {
		return name == "index" || name == "id" || name == "type" || name == "function" || string(value) == "null"
	})
	maps.Copy(current.unknown, members)
	return nil
}

// isFollowedBy reports whether a piece with this call's index starts another call, since some
// servers give every call the index 0, and some no id either.
func (c *call) isFollowedBy(piece callPiece, arguments string) bool {
	if piece.Function.Name == "" || c.name == "" {
		return false
	}
	return piece.ID != "" && piece.ID != c.id || piece.Function.Name != c.name ||
		strings.HasSuffix(c.arguments.String(), "}") && strings.HasPrefix(arguments, "{") && json.Valid([]byte(c.arguments.String()))
}

// stops lacks error, abort and whatever else a server may say of a reply that it gave up.
var stops = map[string]model.Stop{
	"stop": model.StopEnd, "stop_sequence": model.StopEnd, "end": model.StopEnd, "end_turn": model.StopEnd,
	"eos": model.StopEnd, "eos_token": model.StopEnd, "complete": model.StopEnd,
	"tool_calls": model.StopCalls, "tool_call": model.StopCalls, "tool_use": model.StopCalls, "function_call": model.StopCalls,
	"length": model.StopLength, "max_tokens": model.StopLength, "model_length": model.StopLength,
	"content_filter": model.StopRefused, "refusal": model.StopRefused, "safety": model.StopRefused, "sensitive": model.StopRefused,
}

func (r *reply) Response() (response model.Response, reason string) {
	if r.refusal.Len() > 0 {
		return model.Response{Stop: model.StopRefused}, r.refusal.String()
	}
	var parts []model.Part
	if r.reasoning.Len() > 0 {
		parts = append(parts, model.Part{Type: model.PartReasoning, Text: r.reasoning.String(), Opaque: r.reasoningField})
	}
	if len(r.details) > 0 {
		parts = append(parts, model.Part{Type: model.PartReasoning, Opaque: string(jsonvalue.Encode(r.details))})
	}
	if r.text.Len() > 0 {
		parts = append(parts, model.Part{Type: model.PartText, Text: r.text.String()})
	}
	for _, c := range r.calls {
		part := model.Part{Type: model.PartCall, Call: &model.Call{ID: c.id, Name: c.name, Arguments: c.arguments.String()}}
		if len(c.unknown) > 0 {
			part.Opaque = string(jsonvalue.Encode(c.unknown))
		}
		parts = append(parts, part)
	}
	return model.Response{Message: model.Message{Parts: parts}, Stop: stops[strings.ToLower(r.finishReason)], Usage: r.usage}, r.finishReason
}
