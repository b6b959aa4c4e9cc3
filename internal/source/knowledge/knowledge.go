// Package knowledge keeps the documents of knowledge bases, reads them in the background and searches them.
package knowledge

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/recent"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

// indexIdle is how long the index of a knowledge base that nobody searches stays in memory.
const indexIdle = 7 * 24 * time.Hour

// Service holds the knowledge bases of all organisations.
type Service struct {
	catalog *catalog.Catalog
	store   *store.Store
	embed   func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error)

	indexes recent.Cache[*index]
	// reading and embedding hold a token for each job under way, which leaves the other workers to other jobs.
	reading, embedding chan struct{}
}

// New returns the service, and joins it to the catalogue's changes and to the jobs.
func New(objects *catalog.Catalog, embed func(context.Context, string, *model.Provider, []string) ([][]float32, error)) *Service {
	s := &Service{
		catalog: objects, store: objects.Store, embed: embed, reading: make(chan struct{}, 2), embedding: make(chan struct{}, 4),
		indexes: otter.Must(&otter.Options[string, *index]{ExpiryCalculator: otter.ExpiryAccessing[string, *index](indexIdle)}),
	}
	objects.Observe(s.followChanges)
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
	if provider := snapshot.Embedder(spec.Provider); provider != nil && spec.Mode != search.Keyword {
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

// followChanges empties deleted knowledge bases, and has the others embedded when their model may have changed.
func (s *Service) followChanges(tx *store.Tx, next *catalog.Snapshot, edits []catalog.Edit) error {
	changed := false
	for _, edit := range edits {
		isBase := edit.Kind == string(catalog.KnowledgeBases)
		changed = changed || isBase || edit.Kind == string(catalog.Providers)
		if isBase && edit.After == nil {
			s.indexes.Invalidate(edit.ID())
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
