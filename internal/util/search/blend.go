package search

import (
	"math"
	"slices"
)

const (
	// nearnessWeight is what nearness counts beside keywords. bench/README.md says how it was tuned.
	nearnessWeight = 1.2
	bestOfPart     = 10
)

// blend adds similarity to a ranking by keywords, which may be empty. It goes by scores and not by places, so a clear
// winner of either kind stays ahead of what is middling in both.
func (x *Index) blend(byKeywords []candidate, query Query, size int) []candidate {
	var pool []candidate
	pooled := map[int32]bool{}
	join := func(found []candidate, weight float32) {
		for _, each := range found {
			if !pooled[each.slot] {
				pooled[each.slot], pool = true, append(pool, candidate{Hit{each.ID, weight * each.Score}, each.slot})
			}
		}
	}
	// This is about what one rare word scores, so weak keyword evidence stays weak in an index of any size.
	join(byKeywords, 1/float32(math.Log(2+float64(len(x.slots)))))
	whole := embed(query.Vector)
	join(x.byVector(whole, query, size), 0)
	parts := make([]embedding, len(query.Parts))
	for i, vector := range query.Parts {
		parts[i] = embed(vector)
		join(x.byVector(parts[i], query, bestOfPart), 0)
	}
	lifts := make([]float32, len(pool))
	for _, part := range parts {
		for i, nearness := range x.nearness(pool, part) {
			// Cubed, so that a part lifts only its few best.
			lifts[i] = max(lifts[i], nearness*nearness*nearness)
		}
	}
	for i, nearness := range x.nearness(pool, whole) {
		pool[i].Score += nearnessWeight * (nearness + lifts[i])
	}
	slices.SortFunc(pool, byRank)
	return pool
}

// nearness runs from 0 for the farthest candidate to 1 for the nearest, as each model has a range of its own.
// One that has no vector yet stands at the mean.
func (x *Index) nearness(pool []candidate, to embedding) []float32 {
	values := make([]float32, len(pool))
	var known []float32
	var sum float32
	for i, each := range pool {
		if unit := x.entries[each.slot].embedding.unit; unit != nil && len(unit) == len(to.unit) {
			values[i] = dot(unit, to.unit)
			known, sum = append(known, values[i]), sum+values[i]
		}
	}
	if len(known) == 0 {
		return values
	}
	low, high := slices.Min(known), slices.Max(known)
	for i, each := range pool {
		if len(x.entries[each.slot].embedding.unit) != len(to.unit) {
			values[i] = sum / float32(len(known))
		}
		values[i] = (values[i] - low) / max(high-low, 1e-6)
	}
	return values
}
