package search

import (
	"cmp"
	"slices"
	"strings"
)

// count is a weighted number of words, in a document's own fields and in its examples.
type count struct{ own, learned float32 }

// keywords is an inverted index. It stores counts, not scores, so a change to one document touches no other.
type keywords struct {
	terms map[string]*term
	// numbered lets held name a term in half a pointer's size, and in memory that the collector need not scan.
	numbered []*term
	unused   []int32
	// held and lengths are by slot.
	held    [][]int32
	lengths []count
	own     average
	learned average
	// unsettled are the terms that have fresh postings.
	unsettled []*term
}

type term struct {
	text   string
	number int32
	// found and tally are the analyser's.
	found bool
	tally count
	// postings are sorted by slot.
	postings []posting
	// fresh postings, sorted too, wait to be merged in.
	fresh []posting
}

type posting struct {
	slot int32
	count
}

func (t *term) find(slot int32) (int, bool) {
	return slices.BinarySearchFunc(t.postings, slot, func(p posting, slot int32) int { return cmp.Compare(p.slot, slot) })
}

// average is the mean length of a field, among the documents that have it.
type average struct{ total, documents float64 }

func (a *average) change(length float32, sign float64) {
	if length > 0 {
		a.total += sign * float64(length)
		a.documents += sign
	}
}

func (a *average) value() float32 {
	if a.documents == 0 {
		return 1
	}
	return float32(a.total / a.documents)
}

func (k *keywords) postings(text string) []posting {
	if t := k.terms[text]; t != nil {
		return t.postings
	}
	return nil
}

// term finds a term, or makes it for a document that is being added.
func (k *keywords) term(text string) *term {
	if t := k.terms[text]; t != nil {
		return t
	}
	if k.terms == nil {
		k.terms = map[string]*term{}
	}
	if len(k.unused) == 0 {
		k.unused, k.numbered = append(k.unused, int32(len(k.numbered))), append(k.numbered, nil)
	}
	last := len(k.unused) - 1
	t := &term{text: strings.Clone(text), number: k.unused[last]} // A slice of the document would keep all of it in memory.
	k.terms[t.text], k.numbered[t.number], k.unused = t, t, k.unused[:last]
	return t
}

// add takes slots in rising order until the next settle.
func (k *keywords) add(slot int32, terms []*term) {
	if int(slot) == len(k.held) {
		k.held, k.lengths = append(k.held, nil), append(k.lengths, count{})
	}
	held := make([]int32, len(terms))
	var own, learned float64
	for i, t := range terms {
		if n := len(t.postings); n == 0 || t.postings[n-1].slot < slot {
			t.postings = append(t.postings, posting{slot, t.tally})
		} else if t.fresh = append(t.fresh, posting{slot, t.tally}); len(t.fresh) == 1 {
			k.unsettled = append(k.unsettled, t)
		}
		held[i], own, learned = t.number, own+float64(t.tally.own), learned+float64(t.tally.learned)
	}
	k.held[slot], k.lengths[slot] = held, count{float32(own), float32(learned)}
	k.own.change(k.lengths[slot].own, 1)
	k.learned.change(k.lengths[slot].learned, 1)
}

// settle merges from the back, so that each posting moves once.
func (k *keywords) settle() {
	for _, t := range k.unsettled {
		merged := append(t.postings, t.fresh...) //nolint:gocritic // t.postings shrinks to what is still to be moved
		for i, p := range slices.Backward(t.fresh) {
			at, _ := t.find(p.slot)
			copy(merged[at+i+1:], t.postings[at:])
			merged[at+i], t.postings = p, t.postings[:at]
		}
		t.postings, t.fresh = merged, nil
	}
	k.unsettled = nil
}

func (k *keywords) remove(slots []int32) {
	touched := map[*term]bool{}
	for _, slot := range slots {
		for _, number := range k.held[slot] {
			touched[k.numbered[number]] = true
		}
		k.own.change(k.lengths[slot].own, -1)
		k.learned.change(k.lengths[slot].learned, -1)
		k.held[slot], k.lengths[slot] = nil, count{}
	}
	for t := range touched {
		if t.postings = slices.DeleteFunc(t.postings, func(p posting) bool { return k.held[p.slot] == nil }); len(t.postings) == 0 {
			delete(k.terms, t.text)
			k.numbered[t.number], k.unused = nil, append(k.unused, t.number)
		}
	}
}
