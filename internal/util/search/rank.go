package search

import (
	"math"
	"slices"
	"strings"
)

// The parameters of BM25F. A document's own words and its examples share one saturation, so that
// a tool with a history does not crowd out one without.
const (
	saturation        = 2
	ownLengthBias     = 0.6
	learnedLengthBias = 0.5
	prefixWeight      = 0.3
	// weakSentence is the share of the best score at which a sentence's best match gets half the lift.
	weakSentence = 0.3
)

// scorer scores terms against the index as it is now.
type scorer struct {
	lengths   []count
	documents float64
	perWord   count
}

func (s *scorer) rarity(t *term) float32 {
	having := float64(len(t.postings))
	rarity := float32(math.Log(1 + (s.documents-having+0.5)/(having+0.5)))
	if strings.HasPrefix(t.text, prefixMark) {
		return rarity * prefixWeight
	}
	return rarity
}

func (s *scorer) presence(p posting) float32 {
	length := s.lengths[p.slot]
	frequency := p.own / (1 - ownLengthBias + s.perWord.own*length.own)
	if p.learned > 0 {
		frequency += p.learned / (1 - learnedLengthBias + s.perWord.learned*length.learned)
	}
	return frequency / (frequency + saturation)
}

func (x *Index) byKeywords(sentences [][]string, filter func(string) bool, size int) []candidate {
	k := &x.keywords
	s := scorer{k.lengths, float64(len(x.slots)), count{ownLengthBias / k.own.value(), learnedLengthBias / k.learned.value()}}
	scores := make([]float32, len(x.entries))
	for _, t := range k.known(slices.Concat(sentences...)) {
		rarity := s.rarity(t)
		for _, p := range t.postings {
			scores[p.slot] += rarity * s.presence(p)
		}
	}
	top := x.newBest(size, filter)
	for slot, score := range scores {
		if score > 0 {
			top.offer(int32(slot), score)
		}
	}
	ranked := top.sorted()
	if len(sentences) > 1 && len(ranked) > 1 {
		s.liftEachSentence(ranked, k, sentences)
	}
	return ranked
}

// known returns the terms that some document has, each once. It reorders texts.
func (k *keywords) known(texts []string) []*term {
	slices.Sort(texts)
	var terms []*term
	for i, text := range texts {
		if t := k.terms[text]; t != nil && (i == 0 || text != texts[i-1]) {
			terms = append(terms, t)
		}
	}
	return terms
}

// liftEachSentence raises the best matches of each sentence, so that the wordiest need in a request
// does not take every place.
func (s *scorer) liftEachSentence(ranked []candidate, k *keywords, sentences [][]string) {
	lead := ranked[0].Score
	lifts, scores := make([]float32, len(ranked)), make([]float32, len(ranked))
	for _, sentence := range sentences {
		clear(scores)
		for _, t := range k.known(sentence) {
			rarity := s.rarity(t)
			for i, each := range ranked {
				if place, ok := t.find(each.slot); ok {
					scores[i] += rarity * s.presence(t.postings[place])
				}
			}
		}
		best := slices.Max(scores)
		for i, score := range scores {
			if score > 0 {
				share := score / best
				lifts[i] = max(lifts[i], share*share*share*best/(best+weakSentence*lead))
			}
		}
	}
	for i, lift := range lifts {
		ranked[i].Score += lead * lift
	}
	slices.SortFunc(ranked, byRank)
}
