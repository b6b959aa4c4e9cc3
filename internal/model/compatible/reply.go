package compatible

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type chunk struct {
	Choices []struct {
		Delta struct {
			Content          string          `json:"content"`
			Refusal          string          `json:"refusal"`
			Reasoning        string          `json:"reasoning"`
			ReasoningContent string          `json:"reasoning_content"`
			ToolCalls        []jsonvalue.Raw `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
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
	started         bool
	text, reasoning strings.Builder
	reasoningField  string
	calls           []*call
	latest          map[int]*call
	finishReason    string
	usage           model.Usage
}

func (r *reply) add(raw string, emit func(model.Delta)) error {
	var c chunk
	if err := jsonvalue.Load([]byte(raw), &c); err != nil {
		return err
	}
	if c.Usage != nil {
		r.usage = model.Usage{InputTokens: c.Usage.PromptTokens, CachedTokens: c.Usage.Details.CachedTokens, OutputTokens: c.Usage.CompletionTokens}
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	r.started, r.finishReason = true, cmp.Or(choice.FinishReason, r.finishReason)
	if choice.Delta.ReasoningContent != "" {
		r.reasoningField = "reasoning_content"
	}
	delta := model.Delta{Text: choice.Delta.Content + choice.Delta.Refusal, Reasoning: cmp.Or(choice.Delta.ReasoningContent, choice.Delta.Reasoning)}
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

var stops = map[string]model.Stop{"length": model.StopLength, "content_filter": model.StopRefused}

func (r *reply) response() (model.Response, error) {
	if !r.started {
		return model.Response{}, &model.Error{Message: "the reply is not a Chat Completions stream; base_url usually ends in /v1"}
	}
	var parts []model.Part
	if r.reasoning.Len() > 0 {
		parts = append(parts, model.Part{Type: model.PartReasoning, Text: r.reasoning.String(), Opaque: cmp.Or(r.reasoningField, "reasoning")})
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
	return model.Response{Message: model.Message{Parts: parts}, Stop: cmp.Or(stops[r.finishReason], model.StopEnd), Usage: r.usage}, nil
}
