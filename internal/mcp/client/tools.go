package client

import (
	"context"
	"fmt"
	"net/http"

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
		case present(raw) == nil || jsonvalue.Load(raw, &result) != nil:
			return tool.Result{}, malformed("it is not a tool's result")
		case result.Type == "input_required":
			if !result.answer(c.params) {
				return tool.Result{}, malformed("it asks for input, which Toolcrib did not offer to give")
			}
		case result.Type != "" && result.Type != "complete":
			return tool.Result{}, malformed("it is not a finished result")
		case result.IsError:
			return tool.Result{}, &tool.Failure{
				Code: tool.UpstreamError, Message: "the tool reported an error", Body: result.said(), Delivery: tool.Answered,
			}
		default:
			answer := result.said()
			answer.Media, answer.Verbatim = result.media(), finished(raw)
			return answer, nil
		}
	}
	return tool.Result{}, malformed("it asks to be called again and again")
}
