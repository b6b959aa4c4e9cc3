package selection

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/search"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

const (
	maxQuery     = 8000
	embedTimeout = 10 * time.Second
	// Beyond this many changed tools, one query for all of an organisation's is quicker than one for each.
	loadAllFrom = 20
	touchTopic  = "index:"
)

// indexKey names an index. Vectors of two providers cannot be compared, so each has its own.
type indexKey struct{ organisation, providerID string }

// index follows an organisation's tools, and puts again only those that changed.
type index struct {
	search.Index
	// touched feeds stale without mu, so that no signal waits for an index to load.
	touched sync.Map

	mu       sync.Mutex
	snapshot *catalog.Snapshot
	provider *catalog.Entry
	indexed  map[string]indexed
	// stale holds the ids of tools whose vector or learned requests changed.
	stale map[string]bool
}

// indexed is what a tool's document was made from.
type indexed struct {
	entry    *catalog.Entry
	group    string
	examples []string
}

// aboutGroup is the name of a tool's group, and what its toolbox says of itself.
func aboutGroup(snapshot *catalog.Snapshot, entry *catalog.Entry) string {
	group := groupOf(entry.Spec.(*tool.Definition))
	if toolbox := snapshot.Lookup(catalog.Toolboxes, group); toolbox != nil {
		return group + "\n" + toolbox.Spec.(*catalog.Toolbox).Description
	}
	return group
}

// rank returns the names of the admitted tools that best match a text. When the text cannot be
// embedded it ranks by keywords, and says so.
func (s *Service) rank(
	ctx context.Context, agent *catalog.Agent, mode catalog.Mode, text string, limit int, admit func(string) bool,
) (names []string, warning string, err error) {
	query := search.Query{Text: clip(strings.TrimSpace(text), maxQuery), Mode: search.Hybrid, Limit: limit, Filter: admit}
	if query.Text == "" {
		return nil, "", nil
	}
	provider := agent.Snapshot.Embedder(agent.Selection.Provider)
	if provider != nil {
		ctx, cancel := context.WithTimeout(ctx, embedTimeout)
		defer cancel()
		vectors, err := s.embed(ctx, agent.Snapshot.Organisation, provider.Spec.(*model.Provider), search.RequestTexts(query.Text))
		if err != nil {
			warning = "ranked by keywords, as the message could not be embedded: " + err.Error()
		} else {
			query.Vector, query.Parts, query.Mode = vectors[0], vectors[1:], search.Mode(mode)
		}
	} else if mode == catalog.Vector {
		warning = "ranked by keywords, as there is no embedding provider"
	}
	x, err := s.index(agent.Snapshot, provider)
	if err != nil {
		return nil, "", err
	}
	for _, hit := range x.Search(query) {
		names = append(names, hit.ID)
	}
	return x.withCompanions(agent, names, limit, admit), warning, nil
}

func (s *Service) index(snapshot *catalog.Snapshot, provider *catalog.Entry) (*index, error) {
	key := indexKey{organisation: snapshot.Organisation}
	if provider != nil {
		key.providerID = provider.ID
	}
	held, _ := s.indexes.LoadOrStore(key, &index{indexed: map[string]indexed{}, stale: map[string]bool{}})
	x := held.(*index)
	x.mu.Lock()
	defer x.mu.Unlock()
	for toolID := range x.touched.Range {
		x.touched.Delete(toolID)
		x.stale[toolID.(string)] = true
	}
	if x.snapshot == snapshot && len(x.stale) == 0 {
		return x, nil
	}
	for name := range x.indexed {
		if snapshot.Lookup(catalog.Tools, name) == nil {
			x.Delete(name)
			delete(x.indexed, name)
		}
	}
	var changed []*catalog.Entry
	for entry := range snapshot.All(catalog.Tools) {
		if was := x.indexed[entry.Name()]; was.entry != entry ||
			was.group != aboutGroup(snapshot, entry) || x.stale[entry.ID] || x.provider != provider {
			changed = append(changed, entry)
		}
	}
	size := 1
	if len(changed) >= loadAllFrom {
		size = len(changed)
	}
	for entries := range slices.Chunk(changed, size) {
		if err := s.put(x, snapshot, provider, entries); err != nil {
			return nil, err
		}
	}
	x.snapshot, x.provider = snapshot, provider
	clear(x.stale)
	return x, nil
}

func (s *Service) put(x *index, snapshot *catalog.Snapshot, provider *catalog.Entry, entries []*catalog.Entry) error {
	organisation, only := snapshot.Organisation, ""
	if len(entries) == 1 {
		only = entries[0].ID
	}
	learned, err := s.store.LearnedTexts(organisation, only)
	if err != nil {
		return err
	}
	var embeddings map[string]store.Embedding
	if provider != nil {
		if embeddings, err = s.store.Embeddings(organisation, provider.ID, only, true); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		t := entry.Tool()
		document := search.Tool(t.Name, t.Description,
			catalog.Attach(t, catalog.AttachmentSpec{}).Visible, slices.Concat(t.Examples, learned[t.ID]))
		group := aboutGroup(snapshot, entry)
		document.Details += group
		if embedding, ok := embeddings[t.ID]; ok && embedding.Digest == digest(provider, entry) {
			document.Vector = embedding.Vector
		}
		x.Put(document)
		x.indexed[t.Name] = indexed{entry, group, document.Examples}
	}
	return nil
}

// touch has every server index tools again before the organisation's next search.
func (s *Service) touch(organisation string, toolIDs ...string) {
	for _, toolID := range toolIDs {
		s.signals.Send(touchTopic + toolID + ":" + organisation)
	}
}

func (s *Service) hearTouch(subject string) {
	if subject == wake.Everything {
		s.indexes.Clear()
		return
	}
	toolID, organisation, _ := strings.Cut(subject, ":")
	for key, held := range s.indexes.Range {
		if key.(indexKey).organisation == organisation {
			held.(*index).touched.Store(toolID, true)
		}
	}
}
