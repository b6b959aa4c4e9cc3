package pipeline

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/recent"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

const (
	cacheBytes    = 128 << 20
	entryOverhead = 200
)

// cache holds results in memory, before shaping, so that each hit passes its own user's checks.
type cache struct {
	results  recent.Cache[cached]
	inFlight singleflight.Group
	// epochs maps a tool's id to a part of its keys; a new epoch clears its entries, those in flight too.
	epochs sync.Map
}

type cached struct {
	result tool.Result
	ttl    time.Duration
}

func (c cached) size() uint32 {
	size := cap(c.result.Content) + len(c.result.Verbatim) + entryOverhead
	for _, media := range c.result.Media {
		size += len(media.Data)
	}
	return uint32(size)
}

func newCache() *cache {
	ttl := func(entry cached) time.Duration { return entry.ttl }
	return &cache{results: recent.New(recent.Limits[cached]{Most: cacheBytes, Weigh: cached.size, Lifetime: ttl})}
}

const cacheTopic = "cache:"

// ClearCache has every server forget the cached results of a tool, or of [wake.Everything].
func (p *Pipeline) ClearCache(toolID string) { p.signals.Send(cacheTopic + toolID) }

func (c *cache) clear(toolID string) { c.epochs.Store(toolID, id.New("epoch")) }

func (c *cache) epoch(toolID string) string {
	stored, _ := c.epochs.Load(toolID)
	epoch, _ := stored.(string)
	return epoch
}

func (c *call) cacheKey() string {
	user := c.state.Caller.User
	if c.tool.Controls.Cache.Shared {
		user.ID = ""
	}
	epoch := c.p.cache.epoch(c.tool.ID) + c.p.cache.epoch(wake.Everything)
	credential := c.tool.Auth.Credential(user).Secret
	if c.source != nil {
		credential = c.source.Key
	}
	return tool.Digest(c.row.Organisation, c.tool.Revision(), epoch, user.Person(), credential, string(jsonvalue.Encode(c.request.Preview())))
}

// fetchCached answers from the cache, or shares the answer to an identical read in flight.
func (c *call) fetchCached(ctx context.Context) (*outcome, error) {
	key := c.cacheKey()
	led := false
	shared, err, _ := c.p.cache.inFlight.Do(key, func() (any, error) {
		if hit, ok := c.p.cache.results.Get(key); ok {
			return &outcome{result: hit.result}, nil
		}
		led = true
		c.note("cache", "miss")
		o, err := c.fetch(ctx)
		if o != nil && o.failure == nil && o.result.Asking == nil {
			c.p.cache.results.Set(key, cached{o.result, time.Duration(c.tool.Controls.Cache.TTL)})
		}
		return o, err
	})
	o := shared.(*outcome)
	switch {
	case led:
		return o, err
	case o == nil, o.result.Asking != nil, o.failure != nil && o.failure.Code == tool.Cancelled:
		// The leader was refused, was asked a question or gave up, which says nothing about this call.
		return c.fetchCached(ctx)
	case o.failure != nil:
		c.note("cache", "merged with a read that failed")
	default:
		c.row.Cached = true
		c.note("cache", "hit")
	}
	return o, nil
}
