// Package connector is the catalogue of ready-made apps. Each is a data file over the HTTP tool type.
package connector

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

//go:embed apps/*.yaml
var files embed.FS

// Connector is one vendor's API.
type Connector struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
	BaseURL     string `json:"base_url,omitzero" doc:"Empty when each customer has their own, as base_url_example shows."`
	Example     string `json:"base_url_example,omitzero"`
	// Headers and ErrorWhen hold for every action and lookup.
	Headers   []tool.Parameter  `json:"headers,omitempty"`
	ErrorWhen string            `json:"error_when,omitzero"`
	SignIn    []SignIn          `json:"sign_in"`
	Actions   []Action          `json:"actions"`
	Lookups   map[string]Lookup `json:"lookups,omitempty"`
}

// SignIn is one way to make a connection to the app.
type SignIn struct {
	Title string    `json:"title"`
	Help  string    `json:"help"`
	Auth  tool.Auth `json:"auth" doc:"The connection's auth, less what the builder fills in."`
}

// Action is a tool whose URL is a path below the base URL.
type Action struct {
	tool.Definition
	Title     string            `json:"title"`
	Untrusted bool              `json:"untrusted,omitzero" doc:"Its results hold other people's text."`
	Lookups   map[string]string `json:"lookups,omitempty" doc:"Maps an input to the lookup that offers its values."`
}

// All returns the connectors by name. It panics on a broken file, which a test would have shown.
var All = sync.OnceValue(func() (all []*Connector) {
	entries, _ := files.ReadDir("apps")
	for _, entry := range entries {
		connector, err := read(entry.Name())
		if err != nil {
			panic(err)
		}
		all = append(all, connector)
	}
	return all
})

func read(name string) (*Connector, error) {
	data, err := files.ReadFile("apps/" + name)
	if err != nil {
		return nil, err
	}
	file, err := configfile.Read(name, data, func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, err
	}
	connector := new(Connector)
	return connector, file.Locate(jsonvalue.Decode(file.JSON(), connector))
}

// pick finds an item by name, or lists the names that there are.
func pick[T any](items []T, nameOf func(T) string, name string) (item T, err error) {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = nameOf(item)
	}
	if i := slices.Index(names, name); i >= 0 {
		return items[i], nil
	}
	return item, cmp.Or(fault.OneOf(name, names...), fmt.Errorf("is required: one of %s", strings.Join(names, ", ")))
}

// Find returns a connector.
func Find(name string) (*Connector, error) {
	return pick(All(), func(c *Connector) string { return c.Name }, name)
}

// Expand gives a connector tool its action's request. One that has no request yet also gets the
// action's settings wherever it has none of its own. Other tools are left alone.
func Expand(d *tool.Definition) error {
	if d.Connector == nil {
		return nil
	}
	connector, err := Find(d.Connector.App)
	if err != nil {
		return fault.Under("connector.app", err)
	}
	action, err := pick(connector.Actions, func(a Action) string { return a.Name }, d.Connector.Action)
	if err != nil {
		return fault.Under("connector.action", err)
	}
	if d.HTTP == nil {
		d.Description, d.Safety = cmp.Or(d.Description, action.Description), cmp.Or(d.Safety, action.Safety)
		d.Widget.Label = cmp.Or(d.Widget.Label, action.Title)
		d.Controls.IdempotencyHeader = cmp.Or(d.Controls.IdempotencyHeader, action.Controls.IdempotencyHeader)
		d.Output.ErrorWhen = cmp.Or(d.Output.ErrorWhen, connector.ErrorWhen)
		d.InputSchema, d.Output.Fields = orElse(d.InputSchema, action.InputSchema), orElse(d.Output.Fields, action.Output.Fields)
	}
	d.Type = cmp.Or(d.Type, tool.TypeConnector)
	d.HTTP, err = connector.request(*action.HTTP, d.Connector.BaseURL)
	return fault.Under("connector.base_url", err)
}

func orElse[S ~[]E, E any](own, fallback S) S {
	if len(own) > 0 {
		return own
	}
	return fallback
}

func (c *Connector) request(request tool.HTTP, baseURL string) (*tool.HTTP, error) {
	if baseURL = cmp.Or(baseURL, c.BaseURL); baseURL == "" {
		return nil, fmt.Errorf("is required for %s, such as %s", c.Title, c.Example)
	}
	request.URL, request.Headers = strings.TrimRight(baseURL, "/")+request.URL, slices.Concat(c.Headers, request.Headers)
	return &request, nil
}

// Labels are those that a connector tool's action gives its results, as when they hold other people's text.
func Labels(d *tool.Definition) []string {
	if d.Connector == nil {
		return nil
	}
	for _, connector := range All() {
		for _, action := range connector.Actions {
			if connector.Name == d.Connector.App && action.Name == d.Connector.Action && action.Untrusted {
				return []string{tool.Untrusted}
			}
		}
	}
	return nil
}
