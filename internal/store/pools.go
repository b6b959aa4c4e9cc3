package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// pools keep one kind of work from taking the connections of another.
type pools struct {
	// readers serve short reads, and log those that may go through many records.
	readers, log *sql.DB
	writer       *sql.DB
	// lanes and own are nil on SQLite. own serves the lease and the signals.
	lanes, own *sql.DB
	// prepared maps a query to its statement on SQLite's readers.
	prepared sync.Map
}

func limited(db *sql.DB, connections int) *sql.DB {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

func (p *pools) close() (err error) {
	for _, db := range []*sql.DB{p.readers, p.log, p.writer, p.lanes, p.own} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}

// logPatience is how long one query of the log may take, with its wait for a connection.
const logPatience = time.Minute

// Log reads for a request that searches or sums up the records. However slow that is, no call waits for it.
func (s *Store) Log(ctx context.Context) Reader {
	return Reader{func(query statement) error {
		ctx, cancel := context.WithTimeout(ctx, logPatience)
		defer cancel()
		defer context.AfterFunc(s.watchdog.context(), cancel)()
		err := query.readAndClose(s.log.QueryContext(ctx, query.query, query.args...)) //nolint:rowserrcheck // read checks
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fault.Unavailable.New("the search of the log took more than a minute; give it a shorter period")
		}
		return err
	}}
}

// lookUp runs the queries of a fixed text that calls make on their way. On PostgreSQL those of many calls share a round trip.
func (s *Store) lookUp() Reader {
	return Reader{func(query statement) error {
		if s.Shared() {
			return s.enqueue(context.Background(), s.lookups, &write{entry: &blind{statement: query}})
		}
		known, ok := s.prepared.Load(query.query)
		if !ok {
			prepared, err := s.readers.Prepare(query.query) //nolint:sqlclosecheck // closed with the pool
			if err != nil {
				return unavailable(err)
			}
			known, _ = s.prepared.LoadOrStore(query.query, prepared)
		}
		return query.readAndClose(known.(*sql.Stmt).Query(query.args...)) //nolint:rowserrcheck // read checks
	}}
}
