package mcp

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type listedPrompt struct {
	Name        string          `json:"name"`
	Title       string          `json:"title,omitzero"`
	Description string          `json:"description,omitzero"`
	Arguments   []jsonvalue.Raw `json:"arguments,omitzero"`
	Icons       jsonvalue.Raw   `json:"icons,omitzero"`
	Meta        jsonvalue.Raw   `json:"_meta,omitzero"`
}

// promptNames are the prompts' own, but that those of two servers get their prefixes.
func (o *offering) promptNames() []string {
	uses, names := map[string]int{}, make([]string, len(o.prompts))
	for _, t := range o.prompts {
		uses[t.MCP.Prompt]++
	}
	for i, t := range o.prompts {
		if names[i] = t.MCP.Prompt; uses[names[i]] > 1 {
			names[i] = t.MCP.Server + "_" + names[i]
		}
	}
	return names
}

func (o *offering) prompt(name string) *catalog.Attachment {
	if i := slices.Index(o.promptNames(), name); i >= 0 {
		return o.prompts[i]
	}
	return nil
}

func (o *offering) listPrompts() (prompts []listedPrompt) {
	for i, name := range o.promptNames() {
		t := o.prompts[i]
		shown := t.MCP.Pinned.Shown()
		listed := listedPrompt{Name: name, Title: shown.Title, Description: t.Description, Icons: shown.Icons, Meta: shown.Meta}
		_ = jsonvalue.Load(shown.Arguments, &listed.Arguments) // it may have none
		listed.Arguments = slices.DeleteFunc(listed.Arguments, func(argument jsonvalue.Raw) bool {
			var named listedPrompt
			return jsonvalue.Load(argument, &named) != nil || t.Bound[named.Name] != nil
		})
		prompts = append(prompts, listed)
	}
	return prompts
}

func (o *offering) getPrompt(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	t := o.prompt(r.Params.Name)
	if t == nil {
		return nil, protocol.InvalidParams.Errorf("there is no prompt named %.200q", r.Params.Name)
	}
	return o.use(ctx, r, t, r.Params.Arguments, func(_ *tool.Call, text string) (jsonvalue.Object, error) {
		if prompt, err := jsonvalue.ParseObject([]byte(text)); err == nil && prompt["messages"] != nil {
			return prompt, nil
		}
		message := jsonvalue.Object{"role": "user", "content": content{Type: "text", Text: &text}}
		return jsonvalue.Object{"messages": jsonvalue.Array{message}}, nil
	})
}
