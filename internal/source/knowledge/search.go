package knowledge

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

const (
	queryTimeout = 10 * time.Second
	loadBatch    = 5000
)

// index follows a knowledge base. It holds no text: that is read for the few passages that are found.
type index struct {
	search.Index
	// turn is held while the fields below are used. Unlike a mutex, waiting for it can be given up.
	turn     chan struct{}
	revision int64
	model    string
	editions map[string]indexed
	sources  sync.Map // edition → source
}

type indexed struct {
	passages int
	// model is empty when the passages were put without vectors.
	model string
}

type source struct{ name, url string }

// Retrieve implements [retriever.Search].
func (s *Searcher) Retrieve(ctx context.Context, organisation string, in *tool.Retriever, text string) (retriever.Found, error) {
	base := &Base{ID: in.BaseID, Name: in.KnowledgeBase, Organisation: organisation}
	base.provider, _ = in.Embedder.(*model.Provider)
	return s.Search(ctx, base, text, cmp.Or(in.MaxResults, tool.DefaultResults))
}

// Search returns at most limit passages.
func (s *Searcher) Search(ctx context.Context, base *Base, text string, limit int) (found retriever.Found, err error) {
	query := search.Query{Text: text, Mode: search.Hybrid, Limit: limit}
	if base.provider != nil {
		ctx, cancel := context.WithTimeout(ctx, queryTimeout)
		defer cancel()
		if vectors, err := s.embed(ctx, base.Organisation, base.provider, []string{text}); err != nil {
			found.Warning = "ranked by keywords, as the query could not be embedded: " + storable(err)
		} else {
			query.Vector = vectors[0]
		}
	}
	for stale := true; stale && err == nil; {
		found.Passages, stale, err = s.search(ctx, base, query)
	}
	return found, err
}

// search is stale when a document was replaced or deleted while it ran.
func (s *Searcher) search(ctx context.Context, base *Base, query search.Query) (passages []retriever.Passage, stale bool, err error) {
	x, err := s.index(ctx, base)
	if err != nil {
		return nil, false, err
	}
	hits := x.Search(query)
	for _, hit := range hits {
		edition, number, _ := strings.Cut(hit.ID, " ")
		place, _ := strconv.Atoi(number)
		stored, err := s.store.Passages(edition, place, 1, false)
		from, known := x.sources.Load(edition)
		if err != nil || len(stored) == 0 || !known {
			return nil, true, err
		}
		passages = append(passages, retriever.Passage{
			Source: from.(source).name, URL: from.(source).url, Heading: stored[0].Heading, Page: stored[0].Page, Text: stored[0].Text,
			Score: math.Round(1000*float64(hit.Score/hits[0].Score)) / 1000,
		})
	}
	return passages, false, nil
}

// index returns a knowledge base's index with every change that any server has committed.
// Loading goes on when ctx ends, so that a later search finds it done.
func (s *Searcher) index(ctx context.Context, base *Base) (*index, error) {
	revision, err := s.store.KnowledgeRevision(base.ID)
	if err != nil {
		return nil, err
	}
	x, _ := s.indexes.Make(base.ID, func() *index {
		return &index{turn: make(chan struct{}, 1), editions: map[string]indexed{}}
	})
	select {
	case x.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, errLoading
	}
	if x.revision == revision && x.model == base.model() {
		<-x.turn
		return x, nil
	}
	done := make(chan error, 1)
	go func() {
		defer func() { <-x.turn }()
		done <- fault.Contain(func() error { return s.catchUp(x, base) })
	}()
	select {
	case err := <-done:
		return x, err
	case <-ctx.Done():
		return nil, errLoading
	}
}

var errLoading = fault.Unavailable.New("the knowledge base is still being loaded; try again in a moment")

// catchUp puts in the editions that are new or have new vectors, and then takes out those that are gone.
func (s *Searcher) catchUp(x *index, base *Base) error {
	// The revision is read first: if a change slips in between, the index only counts as stale.
	revision, err := s.store.KnowledgeRevision(base.ID)
	if err != nil {
		return err
	}
	documents, err := s.store.Documents(base.ID)
	if err != nil {
		return err
	}
	live := map[string]bool{}
	for _, d := range documents {
		wanted := indexed{passages: d.Passages}
		if embedded(&d, base.model()) == d.Passages {
			wanted.model = base.model()
		}
		if live[d.Edition] = true; d.Edition != "" && x.editions[d.Edition] != wanted {
			// Noted as unfinished first, so that a load that fails is both tried again and cleaned up.
			x.editions[d.Edition] = indexed{d.Passages, "loading"}
			if err := s.load(x, d, wanted.model != ""); err != nil {
				return err
			}
			x.editions[d.Edition] = wanted
		}
	}
	var gone []string
	for edition, held := range x.editions {
		if !live[edition] {
			for place := range held.passages {
				gone = append(gone, passageID(edition, place))
			}
			delete(x.editions, edition)
			x.sources.Delete(edition)
		}
	}
	x.Delete(gone...)
	x.revision, x.model = revision, base.model()
	return nil
}

func (s *Searcher) load(x *index, d store.KnowledgeDocument, vectors bool) error {
	from := source{name: d.Name}
	if d.URL != d.Name {
		from.url = d.URL
	}
	x.sources.Store(d.Edition, from)
	for first := 0; first < d.Passages; first += loadBatch {
		passages, err := s.store.Passages(d.Edition, first, loadBatch, vectors)
		if err != nil {
			return err
		}
		batch := make([]search.Document, len(passages))
		for i, p := range passages {
			batch[i] = search.Document{ID: passageID(d.Edition, first+i), Name: p.Heading, Text: p.Text, Details: d.Name, Vector: p.Vector}
		}
		x.Put(batch...)
	}
	return nil
}

func passageID(edition string, place int) string { return edition + " " + strconv.Itoa(place) }
