// Package model is a conversation with a language model, in terms that no provider owns.
package model

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Client talks to one provider.
type Client interface {
	// Stream makes one model step and passes text to emit, which may be nil, as it arrives.
	// The response is whole: it has text or calls, and the model ended it. The error is an [*Error], or ctx's own.
	Stream(ctx context.Context, request Request, emit func(Delta)) (Response, error)
}

// Embedder turns texts into vectors.
type Embedder interface {
	// Embed returns one vector for each text, in order. Its error is an [*Error], or ctx's own.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Request is one step's input.
type Request struct {
	Model    string
	System   string
	Messages []Message
	Tools    []Tool
	// ParallelCalls lets the model ask for several tools at once. Not every provider obeys false.
	ParallelCalls bool
	// NoMoreTools forbids calls but keeps the tools listed, and so the cache. Not every provider obeys.
	NoMoreTools bool
	// Reasoning asks for readable reasoning, from a model that has any.
	Reasoning bool
	// MaxTokens is the provider's default when 0.
	MaxTokens   int
	Temperature *float64
	// CacheKey is equal for requests that start alike.
	CacheKey string
}

// Tool carries its original schema, which the adapter converts.
type Tool struct {
	Name        string
	Description string
	Schema      jsonvalue.Raw
}

// Role is who a message is from.
type Role string

// The roles. A tool message holds results.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message can be stored as JSON and sent again.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`
	// Source names the provider and model that wrote the message. No other is sent its opaque data.
	Source string `json:"source,omitzero"`
}

// PartType says which of a part's fields is set.
type PartType string

// The types of part.
const (
	PartText      PartType = "text"
	PartReasoning PartType = "reasoning"
	PartCall      PartType = "call"
	PartResult    PartType = "result"
)

// Part is a piece of a message.
type Part struct {
	Type   PartType `json:"type"`
	Text   string   `json:"text,omitzero"`
	Call   *Call    `json:"call,omitzero"`
	Result *Result  `json:"result,omitzero"`
	// Opaque is what the provider needs back. It is a string so that no store reformats it.
	Opaque string `json:"opaque,omitzero"`
}

// Call is a model's request for a tool.
type Call struct {
	// ID differs from that of every other call in the request and the response.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the text that the model wrote. It may be malformed, and uses the schema's aliases.
	Arguments string `json:"arguments"`
}

// Result answers a call.
type Result struct {
	CallID  string `json:"call_id"`
	Content string `json:"content"`
	IsError bool   `json:"is_error,omitzero"`
	// Images are left out for a model that refuses them.
	Images []Image `json:"-"`
}

// Image is a PNG, JPEG, GIF or WebP file.
type Image struct {
	ContentType string
	Data        []byte
}

// Base64 is the image's data as providers take it.
func (i Image) Base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

// URL is the image as a data URL.
func (i Image) URL() string { return "data:" + i.ContentType + ";base64," + i.Base64() }

// TextMessage returns a message with one piece of text.
func TextMessage(role Role, text string) Message {
	return Message{Role: role, Parts: []Part{{Type: PartText, Text: text}}}
}

// ResultMessage returns the tool message that holds these results.
func ResultMessage(results ...Result) Message {
	message := Message{Role: RoleTool}
	for _, result := range results {
		message.Parts = append(message.Parts, Part{Type: PartResult, Result: &result})
	}
	return message
}

// Text joins the message's text.
func (m Message) Text() string { return m.join(PartText) }

// Reasoning joins the message's readable reasoning.
func (m Message) Reasoning() string { return m.join(PartReasoning) }

func (m Message) join(partType PartType) string {
	var text strings.Builder
	for _, part := range m.Parts {
		if part.Type == partType {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// Calls lists the message's calls in order.
func (m Message) Calls() (calls []Call) {
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}

// Results lists the message's results in order.
func (m Message) Results() (results []Result) {
	for _, part := range m.Parts {
		if part.Result != nil {
			results = append(results, *part.Result)
		}
	}
	return results
}

// Images lists those of the message's results in order.
func (m Message) Images() (images []Image) {
	for _, result := range m.Results() {
		images = append(images, result.Images...)
	}
	return images
}

// Delta is a piece of text or of reasoning.
type Delta struct {
	Text      string
	Reasoning string
	// Retract takes back the text so far, which has turned out to be reasoning.
	Retract bool
}

// Response is one step's output.
type Response struct {
	Message Message
	Stop    Stop
	Usage   Usage
}

// Stop is why the model stopped.
type Stop string

// The reasons to stop. A client turns the last two into errors.
const (
	StopEnd     Stop = "end"
	StopCalls   Stop = "calls"
	StopLength  Stop = "length"
	StopRefused Stop = "refused"
)

// Usage counts tokens. Input includes the cached ones, and output the reasoning.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cached_tokens"`
	OutputTokens int `json:"output_tokens"`
}
