package client

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxTools   = 20_000
	maxListing = 64 << 20
	maxPages   = 2000
	maxRounds  = 10
)

// Listed is one of a server's tools.
type Listed struct {
	Name  string
	Offer tool.MCPOffer
}

// List returns a server's tools from all pages. A cursor that comes again ends the list.
func (p *Pool) List(ctx context.Context, peer Peer) (listed []Listed, failure *tool.Failure) {
	names, cursors, params, size := map[string]bool{"": true}, map[string]bool{"": true}, jsonvalue.Object{}, 0
	for len(listed) <= maxTools && size <= maxListing && len(cursors) <= maxPages {
		result, failure := p.request(ctx, peer, call{method: "tools/list", params: params})
		if failure != nil {
			return nil, failure
		}
		var page struct {
			Tools []struct {
				Name         string        `json:"name"`
				Description  string        `json:"description"`
				InputSchema  jsonvalue.Raw `json:"inputSchema"`
				OutputSchema jsonvalue.Raw `json:"outputSchema"`
				Annotations  jsonvalue.Raw `json:"annotations"`
			} `json:"tools"`
			Next string `json:"nextCursor"`
		}
		if jsonvalue.Load(result, &page) != nil {
			return nil, malformed("it is not a list of tools")
		}
		for _, t := range page.Tools {
			if !names[t.Name] {
				names[t.Name] = true
				listed = append(listed, Listed{t.Name, tool.MCPOffer{
					Description: t.Description, InputSchema: present(t.InputSchema), OutputSchema: present(t.OutputSchema), Annotations: present(t.Annotations),
				}})
			}
		}
		if cursors[page.Next] {
			return listed, nil
		}
		cursors[page.Next], params["cursor"], size = true, page.Next, size+len(result)
	}
	return nil, malformed(fmt.Sprintf("its list is over the limit of %d tools, %d pages or 64 MB", maxTools, maxPages))
}

func present(value jsonvalue.Raw) jsonvalue.Raw {
	if string(value) == "null" {
		return nil
	}
	return value
}

type content struct {
	Type     string   `json:"type"`
	Text     *string  `json:"text"`
	MIMEType string   `json:"mimeType"`
	Data     string   `json:"data"`
	Blob     string   `json:"blob"`
	URI      string   `json:"uri"`
	Resource *content `json:"resource"`
}

type callResult struct {
	Content    []content     `json:"content"`
	Structured jsonvalue.Raw `json:"structuredContent"`
	IsError    bool          `json:"isError"`

	Type   string             `json:"resultType"`
	Inputs map[string]message `json:"inputRequests"`
	State  string             `json:"requestState"`
}

// answer sets the params of the next round. Nobody is there to ask, so each question is dismissed.
func (r callResult) answer(params jsonvalue.Object) (answerable bool) {
	delete(params, "requestState")
	delete(params, "inputResponses")
	if r.State != "" {
		params["requestState"] = r.State
	}
	answers := jsonvalue.Object{}
	for key, input := range r.Inputs {
		if input.Method != "elicitation/create" {
			return false
		}
		answers[key] = jsonvalue.Object{"action": "cancel"}
		params["inputResponses"] = answers
	}
	return true
}

// Use is one use of a tool.
type Use struct {
	Tool string
	// Schema is its input schema, which may ask for arguments to be repeated as headers.
	Schema    jsonvalue.Value
	Arguments jsonvalue.Object
	Write     bool
	// Progress may be nil.
	Progress func(tool.Progress)
}

// Call calls a tool once.
func (p *Pool) Call(ctx context.Context, peer Peer, use Use) (tool.Result, *tool.Failure) {
	c := call{
		method: "tools/call", params: jsonvalue.Object{"name": use.Tool, "arguments": use.Arguments},
		handling: handling{http.Header{protocol.NameHeader: {protocol.ToHeader(use.Tool)}}, use.Write, use.Progress},
	}
	protocol.Mirror(c.header, use.Schema, use.Arguments)
	for round := range maxRounds {
		raw, failure := p.request(ctx, peer, c)
		if failure != nil {
			if round > 0 && failure.Delivery != tool.Unknown {
				failure.Delivery = tool.Answered // the earlier rounds did arrive
			}
			return tool.Result{}, failure
		}
		var result callResult
		switch {
		case jsonvalue.Load(raw, &result) != nil:
			return tool.Result{}, malformed("it is not a tool's result")
		case result.Type == "input_required":
			if !result.answer(c.params) {
				return tool.Result{}, malformed("it asks for input, which Toolcrib did not offer to give")
			}
		case result.IsError:
			return tool.Result{}, &tool.Failure{Code: tool.UpstreamError, Message: "the tool reported an error", Body: result.text(), Delivery: tool.Answered}
		case present(result.Structured) != nil:
			return tool.Result{Content: jsonvalue.Encode(result.Structured), JSON: true, Media: result.media()}, nil
		default:
			answer := result.text()
			answer.Media = result.media()
			return answer, nil
		}
	}
	return tool.Result{}, malformed("it asks to be called again and again")
}

func (r callResult) media() (media []tool.Media) {
	for _, part := range r.Content {
		switch inner := part.Resource; {
		case (part.Type == "image" || part.Type == "audio") && part.Data != "":
			media = append(media, tool.Media{Type: part.Type, MIMEType: part.MIMEType, Data: part.Data})
		case part.Type != "resource" || inner == nil:
		case inner.Text != nil && *inner.Text != "":
			media = append(media, tool.Media{Type: part.Type, MIMEType: inner.MIMEType, URI: inner.URI, Text: *inner.Text})
		case inner.Blob != "":
			media = append(media, tool.Media{Type: part.Type, MIMEType: inner.MIMEType, URI: inner.URI, Data: inner.Blob})
		}
	}
	return media
}

// text joins the parts of a result. What is not text becomes a note.
func (r callResult) text() tool.Result {
	parts := make([]string, len(r.Content))
	for i, part := range r.Content {
		inner := cmp.Or(part.Resource, &part)
		switch encoded := inner.Data + inner.Blob; {
		case inner.Text != nil:
			parts[i] = *inner.Text
		case encoded != "":
			parts[i] = fmt.Sprintf("[%s of type %s, %d bytes]", part.Type, inner.MIMEType, base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(encoded, "="))))
		default:
			parts[i] = fmt.Sprintf("[%s %s]", part.Type, inner.URI)
		}
	}
	text := jsontext.Value(cmp.Or(strings.Join(parts, "\n"), "The tool gave no content."))
	if opens := text.Kind(); (opens == '{' || opens == '[') && text.IsValid() && text.Compact() == nil {
		return tool.Result{Content: text, JSON: true}
	}
	return tool.Result{Content: text}
}
