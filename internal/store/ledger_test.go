package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

var errFull = errors.New("a counter is full")

// attempt is a reservation whose use of a counter is its own name, so that a counter tells the order of its users.
type attempt struct {
	name     string
	call     *store.Call
	counters []string
	stale    bool
	saw      map[string]string
	err      error
}

const room = 45

func (a *attempt) decide(_ tool.Seen, counters []store.Counter) (*store.Call, error) {
	a.saw = map[string]string{}
	full := false
	for i, counter := range counters {
		a.saw[counter.ID], full = string(counter.Uses), full || strings.Count(string(counter.Uses), " ") == room
		counters[i].Uses, counters[i].Expires = []byte(string(counter.Uses)+a.name), time.Now().Add(time.Hour)
	}
	if full {
		return nil, errFull
	}
	return a.call, nil
}

func newAttempts(t *testing.T, s *store.Store, random *rand.Rand, counters []string) []*attempt {
	attempts := make([]*attempt, 300)
	for i := range attempts {
		a := &attempt{name: fmt.Sprint(i, " "), call: newCall()}
		for _, n := range random.Perm(len(counters))[:random.IntN(4)] {
			a.counters = append(a.counters, counters[n])
		}
		switch random.IntN(8) {
		case 0, 1:
			a.call.IdempotencyKey = fmt.Sprint(counters[0], "key", random.IntN(20))
		case 2:
			if err := save(t, s, a.call); err != nil {
				t.Fatal(err)
			}
			a.stale = random.IntN(2) == 0
			a.call.Fence = map[bool]int64{false: 1, true: 7}[a.stale]
		}
		attempts[i] = a
	}
	return attempts
}

// replayAlone takes the attempts one at a time, each as soon as the counters are as it saw them. That gets through them
// all only if the groups did what some such order would have.
func replayAlone(t *testing.T, attempts []*attempt) map[string]string {
	counters := map[string]string{}
	left := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.err != nil && !errors.Is(a.err, errFull) })
	// A counter stays as it is while a refusal that saw it so is still to come.
	awaited := func(id string) bool {
		return slices.ContainsFunc(left, func(a *attempt) bool {
			return a.err != nil && slices.Contains(a.counters, id) && a.saw[id] == counters[id]
		})
	}
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(a *attempt) bool {
			return !slices.ContainsFunc(a.counters, func(id string) bool { return a.saw[id] != counters[id] }) &&
				(a.err != nil || !slices.ContainsFunc(a.counters, awaited))
		})
		if i < 0 {
			t.Fatalf("no order explains what %d attempts saw, such as %+v", len(left), left[0])
		}
		for _, id := range left[i].counters {
			if left[i].err == nil {
				counters[id] += left[i].name
			}
		}
		left = slices.Delete(left, i, i+1)
	}
	return counters
}

func TestGroupedReservationsAreThoseOfSomeOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		servers := []*store.Store{open(t, db)}
		if db.Postgres != "" {
			servers = append(servers, open(t, db))
		}
		for seed := range uint64(4) {
			var ids []string
			for n := range 8 {
				ids = append(ids, fmt.Sprint(seed, "counter", n))
			}
			attempts := newAttempts(t, servers[0], rand.New(rand.NewPCG(seed, 1)), ids)
			var callers sync.WaitGroup
			for caller := range 60 {
				callers.Go(func() {
					for _, a := range attempts[caller*5:][:5] {
						a.err = a.reserve(t.Context(), servers[caller%len(servers)], caller%10 == 0)
					}
				})
			}
			callers.Wait()
			model := replayAlone(t, attempts)
			for _, counter := range must(servers[0].Counters(ids)) {
				if string(counter.Uses) != model[counter.ID] || model[counter.ID] == "" {
					t.Fatalf("seed %d: the counter holds %q, and the model %q", seed, counter.Uses, model[counter.ID])
				}
			}
			checkRows(t, servers[0], attempts)
		}
	})
}

// reserve can go the way of a refund, which must exclude the groups too.
func (a *attempt) reserve(ctx context.Context, s *store.Store, alone bool) error {
	if !alone {
		return s.Reserve(ctx, store.Reservation{Call: a.call, Caller: new(tool.Caller), Counters: a.counters, Decide: a.decide})
	}
	return s.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Count("o", a.counters, func(counters []store.Counter) error {
			_, err := a.decide(tool.Seen{}, counters)
			return err
		}); err != nil {
			return err
		}
		return tx.SaveCall(a.call)
	})
}

func checkRows(t *testing.T, s *store.Store, attempts []*attempt) {
	keys, refusals := map[string]int{}, map[error]int{}
	for _, a := range attempts {
		row, err := s.Call("o", a.call.ID)
		if stored := err == nil && row.Fence == a.call.Fence+1; stored != (a.err == nil) || a.stale && a.err == nil {
			t.Fatalf("stored is %v for %+v", stored, a)
		}
		if refusals[a.err]++; a.err == nil && a.call.IdempotencyKey != "" {
			if keys[a.call.IdempotencyKey]++; keys[a.call.IdempotencyKey] > 1 {
				t.Fatalf("two calls hold %s", a.call.IdempotencyKey)
			}
		}
	}
	if len(refusals) != 4 || refusals[errFull]*refusals[store.ErrKeyUsed]*refusals[store.ErrSuperseded] == 0 {
		t.Fatalf("the outcomes were %v", refusals)
	}
}

func TestOneRefusedRowSparesItsGroup(t *testing.T) {
	s := open(t, storetest.Postgres(t))
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			call := newCall()
			if i%25 == 7 {
				call.User = "PostgreSQL refuses \x00"
			}
			if err := s.Record(t.Context(), store.Record{Call: call}); (err != nil) != (i%25 == 7) {
				t.Errorf("call %d: %v", i, err)
			}
		})
	}
	callers.Wait()
}

func TestSearchesOfTheLogHoldUpNoCall(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s, call := open(t, db), newCall()
		if err := save(t, s, call); err != nil {
			t.Fatal(err)
		}
		ctx, leave := context.WithCancel(t.Context())
		var searches sync.WaitGroup
		holding := make(chan struct{}, 40)
		for range cap(holding) {
			searches.Go(func() {
				_ = s.Log(ctx).EachCall("o", store.CallFilter{}, func(*store.Call) error {
					holding <- struct{}{}
					<-ctx.Done()
					return ctx.Err()
				})
			})
		}
		for range 4 {
			<-holding
		}
		_, readErr := s.Call("o", call.ID)
		_, leaseErr := s.Term(ctx)
		if err := errors.Join(readErr, leaseErr, s.Record(ctx, store.Record{Call: newCall()})); err != nil || len(holding) > 0 {
			t.Errorf("%v, with %d more searches under way", err, len(holding))
		}
		leave()
		searches.Wait()
	})
}

func TestAPageOfLargeRecordsEndsEarly(t *testing.T) {
	s := open(t, storetest.Database{Folder: t.TempDir()})
	for range 12 {
		call := newCall()
		call.Content = strings.Repeat("x", 1<<20)
		if err := save(t, s, call); err != nil {
			t.Fatal(err)
		}
	}
	first := must(s.Calls("o", store.CallFilter{}, store.Page{Limit: 300}))
	second := must(s.Calls("o", store.CallFilter{}, store.Page{Limit: 300, Cursor: first.NextCursor}))
	if len(first.Items) != 8 || len(second.Items) != 4 || second.NextCursor != "" {
		t.Fatalf("the pages have %d and %d calls", len(first.Items), len(second.Items))
	}
}
