package specimport

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// chosenAuth is what this request, or else an earlier one, chose in place of the import's own connection. It may be nil.
func (i *importing) chosenAuth(snapshot *catalog.Snapshot, before map[string]store.Imported) (*tool.Auth, error) {
	if auth := i.request.Auth; auth != nil {
		if !slices.Contains([]tool.AuthType{tool.AuthNone, tool.AuthEndUserToken, tool.AuthConnection}, auth.Type) {
			return nil, nil
		}
		err := auth.Check()
		return &tool.Auth{Type: auth.Type, Name: auth.Name, EndUser: auth.EndUser}, fault.Under("auth", err)
	}
	if i.as.Auth != nil || snapshot.Lookup(catalog.Connections, i.as.Connection) != nil {
		return i.as.Auth, nil
	}
	// A record that names no choice may still have tools that show one.
	for _, operation := range i.converted.Operations {
		converted, was := i.converted.Tools[operation.Key], before[operation.Key].Baseline
		if converted == nil || was == nil || !i.needsAuth(converted) {
			continue
		}
		if was.Auth.Type != "" && (was.Auth.Type != tool.AuthConnection || snapshot.Lookup(catalog.Connections, was.Auth.Name) != nil) {
			return &was.Auth, nil
		}
	}
	return nil, nil
}

// connect makes or updates the import's own connection. Any other must already cover the base URL.
func (i *importing) connect(draft *catalog.Draft, name string, own bool) error {
	origin, oldOrigin := tool.Origin(i.converted.BaseURL), tool.Origin(i.as.BaseURL)
	existing, err := draft.Snapshot().Find(catalog.Connections, name)
	if err != nil && !own {
		return fault.At("auth.name", "%v", err)
	}
	connection := &catalog.Connection{Meta: meta.Meta{Name: name}, App: i.as.Name, Hosts: []string{origin}}
	if existing != nil {
		connection = existing.Copy().(*catalog.Connection)
	} else if i.converted.Auth != nil {
		connection.Auth = *i.converted.Auth
	}
	if !slices.Contains(connection.Origins(), origin) {
		if !own || i.as.BaseURL == "" {
			return fault.At("base_url", "the connection %q may not be sent to %s; add that host to it first", name, origin)
		}
		if !isUsedAt(draft.Snapshot(), name, oldOrigin) {
			connection.Hosts = slices.DeleteFunc(connection.Origins(), func(host string) bool { return host == oldOrigin })
		}
		connection.Hosts = append(connection.Hosts, origin)
	}
	if !own {
		return nil
	}
	if i.request.Auth != nil {
		connection.Auth = *i.request.Auth
	}
	return draft.Put(catalog.Connections, connection)
}

func isUsedAt(snapshot *catalog.Snapshot, connection, origin string) bool {
	for entry := range snapshot.All(catalog.Tools) {
		d := entry.Spec.(*tool.Definition)
		if d.Auth.Type == tool.AuthConnection && d.Auth.Name == connection && tool.Origin(d.Address()) == origin {
			return true
		}
	}
	return false
}
