package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// state is what it takes to carry a call on after a pause or a crash. It holds the user's token
// and unmasked arguments, so it is stored sealed, and only until the call ends.
type state struct {
	Caller    *tool.Caller  `json:"caller"`
	Arguments jsonvalue.Raw `json:"arguments,omitzero"`
	ToolID    string        `json:"tool_id"`
	Revision  string        `json:"revision"`
	Write     bool          `json:"write"`
	Delegates bool          `json:"workflow"`
	Function  bool          `json:"function,omitzero"`
	Edition   tool.Edition  `json:"edition,omitzero"`
	Course    tool.Course   `json:"course,omitzero"`
	// Sends is set once the call may outlast its Revision.
	Sends string `json:"sends,omitzero"`
	// Asked are the keys of the reasons that the open approval shows. Granted maps who has approved to theirs.
	Asked   []string                   `json:"asked,omitempty"`
	Granted map[tool.Approver][]string `json:"granted"`
	Charges []charge                   `json:"charges"`
	// SentAt is set once the request may have left.
	SentAt time.Time `json:"sent_at,omitzero"`
	// Hold is set until the call first pauses, if its caller wants nothing sent before that.
	Hold bool `json:"hold,omitzero"`
	// Trace is the span that the call was made in.
	Trace string `json:"trace,omitzero"`
}

func (c *call) seal() {
	c.evidence.NoteCaller(c.state.Caller)
	if !c.evidence.Empty() {
		c.row.Evidence = c.p.box.Seal(c.row.ID, jsonvalue.Encode(&c.evidence))
	}
	if c.row.Steps = c.state.Course.Steps; c.row.Status.Finished() {
		c.row.State = nil
		return
	}
	if c.request != nil {
		c.state.Arguments, c.state.Write = jsonvalue.Encode(c.args), !c.tool.Safety.IsRead()
		c.state.ToolID, c.state.Revision, c.state.Edition = c.tool.ID, c.tool.Revision(), c.tool.Edition()
		c.state.Function = c.tool.Traits.Function != nil
		if c.state.Delegates = c.tool.Traits.Delegates; c.state.Delegates && c.state.Sends == "" {
			c.state.Sends = c.sends()
		}
	}
	c.row.State = c.p.box.Seal(c.row.ID, jsonvalue.Encode(&c.state))
}

// save commits the call, together with whatever also does first.
func (c *call) save(also func(*store.Tx) error) error {
	if err := c.p.life.Err(); err != nil {
		return err // a call cut off by a shutdown is recovered like one cut off by a crash
	}
	c.openSpan()
	c.seal()
	record := c.record()
	err := c.insist(func() error {
		if also == nil {
			return c.p.store.Record(c.p.life, record)
		}
		return c.p.store.Write(c.p.life, store.InOrder(also, func(tx *store.Tx) error { return tx.Record(record) }))
	})
	if err != nil {
		return err
	}
	if c.row.Fence++; c.row.Fence > 1 && c.unwatched {
		c.p.signals.Hear(c.row.ID) // someone on another server who found it in the log polls
	} else if c.row.Fence > 1 {
		c.p.signals.Send(c.row.ID)
	}
	c.closeSpan()
	for _, observe := range c.p.observers {
		observe(c.state.Caller, &c.row.Call)
	}
	c.resumeWoken()
	return nil
}

func (c *call) record() store.Record {
	record := c.leaves
	record.Call, record.Caller = &c.row, c.state.Caller
	return record
}

// insist waits out a restart of the database for the answer to a write, which cannot be had again.
func (c *call) insist(write func() error) error {
	err := write()
	for tries := 0; c.answered && errors.Is(err, store.ErrUnavailable) && tries < 20 && sleep(c.p.life, 500*time.Millisecond); tries++ {
		err = write()
	}
	return err
}

// refuse ends the call at a stage.
func (c *call) refuse(stage string, refusal *tool.Error) error {
	shown := *refusal
	shown.Message, c.row.Error = c.sanitise(refusal.Message), &shown
	c.note(stage, string(refusal.Code))
	return c.finish(nil)
}

// succeed ends the call with a result, which the model gets whole or as a preview and a handle.
func (c *call) succeed(result tool.Result, also func(*store.Tx) error) error {
	c.shown = &result
	limit, notes := cmp.Or(c.tool.Output.MaxCharacters, tool.DefaultMaxCharacters), c.notesOn(result)
	if len(result.Content) <= limit || utf8.RuneCount(result.Content) <= limit {
		c.row.Content = string(result.Content) + notes
		return c.finish(also)
	}
	const note = "\n\n[This is a preview of %d characters. Read any part with tool_history and the handle %s, by start and end or by a JSON pointer.]"
	preview, length := output.Preview(result, max(limit-len(note)-32, limit/2)), utf8.RuneCount(result.Content)
	c.note("record", "kept whole; the model gets a preview")
	err := c.insist(func() (err error) {
		c.leaves.Handle, err = c.p.store.NextHandle(c.p.life, c.row.Organisation)
		return err
	})
	if err != nil {
		return err
	}
	whole := result
	whole.Labels = slices.Concat(c.tool.Labels, result.Labels)
	c.leaves.Whole, c.row.Handle = &whole, fmt.Sprint("#", c.leaves.Handle)
	c.row.Content = preview + fmt.Sprintf(note, length, c.row.Handle) + notes
	return c.finish(also)
}

func (c *call) finish(also func(*store.Tx) error) error {
	c.row.Status = tool.Succeeded
	if failure := c.row.Error; failure != nil {
		c.row.Status, c.row.Content = tool.Failed, failure.Error()
		if failure.Connect != nil && c.row.Channel == tool.ChannelWidget {
			c.row.Content += ". The chat shows them a button for it, and you will be told when they have"
		} else if failure.Connect != nil {
			c.row.Content += ". Give them this link: " + failure.Connect.URL
		}
		if failure.Code == tool.ApprovalDenied && failure.Message == tool.DeniedByUser {
			c.row.Content = tool.DeniedByUser
		}
	}
	var finished func(*store.Tx) error
	if c.row.Approval != nil {
		finished = func(tx *store.Tx) error { return c.announce(tx, catalog.CallFinished, c.summary()) }
	}
	c.see(c.row.Error == nil)
	return c.save(store.InOrder(also, c.awaitResolution(), c.closeWork(), finished))
}

// summary is the call as a webhook is told of it.
func (c *call) summary() jsonvalue.Raw {
	summary := c.row.Call
	summary.Arguments, summary.Stages = nil, nil
	return jsonvalue.Encode(&summary)
}
