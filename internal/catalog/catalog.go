// Package catalog holds each organisation's definitions in memory, compiled once and swapped whole
// on change, so that a call reads none from the database.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Config is what a catalogue is built from.
type Config struct {
	Store   *store.Store
	Box     *seal.Box
	Guard   *outbound.Guard
	Signals *wake.Hub
	// Types has the compiler of each type of tool.
	Types     map[tool.Type]tool.Compiler
	Observers []Observer
}

// ChangedTopic is signalled with an organisation after each change, on the server that made it.
const ChangedTopic = "changed:"

// Catalog loads and changes definitions.
type Catalog struct {
	store     *store.Store
	box       *seal.Box
	guard     *outbound.Guard
	signals   *wake.Hub
	compilers map[tool.Type]tool.Compiler
	observers []Observer
	tenants   sync.Map // organisation → *tenant
}

// New returns a catalogue, which loads each organisation when it is first asked for.
func New(c Config) *Catalog {
	return &Catalog{store: c.Store, box: c.Box, guard: c.Guard, signals: c.Signals, compilers: c.Types, observers: c.Observers}
}

// Observer adds to the transaction that stores a change.
type Observer func(tx *store.Tx, next *Snapshot, edits []Edit) error

type tenant struct {
	changing sync.Mutex
	mu       sync.RWMutex
	snapshot *Snapshot
}

func (c *Catalog) tenant(organisation string) *tenant {
	t, ok := c.tenants.Load(organisation)
	if !ok {
		t, _ = c.tenants.LoadOrStore(organisation, new(tenant))
	}
	return t.(*tenant)
}

func (t *tenant) current() *Snapshot {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.snapshot
}

// publish makes a snapshot current unless a later one is, and returns the current one.
func (t *tenant) publish(snapshot *Snapshot) *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.snapshot == nil || t.snapshot.revision < snapshot.revision {
		t.snapshot = snapshot
	}
	return t.snapshot
}

// Snapshot returns an organisation's objects as they are now.
func (c *Catalog) Snapshot(organisation string) (*Snapshot, error) {
	if snapshot := c.tenant(organisation).current(); snapshot != nil {
		return snapshot, nil
	}
	return c.load(organisation)
}

// Latest is Snapshot with every committed change, even one that is still being published.
func (c *Catalog) Latest(organisation string) (*Snapshot, error) {
	t := c.tenant(organisation)
	t.changing.Lock()
	defer t.changing.Unlock()
	revision, err := c.store.Revision(organisation)
	if held := t.current(); err != nil || held != nil && held.revision >= revision {
		return held, err
	}
	return c.load(organisation)
}

// AgentOf returns the caller's agent as it is now.
func (c *Catalog) AgentOf(caller *tool.Caller) (*Agent, error) {
	snapshot, err := c.Snapshot(caller.Organisation)
	if err != nil {
		return nil, err
	}
	return snapshot.AgentOf(caller)
}

// Refresh loads the changes that other servers made.
func (c *Catalog) Refresh(context.Context) error {
	organisations, err := c.store.Organisations()
	for _, organisation := range organisations {
		if held := c.tenant(organisation.Name).current(); held != nil && held.revision < organisation.Revision {
			_, loadErr := c.Latest(organisation.Name)
			err = errors.Join(err, loadErr)
		}
	}
	return err
}

func (c *Catalog) load(organisation string) (*Snapshot, error) {
	// The revision is read first: if a change slips in between, the snapshot only counts as stale.
	revision, err := c.store.Revision(organisation)
	if err != nil {
		return nil, err
	}
	objects, err := c.store.Objects(organisation)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Organisation: organisation, revision: revision, catalog: c, entries: map[Kind]map[string]*Entry{}}
	for _, info := range kinds {
		snapshot.entries[info.kind] = map[string]*Entry{}
	}
	for _, stored := range objects {
		entry, err := c.restore(stored)
		if err != nil {
			return nil, fmt.Errorf("load %s: %w", stored.ID, err)
		}
		snapshot.entries[entry.Kind][entry.Name()] = entry
	}
	c.link(snapshot)
	return c.tenant(organisation).publish(snapshot), nil
}

func (c *Catalog) restore(stored store.Object) (*Entry, error) {
	entry := &Entry{ID: stored.ID, Kind: Kind(stored.Kind), Public: jsonvalue.Raw(stored.Spec), ownUsers: stored.OwnUsers}
	entry.Spec = entry.Kind.info().empty()
	if err := jsonvalue.Load(entry.Public, &entry.Spec); err != nil {
		return nil, err
	}
	entry.Ref = meta.RefOr(stored.Ref, entry.Name())
	if len(stored.Secrets) > 0 {
		var values map[string]string
		if err := seal.Load(c.box, stored.ID, stored.Secrets, &values); err != nil {
			return nil, err
		}
		fillSecrets(entry.Spec, values)
	}
	return entry, nil
}

// link has each tool that is not compiled, or whose source has changed, compiled on first use.
// So start-up takes no longer with thousands of tools.
func (c *Catalog) link(snapshot *Snapshot) {
	organisation := snapshot.Organisation // so that no entry keeps a whole snapshot alive
	for name, stale := range snapshot.entries[Tools] {
		definition := stale.Spec.(*tool.Definition)
		from := snapshot.sourceOf(definition)
		if stale.tool != nil && stale.source == from {
			continue
		}
		entry := *stale
		entry.source, entry.tool = from, sync.OnceValue(func() *Tool {
			compiled, err := c.compile(organisation, definition, from)
			if err != nil {
				compiled = &Tool{Definition: definition, Unusable: err.Error()}
			}
			compiled.ID, compiled.Ref = entry.ID, entry.Ref
			return compiled
		})
		snapshot.entries[Tools][name] = &entry
	}
	snapshot.index()
}

func (c *Catalog) compile(organisation string, definition *tool.Definition, from source) (*Tool, error) {
	resolved, err := from.resolve(definition)
	if err != nil {
		return nil, err
	}
	return Compile(organisation, resolved.WithDefaults(), c.compilers[definition.Type])
}

// Change applies all of a draft or none of it, and returns what changed and the result.
func (c *Catalog) Change(ctx context.Context, organisation, actor string, edit func(*Draft) error) ([]Edit, *Snapshot, error) {
	edits, next, err := c.change(ctx, organisation, actor, edit)
	if len(edits) > 0 {
		c.signals.Hear(ChangedTopic + organisation)
	}
	return edits, next, err
}

func (c *Catalog) change(ctx context.Context, organisation, actor string, edit func(*Draft) error) ([]Edit, *Snapshot, error) {
	t := c.tenant(organisation)
	t.changing.Lock()
	defer t.changing.Unlock()
	for {
		draft, err := c.Plan(ctx, organisation, actor, edit)
		if err == nil {
			err = cmp.Or(draft.CheckAllowed(), draft.refuseBrokenTests())
		}
		if err != nil {
			return nil, nil, err
		}
		if len(draft.Edits) == 0 && draft.Also == nil {
			return nil, draft.base, nil
		}
		for i, edit := range draft.Edits {
			draft.Edits[i].Refs = draft.refsOf(edit)
		}
		err = c.store.Write(ctx, store.InOrder(func(tx *store.Tx) error { return c.save(tx, draft) }, draft.Also))
		if err == nil {
			t.publish(draft.next)
			return draft.Edits, draft.next, nil
		}
		if !errors.Is(err, store.ErrSuperseded) {
			return nil, nil, err
		}
		if _, err := c.load(organisation); err != nil {
			return nil, nil, err
		}
	}
}

func (c *Catalog) save(tx *store.Tx, draft *Draft) error {
	organisation := draft.base.Organisation
	if err := tx.Advance(organisation, draft.base.revision); err != nil {
		return err
	}
	for _, edit := range draft.Edits {
		if err := c.saveEdit(tx, organisation, edit); err != nil {
			return err
		}
		if revealed := revealedBy(edit); len(revealed) > 0 {
			if err := draft.next.hideInHistory(tx, edit.After.Kind, edit.ID(), revealed); err != nil {
				return err
			}
		}
	}
	for _, observe := range c.observers {
		if err := observe(tx, draft.next, draft.Edits); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) saveEdit(tx *store.Tx, organisation string, edit Edit) error {
	if err := tx.Audit(organisation, edit.ID(), edit.Change); err != nil {
		return err
	}
	if edit.Before != nil && edit.Before.Kind == Tools {
		if err := tx.ForgetTool(edit.ID()); err != nil {
			return err
		}
	}
	if edit.After == nil {
		return tx.DeleteObject(organisation, edit.ID())
	}
	return c.putObject(tx, organisation, edit.After)
}

func (c *Catalog) putObject(tx *store.Tx, organisation string, entry *Entry) error {
	stored := store.Object{ID: entry.ID, Kind: string(entry.Kind), Spec: string(entry.Public), Ref: entry.Ref, OwnUsers: entry.ownUsers}
	if values := secretsOf(entry.Spec); len(values) > 0 {
		stored.Secrets = c.box.Seal(stored.ID, jsonvalue.Encode(values))
	}
	return tx.PutObject(organisation, stored)
}
