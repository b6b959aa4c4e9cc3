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
)

const (
	embedBatch = 96
	// A job hands over to a new one after this long, well inside the time that it is given.
	embedShift   = 45 * time.Second
	batchTimeout = time.Minute
)

// embedJob embeds whatever a provider has not seen yet.
type embedJob struct {
	Organisation string `json:"organisation"`
	Provider     string `json:"provider"`
}

func (embedJob) Kind() string { return "embed_tools" }

func textOf(entry *catalog.Entry) string {
	document := search.Tool(entry.Name(), entry.Description(), entry.WrittenInputs(), nil)
	return clip(search.ToolText(groupOf(entry.Spec.(*tool.Definition)), document), maxQuery)
}

// groupOf names the toolbox, the MCP server or the app that a tool belongs to.
func groupOf(d *tool.Definition) string {
	switch {
	case d.Toolbox != "":
		return d.Toolbox
	case d.MCP != nil:
		return d.MCP.Server
	case d.Connector != nil:
		return d.Connector.App
	}
	return ""
}

// digest takes what [textOf] is made from, and not the text: each change would otherwise parse every tool's schema.
func digest(provider, entry *catalog.Entry) string {
	p := provider.Spec.(*model.Provider)
	return tool.Digest(p.Address(), p.EmbeddingModel,
		groupOf(entry.Spec.(*tool.Definition)), entry.Name(), entry.Description(), string(entry.WrittenInputs()))
}

// FollowChanges is a [catalog.Observer] that drops what belonged to deleted objects, and has new text embedded.
func FollowChanges(tx *store.Tx, next *catalog.Snapshot, edits []catalog.Edit) error {
	var toolSaved, providerSaved bool
	for _, edit := range edits {
		isTool, isProvider := edit.Kind == string(catalog.Tools), edit.Kind == string(catalog.Providers)
		if edit.After != nil {
			toolSaved, providerSaved = toolSaved || isTool, providerSaved || isProvider
		} else if isTool || isProvider {
			if _, err := tx.Unlearn(next.Organisation, store.LearnedFilter{ToolID: edit.ID()}); err != nil {
				return err
			}
			if err := tx.DeleteEmbeddings(next.Organisation, edit.ID()); err != nil {
				return err
			}
		}
	}
	if providerSaved {
		// A corrected key should not leave the earlier failures standing.
		if err := tx.DeleteFailedEmbeddings(next.Organisation); err != nil {
			return err
		}
	}
	if toolSaved || providerSaved {
		return EnqueueEmbedding(tx, next)
	}
	return nil
}

// EnqueueEmbedding has whatever lacks a current vector embedded.
func EnqueueEmbedding(tx *store.Tx, snapshot *catalog.Snapshot) error {
	for _, provider := range snapshot.Embedders() {
		if err := tx.Enqueue(embedJob{snapshot.Organisation, provider.Name()}); err != nil {
			return err
		}
	}
	return nil
}

// Reembed has one tool embedded again, or every failed one when toolID is empty.
func (s *Service) Reembed(ctx context.Context, organisation, toolID string) error {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if toolID == "" {
			err = tx.DeleteFailedEmbeddings(organisation)
		} else {
			err = tx.DeleteEmbeddings(organisation, toolID)
		}
		if err != nil {
			return err
		}
		return EnqueueEmbedding(tx, snapshot)
	})
}

func (s *Service) embedPending(ctx context.Context, job embedJob) error {
	// Jobs for one provider take turns, or two quick saves would ask for the same vectors twice.
	turn, _ := s.embedding.LoadOrStore(job, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	snapshot, err := s.catalog.Latest(job.Organisation)
	if err != nil {
		return err
	}
	provider := snapshot.Lookup(catalog.Providers, job.Provider)
	if !slices.Contains(snapshot.Embedders(), provider) {
		return nil
	}
	known, err := s.store.Embeddings(job.Organisation, provider.ID, "", false)
	if err != nil {
		return err
	}
	pending := slices.DeleteFunc(snapshot.List(catalog.Tools), func(e *catalog.Entry) bool {
		return known[e.ID].Digest == digest(provider, e)
	})
	started := time.Now()
	for batch := range slices.Chunk(pending, embedBatch) {
		if time.Since(started) > embedShift {
			return s.store.Write(ctx, func(tx *store.Tx) error { return tx.Enqueue(job) })
		}
		if err := s.embedBatch(ctx, job.Organisation, provider, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) embedBatch(ctx context.Context, organisation string, provider *catalog.Entry, batch []*catalog.Entry) error {
	texts, toolIDs := make([]string, len(batch)), make([]string, len(batch))
	for i, entry := range batch {
		texts[i], toolIDs[i] = textOf(entry), entry.ID
	}
	limited, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	vectors, failure := s.embed(limited, organisation, provider.Spec.(*model.Provider), texts)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wait := model.AskedToWait(failure); wait > 0 {
		return store.Later(wait)
	}
	defer s.touch(organisation, toolIDs...)
	return s.store.Write(ctx, func(tx *store.Tx) error {
		for i, entry := range batch {
			embedding := store.Embedding{ToolID: entry.ID, Digest: digest(provider, entry)}
			if failure != nil {
				embedding.Failure = strings.ReplaceAll(clip(failure.Error(), 500), "\x00", "")
			} else {
				embedding.Vector = vectors[i]
			}
			if err := tx.PutEmbedding(organisation, provider.ID, embedding); err != nil {
				return err
			}
		}
		return nil
	})
}

// Probe embeds a word, to see that a provider's address, key and embedding model are right.
func (s *Service) Probe(ctx context.Context, organisation string, provider *model.Provider) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	_, err := s.embed(ctx, organisation, provider, []string{"ready"})
	return err
}

// EmbeddingState is how far one provider is with one tool.
type EmbeddingState struct {
	Provider string `json:"provider"`
	State    string `json:"state" enum:"pending,embedded,failed"`
	Reason   string `json:"reason,omitzero"`
}

func stateOf(provider, entry *catalog.Entry, known map[string]store.Embedding) EmbeddingState {
	switch embedding := known[entry.ID]; {
	case embedding.Digest != digest(provider, entry):
		return EmbeddingState{Provider: provider.Name(), State: "pending"}
	case embedding.Failure != "":
		return EmbeddingState{Provider: provider.Name(), State: "failed", Reason: embedding.Failure}
	}
	return EmbeddingState{Provider: provider.Name(), State: "embedded"}
}

// EmbeddingStates returns a tool's state with each embedding provider.
func (s *Service) EmbeddingStates(organisation, name string) (states []EmbeddingState, err error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	entry, err := snapshot.Find(catalog.Tools, name)
	if err != nil {
		return nil, err
	}
	for _, provider := range snapshot.Embedders() {
		known, err := s.store.Embeddings(organisation, provider.ID, entry.ID, false)
		if err != nil {
			return nil, err
		}
		states = append(states, stateOf(provider, entry, known))
	}
	return states, nil
}

// EmbeddingProgress is how far one provider is with all tools.
type EmbeddingProgress struct {
	Provider string `json:"provider"`
	Embedded int    `json:"embedded"`
	Failed   int    `json:"failed"`
	Pending  int    `json:"pending"`
}

// EmbeddingProgress counts the tools in each state, for each embedding provider.
func (s *Service) EmbeddingProgress(organisation string) (progress []EmbeddingProgress, err error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	for _, provider := range snapshot.Embedders() {
		known, err := s.store.Embeddings(organisation, provider.ID, "", false)
		if err != nil {
			return nil, err
		}
		counts := map[string]int{}
		for entry := range snapshot.All(catalog.Tools) {
			counts[stateOf(provider, entry, known).State]++
		}
		progress = append(progress, EmbeddingProgress{provider.Name(), counts["embedded"], counts["failed"], counts["pending"]})
	}
	return progress, nil
}
