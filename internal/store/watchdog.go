package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// silence is how long PostgreSQL may leave a ping unanswered before it counts as frozen.
	silence   = 3 * time.Second
	pingEvery = 500 * time.Millisecond
)

// watchdog ends whatever waits for a database that has stopped answering. A deadline on each
// statement could not tell that from a large import or a slow search of the log.
type watchdog struct{ period atomic.Pointer[period] }

// period ends when the database falls silent, and the next begins when it answers again.
type period struct {
	ctx context.Context
	end context.CancelFunc
}

func (w *watchdog) arm() {
	ctx, end := context.WithCancel(context.Background())
	w.period.Store(&period{ctx, end})
}

// context never ends on SQLite.
func (w *watchdog) context() context.Context {
	if current := w.period.Load(); current != nil {
		return current.ctx
	}
	return context.Background()
}

// watch pings over a connection of its own, as the others may all be busy.
func (s *Store) watch() {
	probe := stdlib.OpenDB(*s.postgres)
	defer func() { _ = probe.Close() }()
	for {
		ctx, cancel := context.WithTimeout(context.Background(), silence)
		silent := probe.PingContext(ctx) != nil && ctx.Err() != nil
		cancel()
		if current := s.watchdog.period.Load(); silent {
			current.end()
		} else if current.ctx.Err() != nil {
			s.watchdog.arm()
		}
		select {
		case <-time.After(pingEvery):
		case <-s.closing:
			return
		}
	}
}
