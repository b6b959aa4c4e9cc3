package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// request is what one connection sends again and again, and what each answer must and must not hold.
type request struct {
	method, url, body string
	header            http.Header
	want, refuse      []string
}

// rounds alternate between the rows, so that the machine's drift falls on all of them.
const rounds = 10

// row is one kind of load on one server, and what was measured of it.
type row struct {
	name      string
	server    *process
	requestOf func(connection int) request
	// connections is set where a row has a number of its own, and relay where its round trips are counted.
	connections int
	relay       *relay
	trips       int64
	// latencies are sorted.
	latencies    []time.Duration
	elapsed, cpu time.Duration
}

func (r row) cpuPerCall() time.Duration { return r.cpu / time.Duration(len(r.latencies)) }

func (r row) perSecond() float64 { return float64(len(r.latencies)) / r.elapsed.Seconds() }

func (r row) percentile(p int) time.Duration { return r.latencies[len(r.latencies)*p/100] }

func (r row) tripsSoFar() int64 {
	if r.relay == nil {
		return 0
	}
	return r.relay.trips.Load()
}

// measure keeps each connection busy with its own request, and fails at the first wrong answer.
func measure(ctx context.Context, rows []row, connections int) error {
	client := &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()
	for round := range rounds + 1 {
		for i := range rows {
			r := &rows[i]
			began, cpuBefore := time.Now(), r.server.cpu()
			tripsBefore := r.tripsSoFar()
			latencies, err := load(ctx, client, cmp.Or(r.connections, connections), r.requestOf, *duration/rounds)
			if err != nil {
				return err
			}
			if warm := round > 0; warm {
				r.elapsed, r.cpu = r.elapsed+time.Since(began), r.cpu+r.server.cpu()-cpuBefore
				r.trips += r.tripsSoFar() - tripsBefore
				r.latencies = slices.Sorted(slices.Values(append(r.latencies, latencies...)))
			}
		}
	}
	return nil
}

func load(
	ctx context.Context, client *http.Client, connections int, requestOf func(int) request, length time.Duration,
) ([]time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	latencies, end := make([][]time.Duration, connections), time.Now().Add(length)
	for i := range connections {
		group.Go(func() error {
			r, answer := requestOf(i), new(bytes.Buffer)
			for more := true; more; more = time.Now().Before(end) {
				began := time.Now()
				if err := r.send(ctx, client, answer); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(began))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}

func (r request) send(ctx context.Context, client *http.Client, answer *bytes.Buffer) error {
	sent, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return err
	}
	sent.Header = r.header
	response, err := client.Do(sent)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Reset()
	if _, err := io.Copy(answer, response.Body); err != nil {
		return err
	}
	has := func(text string) bool { return bytes.Contains(answer.Bytes(), []byte(text)) }
	lacks := func(text string) bool { return !has(text) }
	if response.StatusCode > http.StatusNoContent || slices.ContainsFunc(r.refuse, has) || slices.ContainsFunc(r.want, lacks) {
		return fmt.Errorf("%s did not answer with the expected success: %s %.1000s", r.url, response.Status, answer)
	}
	return nil
}

// ask sends a request once, and decodes its answer.
func ask[T any](ctx context.Context, r request) (value T, _ error) {
	answer := new(bytes.Buffer)
	r.header.Set("Accept", "application/json")
	if err := r.send(ctx, http.DefaultClient, answer); err != nil {
		return value, err
	}
	return value, jsonvalue.Load(answer.Bytes(), &value)
}
