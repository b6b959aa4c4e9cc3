package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	pausedCalls = 10_000
	openStreams = 2_000
)

// measureCapacity reports what a server holds when it is idle, with paused calls, and with open streams.
func measureCapacity(ctx context.Context, b *bench) error {
	r, err := b.serve(ctx, setup{})
	if err != nil {
		return err
	}
	defer r.close()
	fmt.Printf("ready in %d ms, on an empty database\n", r.toolcrib.startUp.Milliseconds())
	paused := fmt.Sprint(pausedCalls, " paused calls")
	if err := errors.Join(r.report(ctx, "idle"), r.fill(ctx, pausedCalls, "paused", "pending"), r.report(ctx, paused)); err != nil {
		return err
	}
	streams, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for i := range openStreams {
		if err := r.follow(streams, i); err != nil {
			return err
		}
	}
	defer fmt.Println()
	return r.report(ctx, fmt.Sprint("and ", openStreams, " streams"))
}

// follow opens a visitor's stream, which stays open until ctx ends.
func (r *rig) follow(ctx context.Context, visitor int) error {
	feed, err := http.NewRequestWithContext(ctx, http.MethodGet, r.toolcrib.url+"/api/app/widget/bench/conversations/c/feed", nil)
	if err != nil {
		return err
	}
	feed.Header.Set("Toolcrib-Visitor", fmt.Sprintf("%032d", visitor))
	response, err := http.DefaultClient.Do(feed)
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), `"live"`) {
			return nil
		}
	}
	return fmt.Errorf("a stream ended before it was live: %s", response.Status)
}

func (r *rig) report(ctx context.Context, state string) error {
	time.Sleep(2 * time.Second)
	metrics := new(bytes.Buffer)
	err := r.api(http.MethodGet, "/metrics", "", "process_resident_memory_bytes").send(ctx, http.DefaultClient, metrics)
	gauge := func(name string) float64 {
		_, rest, _ := strings.Cut(metrics.String(), "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, _ := strconv.ParseFloat(text, 64)
		return value
	}
	if err == nil {
		fmt.Printf("%-20s %5.0f goroutines %5.0f MB resident\n", state, gauge("go_goroutines"), gauge("process_resident_memory_bytes")/1e6)
	}
	return err
}
