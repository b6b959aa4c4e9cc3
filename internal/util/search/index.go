// Package search ranks documents by keywords, by vectors or by both. It holds them in memory.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// Mode says what a search ranks by.
type Mode string

// The modes. Hybrid works on keywords alone when the query has no vector.
const (
	Keyword Mode = "keyword"
	Vector  Mode = "vector"
	Hybrid  Mode = "hybrid"
)

// Query is one search.
type Query struct {
	Text   string
	Vector []float32
	// Parts are the vectors of the text's sentences, so that each need in it finds its own match.
	Parts [][]float32
	Mode  Mode
	Limit int
	// Filter, if set, admits documents by id. It runs under the index's lock, so it must not use the index.
	Filter func(id string) bool
	// MinSimilarity is the cosine that a vector must exceed to match. What is unrelated depends on the model.
	MinSimilarity float32
}

// Hit is a document that matched. Scores compare only within one search.
type Hit struct {
	ID    string
	Score float32
}

// Index is a set of documents. Its zero value is empty and ready, and it is safe for concurrent use.
type Index struct {
	mu sync.RWMutex
	// A document keeps its slot, its place in entries, until it is deleted.
	slots    map[string]int32
	entries  []entry
	free     []int32
	keywords keywords
}

type entry struct {
	id        string
	embedding embedding
}

// Put adds documents with distinct ids, or replaces those with their ids. One call moves each
// term's list once, so many documents are quicker together.
func (x *Index) Put(documents ...Document) {
	ids := make([]string, len(documents))
	for i, document := range documents {
		ids[i] = document.ID
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.deleteLocked(ids)
	if x.slots == nil {
		x.slots = map[string]int32{}
	}
	slices.Sort(x.free)
	a := analyser{keywords: &x.keywords, runs: map[string][]*term{}}
	for _, document := range documents {
		if len(x.free) == 0 {
			x.free, x.entries = append(x.free, int32(len(x.entries))), append(x.entries, entry{})
		}
		slot := x.free[0]
		x.free = x.free[1:]
		x.slots[document.ID], x.entries[slot] = slot, entry{document.ID, embed(document.Vector)}
		x.keywords.add(slot, a.analyse(document))
	}
	x.keywords.settle()
}

// Delete removes those of the documents that are there.
func (x *Index) Delete(ids ...string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.deleteLocked(ids)
}

func (x *Index) deleteLocked(ids []string) {
	var slots []int32
	for _, id := range ids {
		if slot, ok := x.slots[id]; ok {
			delete(x.slots, id)
			x.entries[slot], slots = entry{}, append(slots, slot)
		}
	}
	x.keywords.remove(slots)
	x.free = append(x.free, slots...)
}

// Len is the number of documents.
func (x *Index) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.slots)
}

// shortlist is how many candidates each ranking passes on to be ordered more carefully.
const shortlist = 50

// maxQuery is how many bytes of a query's text are read.
const maxQuery = 16 << 10

// Search returns the best matches, best first and then by id.
func (x *Index) Search(query Query) []Hit {
	if query.Limit <= 0 {
		return nil
	}
	text := query.Text[:min(len(query.Text), maxQuery)]
	sentences := sentencesOf(text)
	x.mu.RLock()
	defer x.mu.RUnlock()
	size := max(min(query.Limit, len(x.slots)), shortlist)
	var ranked []candidate
	switch {
	case query.Mode == Vector:
		ranked = x.blend(nil, query, size)
	case query.Mode == Keyword || len(query.Vector) == 0:
		ranked = x.byKeywords(sentences, query.Filter, size)
	default:
		ranked = x.blend(x.byKeywords(sentences, query.Filter, size), query, size)
	}
	var hits []Hit
	for _, each := range x.namedFirst(ranked, nameTerm(text), query.Filter) {
		if len(hits) < query.Limit {
			hits = append(hits, each.Hit)
		}
	}
	return hits
}

func (x *Index) namedFirst(ranked []candidate, name string, filter func(string) bool) []candidate {
	named, top := x.newBest(shortlist, filter), float32(1)
	if len(ranked) > 0 {
		top += ranked[0].Score
	}
	for _, p := range x.keywords.postings(name) {
		named.offer(p.slot, top)
	}
	first := named.sorted()
	return append(first, slices.DeleteFunc(ranked, func(c candidate) bool {
		return slices.ContainsFunc(first, func(f candidate) bool { return f.slot == c.slot })
	})...)
}

type candidate struct {
	Hit
	slot int32
}

func byRank(a, b candidate) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return strings.Compare(a.ID, b.ID)
}

// best keeps the highest-scoring documents that the filter admits.
type best struct {
	entries []entry
	filter  func(string) bool
	size    int
	kept    []candidate
	// floor is the score below which nothing can enter any more.
	floor float32
}

func (x *Index) newBest(size int, filter func(string) bool) *best {
	return &best{entries: x.entries, filter: filter, size: size, floor: -math.MaxFloat32}
}

func (b *best) offer(slot int32, score float32) {
	if score < b.floor || b.filter != nil && !b.filter(b.entries[slot].id) {
		return
	}
	if b.kept = append(b.kept, candidate{Hit{b.entries[slot].id, score}, slot}); len(b.kept) == 2*b.size {
		b.kept = b.sorted()
		b.floor = b.kept[b.size-1].Score
	}
}

func (b *best) sorted() []candidate {
	slices.SortFunc(b.kept, byRank)
	return b.kept[:min(len(b.kept), b.size)]
}
