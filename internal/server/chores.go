package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

func (s *Server) startChores(retention time.Duration) {
	if s.store.Shared() {
		s.joinReplicas()
	}
	s.every(s.stopping, time.Second, "sweep", s.sweep)
	s.every(s.stopping, 2*time.Second, "check MCP servers", s.mcpSync.Sweep)
	if retention > 0 {
		s.every(s.stopping, min(retention, time.Minute), "delete old records", func(ctx context.Context) error {
			return s.store.Prune(ctx, time.Now().Add(-retention))
		})
	}
	s.every(s.stopping, time.Hour, "delete expired rows", func(ctx context.Context) error {
		return s.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteExpired(time.Now()) })
	})
}

// joinReplicas goes on through a shutdown, so that work that is draining is heard of and not taken over.
func (s *Server) joinReplicas() {
	s.every(s.life, 2*time.Second, "renew the lease", s.store.RenewLease)
	s.every(s.stopping, time.Second, "take over jobs", s.store.RescueJobs)
	s.every(s.life, 250*time.Millisecond, "load other servers' changes", s.catalog.Refresh)
	s.chores.Go(func() { s.signals.Relay(s.life, s.store.Publish) })
	s.listenToReplicas()
}

// listenToReplicas returns once its first try has begun or failed. Each beginning drops the cache, as
// a signal may have been missed, so the first must come before any call.
func (s *Server) listenToReplicas() {
	const name = "listen to other servers"
	first := make(chan struct{})
	tried := sync.OnceFunc(func() { close(first) })
	listen := func(ctx context.Context) error {
		defer tried()
		return s.store.Listen(ctx, func() { s.signals.Hear(wake.Everything); tried() }, s.signals.Hear)
	}
	s.chores.Go(func() {
		if err := listen(s.life); s.life.Err() == nil {
			slog.Error("a chore failed", "chore", name, "error", err)
			s.every(s.life, 250*time.Millisecond, name, listen)
		}
	})
	<-first
}

func (s *Server) sweep(ctx context.Context) error {
	return errors.Join(s.pipeline.Sweep(ctx), s.runner.Sweep(ctx))
}

func (s *Server) every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	s.chores.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for failing := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				// One line for each outage, not one for each try.
				err := chore(ctx)
				if err != nil && ctx.Err() == nil && (!failing || !errors.Is(err, store.ErrUnavailable)) {
					slog.Error("a chore failed", "chore", name, "error", err)
				}
				failing = err != nil
			}
		}
	})
}
