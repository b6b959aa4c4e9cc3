package wake_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// watch counts the looks of one watcher, until the test ends.
func watch(t *testing.T, hub *wake.Hub, topic string) *atomic.Int32 {
	looks := new(atomic.Int32)
	go func() { _ = hub.Watch(t.Context(), topic, func() (bool, error) { return looks.Add(1) < 0, nil }) }()
	synctest.Wait()
	return looks
}

func TestASignalWakesItsTopicAndNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hub wake.Hub
		a, b := watch(t, &hub, "a"), watch(t, &hub, "b")
		for _, step := range []struct {
			do   func()
			want string
		}{
			{func() { hub.Send("a") }, "2 1"},
			{func() { hub.Hear(wake.Everything) }, "3 2"},
			{func() { time.Sleep(6 * time.Second) }, "4 3"}, // in case the signal's server died
		} {
			step.do()
			synctest.Wait()
			if got := fmt.Sprint(a.Load(), b.Load()); got != step.want {
				t.Fatalf("looked %s times, want %s", got, step.want)
			}
		}
	})
}

func TestASignalDuringALookIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hub wake.Hub
		began, looks := time.Now(), 0
		_ = hub.Watch(t.Context(), "a", func() (bool, error) {
			hub.Send("a")
			looks++
			return looks == 2, nil
		})
		if waited := time.Since(began); waited > 0 {
			t.Fatalf("the second look came only with the poll, after %s", waited)
		}
	})
}

func TestOtherServersHearOfEverythingAfterALostSignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hub wake.Hub
		published := make(chan string, 10)
		go hub.Relay(t.Context(), func(_ context.Context, topics []string) error {
			if published <- strings.Join(topics, " "); topics[0] == "lost" {
				return errors.New("the database is away")
			}
			return nil
		})
		synctest.Wait()
		hub.Hear("only here")
		hub.Send("lost")
		if got := <-published + ", " + <-published; got != "lost, *" {
			t.Fatal(got)
		}
		time.Sleep(time.Second)
	})
}
