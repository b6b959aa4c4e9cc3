package tool

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/util/fault"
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
}

const queryInput = `{"type":"object","properties":{
	"query":{"type":"string","minLength":1,"maxLength":%d,"description":"What to look for, in the words that the answer would use."}},"required":["query"]}`

func (r *Retriever) preset() preset {
	return preset{
		description: fmt.Sprintf("Searches the knowledge base %q, and returns the best passages with their sources. Name the source when you use one.", r.KnowledgeBase),
		input:       fmt.Sprintf(queryInput, 2000),
		widget:      Widget{Icon: "search", Status: "Looking it up"},
	}
}

func (d *Definition) checkRetriever() error {
	var faults fault.Fields
	if d.Retriever.KnowledgeBase == "" {
		faults.Add("retriever.knowledge_base", "is required")
	}
	faults.Nest("retriever.max_results", CheckMaxResults(d.Retriever.MaxResults))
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
