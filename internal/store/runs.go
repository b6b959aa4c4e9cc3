package store

import (
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Phase says who moves a run on.
type Phase string

// The phases: behind an earlier turn, with a server, waiting for a call, or over.
const (
	Queued Phase = "queued"
	Active Phase = "active"
	Paused Phase = "paused"
	Ended  Phase = "ended"
)

// Run is a run's trace with what the loop needs to carry it on.
type Run struct {
	tool.Run
	Organisation string
	Credential   string
	Phase        Phase
	// Fence works as a call's does.
	Fence     int64
	LastEvent int64
	// State is sealed, and kept only while the run is unfinished.
	State []byte
	// Transcript holds the model's message of each step, as its provider needs it back.
	Transcript []model.Message
	// Unsaved are the parts of the steps that the next save stores.
	Unsaved []StepPart
}

// SaveRun stores the run as the successor of its fence, with the events that follow its last one.
func (t *Tx) SaveRun(r *Run, events []jsonvalue.Raw) error {
	server := ""
	if r.Phase == Active {
		server = t.store.Server
	}
	trace, transcript := r.Run, r.Transcript
	if r.Phase != Ended {
		trace.Steps, transcript = nil, nil
	}
	args := []any{
		r.Organisation, r.ID, r.Fence, string(r.Phase), nullable(server), r.LastEvent + int64(len(events)), r.State,
		encode(transcript), encode(&trace),
	}
	var err error
	if r.Fence > 0 {
		err = t.require(ErrSuperseded, `UPDATE runs SET fence = $3 + 1, phase = $4, server = $5, last_event = $6, state = $7,
			transcript = $8, record = $9 WHERE organisation = $1 AND id = $2 AND fence = $3`, args...)
	} else {
		err = t.exec(`INSERT INTO runs (organisation, id, fence, phase, server, last_event, state, transcript, record,
				scope, agent, user_id, user_pool, credential, parent)
			VALUES ($1, $2, $3 + 1, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
			append(args, r.ConversationID, string(r.AgentRef), r.User, poolOf(r.UserPool), r.Credential, r.Parent)...)
	}
	if err != nil {
		return err
	}
	return errors.Join(t.saveSteps(r), t.insertEvents(r, events))
}

// AppendEvents is SaveRun for when nothing but the events and the steps is new.
func (t *Tx) AppendEvents(r *Run, events []jsonvalue.Raw) error {
	if err := t.require(ErrSuperseded, `UPDATE runs SET fence = $3 + 1, last_event = $4 WHERE organisation = $1 AND id = $2 AND fence = $3`,
		r.Organisation, r.ID, r.Fence, r.LastEvent+int64(len(events))); err != nil {
		return err
	}
	return errors.Join(t.saveSteps(r), t.insertEvents(r, events))
}

func (t *Tx) insertEvents(r *Run, events []jsonvalue.Raw) error {
	for i, event := range events {
		sequence := r.LastEvent + int64(i) + 1
		if err := t.exec(`INSERT INTO run_events (run, sequence, event) VALUES ($1, $2, $3)`, r.ID, sequence, string(event)); err != nil {
			return err
		}
	}
	return nil
}

// Event is one entry of a run's stream.
type Event struct {
	Sequence int64
	JSON     string
}

// Events returns the events of a run that follow a sequence number.
func (r Reader) Events(runID string, after int64) ([]Event, error) {
	return all(r, func(e *Event) []any { return []any{&e.Sequence, &e.JSON} },
		`SELECT sequence, event FROM run_events WHERE run = $1 AND sequence > $2 ORDER BY sequence`, runID, after)
}

// RunTopic tells this server that it has been leased a run. The organisation, a space and the run's id follow it.
const RunTopic = "run:"

// WakeRun leases a paused run to this server. Its lock orders the wake-up against the run's own pausing.
func (t *Tx) WakeRun(organisation, runID string) error {
	if err := t.Lock(runID); err != nil {
		return err
	}
	return t.activate(organisation, runID, Paused)
}

// StartQueued leases a queued run to this server.
func (t *Tx) StartQueued(organisation, runID string) error {
	return t.activate(organisation, runID, Queued)
}

func (t *Tx) activate(organisation, runID string, from Phase) error {
	return t.exec(`UPDATE runs SET phase = 'active', server = $4, fence = fence + 1 WHERE organisation = $1 AND id = $2 AND phase = $3`,
		organisation, runID, string(from), t.store.Server)
}

// Place is where a run stands.
type Place struct {
	ID        string
	Phase     Phase
	LastEvent int64
}

func placeColumns(p *Place) []any { return []any{&p.ID, &p.Phase, &p.LastEvent} }

// Line returns a conversation's unfinished runs, the one whose turn it is first.
func (r Reader) Line(scope string) ([]Place, error) {
	return all(r, placeColumns,
		`SELECT id, phase, last_event FROM runs WHERE scope = $1 AND phase <> 'ended' ORDER BY phase = 'queued', id`, scope)
}

// PlacesFrom returns a conversation's runs from one of them on, in order: the latest limit of them.
func (r Reader) PlacesFrom(scope, runID string, limit int) ([]Place, error) {
	places, err := all(r, placeColumns,
		`SELECT id, phase, last_event FROM runs WHERE scope = $1 AND id >= $2 ORDER BY id DESC LIMIT $3`, scope, runID, limit)
	slices.Reverse(places)
	return places, err
}

// Place returns where one run stands.
func (r Reader) Place(organisation, runID string) (*Place, error) {
	return one(r, "run", placeColumns, `SELECT id, phase, last_event FROM runs WHERE organisation = $1 AND id = $2`, organisation, runID)
}

const selectRun = `SELECT organisation, credential, phase, fence, last_event, state, transcript, record FROM runs`

func runColumns(r *Run) []any {
	return []any{&r.Organisation, &r.Credential, &r.Phase, &r.Fence, &r.LastEvent,
		&r.State, document[[]model.Message]{&r.Transcript}, document[tool.Run]{&r.Run}}
}

// follow brings the trace's status in line with the phase, which others change without touching the trace.
func follow(run *tool.Run, phase Phase) {
	switch run.Queued = phase == Queued; phase {
	case Queued, Paused:
		run.Status = tool.Pending
	case Active:
		run.Status = tool.Running
	}
}

// Run returns one run.
func (r Reader) Run(organisation, runID string) (*Run, error) {
	run, err := one(r, "run", runColumns, selectRun+` WHERE organisation = $1 AND id = $2`, organisation, runID)
	if err != nil || run.Phase == Ended {
		return run, err
	}
	follow(&run.Run, run.Phase)
	if err = r.readSteps(run); err == nil && len(run.Steps) == 0 {
		// Its end, which moves the steps into its record, may have come in between.
		if place, err := r.Place(organisation, runID); err == nil && place.Phase == Ended {
			return r.Run(organisation, runID)
		}
	}
	return run, err
}

// EndedRuns returns the traces of up to limit of a conversation's finished turns, the latest first.
func (r Reader) EndedRuns(scope string, limit int) ([]tool.Run, error) {
	return all(r, record[tool.Run], `SELECT record FROM runs WHERE scope = $1 AND phase = 'ended' ORDER BY id DESC LIMIT $2`, scope, limit)
}

// RunLeases lists the active runs that no other live server holds.
func (s *Store) RunLeases() ([]Lease, error) { return s.leases(`runs WHERE server IS NOT NULL`) }

// RunFilter narrows a list of runs. Empty fields match everything.
type RunFilter struct {
	Agent          string `query:"agent"`
	User           string `query:"user"`
	ConversationID string `query:"conversation_id"`
	Parent         string `query:"parent" doc:"A workflow's call, for the runs of its model steps."`
	Credential     string
	// Outermost leaves out the model steps of workflows.
	Outermost bool
}

// Runs lists runs from the latest.
func (r Reader) Runs(organisation string, f RunFilter, page Page) (List[tool.Run], error) {
	where := within(organisation).and("agent = ?", f.Agent).and("user_id = ? AND user_id <> ''", f.User).and("scope = ?", f.ConversationID).
		and("parent = ? AND parent <> ''", f.Parent).and("credential = ?", f.Credential)
	if f.Outermost {
		where.conditions = append(where.conditions, "parent = ''")
	}
	list, err := newest[tool.Run](r, "runs", "id", where, page)
	for i := 0; err == nil && i < len(list.Items); i++ {
		var run *Run
		if list.Items[i].FinishedAt.IsZero() {
			if run, err = r.Run(organisation, list.Items[i].ID); err == nil {
				list.Items[i] = run.Run
			}
		}
	}
	return list, err
}

// InboxEntry is a conversation that has had a turn.
type InboxEntry struct {
	ID   string `json:"id" doc:"The conversation_id of its runs."`
	Name string `json:"conversation"`
	tool.Party
	Channel     tool.Channel `json:"channel"`
	LastMessage string       `json:"last_message" doc:"Its first 200 characters."`
	UpdatedAt   time.Time    `json:"updated_at"`
}

// FileInInbox moves a new run's conversation to the top of the inbox.
func (t *Tx) FileInInbox(r *Run) error {
	message := []rune(r.Message)
	if r.FollowUp {
		message = []rune("(follow-up)")
	}
	entry := InboxEntry{r.ConversationID, r.Conversation, r.Party, r.Channel, string(message[:min(len(message), 200)]), r.CreatedAt}
	return t.exec(`INSERT INTO conversations (id, organisation, agent, user_id, last_run, record, last_use, user_pool)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET agent = $3, user_id = $4, last_run = $5, record = $6, last_use = $7, user_pool = $8`,
		entry.ID, r.Organisation, string(r.AgentRef), r.User, r.ID, encode(entry), id.New("use"), poolOf(r.UserPool))
}

// Inbox lists conversations from the one with the latest message.
func (r Reader) Inbox(organisation, agent, user string, page Page) (List[InboxEntry], error) {
	f := within(organisation).and("agent = ?", agent).and("user_id = ?", user)
	f.conditions = append(f.conditions, "last_run IS NOT NULL")
	return newest[InboxEntry](r, "conversations", "last_run", f, page)
}
