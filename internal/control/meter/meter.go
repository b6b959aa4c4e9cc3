// Package meter adds up amounts within a sliding window, in bounded space.
package meter

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	// Uses within a sixtieth of the window share a bucket, which expires with its latest use.
	// A use is so counted a little too long at worst, never too briefly.
	bucketsPerWindow = 60
	bucketBytes      = 24
	// ceiling is above any maximum, and keeps approved excesses from overflowing.
	ceiling = tool.Amount(4e18)
)

type bucket struct {
	first, last int64
	amount      tool.Amount
}

// Meter is what has been used of one allowance, as of one moment.
type Meter struct {
	now, window int64
	buckets     []bucket
}

// Read decodes what Bytes returned, and drops the uses that have left the window.
func Read(stored []byte, now time.Time, window time.Duration) *Meter {
	m := &Meter{now: now.UnixMicro(), window: window.Microseconds()}
	for raw := range slices.Chunk(stored, bucketBytes) {
		field := func(i int) int64 { return int64(binary.BigEndian.Uint64(raw[8*i:])) }
		if b := (bucket{field(0), field(1), tool.Amount(field(2))}); b.last+m.window > m.now {
			m.buckets = append(m.buckets, b)
		}
	}
	return m
}

// Bytes encodes the meter for storage.
func (m *Meter) Bytes() []byte {
	stored := make([]byte, 0, len(m.buckets)*bucketBytes)
	for _, b := range m.buckets {
		for _, field := range [...]int64{b.first, b.last, int64(b.amount)} {
			stored = binary.BigEndian.AppendUint64(stored, uint64(field))
		}
	}
	return stored
}

// Wait is how long until amount fits under most, which it must be able to. It is 0 when it fits now.
func (m *Meter) Wait(amount, most tool.Amount) time.Duration {
	total := amount
	for _, b := range slices.Backward(m.buckets) {
		if total += b.amount; total > most {
			return time.Duration(b.last+m.window-m.now) * time.Microsecond
		}
	}
	return 0
}

// Add counts an amount, and returns the moment by which Refund finds it.
func (m *Meter) Add(amount tool.Amount) time.Time {
	if n := len(m.buckets); n == 0 || m.now-m.buckets[n-1].first >= m.window/bucketsPerWindow {
		m.buckets = append(m.buckets, bucket{first: m.now})
	}
	b := &m.buckets[len(m.buckets)-1]
	b.last, b.amount = max(b.last, m.now), min(b.amount+amount, ceiling)
	return time.UnixMicro(b.first)
}

// Refund takes back an amount, unless it has left the window already.
func (m *Meter) Refund(amount tool.Amount, added time.Time) {
	if i := slices.IndexFunc(m.buckets, func(b bucket) bool { return b.first == added.UnixMicro() }); i >= 0 {
		m.buckets[i].amount = max(m.buckets[i].amount-amount, 0)
	}
}
