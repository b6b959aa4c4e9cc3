package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

func open(t *testing.T, db storetest.Database) *store.Store {
	s := db.Open(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCall() *store.Call {
	return &store.Call{Organisation: "o", Call: tool.Call{ID: id.New("call"), Tool: "t", Status: tool.Running, CreatedAt: time.Now()}}
}

func save(t *testing.T, s *store.Store, call *store.Call) error {
	return s.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveCall(call) })
}

func TestAFailedWriteLeavesNothingAndSparesItsGroup(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s, refused := open(t, db), errors.New("refused")
		var group sync.WaitGroup
		for i := range 200 {
			group.Go(func() {
				err := s.Write(t.Context(), func(tx *store.Tx) error {
					if i%4 == 0 {
						return refused
					}
					if err := tx.AddOrganisation(fmt.Sprint(i%4, "-", i)); err != nil || i%4 == 1 {
						return err
					}
					if i%4 == 2 {
						panic("a bug")
					}
					return refused
				})
				if (err == nil) != (i%4 == 1) {
					t.Errorf("write %d: %v", i, err)
				}
			})
		}
		group.Wait()
		kept := must(s.Organisations())
		if len(kept) != 50 || kept[0].Name[0] != '1' || kept[49].Name[0] != '1' {
			t.Fatalf("kept %v", kept)
		}
	})
}

func TestASaveFromAnOlderFenceIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s, call := open(t, db), newCall()
		call.IdempotencyKey = "k"
		rival := newCall()
		rival.IdempotencyKey = "k"
		if err := save(t, s, call); err != nil || !errors.Is(save(t, s, rival), store.ErrKeyUsed) {
			t.Fatalf("the key was not held: %v", err)
		}
		mine, theirs := must(s.Call("o", call.ID)), must(s.CallByKey("k"))
		theirs.Status, mine.Status = tool.Failed, tool.Succeeded
		if err := save(t, s, theirs); err != nil || !errors.Is(save(t, s, mine), store.ErrSuperseded) {
			t.Fatalf("the fence did not hold: %v", err)
		}
		if _, err := s.Call("another", call.ID); err == nil || must(s.Call("o", call.ID)).Status != tool.Failed {
			t.Fatal("the call was overwritten, or shown to another organisation")
		}
	})
}

func TestAnyTextComesBackAfterReopening(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s, call := db.Open(t), newCall()
		call.Content, call.Arguments = "nul \x00 and 🧵", []byte(`{"z":1234567890123456789,"a":1.10}`)
		added := s.Write(t.Context(), func(tx *store.Tx) error { return tx.AddOrganisation("o") })
		handle := must(s.NextHandle(t.Context(), "o"))
		record := store.Record{Call: call, Caller: new(tool.Caller), Handle: handle, Whole: &tool.Result{Content: []byte("0012")}}
		if err := errors.Join(added, s.Record(t.Context(), record), s.EndLease(t.Context()), s.Close()); err != nil {
			t.Fatal(err)
		}
		s = open(t, db)
		got := must(s.Call("o", call.ID))
		if got.Content != call.Content || string(got.Arguments) != string(call.Arguments) ||
			string(must(s.Result("o", handle)).Content) != "0012" {
			t.Fatalf("got %+v", got)
		}
		if leases := must(s.CallLeases()); len(leases) != 1 || leases[0].ID != call.ID {
			t.Fatalf("the running call is not up for recovery: %v", leases)
		}
	})
}

func TestALiveServerKeepsItsCalls(t *testing.T) {
	db := storetest.Postgres(t)
	one, two := open(t, db), open(t, db)
	if err := save(t, one, newCall()); err != nil || len(must(two.CallLeases())) != 0 {
		t.Fatalf("a leased call was offered: %v", err)
	}
	if err := one.EndLease(t.Context()); err != nil || len(must(two.CallLeases())) != 1 {
		t.Fatalf("a call without a server was not offered: %v", err)
	}
}

func TestADataFolderHasOneServer(t *testing.T) {
	db := storetest.Database{Folder: t.TempDir() + "/with space?and#marks%"}
	open(t, db)
	if _, err := store.Open(t.Context(), store.Location{Folder: db.Folder}); err == nil ||
		!strings.Contains(err.Error(), "another Toolcrib server") {
		t.Fatalf("got %v", err)
	}
}

type chore struct{}

func (chore) Kind() string { return "chore" }

func TestAJobGoesToAnotherServerWhenItsLeaseEnds(t *testing.T) {
	db := storetest.Postgres(t)
	servers, taken := []*store.Store{open(t, db), open(t, db)}, make(chan int, 2)
	for i, s := range servers {
		store.Work(s, func(ctx context.Context, _ chore) error {
			taken <- i
			<-ctx.Done()
			return nil
		})
		t.Cleanup(func() { _ = s.StopJobs(context.Background()) })
	}
	ctx, one, two := t.Context(), servers[0], servers[1]
	if err := errors.Join(one.Write(ctx, func(tx *store.Tx) error { return tx.Enqueue(chore{}) }), one.StartJobs(ctx)); err != nil ||
		<-taken != 0 {
		t.Fatal(err)
	}
	if err := errors.Join(two.RescueJobs(ctx), two.StartJobs(ctx)); err != nil {
		t.Fatal(err)
	}
	select {
	case <-taken:
		t.Fatal("a live server's job was taken")
	case <-time.After(time.Second):
	}
	// Either may take it now, as the first is only playing dead.
	if err := errors.Join(one.EndLease(ctx), two.RescueJobs(ctx)); err != nil {
		t.Fatal(err)
	}
	select {
	case <-taken:
	case <-time.After(30 * time.Second):
		t.Fatal("the job was not taken up again")
	}
}
