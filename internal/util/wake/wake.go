// Package wake wakes the requests that wait for a row to change, on this server and on the others.
package wake

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// pollEvery lets streams send their keep-alives, and bounds the harm of a server that died before it could signal.
const pollEvery = 5 * time.Second

// Hub delivers signals by topic. Its zero value is ready to use.
type Hub struct {
	subscribers []func(topic string)

	mu        sync.Mutex
	listeners map[string]map[chan struct{}]bool
	// outbox is nil unless there are other servers to tell.
	outbox map[string]bool
	queued chan struct{}
}

// Send wakes whoever watches the topic, on any server.
func (h *Hub) Send(topic string) {
	h.Hear(topic)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queueLocked(topic)
}

// Hear wakes whoever watches the topic on this server.
func (h *Hub) Hear(topic string) {
	for _, subscriber := range h.subscribers {
		subscriber(topic)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	topics := []string{topic}
	if topic == Everything {
		topics = slices.Collect(maps.Keys(h.listeners))
	}
	for _, topic := range topics {
		for listener := range h.listeners[topic] {
			nudge(listener)
		}
	}
}

func nudge(listener chan struct{}) {
	select {
	case listener <- struct{}{}:
	default:
	}
}

// Watch calls look now and after each signal, until it is done or fails, or ctx ends, which is no error.
func (h *Hub) Watch(ctx context.Context, topic string, look func() (done bool, err error)) error {
	listener := make(chan struct{}, 1)
	h.add(topic, listener)
	defer h.remove(topic, listener)
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-listener:
		case <-poll.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (h *Hub) add(topic string, listener chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listeners == nil {
		h.listeners = map[string]map[chan struct{}]bool{}
	}
	if h.listeners[topic] == nil {
		h.listeners[topic] = map[chan struct{}]bool{}
	}
	h.listeners[topic][listener] = true
}

func (h *Hub) remove(topic string, listener chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.listeners[topic], listener)
	if len(h.listeners[topic]) == 0 {
		delete(h.listeners, topic)
	}
}
