package store

import (
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// memory is what a conversation has seen. Its maps are never changed, as calls keep them.
type memory struct {
	tool.Memory
	organisation, user, pool string
	seen                     tool.Seen
	expires                  sql.Null[int64]
}

func (m *memory) read() statement {
	return reading([]any{document[tool.Seen]{&m.seen}, &m.expires}, `SELECT seen, expires_at FROM conversations WHERE id = $1`, m.Scope)
}

func (m *memory) put() statement {
	return statement{
		query: `INSERT INTO conversations (id, organisation, user_id, last_use, seen, expires_at, user_pool)
			VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (id) DO UPDATE SET last_use = $4, seen = $5, expires_at = $6`,
		args: []any{m.Scope, m.organisation, m.user, id.New("use"), encode(m.seen), m.expires, poolOf(m.pool)},
	}
}

func (m *memory) current() tool.Seen {
	if m.expires.Valid && m.expires.V < time.Now().UnixMicro() {
		return tool.Seen{}
	}
	return m.seen
}

func (b *books) openMemory(of tool.Memory) {
	if b.memories[of.Scope] == nil {
		b.memories[of.Scope] = &memory{Memory: of}
		b.add(b.memories[of.Scope].read())
	}
}

// Seen returns what a conversation has seen.
func (s *Store) Seen(of tool.Memory) (tool.Seen, error) {
	m := &memory{Memory: of}
	err := s.lookUp().run(m.read())
	return m.current(), err
}

// expiry leaves a minute to spare, so that most calls need not move it.
func expiry(m tool.Memory) sql.Null[int64] {
	return sql.Null[int64]{V: time.Now().Add(tool.MemoryLifetime + time.Minute).UnixMicro(), Valid: m.Lapses}
}

// see adds a result's labels, and counts the call if it is to be. It reports whether there is anything to store.
func (m *memory) see(caller *tool.Caller, call *tool.Call, counted bool) bool {
	before := m.current()
	known := !counted && !slices.ContainsFunc(call.Labels, func(label string) bool { return !before.Has(label) })
	if known && (!m.Lapses || time.Until(time.UnixMicro(m.expires.V)) > tool.MemoryLifetime) {
		return false
	}
	seen := tool.Seen{Calls: map[string]int{}, Labels: map[string]tool.Labelled{}}
	for _, label := range call.Labels {
		seen.Labels[label] = tool.Labelled{Tool: call.Tool, Call: call.ID}
	}
	maps.Copy(seen.Labels, before.Labels)
	if maps.Copy(seen.Calls, before.Calls); counted {
		seen.Calls[string(call.ToolRef)]++
	}
	m.organisation, m.user, m.pool = caller.Organisation, caller.User.ID, caller.User.Pool
	m.seen, m.expires = seen, expiry(m.Memory)
	return true
}

func putAddresses(caller *tool.Caller, addresses []string) statement {
	m := caller.Memory()
	return statement{
		query: `INSERT INTO addresses (id, organisation, scope, user_id, expires_at, content) VALUES ($1, $2, $3, $4, $5, $6)`,
		args:  []any{id.New("addresses"), caller.Organisation, m.Scope, caller.User.Person(), expiry(m), encode(addresses)},
	}
}

// HoldAddresses notes that a message in the caller's conversation held these.
func (t *Tx) HoldAddresses(caller *tool.Caller, addresses []string) error {
	if caller.Memory().Scope == "" {
		return nil
	}
	return t.do(putAddresses(caller, addresses))
}

// HeldAddress reports whether one of a conversation's latest messages and results held an address.
func (r Reader) HeldAddress(m tool.Memory, address string) (bool, error) {
	held, err := all(r, record[[]string], `SELECT content FROM addresses WHERE scope = $1 AND (expires_at IS NULL OR expires_at > $2)
		ORDER BY id DESC LIMIT 200`, m.Scope, time.Now().UnixMicro())
	return slices.ContainsFunc(held, func(addresses []string) bool { return slices.Contains(addresses, address) }), err
}
