package store

import (
	"cmp"
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Reservation counts a call towards its limits, all or none, and can store it in the same commit.
type Reservation struct {
	// Call is the call as it stands. Its fence and its idempotency key must hold.
	Call   *Call
	Caller *tool.Caller
	// IfWanted refuses the call as [Reader.CheckWanted] does, under the locks of its run and its workflow.
	IfWanted bool
	// Recall has Decide told what the caller's conversation has seen.
	Recall   bool
	Counters []string
	// Decide changes the counters, and returns the call to store, if any. It does no I/O, and may run again.
	Decide func(seen tool.Seen, counters []Counter) (*Call, error)
}

// Reserve returns once the reservation is on disk. Its refusals are those of Decide, [ErrKeyUsed] and [ErrSuperseded].
func (s *Store) Reserve(ctx context.Context, r Reservation) error {
	return s.enqueue(ctx, s.reservations, &write{entry: &reserving{Reservation: r, server: s.Server, memory: r.Caller.Memory()}})
}

type reserving struct {
	Reservation
	server string
	memory tool.Memory

	fenceHolds, keyTaken bool
	unwanted             error
}

func (r *reserving) open(b *books) bool {
	c := r.Call
	if r.unwanted, r.keyTaken = nil, false; r.IfWanted {
		for rank, holder := range map[int]string{lockRun: c.Run, lockWorkflow: c.Parent} {
			if holder != "" {
				b.locks[lock{rank, holder}] = true
			}
		}
		b.add(wantedChecks(r.Caller, &r.unwanted)...)
	}
	if c.Fence > 0 {
		b.add(statement{
			query: `UPDATE calls SET fence = $3 WHERE organisation = $1 AND id = $2 AND fence = $3`,
			args:  []any{c.Organisation, c.ID, c.Fence}, touched: &r.fenceHolds,
		})
	} else if c.IdempotencyKey != "" {
		b.add(reading([]any{&r.keyTaken}, `SELECT true FROM calls WHERE idempotency_key = $1`, c.IdempotencyKey))
	}
	for _, counterID := range r.Counters {
		b.openCounter(c.Organisation, counterID)
	}
	if r.Recall && r.memory.Scope != "" {
		b.openMemory(r.memory)
	}
	return true
}

func (r *reserving) settle(b *books) error {
	switch c := r.Call; {
	case c.Fence > 0 && !r.fenceHolds:
		return ErrSuperseded
	case c.Fence == 0 && (r.keyTaken || b.keys[c.IdempotencyKey]):
		return ErrKeyUsed
	}
	var seen tool.Seen
	if r.Recall && r.memory.Scope != "" {
		seen = b.memories[r.memory.Scope].current()
	}
	counters := make([]Counter, len(r.Counters))
	for i, counterID := range r.Counters {
		counters[i] = *b.counters[counterID]
	}
	if r.unwanted != nil {
		return r.unwanted
	}
	row, err := r.Decide(seen, counters)
	if err != nil {
		return err
	}
	if row != nil {
		b.add(row.put(r.server, ""))
		b.keys[cmp.Or(row.IdempotencyKey, row.ID)] = true
	}
	for i := range counters {
		b.counters[counters[i].ID], b.changedCounters[counters[i].ID] = &counters[i], &counters[i]
	}
	return nil
}
