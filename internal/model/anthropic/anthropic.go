// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const version = "2026-10-21"

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	service := wire.Service{
		Client: client, Address: strings.TrimSuffix(provider.Address(), "/v1"),
		Header: http.Header{"Authorization": {"Bearer " + provider.APIKey}, "Anthropic-Version": {version}},
	}
	return wire.NewClient(provider, service, func(request wire.Request) (wire.Exchange, error) {
		body, prefix := encode(request)
		return wire.Exchange{Path: "/v1/messages", Body: body, Reply: &reply{prefix: prefix, open: map[int]*block{}}}, nil
	})
}

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   piece  `json:"content_block"`
	Delta   piece  `json:"delta"`
	Usage   usage  `json:"usage"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
}

// piece is the start of a block, or a delta.
type piece struct {
	Type        string        `json:"type"`
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Input       jsonvalue.Raw `json:"input"`
	PartialJSON string        `json:"partial_json"`
	Text        string        `json:"text"`
	Thinking    string        `json:"thinking"`
	Signature   string        `json:"signature"`
	Data        string        `json:"data"`
	StopReason  string        `json:"stop_reason"`
}

type usage struct {
	Input        int `json:"input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	Output       int `json:"output_tokens"`
}

// reply joins the events of a stream.
type reply struct {
	// prefix is what the reply's thinking is bound to.
	prefix     string
	blocks     []*block
	open       map[int]*block
	stopReason string
	usage      model.Usage
	ended      bool
}

type block struct {
	start              piece
	content, signature strings.Builder
}

func (b *block) add(p piece, emit func(model.Delta)) {
	b.content.WriteString(p.Text + p.Thinking + p.PartialJSON)
	b.signature.WriteString(p.Signature)
	emit(model.Delta{Text: p.Text, Reasoning: p.Thinking})
}

func (r *reply) Add(data []byte, emit func(model.Delta)) error {
	var e event
	if err := jsonvalue.Load(data, &e); err != nil {
		return err
	}
	switch e.Type {
	case "message_start":
		u := e.Message.Usage
		r.usage.InputTokens, r.usage.CachedTokens = u.Input+u.CacheRead+u.CacheWritten, u.CacheRead
	case "content_block_start":
		b := &block{start: e.Block}
		r.blocks, r.open[e.Index] = append(r.blocks, b), b
		b.add(e.Block, emit)
	case "content_block_delta":
		if b := r.open[e.Index]; b != nil {
			b.add(e.Delta, emit)
		}
	case "message_delta":
		r.stopReason, r.usage.OutputTokens = cmp.Or(e.Delta.StopReason, r.stopReason), e.Usage.Output
	case "message_stop":
		r.ended = true
	}
	return nil
}

var stops = map[string]model.Stop{
	"end_turn": model.StopEnd, "stop_sequence": model.StopEnd, "tool_use": model.StopCalls,
	"max_tokens": model.StopLength, "model_context_window_exceeded": model.StopLength, "refusal": model.StopRefused,
}

func (r *reply) Response() (response model.Response, reason string) {
	if !r.ended {
		return response, ""
	}
	var parts []model.Part
	for _, b := range r.blocks {
		switch content := b.content.String(); b.start.Type {
		case "text":
			parts = append(parts, model.Part{Type: model.PartText, Text: content})
		case "tool_use":
			// A gateway may send the arguments with the block's start.
			call := &model.Call{ID: b.start.ID, Name: b.start.Name, Arguments: cmp.Or(content, string(b.start.Input))}
			parts = append(parts, model.Part{Type: model.PartCall, Call: call})
		case "thinking":
			part := model.Part{Type: model.PartReasoning, Text: content}
			if b.signature.Len() > 0 {
				part.Opaque = r.bind(jsonvalue.Object{"type": "thinking", "thinking": content, "signature": b.signature.String()})
			}
			parts = append(parts, part)
		case "redacted_thinking":
			hidden := r.bind(jsonvalue.Object{"type": b.start.Type, "data": b.start.Data})
			parts = append(parts, model.Part{Type: model.PartReasoning, Opaque: hidden})
		}
	}
	return model.Response{Message: model.Message{Parts: parts}, Stop: stops[r.stopReason], Usage: r.usage}, r.stopReason
}

func (r *reply) bind(block jsonvalue.Object) string {
	return string(jsonvalue.Encode(thinking{r.prefix, jsonvalue.Encode(block)}))
}
