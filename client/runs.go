package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/tmaxmax/go-sse"
)

const (
	maxEvent       = 64 << 20
	reconnectDelay = 500 * time.Millisecond
	reconnectFor   = 2 * time.Minute
)

// Event is an AG-UI event of a run.
type Event struct {
	Type    string `json:"type"`
	RunID   string `json:"runId"`
	Delta   string `json:"delta"`
	Message string `json:"message"`
	Outcome struct {
		// Type is success, cancelled, or interrupt while the run waits for its Interrupts.
		Type       string      `json:"type"`
		Interrupts []Interrupt `json:"interrupts"`
	} `json:"outcome"`
	// JSON is the whole event.
	JSON json.RawMessage `json:"-"`
}

// Interrupt is an approval that a run waits for.
type Interrupt struct {
	ID       string `json:"id"`
	Message  string `json:"message"`
	Metadata struct {
		Kind string `json:"kind"`
	} `json:"metadata"`
}

// Stream sends a message to an agent that has a model, and yields the run's events to its end, through approvals and broken connections.
func (s *Session) Stream(ctx context.Context, message string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		run, err := post[struct{ ID string }](ctx, s.Client, s.path("/runs?wait=0s"), s.body(map[string]any{"message": message}), rand.Text())
		if err != nil {
			yield(Event{}, err)
			return
		}
		s.Follow(ctx, run.ID)(yield)
	}
}

// Follow yields a run's events from its first.
func (c *Client) Follow(ctx context.Context, runID string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for last, heard := "0", time.Now(); ; {
			response, err := c.Open(ctx, Request{Method: http.MethodGet, Path: "/runs/" + url.PathEscape(runID) + "/events?after=" + last})
			if err == nil {
				if !readEvents(response, &last, yield) {
					return
				}
				heard = time.Now()
			}
			if err != nil && (!mayPass(err) || time.Since(heard) > reconnectFor) || !sleep(ctx, reconnectDelay) {
				yield(Event{}, cmp.Or(ctx.Err(), err))
				return
			}
		}
	}
}

// readEvents reports whether more are wanted and may come.
func readEvents(response *http.Response, last *string, yield func(Event, error) bool) bool {
	defer response.Body.Close()
	for sent, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		event := Event{JSON: json.RawMessage(sent.Data)}
		if err != nil || json.Unmarshal(event.JSON, &event) != nil {
			continue
		}
		*last = cmp.Or(sent.LastEventID, *last)
		if !yield(event, nil) || event.Type == "RUN_ERROR" || event.Type == "RUN_FINISHED" && event.Outcome.Type != "interrupt" {
			return false
		}
	}
	return true
}
