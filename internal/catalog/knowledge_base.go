package catalog

import (
	"errors"
	"slices"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

// KnowledgeBase is a set of documents that retrievers search. The documents are data, and no part of it.
type KnowledgeBase struct {
	meta.Meta
	Description string      `json:"description,omitzero"`
	Mode        search.Mode `json:"mode,omitzero" enum:"keyword,hybrid" doc:"hybrid unless set, which is by keyword while there is no embedding provider."`
	Provider    string      `json:"provider,omitzero" doc:"Whose embeddings to rank by; the first embedding provider unless set."`
}

// Check implements [meta.Spec].
func (k *KnowledgeBase) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(k.Name))
	faults.Nest("mode", fault.OneOf(k.Mode, search.Keyword, search.Hybrid))
	return faults.Err()
}

func (s *Snapshot) checkKnowledgeBase(k *KnowledgeBase) error {
	if k.Provider != "" && s.Embedder(k.Provider) == nil {
		return fault.Under("provider", errors.New("has no embedding_model"))
	}
	return nil
}

// Embedders lists the providers that have an embedding model.
func (s *Snapshot) Embedders() []*Entry {
	return slices.DeleteFunc(s.List(Providers), func(e *Entry) bool { return e.Spec.(*model.Provider).EmbeddingModel == "" })
}

// Embedder returns the embedding provider of a name, or the first when name is empty. It is nil if there is none.
func (s *Snapshot) Embedder(name string) *Entry {
	for _, provider := range s.Embedders() {
		if name == "" || name == provider.Name() {
			return provider
		}
	}
	return nil
}

// EmbedderOf returns the provider that a knowledge base is ranked with. It is nil when searches go by keyword alone.
func (s *Snapshot) EmbedderOf(base *KnowledgeBase) *Entry {
	if base.Mode == search.Keyword {
		return nil
	}
	return s.Embedder(base.Provider)
}
