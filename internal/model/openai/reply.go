package openai

import (
	"cmp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type event struct {
	Type     string        `json:"type"`
	Delta    string        `json:"delta"`
	Item     jsonvalue.Raw `json:"item"`
	Response struct {
		Status     string        `json:"status"`
		Error      jsonvalue.Raw `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// reply joins the events of a stream.
type reply struct {
	response model.Response
	// open counts the items that have begun and not ended.
	open    int
	refused bool
	reason  string
}

func (r *reply) Add(data []byte, emit func(model.Delta)) error {
	var e event
	if err := jsonvalue.Load(data, &e); err != nil {
		return err
	}
	switch e.Type {
	case "response.output_text.delta":
		emit(model.Delta{Text: e.Delta})
	case "response.refusal.delta", "response.refusal.done":
		r.refused = true
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		emit(model.Delta{Reasoning: e.Delta})
	case "response.output_item.added":
		r.open++
	case "response.output_item.done":
		r.open--
		part, err := decodeItem(e.Item)
		if part.Type != "" {
			r.response.Message.Parts = append(r.response.Message.Parts, part)
		}
		return err
	case "response.completed", "response.incomplete":
		usage := e.Response.Usage
		r.response.Usage = model.Usage{InputTokens: usage.Input, CachedTokens: usage.Details.Cached, OutputTokens: usage.Output}
		r.reason = cmp.Or(e.Response.Incomplete.Reason, e.Response.Status, strings.TrimPrefix(e.Type, "response."))
	case "response.failed":
		return wire.Failure(0, e.Response.Error)
	}
	return nil
}

var stops = map[string]model.Stop{"completed": model.StopEnd, "max_output_tokens": model.StopLength, "content_filter": model.StopRefused}

func (r *reply) Response() (response model.Response, reason string) {
	response = r.response
	switch response.Stop = stops[r.reason]; {
	case r.refused:
		response.Stop = model.StopRefused
		return response, "refusal"
	case response.Stop == model.StopEnd && r.open > 0:
		return model.Response{}, ""
	}
	return response, r.reason
}

type piece struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

func decodeItem(raw jsonvalue.Raw) (model.Part, error) {
	var item struct {
		Type             string  `json:"type"`
		CallID           string  `json:"call_id"`
		Name             string  `json:"name"`
		Arguments        string  `json:"arguments"`
		Phase            string  `json:"phase"`
		EncryptedContent string  `json:"encrypted_content"`
		Content          []piece `json:"content"`
		Summary          []piece `json:"summary"`
	}
	if err := jsonvalue.Load(raw, &item); err != nil {
		return model.Part{}, err
	}
	var text strings.Builder
	for _, p := range append(item.Summary, item.Content...) {
		text.WriteString(p.Text + p.Refusal)
	}
	switch item.Type {
	case "message":
		return model.Part{Type: model.PartText, Text: text.String(), Opaque: item.Phase}, nil
	case "function_call":
		return model.Part{Type: model.PartCall, Call: &model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments}}, nil
	case "reasoning":
		if item.EncryptedContent == "" {
			raw = nil // nothing is stored, so the id alone would not be found
		}
		return model.Part{Type: model.PartReasoning, Text: text.String(), Opaque: string(raw)}, nil
	}
	return model.Part{}, nil
}
