package pipeline

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// call is a call in the hands of one goroutine. Each stage fills in its part.
type call struct {
	p     *Pipeline
	row   store.Call
	state state

	// admit
	snapshot *catalog.Snapshot
	// agent is nil when a tool is tested on its own.
	agent   *catalog.Agent
	tool    *catalog.Attachment
	draft   *catalog.Tool
	args    jsonvalue.Object
	request tool.Request
	// source is nil unless the credential comes from a connection.
	source *connection.Source
	// secrets are those that the connection gave, and those among the arguments.
	secrets []string

	// approve
	facts policy.Facts
	// seen is nil until something needs to know what the conversation has seen.
	seen     *tool.Seen
	evidence records.Evidence
	// read is set if the call itself reads a fact.
	read *factRead

	// govern and execute. term is the one in which the call was leased to this server.
	term      store.Term
	refreshed bool
	questions int
	// offered is set once this goroutine has offered work to a worker, and tookOver when another may have.
	offered, tookOver bool

	// record. answered is set once a write has its outcome.
	answered bool
	// shown is what the model is about to get of the upstream's words.
	shown *tool.Result
	// leaves is what the call's last save stores beside it.
	leaves store.Record
	// unwatched is set while no request but the call's own can be waiting for it.
	unwatched bool
	woken     woken
	// lap is when the current stage began.
	lap time.Time
	leg leg
}

func (p *Pipeline) begin(request Request) (*call, error) {
	caller, now := request.Caller, time.Now()
	snapshot, err := p.catalog.Snapshot(caller.Organisation)
	if err != nil {
		return nil, err
	}
	name := request.Tool
	if tool.CheckLabel(name) != nil {
		name = "(not a tool name)"
	}
	c := &call{p: p, snapshot: snapshot, lap: now, leg: leg{began: now}, draft: request.Draft, state: state{Caller: caller}, row: store.Call{
		Organisation: caller.Organisation,
		Credential:   caller.Credential,
		Call: tool.Call{
			ID: id.New("call"), Tool: name, ToolRef: snapshot.RefOf(catalog.Tools, name), Status: tool.Running, Party: snapshot.PartyOf(caller),
			Conversation: caller.Conversation, Run: caller.Run, Parent: caller.Parent, Step: caller.Step, Channel: caller.Channel,
			CreatedAt: now.UTC().Truncate(time.Microsecond), Stages: make([]tool.Stage, 0, 6),
		},
	}}
	if caller.Workflow != "" && caller.Step == "" && !caller.ForFact {
		c.row.ToolRef = caller.Workflow
	}
	if caller.Local != nil && !caller.ForFact {
		own := *caller
		own.LocalCall, c.state.Caller = c.row.ID, &own
	}
	if caller.ForFact {
		c.row.Fact, c.row.Credential = true, "" // so that the caller cannot read it as their own
	} else {
		c.row.Undoes = caller.Undoes
	}
	return c, nil
}

// detach carries an active call on in the background. If that fails, the sweep finds the call again.
func (c *call) detach(work func() error) {
	c.unwatched = false
	c.p.background.Go(func() {
		defer c.p.active.Delete(c.row.ID)
		if err := fault.Contain(work); err != nil && !errors.Is(err, store.ErrSuperseded) && c.p.life.Err() == nil {
			slog.Error("a call could not be carried on", "call", c.row.ID, "error", err)
		}
	})
}

// note ends a stage with what it decided.
func (c *call) note(stage, decision string) {
	now := time.Now()
	spent := now.Sub(c.lap)
	c.row.Stages = append(c.row.Stages, tool.Stage{Name: stage, Decision: decision, DurationMS: tool.Milliseconds(spent)})
	c.row.DurationMS = tool.Milliseconds(time.Duration(c.row.DurationMS*float64(time.Millisecond)) + spent)
	c.lap = now
}

func (c *call) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.row.Warnings, warning) {
		c.row.Warnings = append(c.row.Warnings, warning)
	}
}
