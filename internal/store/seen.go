package store

import (
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

type memory struct {
	seen    tool.Seen
	expires sql.Null[int64]
}

func (r Reader) memory(m tool.Memory) (memory, error) {
	found, err := orZero(r, func(m *memory) []any { return []any{document[tool.Seen]{&m.seen}, &m.expires} },
		`SELECT seen, expires_at FROM conversations WHERE id = $1`, m.Scope)
	if found.expires.Valid && found.expires.V < time.Now().UnixMicro() {
		return memory{}, err
	}
	return found, err
}

// Seen returns what a conversation has seen.
func (r Reader) Seen(m tool.Memory) (tool.Seen, error) {
	found, err := r.memory(m)
	return found.seen, err
}

// expiry leaves a minute to spare, so that most calls need not move it.
func expiry(m tool.Memory) sql.Null[int64] {
	return sql.Null[int64]{V: time.Now().Add(tool.MemoryLifetime + time.Minute).UnixMicro(), Valid: m.Lapses}
}

// See adds a result's labels to the caller's conversation, and counts the call if it is to be.
func (t *Tx) See(caller *tool.Caller, call *tool.Call, counted bool) error {
	m := caller.Memory()
	found, err := t.memory(m)
	known := !counted && !slices.ContainsFunc(call.Labels, func(label string) bool { return !found.seen.Has(label) })
	if err != nil || known && (!m.Lapses || time.Until(time.UnixMicro(found.expires.V)) > tool.MemoryLifetime) {
		return err
	}
	if t.store.Shared() {
		if err := t.Lock("seen " + m.Scope); err != nil {
			return err
		}
		if found, err = t.memory(m); err != nil {
			return err
		}
	}
	seen := tool.Seen{Calls: map[string]int{}, Labels: map[string]tool.Labelled{}}
	for _, label := range call.Labels {
		seen.Labels[label] = tool.Labelled{Tool: call.Tool, Call: call.ID}
	}
	maps.Copy(seen.Labels, found.seen.Labels)
	if maps.Copy(seen.Calls, found.seen.Calls); counted {
		seen.Calls[string(call.ToolRef)]++
	}
	return t.exec(`INSERT INTO conversations (id, organisation, user_id, last_use, seen, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET last_use = $4, seen = $5, expires_at = $6`,
		m.Scope, caller.Organisation, caller.User.ID, id.New("use"), encode(seen), expiry(m))
}

// HoldAddresses notes that a message or a result in the caller's conversation held these.
func (t *Tx) HoldAddresses(caller *tool.Caller, addresses []string) error {
	m := caller.Memory()
	if len(addresses) == 0 || m.Scope == "" {
		return nil
	}
	return t.exec(`INSERT INTO addresses (id, organisation, scope, user_id, expires_at, content) VALUES ($1, $2, $3, $4, $5, $6)`,
		id.New("addresses"), caller.Organisation, m.Scope, caller.User.ID, expiry(m), encode(addresses))
}

// HeldAddress reports whether one of a conversation's latest messages and results held an address.
func (r Reader) HeldAddress(m tool.Memory, address string) (bool, error) {
	held, err := all(r, record[[]string], `SELECT content FROM addresses WHERE scope = $1 AND (expires_at IS NULL OR expires_at > $2)
		ORDER BY id DESC LIMIT 200`, m.Scope, time.Now().UnixMicro())
	return slices.ContainsFunc(held, func(addresses []string) bool { return slices.Contains(addresses, address) }), err
}
