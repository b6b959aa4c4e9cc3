package wake

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// Everything is the topic that stands for all others, sent when some may have been lost.
const Everything = "*"

const (
	// relayPause gathers the topics of a busy server into few messages.
	relayPause = 10 * time.Millisecond
	retryPause = 200 * time.Millisecond
)

// Subscribe has a function told of each topic that starts with a prefix, with the rest of the topic.
// That is [Everything] when some may have been lost. Call it before any topic is sent.
func (h *Hub) Subscribe(prefix string, hear func(subject string)) {
	h.subscribers = append(h.subscribers, func(topic string) {
		if subject, ok := strings.CutPrefix(topic, prefix); ok || topic == Everything {
			hear(subject)
		}
	})
}

// Relay publishes what is sent here to the other servers, until ctx ends.
func (h *Hub) Relay(ctx context.Context, publish func(ctx context.Context, topics []string) error) {
	queued := make(chan struct{}, 1)
	h.mu.Lock()
	h.queued, h.outbox = queued, map[string]bool{}
	h.mu.Unlock()
	for {
		select {
		case <-queued:
		case <-ctx.Done():
			return
		}
		h.mu.Lock()
		topics := slices.Collect(maps.Keys(h.outbox))
		clear(h.outbox)
		h.mu.Unlock()
		if publish(ctx, topics) != nil {
			time.Sleep(retryPause)
			h.mu.Lock()
			h.queueLocked(Everything)
			h.mu.Unlock()
		}
		time.Sleep(relayPause)
	}
}

func (h *Hub) queueLocked(topic string) {
	if h.outbox != nil {
		h.outbox[topic] = true
		nudge(h.queued)
	}
}
