package client

import (
	"cmp"
	"context"
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Resource is one of a server's resources, or a template of their URIs.
type Resource struct {
	Name     string `json:"name"`
	URI      string `json:"uri"`
	Template string `json:"uriTemplate"`
	// Said is all that the server said of it.
	Said jsonvalue.Raw `json:"-"`
}

// Address is its URI or its template.
func (r Resource) Address() string { return cmp.Or(r.URI, r.Template) }

// Covers reports whether a URI is the resource's, or can be made from the template.
func (r Resource) Covers(uri string) bool {
	if r.Template == "" || r.Template == uri {
		return r.Address() == uri
	}
	parsed, err := uritemplate.New(r.Template)
	return err == nil && parsed.Regexp().MatchString(uri)
}

func (s *session) resources(ctx context.Context, templates bool) (resources []Resource, _ *tool.Failure) {
	method, member := "resources/list", "resources"
	if templates {
		method, member = "resources/templates/list", "resourceTemplates"
	}
	items, failure := list[jsonvalue.Raw](ctx, s, method, member)
	if failure != nil && !lacks(failure) {
		return nil, failure
	}
	seen := map[string]bool{"": true}
	for _, item := range items {
		if resource := (Resource{Said: item}); jsonvalue.Load(item, &resource) == nil && !seen[resource.Address()] {
			seen[resource.Address()], resources = true, append(resources, resource)
		}
	}
	return resources, nil
}

// Resources lists those that the patterns take, or else the templates that they do.
func (p *Pool) Resources(ctx context.Context, peer Peer, templates bool, within tool.Patterns) (resources []Resource, _ *tool.Failure) {
	failure := p.using(ctx, peer, func(s *session) (failure *tool.Failure) {
		resources, failure = s.resources(ctx, templates)
		return failure
	})
	return slices.DeleteFunc(resources, func(r Resource) bool { return !within.Take(r.Name, r.Address()) }), failure
}

// Within judges a URI by itself and by the name of its resource or, if it is not listed, those of its templates.
func (p *Pool) Within(ctx context.Context, peer Peer, uri string, within tool.Patterns) (bool, *tool.Failure) {
	names := []string{uri}
	for _, templates := range []bool{false, true} {
		if within.TakeAll() || len(names) > 1 {
			break
		}
		resources, failure := p.Resources(ctx, peer, templates, tool.Patterns{})
		if failure != nil {
			return false, failure
		}
		for _, resource := range resources {
			if resource.Covers(uri) {
				names = append(names, resource.Name, resource.Address())
			}
		}
	}
	return within.Take(names...), nil
}
