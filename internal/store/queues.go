package store

import (
	"context"
	"errors"
	"time"
)

const (
	maxGroup = 256
	// crowd is the size of a group from which it pays to wait for more before the next.
	crowd = 3
	// A commit costs far more than a row, and a round trip more still.
	sqliteLinger   = 500 * time.Microsecond
	postgresLinger = 2 * time.Millisecond
	// postgresWriters each take one change at a time. Locks are then taken in one change's order, and so cannot cross.
	postgresWriters = 4
)

// queues lead to the goroutines that write. On SQLite they are all one. On PostgreSQL finishing a call never
// waits behind a limit's lock.
type queues struct {
	changes, reservations, finishes, lookups chan *write
}

// write is a change or an entry of the ledger, and what came of it.
type write struct {
	apply func(*Tx) error
	entry entry
	err   error
	done  chan struct{}
}

func (s *Store) startWriters() {
	serve := func(writers, most int, linger time.Duration, commit func([]*write)) chan *write {
		queue := make(chan *write)
		for range writers {
			s.writerDone.Go(func() { s.serve(queue, most, linger, commit) })
		}
		return queue
	}
	if !s.Shared() {
		only := serve(1, maxGroup, sqliteLinger, s.commitAll)
		s.queues = queues{only, only, only, nil}
		return
	}
	s.queues = queues{
		changes:      serve(postgresWriters, 1, 0, s.commitAll),
		reservations: serve(1, maxGroup, postgresLinger, s.postInBatches),
		finishes:     serve(1, maxGroup, postgresLinger, s.postInBatches),
		lookups:      serve(1, maxGroup, postgresLinger, s.lookUpTogether),
	}
}

func (s *Store) enqueue(ctx context.Context, queue chan<- *write, w *write) error {
	w.done = make(chan struct{})
	select {
	case queue <- w:
		<-w.done
		return w.err
	case <-s.closing:
		return unavailable(errors.New("the server is stopping"))
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) serve(queue <-chan *write, most int, linger time.Duration, commit func([]*write)) {
	group := make([]*write, 0, most)
	for {
		select {
		case first := <-queue:
			if len(group) >= crowd && len(group) < most {
				time.Sleep(linger)
			}
			group = gather(queue, append(group[:0], first), most)
		case <-s.closing:
			return
		}
		commit(group)
		for _, w := range group {
			close(w.done)
		}
		clear(group)
	}
}

func gather(queue <-chan *write, group []*write, most int) []*write {
	for len(group) < most {
		select {
		case w := <-queue:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}
