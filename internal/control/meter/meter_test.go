package meter_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/control/meter"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func TestNoWindowEverHoldsMoreThanTheMaximum(t *testing.T) {
	const window, most = time.Minute, 100
	type use struct {
		at     time.Time
		amount tool.Amount
	}
	total := func(uses []use, since time.Time) (sum tool.Amount) {
		for _, u := range uses {
			if u.at.After(since) {
				sum += u.amount
			}
		}
		return sum
	}
	steps := rapid.SliceOfN(rapid.IntRange(0, 5000), 400, 400)
	for seed := range 50 {
		now, refusals := time.Unix(1_800_000_000, 0), 0
		var stored []byte
		var uses []use
		for _, step := range steps.Example(seed) {
			now = now.Add(time.Duration(step) * time.Millisecond)
			amount, m := tool.Amount(step%40+1), meter.Read(stored, now, window)
			if wait := m.Wait(amount, most); wait > 0 {
				refusals++
				if total(uses, now.Add(-window-window/60))+amount <= most {
					t.Fatalf("seed %d: refused with room to spare", seed)
				}
				if meter.Read(stored, now.Add(wait), window).Wait(amount, most) != 0 {
					t.Fatalf("seed %d: still no room after the wait of %s", seed, wait)
				}
				continue
			}
			if added := m.Add(amount); step%7 == 0 {
				m.Refund(amount, added)
			} else {
				uses = append(uses, use{now, amount})
			}
			if stored = m.Bytes(); total(uses, now.Add(-window)) > most || len(stored) > 62*24 {
				t.Fatalf("seed %d: %d in the window, in %d bytes", seed, total(uses, now.Add(-window)), len(stored))
			}
		}
		if refusals == 0 {
			t.Fatalf("seed %d never reached the limit", seed)
		}
	}
}
