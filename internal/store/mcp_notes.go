package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Note is something that an MCP client has said in a session. State is sealed to ID.
type Note struct {
	ID    string
	State []byte
}

// PutNote stores or replaces one of a topic's notes.
func (t *Tx) PutNote(caller *tool.Caller, topic string, note Note, expires time.Time) error {
	return t.exec(`INSERT INTO mcp_notes (id, organisation, user_id, topic, expires_at, state) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET expires_at = $5, state = $6`,
		note.ID, caller.Organisation, caller.User.Person(), topic, expires.UnixMicro(), note.State)
}

// DeleteNotes forgets the note with an id, or all those of a topic.
func (t *Tx) DeleteNotes(idOrTopic string) error {
	return t.exec(`DELETE FROM mcp_notes WHERE id = $1 OR topic = $1`, idOrTopic)
}

// Notes lists a topic's.
func (r Reader) Notes(topic string) ([]Note, error) {
	return all(r, func(n *Note) []any { return []any{&n.ID, &n.State} }, `SELECT id, state FROM mcp_notes WHERE topic = $1 ORDER BY id`, topic)
}
