package mcp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/catalog"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// gather asks all the servers at once. One that fails has no resources, unless all do.
func (o *offering) gather(ctx context.Context, templates bool) ([][]mcpclient.Resource, *tool.Error) {
	lists, failures := make([][]mcpclient.Resource, len(o.resources)), make([]*tool.Error, len(o.resources))
	var asking sync.WaitGroup
	for i, t := range o.resources {
		asking.Go(func() { lists[i], failures[i] = o.browser.Resources(ctx, t, templates) })
	}
	if asking.Wait(); slices.Contains(failures, nil) {
		return lists, nil
	}
	return lists, cmp.Or(failures...)
}

func (o *offering) listResources(ctx context.Context, r *request, member string, templates bool) (jsonvalue.Raw, error) {
	lists, failure := o.gather(ctx, templates)
	if failure != nil && failure.Code != tool.ConnectionRequired {
		return nil, protocol.InternalError.Errorf("%v", failure)
	}
	var items []jsonvalue.Raw
	seen := map[string]bool{}
	for _, resource := range slices.Concat(lists...) {
		if !seen[resource.Address()] {
			seen[resource.Address()], items = true, append(items, resource.Said)
		}
	}
	return paged(member, items, r.Params.Cursor)
}

// holderOf is the first tool whose server lists a URI or has a template for it. A server may also
// hand out URIs that it does not list, so unless listed is set, it will do that it alone has the scheme.
func (o *offering) holderOf(ctx context.Context, uri string, listed bool) *catalog.Attachment {
	if len(o.resources) == 1 && (!listed || o.resources[0].Spec.TakeAll()) {
		return o.resources[0]
	}
	scheme, _, _ := strings.Cut(uri, ":")
	var alike []*catalog.Attachment
	for _, templates := range []bool{false, true} {
		lists, _ := o.gather(ctx, templates)
		for i, list := range lists {
			if slices.ContainsFunc(list, func(r mcpclient.Resource) bool { return r.Covers(uri) }) {
				return o.resources[i]
			}
			hasScheme := slices.ContainsFunc(list, func(r mcpclient.Resource) bool { return strings.HasPrefix(r.Address(), scheme+":") })
			if hasScheme && !slices.Contains(alike, o.resources[i]) {
				alike = append(alike, o.resources[i])
			}
		}
	}
	if listed || len(alike) != 1 {
		return nil
	}
	return alike[0]
}

func notFound(r *request, message string) error {
	err := protocol.ResourceNotFound.Errorf("%s", message)
	if err.Data = jsonvalue.Encode(jsonvalue.Object{"uri": r.Params.URI}); r.newest() {
		err.Code = protocol.InvalidParams
	}
	return err
}

func withURI(uri string) jsonvalue.Raw { return jsonvalue.Encode(jsonvalue.Object{"uri": uri}) }

func (o *offering) read(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	uri := r.Params.URI
	t := o.holderOf(ctx, uri, false)
	if t == nil || uri == "" {
		return nil, notFound(r, "there is no such resource")
	}
	return o.use(ctx, r, t, withURI(uri), func(call *tool.Call, text string) (jsonvalue.Object, error) {
		own := jsonvalue.Object{"uri": uri, "mimeType": "text/plain", "text": text}
		if whole := jsontext.Value(text); (whole.Kind() == '{' || whole.Kind() == '[') && whole.IsValid() {
			own["mimeType"] = "application/json"
		}
		contents := jsonvalue.Array{own}
		for _, listed := range call.Files {
			file, err := o.Records.FileOf(o.caller.Organisation, call, listed.ID)
			if err != nil {
				return nil, err
			}
			contents = append(contents, embedded{uri, file.ContentType, file.Content})
		}
		return jsonvalue.Object{"contents": contents}, nil
	})
}

// use reads a prompt or a resource as a call. Where output controls have changed what the server sent, rebuild gives that its form again.
func (o *offering) use(
	ctx context.Context, r *request, t *catalog.Attachment, arguments jsonvalue.Raw,
	rebuild func(*tool.Call, string) (jsonvalue.Object, error),
) (jsonvalue.Raw, error) {
	call, asked, err := o.converse(ctx, r, pipeline.Request{Caller: o.caller, Tool: t.Name, Arguments: arguments, Wait: callWait})
	switch {
	case err != nil || asked != nil:
		return asked.encode(), err
	case call.Error != nil && call.Error.Code == tool.InvalidArguments && t.MCP.Resources:
		return nil, notFound(r, call.Content)
	case call.Error != nil && call.Error.Code == tool.InvalidArguments:
		return nil, protocol.InvalidParams.Errorf("%s", call.Content)
	case call.Status != tool.Succeeded:
		return nil, protocol.InternalError.Errorf("%s", o.textOf(o.caller.Organisation, call))
	}
	verbatim, err := o.Records.Verbatim(o.caller.Organisation, call)
	if err != nil || verbatim != nil {
		return verbatim, err
	}
	text := call.Content
	if t.Output.MaxCharacters == 0 {
		if text, err = o.Records.WholeResult(o.caller.Organisation, call); err != nil {
			return nil, err
		}
	}
	result, err := rebuild(call, text)
	if err != nil {
		return nil, err
	}
	return unkept(result), nil
}

// watchable is the tool behind a resource whose changes the caller may hear of, as they could read it. Otherwise it is nil.
func (o *offering) watchable(ctx context.Context, uri string) *catalog.Attachment {
	t := o.holderOf(ctx, uri, false)
	if t == nil || uri == "" || !t.Spec.TakeAll() && o.holderOf(ctx, uri, true) != t {
		return nil
	}
	read := pipeline.Request{Caller: o.caller, Tool: t.Name, Arguments: withURI(uri)}
	if dry, err := o.Pipeline.DryRun(ctx, read); err != nil || dry.Decision == tool.Deny {
		return nil
	}
	return t
}
