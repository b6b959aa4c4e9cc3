package search

import (
	"slices"
	"strings"
)

// How much a word counts in each field. One in Text counts 1.
const (
	nameWeight    = 2
	detailsWeight = 0.5
	// halfTrust is the number of examples at which they count half as much as Text. A tool's first
	// few requests say more about their senders, and about the other tools they needed, than about it.
	halfTrust = 8
)

// analyser counts the terms of one document after another.
type analyser struct {
	*keywords
	// runs remembers each word's terms, as most words recur and stemming is slow.
	runs map[string][]*term
	// found are the present document's terms. Each has its count in tally.
	found []*term
}

func (a *analyser) count(t *term, weight count) {
	if !t.found {
		t.found, t.tally, a.found = true, count{}, append(a.found, t)
	}
	t.tally = count{t.tally.own + weight.own, t.tally.learned + weight.learned}
}

func (a *analyser) countText(text string, weight float32) {
	for run := range runsOf(text) {
		terms, seen := a.runs[run]
		if !seen {
			for _, text := range appendRun(nil, run) {
				terms = append(terms, a.term(text))
			}
			a.runs[run] = terms
		}
		for _, t := range terms {
			a.count(t, count{own: weight})
		}
	}
}

// analyse returns a document's terms, which hold until the next call.
func (a *analyser) analyse(document Document) []*term {
	a.found = a.found[:0]
	a.countText(document.Name, nameWeight)
	a.countText(document.Text, 1)
	a.countText(document.Details, detailsWeight)
	// A name such as dailyweather hides words that no rule can split off.
	for _, word := range termsOf(document.Name) {
		for i := range word {
			if prefix, ok := prefixTerm(word[i:]); ok && !strings.HasPrefix(word, prefixMark) && !a.term(prefix).found {
				a.count(a.term(prefix), count{own: 1})
			}
		}
	}
	examples := float32(len(document.Examples))
	for _, example := range document.Examples {
		terms := termsOf(example)
		slices.Sort(terms)
		for _, text := range slices.Compact(terms) {
			a.count(a.term(text), count{learned: examples / (examples + halfTrust)})
		}
	}
	if strings.TrimSpace(document.Name) != "" {
		a.count(a.term(nameTerm(document.Name)), count{})
	}
	for _, t := range a.found {
		t.found = false
	}
	return a.found
}
