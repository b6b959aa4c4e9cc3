package catalog

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"time"

	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/source/connector"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Draft is a change to a snapshot that is being put together.
type Draft struct {
	// Edits is filled once the draft is complete.
	Edits []Edit
	// Also, if set, is stored with the draft, even one that edits nothing.
	Also func(*store.Tx) error

	// Operator is true for the server's own config file, which alone may name a program.
	Operator bool
	// Admin lets it change the kinds that are [Kind.ForAdmins].
	Admin bool

	// Force lets the change through though it breaks tests, which BrokenTests lists once the draft is complete.
	Force       bool
	BrokenTests []TestResult

	discovering, offline bool
	catalog              *Catalog
	base, next           *Snapshot
	now                  time.Time
	// paths says where in the request each object that was put stands, by id.
	paths map[string]string
	// gaveSecrets holds the ids of the objects that came with all of their secrets.
	gaveSecrets map[string]bool
	// guardsData refuses to delete an object that holds documents or users' accounts.
	guardsData bool
}

func (c *Catalog) newDraft(base *Snapshot) *Draft {
	return &Draft{
		catalog: c, base: base, next: base.successor(), now: time.Now().UTC().Truncate(time.Millisecond),
		paths: map[string]string{}, gaveSecrets: map[string]bool{},
	}
}

// Plan completes a draft without storing it. The tests that it breaks are listed, and are no error.
func (c *Catalog) Plan(ctx context.Context, organisation, actor string, edit func(*Draft) error) (*Draft, error) {
	base, err := c.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	draft := c.newDraft(base)
	if err := edit(draft); err != nil {
		return nil, err
	}
	if err := draft.followSecretInputs(); err != nil {
		return nil, err
	}
	draft.listEdits(actor)
	c.link(draft.next)
	if err := cmp.Or(draft.checkReferences(), draft.countLosses()); err != nil {
		return nil, err
	}
	draft.findBrokenTests()
	return draft, draft.checkAddresses(ctx)
}

// CheckAllowed refuses a complete draft that changes what its author may not.
func (d *Draft) CheckAllowed() error {
	for _, edit := range d.Edits {
		if kind := cmp.Or(edit.After, edit.Before).Kind; kind.ForAdmins() && !d.Admin && !d.Operator {
			return fault.Forbidden.New("changing the %s %q needs the scope admin", kind.Singular(), edit.Name)
		}
	}
	return nil
}

// Snapshot shows the objects with the draft's changes so far.
func (d *Draft) Snapshot() *Snapshot { return d.next }

// Put creates an object or replaces the one of the same name.
func (d *Draft) Put(kind Kind, spec meta.Spec) error {
	return d.put(kind, spec, d.next.Lookup(kind, spec.Metadata().Name), "")
}

// Replace puts spec in the place of an object. If that renames it, references follow.
func (d *Draft) Replace(previous *Entry, spec meta.Spec) error {
	from, to := previous.Name(), spec.Metadata().Name
	if from != to && d.next.Lookup(previous.Kind, to) != nil {
		return fault.At("name", "another %s is named %q", previous.Kind.Singular(), to)
	}
	if err := d.put(previous.Kind, spec, previous, ""); err != nil || from == to {
		return err
	}
	delete(d.next.entries[previous.Kind], from)
	if err := d.redirect(previous.Kind, from, to); err != nil {
		return err
	}
	return d.renameInExpressions(d.next.Lookup(previous.Kind, to), from)
}

// Delete removes an object. A tool leaves its agents, and a toolbox leaves its tools.
func (d *Draft) Delete(entry *Entry) error {
	delete(d.next.entries[entry.Kind], entry.Name())
	return d.redirect(entry.Kind, entry.Name(), "")
}

// Move files tools in a toolbox.
func (d *Draft) Move(names []string, toolbox string) error {
	if _, err := d.next.Find(Toolboxes, toolbox); err != nil {
		return err
	}
	for i, name := range names {
		entry, err := d.next.Find(Tools, name)
		if err == nil {
			definition := entry.Copy().(*tool.Definition)
			definition.Toolbox = toolbox
			err = d.Put(Tools, definition)
		}
		if err != nil {
			return fault.Under(fault.Index("tools", i), err)
		}
	}
	return nil
}

func (d *Draft) put(kind Kind, spec meta.Spec, previous *Entry, path string) error {
	// A copy, as the draft keeps it and may be built again from the same request.
	spec = kind.decode(jsonvalue.Encode(spec))
	meta := spec.Metadata()
	entry := &Entry{ID: id.New(kind.Singular()), Kind: kind, Spec: spec}
	if err := d.identify(entry, previous); err != nil {
		return err
	}
	d.paths[entry.ID] = path
	cleared := meta.ClearSecrets
	meta.ClearSecrets = nil
	d.gaveSecrets[entry.ID] = path != "" && hasAllSecrets(spec)
	noteChosenSafety(spec, previous)
	// Looked at before the checks, so that an object of a type no longer offered can be applied as it was exported.
	if len(cleared) == 0 && d.unchanged(spec, previous) {
		return d.fileInToolbox(spec)
	}
	if err := check(spec); err != nil {
		return err
	}
	for _, list := range attachmentsOf(spec) {
		if err := d.expandToolboxes(list); err != nil {
			return err
		}
	}
	d.next.markSecretInputs(spec)
	keepPublicKey(spec, previous)
	if !d.discovering {
		keepPin(spec, previous)
	}
	assumeSafety(spec, previous)
	if err := keepSecrets(spec, previous, cleared); err != nil && !d.offline {
		return err
	}
	if d.unchanged(spec, previous) && maps.Equal(secretsOf(spec), secretsOf(previous.Spec)) {
		return d.fileInToolbox(spec)
	}
	if server, ok := spec.(*tool.MCPServer); ok && server.Command != "" && !d.Operator && !d.discovering {
		return fault.At("command", "runs a program, so only the file given to `toolcrib serve --config` can set or change it")
	}
	meta.Version, meta.UpdatedAt = 1, d.now
	if stored := d.base.ByRef(kind, entry.Ref); stored != nil {
		meta.Version = stored.Spec.Metadata().Version + 1
	}
	if kind == MCPServers && d.discovering {
		meta.UpdatedAt = previous.Spec.Metadata().UpdatedAt // which its sessions go by
	}
	entry.Public = public(spec)
	// A workflow's tool is compiled with the references, as the workflow may come later in the same draft.
	if definition, ok := spec.(*tool.Definition); ok && definition.Workflow == nil {
		entry.source = d.next.sourceOf(definition)
		compiled, err := d.catalog.compile(d.base.Organisation, definition, entry.source)
		if err != nil && d.discovering && definition.MCP != nil {
			compiled = &Tool{Definition: definition, Unusable: err.Error()} // so that whoever wants it learns why
		} else if err != nil {
			return err
		}
		compiled.ID, compiled.Ref = entry.ID, entry.Ref
		entry.tool = func() *Tool { return compiled }
	}
	d.next.entries[kind][meta.Name] = entry
	return d.fileInToolbox(spec)
}

// identify gives an entry what stays the same across its versions.
func (d *Draft) identify(entry, previous *Entry) error {
	if previous != nil {
		entry.ID, entry.Ref, entry.ownUsers = previous.ID, previous.Ref, previous.ownUsers
		return nil
	}
	if entry.Ref = meta.Ref(entry.ID); entry.Kind != Apps && entry.Kind != IdentityProviders || d.offline {
		return nil
	}
	earlier, err := d.catalog.store.EverStored(d.base.Organisation, string(entry.Kind))
	entry.ownUsers = len(earlier)+len(d.next.entries[entry.Kind]) > 0
	return err
}

// noteChosenSafety takes a level that differs from the stored one as the builder's, whatever else came back with the tool.
func noteChosenSafety(spec meta.Spec, previous *Entry) {
	definition, ok := spec.(*tool.Definition)
	if ok && previous != nil && definition.Safety != previous.Spec.(*tool.Definition).Safety {
		definition.SafetyAssumed = false
	}
}

// assumeSafety lets an MCP tool's pinned hints raise a level that nobody chose.
func assumeSafety(spec meta.Spec, previous *Entry) {
	definition, ok := spec.(*tool.Definition)
	if !ok || !definition.SafetyAssumed {
		return
	}
	if previous != nil && previous.Spec.(*tool.Definition).SafetyAssumed {
		definition.Safety = definition.Safety.AtLeast(previous.Spec.(*tool.Definition).Safety)
	}
	definition.AssumeSafety()
}

func check(spec meta.Spec) error {
	if definition, ok := spec.(*tool.Definition); ok {
		if err := connector.Expand(definition); err != nil {
			return err
		}
	}
	if server, ok := spec.(*tool.MCPServer); ok {
		if _, err := mcpclient.CheckHeaders(server.Headers); err != nil {
			return err
		}
	}
	return spec.Check()
}

// unchanged reports whether spec says nothing new. Omitted secrets say nothing.
func (d *Draft) unchanged(spec meta.Spec, previous *Entry) bool {
	if previous == nil {
		return false
	}
	meta, old := spec.Metadata(), previous.Spec.Metadata()
	meta.Version, meta.UpdatedAt = old.Version, old.UpdatedAt
	secrets := secretsOf(previous.Spec)
	maps.Copy(secrets, secretsOf(spec))
	return maps.Equal(secrets, secretsOf(previous.Spec)) && bytes.Equal(public(spec), jsonvalue.Encode(previous.Copy()))
}

// fileInToolbox creates the toolbox that a tool names.
func (d *Draft) fileInToolbox(spec meta.Spec) error {
	definition, ok := spec.(*tool.Definition)
	if !ok || definition.Toolbox == "" || d.next.Lookup(Toolboxes, definition.Toolbox) != nil {
		return nil
	}
	if err := meta.CheckName(definition.Toolbox); err != nil {
		return fault.Under("toolbox", err)
	}
	return d.Put(Toolboxes, &Toolbox{Meta: meta.Meta{Name: definition.Toolbox}})
}
