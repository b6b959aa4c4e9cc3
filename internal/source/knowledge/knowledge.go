// Package knowledge keeps the documents of knowledge bases, reads them in the background and searches them.
package knowledge

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/recent"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

// indexIdle is how long the index of a knowledge base that nobody searches stays in memory.
const indexIdle = 7 * 24 * time.Hour

// Embed asks one of an organisation's providers for a vector of each text.
type Embed = func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error)

// Searcher searches the knowledge bases of all organisations. It needs no catalogue, as the catalogue's retrievers need it.
type Searcher struct {
	store   *store.Store
	embed   Embed
	indexes recent.Cache[*index]
}

// NewSearcher returns a searcher, which loads each index when it is first needed.
func NewSearcher(db *store.Store, embed Embed) *Searcher {
	return &Searcher{db, embed, recent.New(recent.Limits[*index]{Idle: indexIdle})}
}

// Service holds their documents.
type Service struct {
	*Searcher
	catalog *catalog.Catalog
	guard   *outbound.Guard
	// reading and embedding hold a token for each job under way, which leaves the other workers to other jobs.
	reading, embedding chan struct{}
}

// New returns the service, which works on the jobs of the searcher's store.
func New(searcher *Searcher, guard *outbound.Guard, objects *catalog.Catalog) *Service {
	s := &Service{Searcher: searcher, catalog: objects, guard: guard, reading: make(chan struct{}, 2), embedding: make(chan struct{}, 4)}
	store.Work(s.store, inTurn(s.reading, s.read))
	store.Work(s.store, inTurn(s.embedding, s.embedDocument))
	return s
}

func inTurn[J store.Job](tokens chan struct{}, do func(context.Context, J) error) func(context.Context, J) error {
	return func(ctx context.Context, job J) error {
		select {
		case tokens <- struct{}{}:
			defer func() { <-tokens }()
			return do(ctx, job)
		case <-time.After(time.Second):
			return store.Later(time.Second)
		}
	}
}

// Base is a knowledge base as it is in one snapshot.
type Base struct {
	ID, Name, Organisation string
	// provider is nil when searches go by keyword alone.
	provider *model.Provider
}

func baseOf(snapshot *catalog.Snapshot, entry *catalog.Entry) *Base {
	spec := entry.Spec.(*catalog.KnowledgeBase)
	base := &Base{ID: entry.ID, Name: spec.Name, Organisation: snapshot.Organisation}
	if provider := snapshot.EmbedderOf(spec); provider != nil {
		base.provider = provider.Spec.(*model.Provider)
	}
	return base
}

// model identifies whose vectors can be compared with a query's.
func (b *Base) model() string {
	if b.provider == nil {
		return ""
	}
	return tool.Digest(b.provider.Address(), b.provider.EmbeddingModel)
}

// Find returns the knowledge base of a name.
func (s *Service) Find(organisation, name string) (*Base, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	entry, err := snapshot.Find(catalog.KnowledgeBases, name)
	if err != nil {
		return nil, err
	}
	return baseOf(snapshot, entry), nil
}

// FollowChanges is a [catalog.Observer] that empties deleted knowledge bases, and has the others embedded when their
// model may have changed.
func (s *Searcher) FollowChanges(tx *store.Tx, next *catalog.Snapshot, edits []catalog.Edit) error {
	changed := false
	for _, edit := range edits {
		isBase := edit.Kind == string(catalog.KnowledgeBases)
		changed = changed || isBase || edit.Kind == string(catalog.Providers)
		if isBase && edit.After == nil {
			s.indexes.Forget(edit.ID())
			if err := store.InOrder(lock(edit.ID()), func(tx *store.Tx) error { return tx.DeleteKnowledge(edit.ID()) })(tx); err != nil {
				return err
			}
		}
	}
	if !changed {
		return nil
	}
	for entry := range next.All(catalog.KnowledgeBases) {
		if err := baseOf(next, entry).embedRest(tx); err != nil {
			return err
		}
	}
	return nil
}

// lock makes the changes to one knowledge base take turns across servers.
func lock(baseID string) func(*store.Tx) error {
	return func(tx *store.Tx) error { return tx.Lock(baseID) }
}

// Summary is what a table shows of a knowledge base.
type Summary struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitzero"`
	Mode        search.Mode `json:"mode" enum:"keyword,hybrid" doc:"How it is searched now."`
	Provider    string      `json:"provider,omitzero"`
	Documents   int         `json:"documents"`
	Pending     int         `json:"pending" doc:"Documents that are still being read."`
	Failed      int         `json:"failed"`
	Passages    int         `json:"passages"`
	Embedded    int         `json:"embedded" doc:"Passages that have a vector of the present model."`
	Tools       []string    `json:"tools" doc:"The retrievers that search it."`
}

// Summaries describes an organisation's knowledge bases.
func (s *Service) Summaries(organisation string) (summaries []Summary, err error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	retrievers := map[string][]string{}
	for _, entry := range snapshot.List(catalog.Tools) {
		if retriever := entry.Spec.(*tool.Definition).Retriever; retriever != nil {
			retrievers[retriever.KnowledgeBase] = append(retrievers[retriever.KnowledgeBase], entry.Name())
		}
	}
	for _, entry := range snapshot.List(catalog.KnowledgeBases) {
		base := baseOf(snapshot, entry)
		documents, err := s.store.Documents(base.ID)
		if err != nil {
			return nil, err
		}
		summary := base.summarise(documents)
		summary.Description, summary.Tools = entry.Spec.(*catalog.KnowledgeBase).Description, retrievers[base.Name]
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

func (b *Base) summarise(documents []store.KnowledgeDocument) Summary {
	summary, present := Summary{Name: b.Name, Mode: search.Keyword, Documents: len(documents)}, b.model()
	if b.provider != nil {
		summary.Mode, summary.Provider = search.Hybrid, b.provider.Name
	}
	for _, d := range documents {
		summary.Passages += d.Passages
		summary.Embedded += embedded(&d, present)
		if d.Upload != "" {
			summary.Pending++
		} else if d.Status == tool.Failed {
			summary.Failed++
		}
	}
	return summary
}
