// Package recent keeps values in memory for a while.
package recent

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
)

// Cache puts every type of value into one kind of otter's cache. Go would otherwise compile all of otter again for
// each type, and for each package that can reach one.
type Cache[V any] struct{ values untyped }

type untyped interface {
	Get(context.Context, string, otter.Loader[string, any]) (any, error)
	GetIfPresent(key string) (any, bool)
	Set(key string, value any) (any, bool)
	ComputeIfAbsent(key string, compute func() (value any, cancel bool)) (any, bool)
	Invalidate(key string) (any, bool)
	InvalidateAll()
}

// Limits say how much a cache holds, and for how long.
type Limits[V any] struct {
	// Most is the number of values or, with Weigh, their weight. 0 is no limit.
	Most  uint64
	Weigh func(V) uint32
	// One of these is set: a value lasts for Idle after its last use, or for its Lifetime after it was stored.
	Idle     time.Duration
	Lifetime func(V) time.Duration
}

// For is a Lifetime that all values share.
func For[V any](lifetime time.Duration) func(V) time.Duration {
	return func(V) time.Duration { return lifetime }
}

// New returns an empty cache.
func New[V any](l Limits[V]) Cache[V] {
	weigh := func(_ string, value any) uint32 {
		if l.Weigh == nil {
			return 1
		}
		return l.Weigh(value.(V))
	}
	return Cache[V]{open(l.Most, weigh, l.Idle, func(value any) time.Duration { return l.Lifetime(value.(V)) })}
}

func open(most uint64, weigh func(string, any) uint32, idle time.Duration, lifetime func(any) time.Duration) untyped {
	options := &otter.Options[string, any]{ExpiryCalculator: otter.ExpiryAccessing[string, any](idle)}
	if idle == 0 {
		options.ExpiryCalculator = otter.ExpiryWritingFunc(func(e otter.Entry[string, any]) time.Duration { return lifetime(e.Value) })
	}
	if most > 0 {
		options.MaximumWeight, options.Weigher = most, weigh
	}
	return otter.Must(options)
}

// Get returns a value, if it is there.
func (c Cache[V]) Get(key string) (V, bool) {
	held, ok := c.values.GetIfPresent(key)
	value, _ := held.(V)
	return value, ok
}

// Set stores a value.
func (c Cache[V]) Set(key string, value V) { c.values.Set(key, value) }

// Make returns a value, which it makes if it is not there. create must be quick.
func (c Cache[V]) Make(key string, create func() V) (value V, made bool) {
	held, _ := c.values.ComputeIfAbsent(key, func() (any, bool) {
		made = true
		return create(), false
	})
	return held.(V), made
}

// Load returns a value, which it loads once however many ask. It keeps no error.
func (c Cache[V]) Load(ctx context.Context, key string, load func(context.Context, string) (V, error)) (V, error) {
	held, err := c.values.Get(ctx, key, otter.LoaderFunc[string, any](func(ctx context.Context, key string) (any, error) {
		return load(ctx, key)
	}))
	value, _ := held.(V)
	return value, err
}

// Forget drops a value.
func (c Cache[V]) Forget(key string) { c.values.Invalidate(key) }

// Clear drops all.
func (c Cache[V]) Clear() { c.values.InvalidateAll() }
