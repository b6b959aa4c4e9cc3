package mcp

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// callResult is a tool's answer, or else a request for input.
type callResult struct {
	Type       string                           `json:"resultType"`
	Content    []content                        `json:"content,omitempty"`
	Structured jsontext.Value                   `json:"structuredContent,omitzero"`
	IsError    bool                             `json:"isError,omitzero"`
	Inputs     map[string]protocol.InputRequest `json:"inputRequests,omitempty"`
	State      string                           `json:"requestState,omitzero"`
	// verbatim takes the place of all the rest.
	verbatim jsonvalue.Raw
}

func (r *callResult) encode() jsonvalue.Raw {
	if r != nil && r.verbatim != nil {
		return r.verbatim
	}
	return jsonvalue.Encode(r)
}

type content struct {
	Type     string    `json:"type"`
	Text     *string   `json:"text,omitzero"`
	MIMEType string    `json:"mimeType,omitzero"`
	Data     []byte    `json:"data,omitzero"`
	Resource *embedded `json:"resource,omitzero"`
}

type embedded struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType,omitzero"`
	Blob     []byte `json:"blob"`
}

func contentOf(file *tool.File) content {
	if kind, _, _ := strings.Cut(file.ContentType, "/"); kind == "image" || kind == "audio" {
		return content{Type: kind, MIMEType: file.ContentType, Data: file.Content}
	}
	return content{Type: "resource", Resource: &embedded{"toolcrib://files/" + file.ID, file.ContentType, file.Content}}
}

func saying(text string, isError bool) *callResult {
	return &callResult{Type: complete, Content: []content{{Type: "text", Text: &text}}, IsError: isError}
}

func (ex *exchange) resultOf(call *tool.Call) (*callResult, error) {
	verbatim, err := ex.Records.Verbatim(ex.caller.Organisation, call)
	if err != nil {
		return nil, err
	}
	var t *catalog.Attachment
	if verbatim != nil || !call.Status.Finished() {
		if agent, err := ex.Catalog.AgentOf(ex.caller); err == nil {
			t = agent.Attachment(call.Tool)
		}
	}
	if verbatim != nil && isTool(t) {
		return &callResult{verbatim: verbatim}, nil
	}
	// A client refuses an answer that misses the output schema, unless it is an error.
	missesSchema := !call.Status.Finished() && t != nil && outputSchemaOf(t) != nil
	result := saying(ex.textOf(ex.caller.Organisation, call), call.Status == tool.Failed || missesSchema)
	if whole := jsontext.Value(call.Content); call.Status == tool.Succeeded && whole.Kind() == '{' && whole.IsValid() {
		result.Structured = whole
	}
	for _, listed := range call.Files {
		file, err := ex.Records.FileOf(ex.caller.Organisation, call, listed.ID)
		if err != nil {
			return nil, err
		}
		result.Content = append(result.Content, contentOf(file))
	}
	return result, nil
}
