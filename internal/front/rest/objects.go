package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func (a *API) mountObjects() {
	mountKind[catalog.Group](a, catalog.Groups)
	mountKind[catalog.Channel](a, catalog.Channels)
	mountKind[catalog.SSOProvider](a, catalog.SSOProviders)
	mountKind[catalog.Toolbox](a, catalog.Toolboxes)
	mountKind[catalog.Connection](a, catalog.Connections)
	mountKind[tool.MCPServer](a, catalog.MCPServers)
	mountKind[catalog.IdentityProvider](a, catalog.IdentityProviders)
	mountKind[tool.Definition](a, catalog.Tools)
	mountKind[model.Provider](a, catalog.Providers)
	mountKind[catalog.KnowledgeBase](a, catalog.KnowledgeBases)
	mountKind[catalog.Workflow](a, catalog.Workflows)
	mountKind[catalog.AgentSpec](a, catalog.Agents)
	mountKind[catalog.App](a, catalog.Apps)
	mountKind[catalog.Subscription](a, catalog.Webhooks)
	mountKind[catalog.Test](a, catalog.Tests)
}

// resource serves one kind of object.
type resource[T any, P interface {
	*T
	meta.Spec
}] struct {
	*API
	kind catalog.Kind
}

func mountKind[T any, P interface {
	*T
	meta.Spec
}](a *API, kind catalog.Kind) {
	r, one := resource[T, P]{a, kind}, kind.Singular()
	path, read, write := "/api/v1/"+string(kind), needs(access.Read), needs(access.Write)
	if kind.ForAdmins() {
		write = needs(access.Admin)
	}
	route(a, operation{
		pattern: "GET " + path, id: "list_" + string(kind), summary: "List " + string(kind), scopes: read, ofObjects: true,
	}, r.list)
	register(a, operation{
		pattern: "POST " + path, id: "create_" + one, summary: "Create one " + one, scopes: write, status: http.StatusCreated,
	}, r.create)
	path += "/{name}"
	register(a, operation{pattern: "GET " + path, id: "get_" + one, summary: "Get one " + one, scopes: read}, r.get)
	register(a, operation{pattern: "PUT " + path, id: "put_" + one, summary: "Create, replace or rename one " + one, scopes: write}, r.put)
	route(a, operation{
		pattern: "POST " + path + "/plan", id: "plan_" + one, summary: "Say what a PUT would do, without saving", scopes: write,
	}, r.plan)
	action(a, operation{pattern: "DELETE " + path, id: "delete_" + one, summary: "Delete one " + one, scopes: write}, r.delete)
	route(a, operation{
		pattern: "GET " + path + "/versions", id: "list_" + one + "_versions", summary: "List the versions of one " + one, scopes: read,
	}, r.versions)
	register(a, operation{
		pattern: "POST " + path + "/versions/{version}/restore", id: "restore_" + one,
		summary: "Make an earlier version the newest", scopes: write,
	}, r.restore)
	route(a, operation{
		pattern: "POST " + path + "/versions/{version}/plan", id: "plan_restore_" + one, summary: "Say what a restore would do", scopes: write,
	}, r.planRestore)
}

type versioned[T any] struct {
	ETag string `header:"ETag"`
	Body *T
}

func (r resource[T, P]) reply(entry *catalog.Entry, err error) (*versioned[T], error) {
	if err != nil {
		return nil, err
	}
	return &versioned[T]{ETag: fmt.Sprintf(`"%d"`, entry.Spec.Metadata().Version), Body: entry.Copy().(P)}, nil
}

// find returns an object of the principal's organisation.
func (a *API) find(by *access.Principal, kind catalog.Kind, name string) (*catalog.Entry, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	return snapshot.Find(kind, name)
}

func (r resource[T, P]) list(_ context.Context, by *access.Principal, in *struct {
	Paging
	Query   string `query:"q" doc:"Part of the name."`
	Toolbox string `query:"toolbox" doc:"For tools: only those in this toolbox."`
}) (store.List[T], error) {
	list := store.List[T]{Items: []T{}}
	snapshot, err := r.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return list, err
	}
	for _, entry := range snapshot.List(r.kind) {
		definition, isTool := entry.Spec.(*tool.Definition)
		switch {
		case entry.Name() <= in.Cursor, !strings.Contains(strings.ToLower(entry.Name()), strings.ToLower(in.Query)):
		case isTool && in.Toolbox != "" && definition.Toolbox != in.Toolbox:
		case len(list.Items) == in.Limit:
			list.NextCursor = P(&list.Items[in.Limit-1]).Metadata().Name
			return list, nil
		default:
			list.Items = append(list.Items, *entry.Copy().(P))
		}
	}
	return list, nil
}

func (r resource[T, P]) get(_ context.Context, by *access.Principal, in *Named) (*versioned[T], error) {
	return r.reply(r.find(by, r.kind, in.Name))
}

func (r resource[T, P]) create(ctx context.Context, by *access.Principal, in *struct {
	Forcible
	Body T
}) (*versioned[T], error) {
	return r.add(ctx, by, &in.Body, in.Force)
}

func (r resource[T, P]) add(ctx context.Context, by *access.Principal, spec P, force bool) (*versioned[T], error) {
	name := spec.Metadata().Name
	return r.save(ctx, by, name, func(draft *catalog.Draft) error {
		if draft.Force = force; draft.Snapshot().Lookup(r.kind, name) != nil {
			return fault.Conflict.New("another %s is named %q", r.kind.Singular(), name)
		}
		return draft.Put(r.kind, spec)
	})
}

// Forcible is a change that stored tests may refuse.
type Forcible struct {
	Force bool `query:"force" doc:"Go ahead even if that breaks a stored test."`
}

// Conditional is the path of an object that is changed only if it is at the version last seen.
type Conditional struct {
	Named
	Forcible
	IfMatch string `header:"If-Match" doc:"The ETag, or the version, that the change is based on."`
}

func (c Conditional) check(entry *catalog.Entry) error {
	if c.IfMatch == "" {
		return nil
	}
	if entry == nil {
		return fault.Stale.New("%s has been deleted or renamed since you read it", c.Name)
	}
	version := entry.Spec.Metadata().Version
	if c.IfMatch != "*" && strings.Trim(strings.TrimPrefix(c.IfMatch, "W/"), `"`) != strconv.Itoa(version) {
		return fault.Stale.New("%s has been changed since you read it, and is now at version %d", c.Name, version)
	}
	return nil
}

func (r resource[T, P]) put(ctx context.Context, by *access.Principal, in *struct {
	Conditional
	Body T
}) (*versioned[T], error) {
	edit := r.replacing(in.Conditional, &in.Body)
	return r.save(ctx, by, P(&in.Body).Metadata().Name, edit)
}

func (r resource[T, P]) plan(ctx context.Context, by *access.Principal, in *struct {
	Conditional
	Body T
}) (Applied, error) {
	return r.planned(ctx, by, r.replacing(in.Conditional, &in.Body))
}

func (r resource[T, P]) replacing(in Conditional, spec P) func(*catalog.Draft) error {
	meta := spec.Metadata()
	meta.Name = cmp.Or(meta.Name, in.Name)
	return func(draft *catalog.Draft) error {
		previous := draft.Snapshot().Lookup(r.kind, in.Name)
		draft.Force = in.Force
		switch err := in.check(previous); {
		case err != nil:
			return err
		case previous != nil:
			return draft.Replace(previous, spec)
		case meta.Name != in.Name:
			return fault.At("name", "differs from the name in the path, which names no %s to rename", r.kind.Singular())
		}
		return draft.Put(r.kind, spec)
	}
}

func (r resource[T, P]) save(
	ctx context.Context, by *access.Principal, name string, edit func(*catalog.Draft) error,
) (*versioned[T], error) {
	_, snapshot, err := r.Catalog.Change(ctx, by.Organisation, by.Name, madeBy(by, edit))
	if err != nil {
		return nil, err
	}
	if r.kind == catalog.Agents {
		r.MCPSync.TakeIn(ctx, snapshot)
	}
	return r.reply(snapshot.Find(r.kind, name))
}

func (r resource[T, P]) delete(ctx context.Context, by *access.Principal, in *Conditional) error {
	return r.change(ctx, by, r.kind, in, (*catalog.Draft).Delete)
}

// madeBy gives an edit its author's rights.
func madeBy(by *access.Principal, edit func(*catalog.Draft) error) func(*catalog.Draft) error {
	return func(draft *catalog.Draft) error {
		draft.Admin = by.Can(access.Admin)
		return edit(draft)
	}
}

// change acts on one object, if it is at the version last seen.
func (a *API) change(
	ctx context.Context, by *access.Principal, kind catalog.Kind, in *Conditional, act func(*catalog.Draft, *catalog.Entry) error,
) error {
	_, _, err := a.Catalog.Change(ctx, by.Organisation, by.Name, madeBy(by, in.edit(kind, act)))
	return err
}

func (c Conditional) edit(kind catalog.Kind, act func(*catalog.Draft, *catalog.Entry) error) func(*catalog.Draft) error {
	return func(draft *catalog.Draft) error {
		entry, err := draft.Snapshot().Find(kind, c.Name)
		if err = cmp.Or(err, c.check(entry)); err != nil {
			return err
		}
		draft.Force = c.Force
		return act(draft, entry)
	}
}

func (r resource[T, P]) versions(_ context.Context, by *access.Principal, in *struct {
	Named
	Paging
}) (store.List[store.Change], error) {
	entry, err := r.find(by, r.kind, in.Name)
	if err != nil {
		return store.List[store.Change]{}, err
	}
	return r.Records.Versions(by.Organisation, entry, in.page())
}

// Restoring is the path of an earlier version.
type Restoring struct {
	Conditional
	Version int `path:"version" minimum:"1"`
}

func (in *Restoring) restore(draft *catalog.Draft, entry *catalog.Entry) error {
	return draft.Restore(entry, in.Version)
}

func (r resource[T, P]) restore(ctx context.Context, by *access.Principal, in *Restoring) (*versioned[T], error) {
	if err := r.change(ctx, by, r.kind, &in.Conditional, in.restore); err != nil {
		return nil, err
	}
	return r.reply(r.find(by, r.kind, in.Name))
}

func (r resource[T, P]) planRestore(ctx context.Context, by *access.Principal, in *Restoring) (Applied, error) {
	return r.planned(ctx, by, in.edit(r.kind, in.restore))
}
