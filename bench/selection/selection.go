// Package selection measures how well and how quickly search picks tools, on labelled sets of queries.
package selection

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/search"
)

const (
	depth       = 5
	folds       = 5
	maxExamples = 100
	manyTools   = 10_000
)

// Run prints recall@5 for each set in folder, and the time of a keyword search among 10,000 tools.
// A set is a subfolder with tools.jsonl and queries.jsonl. With embed, vector and hybrid search are measured too.
func Run(ctx context.Context, w io.Writer, folder string, embed func(context.Context, []string) ([][]float32, error)) error {
	sets, err := load(folder)
	if err != nil {
		return err
	}
	modes := []search.Mode{search.Keyword}
	if embed != nil {
		modes = append(modes, search.Vector, search.Hybrid)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table,
		"set\ttools\tqueries\tmode\trecall@5\ttuning half\theld-out half\twith examples") // Flush reports a failed write.
	for _, s := range sets {
		if embed != nil {
			if err := s.embed(ctx, embed); err != nil {
				return fmt.Errorf("embed %s: %w", s.name, err)
			}
		}
		for _, mode := range modes {
			if err := ctx.Err(); err != nil {
				return err
			}
			index := s.index(nil)
			_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%.1f\t%.1f\t%.1f\t%.1f\n", s.name, len(s.tools), len(s.queries), mode,
				s.recall(index, mode, 0, 1), s.recall(index, mode, 0, 2), s.recall(index, mode, 1, 2), s.learnedRecall(mode))
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	times := latencies(sets)
	_, err = fmt.Fprintf(w,
		"\nWith examples: %d-fold cross-validation, at most %d a tool.\nKeyword search among %d tools (the sets' tools, repeated): p50 %v, p99 %v.\n",
		folds, maxExamples, manyTools, times[len(times)/2].Round(time.Microsecond), times[len(times)*99/100].Round(time.Microsecond))
	return err
}

func (s *set) index(examples map[string][]string) *search.Index {
	var index search.Index
	for _, document := range s.tools {
		document.Examples = examples[document.ID]
		index.Put(document)
	}
	return &index
}

// found is the share of the query's tools that are among the first hits.
func (q query) found(index *search.Index, mode search.Mode) (share float64) {
	asked := search.Query{Text: q.Text, Mode: mode, Limit: depth}
	if len(q.vectors) > 0 {
		asked.Vector, asked.Parts = q.vectors[0], q.vectors[1:]
	}
	for _, hit := range index.Search(asked) {
		if slices.Contains(q.Relevant, hit.ID) {
			share += 1 / float64(len(q.Relevant))
		}
	}
	return share
}

// recall is over every step-th query from the first.
func (s *set) recall(index *search.Index, mode search.Mode, first, step int) (percent float64) {
	var found, asked float64
	for i := first; i < len(s.queries); i += step {
		found, asked = found+s.queries[i].found(index, mode), asked+1
	}
	return 100 * found / max(asked, 1)
}

// learnedRecall asks each query of an index that has the other folds' queries as examples.
func (s *set) learnedRecall(mode search.Mode) (percent float64) {
	for fold := range folds {
		examples := map[string][]string{}
		for i, q := range s.queries {
			for _, name := range q.Relevant {
				if i%folds != fold && len(examples[name]) < maxExamples {
					examples[name] = append(examples[name], q.Text)
				}
			}
		}
		index := s.index(examples)
		for i := fold; i < len(s.queries); i += folds {
			percent += 100 * s.queries[i].found(index, mode) / float64(len(s.queries))
		}
	}
	return percent
}

// latencies are the sorted times of every query against one large catalogue.
func latencies(sets []*set) []time.Duration {
	var tools []search.Document
	for _, s := range sets {
		tools = append(tools, s.tools...)
	}
	var index search.Index
	for i := range manyTools {
		document := tools[i%len(tools)]
		document.ID, document.Vector = fmt.Sprint(i), nil
		index.Put(document)
	}
	var times []time.Duration
	for _, s := range sets {
		for _, q := range s.queries {
			start := time.Now()
			index.Search(search.Query{Text: q.Text, Mode: search.Keyword, Limit: 20})
			times = append(times, time.Since(start))
		}
	}
	slices.Sort(times)
	return times
}
