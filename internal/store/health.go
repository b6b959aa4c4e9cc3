package store

import (
	"context"
	"sync/atomic"
	"time"
)

// verdictTime is how long one commit speaks for the database, so that asking often costs nothing.
const verdictTime = time.Second

// health is when a commit last succeeded, and when one last failed, in Unix nanoseconds.
type health struct{ succeeded, failed atomic.Int64 }

func (h *health) note(err error) {
	if err == nil {
		h.succeeded.Store(time.Now().UnixNano())
	} else {
		h.failed.Store(time.Now().UnixNano())
	}
}

func recent(moment *atomic.Int64) bool { return time.Since(time.Unix(0, moment.Load())) < verdictTime }

// Writable reports whether changes are being stored. A full disk still answers reads, so it takes a write to tell.
func (s *Store) Writable(ctx context.Context) bool {
	if recent(&s.health.failed) {
		return false
	}
	if recent(&s.health.succeeded) {
		return !s.Shared() || s.readers.PingContext(ctx) == nil
	}
	return s.Write(ctx, func(tx *Tx) error { return tx.SetSetting("last_probe", []byte(time.Now().String())) }) == nil
}
