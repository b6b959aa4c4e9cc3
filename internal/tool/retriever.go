package tool

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// How many passages or web pages one search returns.
const (
	DefaultResults = 5
	MaxResults     = 20
)

// Retriever names the knowledge base that a tool searches.
type Retriever struct {
	KnowledgeBase string `json:"knowledge_base"`
	MaxResults    int    `json:"max_results,omitzero" doc:"1 to 20 passages; 5 unless set."`
	// BaseID and Embedder, which is nil for a search by keyword, are set in a compiled tool only.
	BaseID   string    `json:"-"`
	Embedder meta.Spec `json:"-"`
}

const queryInput = `{"type":"object","properties":{
	"query":{"type":"string","minLength":1,"maxLength":%d,"description":"What to look for, in the words that the answer would use."}},"required":["query"]}`

func (r *Retriever) defaults() defaults {
	return defaults{
		labels: []string{Private},
		description: fmt.Sprintf(
			"Searches the knowledge base %q, and returns the best passages with their sources. Name the source when you use one.", r.KnowledgeBase),
		input:  fmt.Sprintf(queryInput, 2000),
		widget: Widget{Icon: "search", Status: "Looking it up"},
	}
}

func (r *Retriever) check(d *Definition) error {
	var faults fault.Fields
	if r.KnowledgeBase == "" {
		faults.Add("retriever.knowledge_base", "is required")
	}
	faults.Nest("retriever.max_results", CheckMaxResults(r.MaxResults))
	if d.Auth.IsSet() {
		faults.Add("auth", "a retriever sends no request, so it needs none")
	}
	if d.Controls.Cache.TTL > 0 {
		faults.Add("controls.cache", "would go on quoting a document that has been replaced or deleted")
	}
	return faults.Err()
}

// CheckMaxResults takes 0 for the default.
func CheckMaxResults(n int) error {
	if n < 0 || n > MaxResults {
		return fmt.Errorf("must be between 1 and %d", MaxResults)
	}
	return nil
}

func (*Retriever) address() (field, url string) { return "", "" }
func (*Retriever) secrets() []meta.Secret       { return nil }
func (*Retriever) traits() Traits               { return Traits{} }

func (r *Retriever) references() []meta.Reference {
	return []meta.Reference{{Kind: "knowledge_bases", Path: "retriever.knowledge_base", Name: &r.KnowledgeBase}}
}
