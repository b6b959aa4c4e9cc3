package store

import (
	"encoding/binary"
	"time"

	"github.com/riverqueue/river"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Later is the error with which a job steps aside for a while, without counting as failed.
func Later(wait time.Duration) error { return river.JobSnooze(wait) }

// KnowledgeDocument is a document of a knowledge base, and how far it has come.
type KnowledgeDocument struct {
	ID        string      `json:"id"`
	Name      string      `json:"name"`
	URL       string      `json:"url,omitzero"`
	Status    tool.Status `json:"status" enum:"pending,running,succeeded,failed" doc:"Of the latest upload. Until that succeeds, searches see the one before."`
	Progress  int         `json:"progress" doc:"From 0 to 100."`
	Reason    string      `json:"reason,omitzero" doc:"Why it failed."`
	UpdatedAt time.Time   `json:"updated_at"`

	Format   string `json:"format,omitzero" enum:"text,markdown,html,pdf,docx,csv"`
	Bytes    int    `json:"bytes"`
	Warning  string `json:"warning,omitzero" doc:"What was left out."`
	Passages int    `json:"passages" doc:"How many searches see."`
	Edition  string `json:"edition,omitzero" doc:"Identifies the upload that searches see."`
	Upload   string `json:"upload,omitzero" doc:"Identifies the upload that is being read."`
	Attempts int    `json:"attempts,omitzero" doc:"How often the reading of that upload has begun."`

	Embedded         int    `json:"embedded" doc:"How many passages have a vector."`
	EmbeddedBy       string `json:"embedded_by,omitzero" doc:"Identifies the model."`
	EmbeddingFailure string `json:"embedding_failure,omitzero" doc:"Why the rest have none. The document is still found by keyword."`
}

// KnowledgeRevision counts the changes to what searches of a knowledge base see.
func (r Reader) KnowledgeRevision(baseID string) (int64, error) {
	return orZero(r, scalar[int64], `SELECT revision FROM knowledge_revisions WHERE base_id = $1`, baseID)
}

// AdvanceKnowledge has every server look at a knowledge base again before its next search.
func (t *Tx) AdvanceKnowledge(organisation, baseID string) error {
	return t.exec(`INSERT INTO knowledge_revisions (base_id, organisation, revision) VALUES ($1, $2, 1)
		ON CONFLICT (base_id) DO UPDATE SET revision = knowledge_revisions.revision + 1`, baseID, organisation)
}

// Documents returns all of a knowledge base's, by name.
func (r Reader) Documents(baseID string) ([]KnowledgeDocument, error) {
	return all(r, record[KnowledgeDocument], `SELECT record FROM documents WHERE base_id = $1 ORDER BY name`, baseID)
}

// DocumentPage lists a knowledge base's documents from the latest.
func (r Reader) DocumentPage(organisation, baseID string, page Page) (List[KnowledgeDocument], error) {
	return newest[KnowledgeDocument](r, "documents", "id", within(organisation).and("base_id = ?", baseID), page)
}

// Document finds a document by its id or its name.
func (r Reader) Document(baseID, idOrName string) (*KnowledgeDocument, error) {
	return one(r, "document", record[KnowledgeDocument],
		`SELECT record FROM documents WHERE id = $2 AND base_id = $1
			UNION ALL SELECT record FROM documents WHERE base_id = $1 AND name = $2`, baseID, idOrName)
}

// PutDocument stores a document's record.
func (t *Tx) PutDocument(organisation, baseID string, d *KnowledgeDocument) error {
	return t.exec(`INSERT INTO documents (id, organisation, base_id, name, record) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET record = $5`, d.ID, organisation, baseID, d.Name, encode(d))
}

// DeleteDocument removes a document with its editions.
func (t *Tx) DeleteDocument(d *KnowledgeDocument) error {
	if err := t.DeleteEditions(d.Edition, d.Upload); err != nil {
		return err
	}
	return t.exec(`DELETE FROM documents WHERE id = $1`, d.ID)
}

// DeleteKnowledge removes all that a knowledge base holds.
func (t *Tx) DeleteKnowledge(baseID string) error {
	documents, err := t.Documents(baseID)
	for i := 0; i < len(documents) && err == nil; i++ {
		err = t.DeleteDocument(&documents[i])
	}
	if err != nil {
		return err
	}
	return t.exec(`DELETE FROM knowledge_revisions WHERE base_id = $1`, baseID)
}

// Upload is a file that waits to be read.
type Upload struct {
	ContentType string
	Content     []byte
}

// AddUpload stores an edition's file.
func (t *Tx) AddUpload(organisation, edition string, u Upload) error {
	return t.exec(`INSERT INTO uploads (edition, organisation, content_type, content) VALUES ($1, $2, $3, $4)`,
		edition, organisation, u.ContentType, u.Content)
}

// Upload returns an edition's file.
func (r Reader) Upload(edition string) (*Upload, error) {
	return one(r, "upload", func(u *Upload) []any {
		return []any{&u.ContentType, &u.Content}
	}, `SELECT content_type, content FROM uploads WHERE edition = $1`, edition)
}

// DeleteUpload removes an edition's file.
func (t *Tx) DeleteUpload(edition string) error {
	return t.exec(`DELETE FROM uploads WHERE edition = $1`, edition)
}

// DeletePassages removes an edition's passages.
func (t *Tx) DeletePassages(edition string) error {
	return t.exec(`DELETE FROM passages WHERE edition = $1`, edition)
}

// DeleteEditions removes the files and the passages of editions.
func (t *Tx) DeleteEditions(editions ...string) error {
	for _, edition := range editions {
		if err := t.DeleteUpload(edition); err != nil {
			return err
		}
		if err := t.DeletePassages(edition); err != nil {
			return err
		}
	}
	return nil
}

// StoredPassage is a piece of a document.
type StoredPassage struct {
	Heading string    `json:"heading,omitzero"`
	Page    int       `json:"page,omitzero"`
	Text    string    `json:"text"`
	Vector  []float32 `json:"-"`
}

// AddPassage stores the passage at a place in an edition, counted from 0.
func (t *Tx) AddPassage(organisation, edition string, place int, p StoredPassage) error {
	return t.exec(`INSERT INTO passages (edition, place, organisation, heading, page, content) VALUES ($1, $2, $3, $4, $5, $6)`,
		edition, place, organisation, p.Heading, p.Page, p.Text)
}

// SetVector stores a passage's embedding.
func (t *Tx) SetVector(edition string, place int, vector []float32) error {
	raw, err := binary.Append(nil, binary.LittleEndian, vector)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE passages SET vector = $3 WHERE edition = $1 AND place = $2`, edition, place, raw)
}

// Passages returns count passages of an edition from a place on, with their vectors if asked.
func (r Reader) Passages(edition string, from, count int, vectors bool) ([]StoredPassage, error) {
	column := "NULL"
	if vectors {
		column = "vector"
	}
	return all(r, func(p *StoredPassage) []any { return []any{&p.Heading, &p.Page, &p.Text, vector{&p.Vector}} },
		`SELECT heading, page, content, `+column+` FROM passages WHERE edition = $1 AND place >= $2 AND place < $3 ORDER BY place`,
		edition, from, from+count)
}

// vector scans a column of little-endian floats.
type vector struct{ into *[]float32 }

func (v vector) Scan(column any) (err error) {
	if raw, _ := column.([]byte); len(raw) > 0 {
		*v.into = make([]float32, len(raw)/4)
		_, err = binary.Decode(raw, binary.LittleEndian, *v.into)
	}
	return err
}
