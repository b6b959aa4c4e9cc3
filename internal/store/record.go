package store

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Record is a call to store as the successor of its fence, with what its result leaves behind.
type Record struct {
	Call   *Call
	Caller *tool.Caller
	// Seen adds the call's labels to the caller's conversation, and Counted the call itself.
	Seen, Counted bool
	// Addresses are those that the result held.
	Addresses []string
	// Whole is the result behind Handle, where the call has only a preview.
	Whole  *tool.Result
	Handle int64
	Files  []tool.File
}

// Record returns once the call is on disk, or refuses it with [ErrKeyUsed] or [ErrSuperseded].
func (s *Store) Record(ctx context.Context, r Record) error {
	return s.enqueue(ctx, s.finishes, &write{entry: r.entry(s.Server)})
}

// Record is [Store.Record] as a part of a larger change.
func (t *Tx) Record(r Record) error { return t.post(r.entry(t.store.Server)) }

// SaveCall stores a call and nothing else.
func (t *Tx) SaveCall(c *Call) error { return t.Record(Record{Call: c}) }

type recording struct {
	Record
	memory tool.Memory
	// row comes first, and the rest only if it is stored.
	row    statement
	rest   []statement
	stored bool
}

// entry does the encoding, so that the writer need not.
func (r Record) entry(server string) *recording {
	e := &recording{Record: r, row: r.Call.put(server, ` ON CONFLICT DO NOTHING`)}
	if e.row.touched = &e.stored; r.Seen {
		e.memory = r.Caller.Memory()
	}
	if len(r.Addresses) > 0 {
		e.rest = append(e.rest, putAddresses(r.Caller, r.Addresses))
	}
	for i := range r.Files {
		e.rest = append(e.rest, putFile(r.Caller, &r.Files[i]))
	}
	if r.Whole != nil {
		e.rest = append(e.rest, statement{
			query: `INSERT INTO results (organisation, handle, scope, call_id, is_json, content, labels) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			args:  []any{r.Call.Organisation, r.Handle, r.Caller.Scope(), r.Call.ID, bit(r.Whole.JSON), r.Whole.Content, encode(r.Whole.Labels)},
		})
	}
	return e
}

func (r *recording) open(b *books) bool {
	if b.add(r.row); r.Seen {
		b.locks[lock{lockMemory, "seen " + r.memory.Scope}] = true
		b.openMemory(r.memory)
	}
	return r.Seen || len(r.rest) > 0
}

func (r *recording) settle(b *books) error {
	switch {
	case !r.stored && r.Call.Fence > 0:
		return ErrSuperseded
	case !r.stored:
		return ErrKeyUsed
	}
	if b.add(r.rest...); r.Seen {
		if m := b.memories[r.memory.Scope]; m.see(r.Caller, &r.Call.Call, r.Counted) {
			b.changedMemories[m.Scope] = m
		}
	}
	return nil
}
