package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Turns stores and reads turns, and leaves running them to whichever [Runner] hears of them.
type Turns struct {
	store   *store.Store
	box     *seal.Box
	signals *wake.Hub
}

// NewTurns needs no pipeline, as the pipeline's workflows need it.
func NewTurns(db *store.Store, box *seal.Box, signals *wake.Hub) *Turns {
	return &Turns{db, box, signals}
}

func (r *Turns) newRun(caller *tool.Caller, party tool.Party, message string) *store.Run {
	caller.Run, caller.Conversation = id.New("run"), cmp.Or(caller.Conversation, id.New("conversation"))
	return &store.Run{
		Organisation: caller.Organisation, Credential: caller.Credential, State: r.box.Seal(caller.Run, jsonvalue.Encode(caller)),
		Run: tool.Run{
			ID: caller.Run, Conversation: caller.Conversation, ConversationID: caller.Scope(), Party: party,
			Channel: caller.Channel, AppRef: caller.App, Parent: caller.Parent, Step: caller.Step,
			Message: message, CreatedAt: time.Now().UTC().Truncate(time.Millisecond),
		},
	}
}

// Await returns a run with its calls once it has finished, or with untilPaused once it needs
// someone, or as it stands when the wait is over.
func (r *Turns) Await(ctx context.Context, organisation, runID string, wait time.Duration, untilPaused bool) (*tool.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	row, err := r.store.Run(organisation, runID)
	if err != nil {
		return nil, err
	}
	err = r.signals.Watch(ctx, row.ConversationID, func() (bool, error) {
		line, err := r.store.Line(row.ConversationID)
		unfinished := slices.ContainsFunc(line, func(p store.Place) bool { return p.ID == runID })
		return !unfinished || untilPaused && line[0].Phase == store.Paused, err
	})
	if err != nil {
		return nil, err
	}
	if row, err = r.store.Run(organisation, runID); err != nil {
		return nil, err
	}
	return &row.Run, r.attachCalls(organisation, &row.Run)
}

// attachCalls fills in a run's calls in the order in which the model asked for them.
func (r *Turns) attachCalls(organisation string, run *tool.Run) error {
	calls, err := r.store.CallsOfRun(organisation, run.ID)
	places := map[string]int{}
	for _, step := range run.Steps {
		for _, call := range step.Calls {
			places[call.Call] = len(places) - 1<<20
		}
	}
	run.Calls, run.Cost = calls, 0
	slices.SortFunc(run.Calls, func(a, b tool.Call) int {
		return cmp.Or(cmp.Compare(places[a.ID], places[b.ID]), cmp.Compare(a.ID, b.ID))
	})
	for _, call := range run.Calls {
		run.Cost += call.Cost
	}
	return err
}

// Follow passes on a run's events after a sequence number, as they come, until the run ends or next
// pauses. It calls send with none now and then, so that the connection can be kept alive.
func (r *Turns) Follow(ctx context.Context, row *store.Run, after int64, send func([]store.Event) error) error {
	sent := false
	return r.signals.Watch(ctx, row.ConversationID, func() (bool, error) {
		place, err := r.store.Place(row.Organisation, row.ID)
		if err != nil {
			return false, err
		}
		events, err := r.store.Events(row.ID, after)
		if err != nil {
			return false, err
		}
		if n := len(events); n > 0 {
			after, sent = events[n-1].Sequence, true
		}
		paused := place.Phase == store.Paused && sent && after == place.LastEvent
		return place.Phase == store.Ended || paused, send(events)
	})
}

// Pause is where a run stopped for someone.
type Pause struct {
	Run string
	// Event is the number of the event that said so.
	Event int64
	// Interrupts are those that were asked for, in that order.
	Interrupts []Interrupt
}

// PauseFor finds the latest pause in the caller's conversation that had all of some interrupts.
func (r *Turns) PauseFor(caller *tool.Caller, ids []string) (*Pause, error) {
	places, err := r.store.PlacesFrom(caller.Scope(), "", maxQueue+1)
	for i := len(places) - 1; i >= 0 && err == nil; i-- {
		var events []store.Event
		events, err = r.store.Events(places[i].ID, 0)
		for _, stored := range slices.Backward(events) {
			var e Event
			if jsonvalue.Load([]byte(stored.JSON), &e) != nil || e.Outcome == nil {
				continue
			}
			pause := &Pause{Run: places[i].ID, Event: stored.Sequence}
			for _, wanted := range ids {
				if at := slices.IndexFunc(e.Outcome.Interrupts, func(open Interrupt) bool { return open.ID == wanted }); at >= 0 {
					pause.Interrupts = append(pause.Interrupts, e.Outcome.Interrupts[at])
				}
			}
			if len(pause.Interrupts) == len(ids) {
				return pause, nil
			}
		}
	}
	return nil, cmp.Or(err, fault.Conflict.New("no run of this thread and user has had these interrupts"))
}
