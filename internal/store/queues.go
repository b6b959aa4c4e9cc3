package store

import (
	"context"
	"errors"
	"time"
)

const (
	maxGroup = 256
	// A commit costs far more than a row, and a round trip more still. So after a crowd, a group that is
	// short of plenty lingers for more.
	crowd, plenty  = 3, 24
	sqliteLinger   = time.Millisecond
	postgresLinger = 3 * time.Millisecond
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
			busy := len(group) >= crowd
			if group = gather(queue, append(group[:0], first), most); busy && len(group) < plenty {
				time.Sleep(linger)
				group = gather(queue, group, most)
			}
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
