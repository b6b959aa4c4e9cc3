package knowledge

import (
	"context"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
)

const (
	embedBatch = 96
	// A job steps aside after this long, well inside the time that it is given.
	embedShift   = 45 * time.Second
	batchTimeout = time.Minute
)

// embedJob gives an edition's passages the vectors of the knowledge base's present model.
type embedJob struct {
	Edition edition `json:"of"`
}

func (embedJob) Kind() string { return "embed_document" }

// embedded is how many of a document's passages have a vector of a model.
func embedded(d *store.KnowledgeDocument, model string) int {
	if d.EmbeddedBy != model {
		return 0
	}
	return d.Embedded
}

// Embed tries again with each document that lacks vectors.
func (s *Service) Embed(ctx context.Context, base *Base) error {
	return s.store.Write(ctx, base.embedRest)
}

func (b *Base) embedRest(tx *store.Tx) error {
	if b.provider == nil {
		return nil
	}
	documents, err := tx.Documents(b.ID)
	for _, d := range documents {
		if err == nil && embedded(&d, b.model()) < d.Passages {
			err = tx.Enqueue(embedJob{edition{b.Organisation, b.ID, d.ID, d.Edition}})
		}
	}
	return err
}

func (s *Service) embedDocument(ctx context.Context, job embedJob) error {
	for started := time.Now(); time.Since(started) < embedShift; {
		if more, err := s.embedNext(ctx, job.Edition); err != nil || !more {
			return unlessGone(err)
		}
	}
	return store.Later(0)
}

// embedNext embeds one batch. Of two jobs that are at the same one, the second ends.
func (s *Service) embedNext(ctx context.Context, e edition) (more bool, err error) {
	base, err := s.latest(e)
	if err != nil || base.provider == nil {
		return false, err
	}
	before, err := s.store.Document(e.Base, e.Document)
	if err != nil {
		return false, err
	}
	from := embedded(before, base.model())
	passages, err := s.store.Passages(e.ID, from, embedBatch, false)
	if err != nil || len(passages) == 0 {
		return false, err
	}
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = strings.TrimSpace(p.Heading + "\n" + p.Text)
	}
	limited, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	vectors, failure := s.embed(limited, e.Organisation, base.provider, texts)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if wait := model.AskedToWait(failure); wait > 0 {
		return false, store.Later(wait)
	}
	return failure == nil, s.update(ctx, e, func(tx *store.Tx, d *store.KnowledgeDocument) error {
		if embedded(d, base.model()) != from {
			return errReplaced
		}
		d.EmbeddedBy, d.Embedded, d.EmbeddingFailure = base.model(), from+len(vectors), ""
		if failure != nil {
			d.EmbeddingFailure = storable(failure)
		}
		for i, vector := range vectors {
			if err := tx.SetVector(e.ID, from+i, vector); err != nil {
				return err
			}
		}
		if d.Embedded < d.Passages {
			return nil
		}
		return tx.AdvanceKnowledge(e.Organisation, e.Base)
	})
}

func (s *Service) latest(e edition) (*Base, error) {
	snapshot, err := s.catalog.Latest(e.Organisation)
	if err != nil {
		return nil, err
	}
	for entry := range snapshot.All(catalog.KnowledgeBases) {
		if entry.ID == e.Base {
			return baseOf(snapshot, entry), nil
		}
	}
	return nil, errReplaced
}
