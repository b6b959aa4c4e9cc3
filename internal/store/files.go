package store

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// KeepFile stores a file for the caller's conversation.
func (s *Store) KeepFile(ctx context.Context, caller *tool.Caller, file *tool.File) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO files (id, organisation, scope, user_id, name, content_type, content) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			file.ID, caller.Organisation, caller.Scope(), caller.User.ID, file.Name, file.ContentType, file.Content)
	})
}

// File returns a file of the caller's conversation.
func (r Reader) File(caller *tool.Caller, fileID string) (*tool.File, error) {
	return one(r, "file in this conversation", func(f *tool.File) []any { return []any{&f.ID, &f.Name, &f.ContentType, &f.Content} },
		`SELECT id, name, content_type, content FROM files WHERE id = $1 AND scope = $2`, fileID, caller.Scope())
}
