package store

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
)

func putFile(caller *tool.Caller, file *tool.File) statement {
	return statement{
		query: `INSERT INTO files (id, organisation, scope, user_id, name, content_type, content) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		args:  []any{file.ID, caller.Organisation, caller.Scope(), caller.User.Person(), file.Name, file.ContentType, file.Content},
	}
}

// KeepFile stores a file for the caller's conversation.
func (s *Store) KeepFile(ctx context.Context, caller *tool.Caller, file *tool.File) error {
	put := putFile(caller, file)
	return s.Write(ctx, func(tx *Tx) error { return tx.exec(put.query, put.args...) })
}

const selectFile = `SELECT id, name, content_type, content FROM files WHERE id = $1`

func fileColumns(f *tool.File) []any { return []any{&f.ID, &f.Name, &f.ContentType, &f.Content} }

// File returns a file of the caller's conversation.
func (r Reader) File(caller *tool.Caller, fileID string) (*tool.File, error) {
	return one(r, "file in this conversation", fileColumns, selectFile+` AND scope = $2`, fileID, caller.Scope())
}

// AnyFile returns a file of an organisation, whoever it was kept for.
func (r Reader) AnyFile(organisation, fileID string) (*tool.File, error) {
	return one(r, "file", fileColumns, selectFile+` AND organisation = $2`, fileID, organisation)
}
