package visitor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// historyTurns is how many turns a widget gets back after a reload.
const historyTurns = 50

// Entry is an item and the cursor from which the feed goes on after it. Items that are not part of
// the history have no cursor.
type Entry struct {
	Cursor string
	Item   Item
}

// feed follows one conversation, turn after turn.
type feed struct {
	*Service
	caller   *tool.Caller
	run      string
	sequence int64
	// offered are the events and the queued turns that have been named.
	offered   map[string]bool
	unsettled []unsettled
}

// Follow sends what a visitor may see of their conversation after a cursor, and then what happens,
// until ctx or their token ends. It calls send with nothing now and then, to keep the connection alive.
func (s *Service) Follow(ctx context.Context, v *Visitor, caller *tool.Caller, cursor string, send func([]Entry) error) error {
	if !v.Expires.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, v.Expires)
		defer cancel()
	}
	run, sequence, _ := strings.Cut(cursor, ".")
	f := &feed{Service: s, caller: caller, run: run, offered: map[string]bool{}}
	f.sequence, _ = strconv.ParseInt(sequence, 10, 64)
	live := []Entry{{Item: Item{Type: "live"}}}
	return s.signals.Watch(ctx, caller.Scope(), func() (bool, error) {
		entries, err := f.next()
		if err != nil {
			return false, err
		}
		offers, err := f.offers()
		if err != nil {
			return false, err
		}
		settled, err := f.settled()
		if err != nil {
			return false, err
		}
		entries, live = slices.Concat(entries, settled, live, offers), nil
		return false, send(entries)
	})
}

func (f *feed) next() (entries []Entry, err error) {
	places, err := f.store.PlacesFrom(f.caller.Scope(), f.run, historyTurns)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		if place.ID != f.run {
			f.run, f.sequence = place.ID, 0
		}
		if f.sequence < place.LastEvent {
			more, err := f.read()
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
		if place.Phase != store.Ended {
			queued, err := f.queued(places[i+1:])
			return append(entries, queued...), err
		}
	}
	return entries, nil
}

// queued names the messages that wait behind the current turn, so that a reload and other tabs show them too.
func (f *feed) queued(places []store.Place) (entries []Entry, err error) {
	for _, place := range places {
		if f.offered[place.ID] {
			continue
		}
		run, err := f.store.Run(f.caller.Organisation, place.ID)
		if err != nil {
			return nil, err
		}
		if f.offered[place.ID] = true; !run.FollowUp {
			entries = append(entries, Entry{Item: Item{Type: "queued", Run: place.ID, Text: run.Message}})
		}
	}
	return entries, nil
}

// read returns the current run's new items.
func (f *feed) read() (entries []Entry, err error) {
	events, err := f.store.Events(f.run, f.sequence)
	if err != nil {
		return nil, err
	}
	// Read after the events, so that it has every call that they speak of.
	run, err := f.store.Run(f.caller.Organisation, f.run)
	if err != nil {
		return nil, err
	}
	published, err := f.catalog.AgentOf(f.caller)
	if err != nil {
		return nil, err
	}
	shown := view{run: &run.Run, agent: published, builtin: f.pipeline.Builtin}
	for _, stored := range events {
		var event agent.Event
		if err := jsonvalue.Load([]byte(stored.JSON), &event); err != nil {
			return nil, err
		}
		f.sequence = stored.Sequence
		if item := shown.item(event, stored.Sequence == 1); item.Type != "" {
			if item.Run = f.run; item.Type == "tool_result" && item.Failed {
				call, t := shown.visible(item.ID)
				if item, err = f.judge(unsettled{item, call.Call, t}); err != nil {
					return nil, err
				}
			}
			entries = append(entries, Entry{fmt.Sprint(f.run, ".", f.sequence), item})
		}
	}
	return entries, nil
}

// offers names the events that a page may claim. They are no part of the history, so a reload replays none.
func (f *feed) offers() (entries []Entry, err error) {
	events, err := f.store.UnclaimedPageEvents(f.caller.Scope())
	for _, event := range events {
		if !f.offered[event.ID] {
			f.offered[event.ID] = true
			entries = append(entries, Entry{Item: Item{Type: "event", Run: event.Run, ID: event.ID, Name: event.Name, Mode: event.Mode}})
		}
	}
	return entries, err
}
