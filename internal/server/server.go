// Package server wires the services together, and starts and stops them.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Options are the operator's settings.
type Options struct {
	Listen, Data, Database, PublicURL string
	// MetricsListen is an address at which /metrics needs no key.
	MetricsListen                  string
	AllowAddresses, TrustedProxies []string
	Network                        outbound.Options
	// Retention is how long finished work is kept; 0 is for ever.
	Retention           time.Duration
	AdminKey, MasterKey string
	// PreviousMasterKey has everything that it encrypted encrypted again with the present one.
	PreviousMasterKey string
	Version           string
	// Config is applied to the default organisation before the server is ready.
	Config *configfile.File
	// MCPRegistry is the address that builders search for servers. Without one there is no search.
	MCPRegistry string
	// Demo makes the owner's link sign straight in.
	Demo bool
}

// Server is a running Toolcrib.
type Server struct {
	// URL is where it listens; PublicURL is where others reach it.
	URL, PublicURL, MetricsURL string
	// NewAdminKey is set only on the start that made it, and OwnerLink only while there is no owner.
	NewAdminKey, OwnerLink string
	Identity               *access.Service

	store    *store.Store
	box      *seal.Box
	guard    *outbound.Guard
	catalog  *catalog.Catalog
	pipeline *pipeline.Pipeline
	runner   *agent.Runner
	mcpSync  *mcpsync.Service
	pool     *mcpclient.Pool
	signals  wake.Hub
	metrics  *telemetry.Metrics
	http     *http.Server
	chores   sync.WaitGroup
	// stopping ends when a shutdown begins, and life when it gives up waiting.
	stopping, life context.Context
	stop, end      context.CancelFunc
}

// Start returns once the server is ready: its config applied and interrupted work recovered.
func Start(ctx context.Context, options Options) (_ *Server, err error) {
	guard, err := outbound.NewGuard(options.AllowAddresses, &options.Network)
	if err != nil {
		return nil, err
	}
	db, box, err := openStore(ctx, options)
	if err != nil {
		return nil, err
	}
	pool := mcpclient.NewPool(guard, options.Version)
	s := &Server{store: db, box: box, guard: guard, pool: pool}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.stopping, s.stop = context.WithCancel(s.life)
	listener, err := net.Listen("tcp", options.Listen)
	if err == nil {
		if err = s.start(ctx, options, listener); err != nil {
			_ = listener.Close()
		}
	}
	if err != nil {
		s.end()
		pool.Close()
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, options Options, listener net.Listener) (err error) {
	s.URL = "http://" + reachable(listener.Addr().(*net.TCPAddr))
	s.PublicURL = strings.TrimRight(cmp.Or(options.PublicURL, s.URL), "/")
	trusted, err := parseProxies(options.TrustedProxies)
	if err != nil {
		return err
	}
	s.metrics = telemetry.NewMetrics(s.store.PendingApprovals, s.store.UnresolvedCalls)
	routes, err := s.wire(options)
	if err != nil {
		return err
	}
	s.http = &http.Server{
		Handler: s.front(routes, trusted), ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 128 << 10,
	}
	if options.MetricsListen != "" {
		if err := s.serveMetrics(options.MetricsListen); err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	if err := s.Identity.CreateDefaultOrganisation(ctx); err != nil {
		return err
	}
	if err := s.finishUpgrade(ctx); err != nil {
		return fmt.Errorf("upgrade the database: %w", err)
	}
	if options.Config != nil {
		if err := s.apply(ctx, options.Config, false); err != nil {
			return options.Config.Locate(err)
		}
	}
	// One call that cannot be recovered must not keep the server from all others.
	if err := s.sweep(ctx); err != nil {
		slog.Error("some interrupted work could not be recovered yet", "error", err)
	}
	link, err := s.Identity.OwnerLink(ctx, options.Demo)
	if err != nil {
		return err
	}
	if link != "" {
		s.OwnerLink = s.PublicURL + "/join#" + link
	}
	// Last, so that a start that fails cannot use up the one showing of the key.
	if s.NewAdminKey, err = s.Identity.FirstAdminKey(ctx); err != nil {
		return err
	}
	if err := s.store.StartJobs(ctx); err != nil {
		return err
	}
	s.startChores(options.Retention)
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the server stopped listening", "error", err)
		}
	}()
	return nil
}

func reachable(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return fmt.Sprint("localhost:", address.Port)
	}
	return address.String()
}

func (s *Server) serveMetrics(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s.MetricsURL = "http://" + reachable(listener.Addr().(*net.TCPAddr)) + "/metrics"
	server := &http.Server{Handler: s.metrics.Handler(""), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(s.life, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return nil
}

// Shutdown lets the work under way finish. What is still running when ctx ends is recovered by the next start.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop()
	defer context.AfterFunc(ctx, s.end)()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	s.runner.Drain()
	s.pipeline.Drain()
	s.end()
	s.chores.Wait()
	s.pool.Close()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return errors.Join(s.store.StopJobs(last), s.store.EndLease(last), s.store.Close())
}
