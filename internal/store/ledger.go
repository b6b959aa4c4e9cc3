package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// The ledger takes the writes that every call makes. An entry says beforehand what it locks and reads, so a group of
// them takes two round trips: one to lock and read, and one to write what was decided in memory. A limit that they all
// share is locked, read and written once.
type entry interface {
	// open says what the entry needs. It reports whether settle may have something to write.
	open(*books) (writes bool)
	// settle decides with what was read. An entry that it refuses has changed nothing.
	settle(*books) error
}

// sender takes locks in their order, and runs statements. After the last ones it may commit.
type sender interface {
	send(locks []string, statements []statement, last bool) error
}

// lock is a key, and its place in the order in which every change takes locks.
type lock struct {
	rank int
	key  string
}

const (
	lockRun = iota
	lockWorkflow
	lockCounter
	lockMemory
)

// books are what a group's entries have read, and what they are going to send.
type books struct {
	counters map[string]*Counter
	memories map[string]*memory

	locks      map[lock]bool
	statements []statement
	// keys are the idempotency keys that the group has taken.
	keys map[string]bool
	// The last values of these are written once.
	changedCounters map[string]*Counter
	changedMemories map[string]*memory
}

func newBooks() *books {
	return &books{counters: map[string]*Counter{}, memories: map[string]*memory{}}
}

func (b *books) tooLarge() bool { return b != nil && len(b.counters)+len(b.memories) > 4096 }

func (b *books) add(statements ...statement) { b.statements = append(b.statements, statements...) }

// post applies a group of entries in their order, and gives each its outcome. Its own error is the database's.
func (b *books) post(to sender, group []*write) error {
	b.locks, b.statements, b.keys = map[lock]bool{}, nil, map[string]bool{}
	b.changedCounters, b.changedMemories = map[string]*Counter{}, map[string]*memory{}
	writes := false
	for _, w := range group {
		writes = w.entry.open(b) || writes
	}
	if err := to.send(b.orderedLocks(), b.statements, !writes); err != nil {
		return err
	}
	b.statements = nil
	for _, w := range group {
		w.err = fault.Contain(func() error { return w.entry.settle(b) })
	}
	for _, counter := range b.changedCounters {
		b.add(counter.put())
	}
	for _, memory := range b.changedMemories {
		b.add(memory.put())
	}
	if !writes {
		return nil
	}
	return to.send(nil, b.statements, true)
}

// orderedLocks has the latest id of a rank first, as the inner of two workflows is.
func (b *books) orderedLocks() (keys []string) {
	for _, l := range slices.SortedFunc(maps.Keys(b.locks), func(a, b lock) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.key, a.key)) }) {
		keys = append(keys, l.key)
	}
	return keys
}

// post applies one entry as a part of a change.
func (t *Tx) post(e entry) error {
	w := &write{entry: e}
	if err := newBooks().post(t, []*write{w}); err != nil {
		return err
	}
	return w.err
}

// blind is an entry of one statement, which depends on nothing.
type blind struct{ statement statement }

func (e *blind) open(b *books) bool {
	b.add(e.statement)
	return false
}

func (*blind) settle(*books) error { return nil }
