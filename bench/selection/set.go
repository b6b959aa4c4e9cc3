package selection

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

// set is a catalogue, and queries labelled with the tools that they need.
type set struct {
	name    string
	tools   []search.Document
	queries []query
}

type query struct {
	Text     string   `json:"query"`
	Relevant []string `json:"relevant"`
	// vectors are that of the text, and those of its parts.
	vectors [][]float32
}

type definition struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	InputSchema jsonvalue.Raw `json:"input_schema"`
}

func load(folder string) ([]*set, error) {
	paths, _ := fs.Glob(os.DirFS(folder), "*/tools.jsonl") // Only a malformed pattern is an error.
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no subfolder with a tools.jsonl", folder)
	}
	var sets []*set
	for _, path := range paths {
		s := &set{name: filepath.Dir(path)}
		definitions, err := readLines[definition](filepath.Join(folder, path))
		if err != nil {
			return nil, err
		}
		for _, d := range definitions {
			s.tools = append(s.tools, search.Tool(d.Name, d.Description, d.InputSchema, nil))
		}
		if s.queries, err = readLines[query](filepath.Join(folder, s.name, "queries.jsonl")); err != nil {
			return nil, err
		}
		sets = append(sets, s)
	}
	return sets, nil
}

func readLines[T any](path string) ([]T, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	var items []T
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		var item T
		if err := jsonvalue.Load(line, &item); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(items)+1, err)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	return items, nil
}

const embeddingBatch = 64

// embed gives each tool and each query the vectors that a server would.
func (s *set) embed(ctx context.Context, embed func(context.Context, []string) ([][]float32, error)) error {
	var texts []string
	for _, document := range s.tools {
		texts = append(texts, search.ToolText("", document))
	}
	for _, q := range s.queries {
		texts = append(texts, search.RequestTexts(q.Text)...)
	}
	var vectors [][]float32
	for batch := range slices.Chunk(texts, embeddingBatch) {
		answer, err := embed(ctx, batch)
		if err != nil {
			return err
		}
		if len(answer) != len(batch) {
			return fmt.Errorf("got %d vectors for %d texts", len(answer), len(batch))
		}
		vectors = append(vectors, answer...)
	}
	for i := range s.tools {
		s.tools[i].Vector = vectors[i]
	}
	vectors = vectors[len(s.tools):]
	for i, q := range s.queries {
		count := len(search.RequestTexts(q.Text))
		s.queries[i].vectors, vectors = vectors[:count], vectors[count:]
	}
	return nil
}
