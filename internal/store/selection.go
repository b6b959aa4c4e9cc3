package store

import (
	"encoding/binary"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Embedding is what a provider made of a tool's description: a vector or a failure.
type Embedding struct {
	ToolID string
	// Digest identifies the model and the text, so that a stale vector shows.
	Digest  string
	Failure string
	Vector  []float32
}

// PutEmbedding stores an embedding.
func (t *Tx) PutEmbedding(organisation, providerID string, e Embedding) error {
	vector, err := binary.Append(nil, binary.LittleEndian, e.Vector)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO embeddings (organisation, provider_id, tool_id, digest, failure, vector) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (organisation, provider_id, tool_id) DO UPDATE SET digest = $4, failure = $5, vector = $6`,
		organisation, providerID, e.ToolID, e.Digest, e.Failure, vector)
}

// Embeddings returns a provider's embeddings by tool id, of one tool if given, with their vectors if asked.
func (r Reader) Embeddings(organisation, providerID, toolID string, vectors bool) (map[string]Embedding, error) {
	column := "NULL"
	if vectors {
		column = "vector"
	}
	f := within(organisation).and("provider_id = ?", providerID).and("tool_id = ?", toolID)
	rows, err := all(r, func(e *Embedding) []any { return []any{&e.ToolID, &e.Digest, &e.Failure, vector{&e.Vector}} },
		`SELECT tool_id, digest, failure, `+column+` FROM embeddings`+f.where(), f.args...)
	embeddings := make(map[string]Embedding, len(rows))
	for _, row := range rows {
		embeddings[row.ToolID] = row
	}
	return embeddings, err
}

// DeleteEmbeddings removes those of a tool or a provider, by its id.
func (t *Tx) DeleteEmbeddings(organisation, objectID string) error {
	return t.exec(`DELETE FROM embeddings WHERE organisation = $1 AND (tool_id = $2 OR provider_id = $2)`, organisation, objectID)
}

// DeleteFailedEmbeddings makes the failures pending again.
func (t *Tx) DeleteFailedEmbeddings(organisation string) error {
	return t.exec(`DELETE FROM embeddings WHERE organisation = $1 AND failure <> ''`, organisation)
}

// LearnedRequest is a redacted request that a tool answered.
type LearnedRequest struct {
	ID        string    `json:"id"`
	ToolID    string    `json:"tool_id"`
	Tool      string    `json:"tool" doc:"The tool's name at the time."`
	User      string    `json:"user,omitzero"`
	UserPool  string    `json:"user_pool,omitzero"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at"`
}

// Learn keeps a request that is new to its tool, and drops the oldest beyond the user's and the tool's share.
func (t *Tx) Learn(organisation string, l LearnedRequest, perUser, perTool int) (learned bool, err error) {
	learned, err = t.change(`INSERT INTO learned_requests (organisation, id, tool_id, user_id, user_pool, digest, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		organisation, l.ID, l.ToolID, l.User, poolOf(l.UserPool), tool.Digest(l.Text), encode(l))
	if err != nil || !learned {
		return false, err
	}
	if err := t.exec(`DELETE FROM learned_requests WHERE tool_id = $1 AND user_id = $2 AND id NOT IN
		(SELECT id FROM learned_requests WHERE tool_id = $1 AND user_id = $2 ORDER BY id DESC LIMIT $3)`, l.ToolID, l.User, perUser); err != nil {
		return false, err
	}
	return true, t.exec(`DELETE FROM learned_requests WHERE tool_id = $1 AND id NOT IN
		(SELECT id FROM learned_requests WHERE tool_id = $1 ORDER BY id DESC LIMIT $2)`, l.ToolID, perTool)
}

// LearnedFilter picks learned requests. Empty fields match everything.
type LearnedFilter struct{ ID, ToolID, User, UserPool string }

func (l LearnedFilter) within(organisation string) *filter {
	return within(organisation).and("id = ?", l.ID).and("tool_id = ?", l.ToolID).and("user_id = ?", l.User).and("user_pool = ?", l.UserPool)
}

// LearnedRequests lists learned requests from the latest.
func (r Reader) LearnedRequests(organisation string, f LearnedFilter, page Page) (List[LearnedRequest], error) {
	return newest[LearnedRequest](r, "learned_requests", "id", f.within(organisation), page)
}

// LearnedTexts maps the id of each tool, or of the one that is given, to its learned requests.
func (r Reader) LearnedTexts(organisation, toolID string) (map[string][]string, error) {
	texts, f := map[string][]string{}, LearnedFilter{ToolID: toolID}.within(organisation)
	return texts, each(r, record[LearnedRequest], func(l *LearnedRequest) error {
		texts[l.ToolID] = append(texts[l.ToolID], l.Text)
		return nil
	}, `SELECT record FROM learned_requests`+f.where(), f.args...)
}

// Unlearn erases learned requests, and returns the ids of their tools.
func (t *Tx) Unlearn(organisation string, learned LearnedFilter) ([]string, error) {
	t.changed = true
	f := learned.within(organisation)
	return all(t.Reader, scalar[string], `DELETE FROM learned_requests`+f.where()+` RETURNING tool_id`, f.args...)
}
