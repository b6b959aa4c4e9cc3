package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxListed       = 20_000
	maxListing      = 64 << 20
	maxPages        = 2000
	maxNames        = 200
	maxInstructions = 64 << 10
)

// list returns the items of all pages, which stand in a member of each. A cursor that comes again ends the list.
func list[T any](ctx context.Context, s *session, method, member string) (items []T, _ *tool.Failure) {
	cursors, params, size := map[string]bool{"": true}, jsonvalue.Object{}, 0
	for len(items) <= maxListed && size <= maxListing && len(cursors) <= maxPages {
		result, failure := s.request(ctx, call{method: method, params: params})
		if failure != nil {
			return nil, failure
		}
		var page map[string]jsonvalue.Raw
		var more []T
		if jsonvalue.Load(result, &page) != nil || page[member] != nil && jsonvalue.Load(page[member], &more) != nil {
			return nil, malformed("it is not a list of " + member)
		}
		var next string
		_ = jsonvalue.Load(page["nextCursor"], &next) // anything else ends the list
		if items = append(items, more...); cursors[next] {
			return items, nil
		}
		cursors[next], params["cursor"], size = true, next, size+len(result)
	}
	return nil, malformed(fmt.Sprintf("its list is over the limit of %d %s, %d pages or 64 MB", maxListed, member, maxPages))
}

// described is a tool or a prompt in a server's list.
type described struct {
	Name         string        `json:"name"`
	Description  string        `json:"description"`
	InputSchema  jsonvalue.Raw `json:"inputSchema"`
	OutputSchema jsonvalue.Raw `json:"outputSchema"`
	Annotations  jsonvalue.Raw `json:"annotations"`
	Title        string        `json:"title"`
	Icons        jsonvalue.Raw `json:"icons"`
	Meta         jsonvalue.Raw `json:"_meta"`
	Arguments    jsonvalue.Raw `json:"arguments"`
	Execution    struct {
		Tasks string `json:"taskSupport"`
	} `json:"execution"`
}

func (d described) offer() tool.MCPOffer {
	offer := tool.MCPOffer{
		Description: d.Description, InputSchema: present(d.InputSchema), OutputSchema: present(d.OutputSchema),
		Annotations: present(d.Annotations),
	}
	shown := tool.MCPDisplay{Title: d.Title, Icons: present(d.Icons), Meta: present(d.Meta), Arguments: present(d.Arguments)}
	if len(shown.Title)+len(shown.Icons)+len(shown.Meta)+len(shown.Arguments) > 0 {
		offer.Display = &shown
	}
	return offer
}

// promptOffer gives a prompt's arguments the form of a tool's.
func (d described) promptOffer() tool.MCPOffer {
	var arguments []struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Required    bool   `json:"required"`
	}
	_ = jsonvalue.Load(d.Arguments, &arguments) // it may have none
	properties, required := jsonvalue.Object{}, []string{}
	for _, argument := range arguments {
		if properties[argument.Name] = (jsonvalue.Object{"type": "string", "description": argument.Description}); argument.Required {
			required = append(required, argument.Name)
		}
	}
	d.InputSchema = jsonvalue.Encode(jsonvalue.Object{"type": "object", "properties": properties, "required": required})
	return d.offer()
}

// Offers asks a server for all that can be pinned. With names, it notes some of its resources' too.
func (p *Pool) Offers(ctx context.Context, peer Peer, names bool) (offers *tool.Offers, _ *tool.Failure) {
	failure := p.using(ctx, peer, func(s *session) *tool.Failure {
		instructions := s.server.Instructions
		offers = &tool.Offers{Instructions: strings.ToValidUTF8(instructions[:min(len(instructions), maxInstructions)], "")}
		seen := map[tool.MCPItem]bool{{}: true}
		add := func(item tool.MCPItem, offer tool.MCPOffer) {
			if !seen[item] {
				seen[item], offers.Items = true, append(offers.Items, tool.Offered{MCPItem: item, Offer: offer})
			}
		}
		// Some servers declare nothing and have tools all the same.
		if s.has("tools") || !s.has("prompts") && !s.has("resources") {
			tools, failure := list[described](ctx, s, "tools/list", "tools")
			if failure != nil {
				return failure
			}
			for _, t := range tools {
				add(tool.MCPItem{Tool: t.Name}, t.offer())
			}
		}
		if s.has("prompts") {
			prompts, failure := list[described](ctx, s, "prompts/list", "prompts")
			offers.PromptsUnknown = failure != nil
			for _, prompt := range prompts {
				add(tool.MCPItem{Prompt: prompt.Name}, prompt.promptOffer())
			}
		}
		if s.has("resources") && names {
			add(tool.MCPItem{Resources: true}, tool.MCPOffer{Display: &tool.MCPDisplay{Names: s.resourceNames(ctx)}})
		} else if s.has("resources") {
			add(tool.MCPItem{Resources: true}, tool.MCPOffer{})
		}
		return nil
	})
	return offers, failure
}

func (s *session) resourceNames(ctx context.Context) (names []string) {
	for _, templates := range []bool{true, false} {
		resources, _ := s.resources(ctx, templates) // patterns can still name the rest by URI
		for _, resource := range resources {
			names = append(names, cmp.Or(resource.Name, resource.Address()))
		}
	}
	return slices.Clip(names[:min(len(names), maxNames)])
}

// Complete asks for the values that an argument of a prompt or a template may have.
func (p *Pool) Complete(ctx context.Context, peer Peer, params jsonvalue.Object) (result jsonvalue.Raw, _ *tool.Failure) {
	failure := p.using(ctx, peer, func(s *session) (failure *tool.Failure) {
		if result, failure = s.request(ctx, call{method: protocol.Complete, params: params}); lacks(failure) {
			return nil
		}
		return failure
	})
	return result, failure
}

// lacks reports whether a server has said that it has no such method or thing.
func lacks(failure *tool.Failure) bool {
	return failure != nil && failure.Delivery == tool.Rejected && failure.Body.Status == 0
}
