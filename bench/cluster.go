package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const clusterFormat = "%-42s  %7v  %7v  %9v  %9v  %11v\n"

// measureCluster has every caller count towards the same limits, on SQLite and on PostgreSQL at a distance.
func measureCluster(ctx context.Context, b *bench) error {
	if *database == "" {
		return errors.New("-parts cluster needs -database")
	}
	cases := []struct {
		name, tool        string
		delay             time.Duration
		replicas, callers int
	}{
		{"SQLite", "shared_write", 0, 1, 64},
		{"PostgreSQL at 1 ms", "shared_write", time.Millisecond, 1, 64},
		{"PostgreSQL at 1 ms, two limits", "doubly_shared_write", time.Millisecond, 1, 64},
		{"PostgreSQL at 1 ms, two limits, 2 replicas", "doubly_shared_write", time.Millisecond, 2, 64},
		{"PostgreSQL at 5 ms", "shared_write", 5 * time.Millisecond, 1, 512},
	}
	var rows []row
	for _, c := range cases {
		through, err := startRelay(*database, c.delay)
		if err != nil {
			return err
		}
		defer func() { _ = through.Close() }()
		first, err := b.serve(ctx, setup{database: through.address, sqlite: c.delay == 0})
		if err != nil {
			return err
		}
		defer first.close()
		replicas := []*rig{first}
		for range c.replicas - 1 {
			replica := *first
			if err := replica.start(ctx); err != nil {
				return err
			}
			defer replica.toolcrib.stop()
			replicas = append(replicas, &replica)
		}
		rows = append(rows, row{name: c.name, server: first.toolcrib, connections: c.callers, relay: through, requestOf: func(n int) request {
			return replicas[n%len(replicas)].call("rest", c.tool, fmt.Sprint("user_", n))
		}})
	}
	if err := measure(ctx, rows, maxConnections); err != nil {
		return err
	}
	fmt.Printf(clusterFormat, "", "callers", "calls/s", "p50", "p99", "round trips")
	for _, r := range rows {
		trips := fmt.Sprintf("%.2f", float64(r.trips)/float64(len(r.latencies)))
		fmt.Printf(clusterFormat, r.name, r.connections, int(r.perSecond()),
			microseconds(r.percentile(50)), microseconds(r.percentile(99)), trips)
	}
	fmt.Println()
	return nil
}
