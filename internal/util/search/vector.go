package search

import (
	"math"
	"math/bits"
)

// exactVectors is how many vectors one search compares in full. Among more, their signs choose which.
const exactVectors = 2000

// embedding is a vector of length 1, and the sign of each dimension as a bit.
type embedding struct {
	unit  []float32
	signs []uint64
}

// embed gives a vector without a direction, or with a value that is not finite, no embedding.
func embed(vector []float32) embedding {
	length := math.Sqrt(float64(dot(vector, vector)))
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return embedding{}
	}
	e := embedding{make([]float32, len(vector)), make([]uint64, (len(vector)+63)/64)}
	for i, value := range vector {
		if e.unit[i] = value / float32(length); value > 0 {
			e.signs[i/64] |= 1 << (i % 64)
		}
	}
	return e
}

// dot keeps four sums, so that the processor need not wait for each addition.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// byVector ranks by cosine. Documents whose vectors have another size are from another model, and never match.
func (x *Index) byVector(wanted embedding, query Query, size int) []candidate {
	if wanted.unit == nil {
		return nil
	}
	// distances count the signs that differ, and are -1 for documents that are out of the running.
	distances, tally := make([]int32, len(x.entries)), make([]int, len(wanted.unit)+1)
	for slot := range x.entries {
		each := &x.entries[slot]
		if len(each.embedding.unit) != len(wanted.unit) || query.Filter != nil && !query.Filter(each.id) {
			distances[slot] = -1
			continue
		}
		distance := 0
		for i, signs := range each.embedding.signs {
			distance += bits.OnesCount64(signs ^ wanted.signs[i])
		}
		distances[slot] = int32(distance)
		tally[distance]++
	}
	reach := int32(0)
	for within := 0; int(reach) < len(tally) && within < max(exactVectors, size); reach++ {
		within += tally[reach]
	}
	nearest := x.newBest(size, nil)
	for slot, distance := range distances {
		if 0 <= distance && distance < reach {
			if similarity := dot(x.entries[slot].embedding.unit, wanted.unit); similarity > query.MinSimilarity {
				nearest.offer(int32(slot), similarity)
			}
		}
	}
	return nearest.sorted()
}
