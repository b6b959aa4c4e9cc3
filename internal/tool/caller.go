package tool

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Channel is the way a call came in.
type Channel string

// The channels.
const (
	ChannelREST   Channel = "rest"
	ChannelMCP    Channel = "mcp"
	ChannelTest   Channel = "test"
	ChannelRun    Channel = "run"
	ChannelWidget Channel = "widget"
)

// Caller is who a call is made by and for.
type Caller struct {
	Organisation string   `json:"organisation"`
	Agent        meta.Ref `json:"agent"`
	Channel      Channel  `json:"channel"`
	// Credential identifies the API key or the member that made the call.
	Credential   string `json:"credential"`
	User         User   `json:"user"`
	Conversation string `json:"conversation"`
	Run          string `json:"run"`
	Skip         Skip   `json:"skip"`
	// App is set in a widget, whose page has responders for the events in Listening.
	App       meta.Ref `json:"app"`
	Listening []string `json:"listening"`
	// Step is set when a workflow is calling, and Parent is then the call that runs the workflow.
	// Workflow alone is set when one is run by itself.
	Frame
	Parent string `json:"parent,omitzero"`
	// Undoes is the call of the step that is being reversed.
	Undoes string `json:"undoes,omitzero"`
	// Outer are the steps around this one, and Root is the call of the outermost workflow.
	Outer []Frame `json:"outer,omitempty"`
	Root  string  `json:"root,omitzero"`
	// Inherited is set in a model step, whose conversation is its own but for what it has seen.
	Inherited Memory `json:"inherited,omitzero"`
	// ForFact is set on the calls that read a fact. Nobody is asked about them, and no model or user sees them.
	ForFact bool `json:"for_fact,omitzero"`
	// Local is set when the caller runs functions itself. LocalCall is then the call that it made, and so waits on.
	Local     *Local `json:"local,omitzero"`
	LocalCall string `json:"local_call,omitzero"`
	// Trace is the span that a turn was started in.
	Trace string `json:"trace,omitzero"`
	// Auth is User.Auth, parsed once.
	Auth jsonvalue.Object `json:"-"`
	// Asides are set while the caller wants to hear them.
	Asides Asides `json:"-"`
}

// Frame is one step of a workflow.
type Frame struct {
	Edition
	Step string `json:"step,omitzero"`
	Undo bool   `json:"undo,omitzero"`
}

// Undoing reports whether the caller reverses a step, which goes on after a cancel.
func (c *Caller) Undoing() bool {
	return c.Undo || slices.ContainsFunc(c.Outer, func(f Frame) bool { return f.Undo })
}

// InStep returns the caller of a step of the workflow that a call runs.
func (c *Caller) InStep(callID string, frame Frame) *Caller {
	inner := *c
	if c.Step != "" {
		inner.Outer = append(slices.Clip(c.Outer), c.Frame)
	}
	inner.Local = nil // a workflow goes on without its caller
	inner.Frame, inner.Parent, inner.Root = frame, callID, cmp.Or(c.Root, callID)
	return &inner
}

// OutsideSteps returns the caller as it was before any workflow.
func (c *Caller) OutsideSteps() *Caller {
	outer := *c
	outer.Frame, outer.Parent, outer.Undoes, outer.Outer, outer.Root = Frame{}, "", "", nil, ""
	return &outer
}

// Skip is a caller's right and wish to pass approval prompts.
type Skip struct {
	// Asked is false when only the conversation's setting can switch skipping on.
	Asked bool `json:"asked"`
	User  bool `json:"user"`
	Staff bool `json:"staff"`
}

// Owner identifies the user or, when there is none, the credential. In a widget it is always the
// visitor's credential, so that no API caller can name their conversations.
func (c *Caller) Owner() string {
	if c.User.ID != "" && c.App == "" {
		return "user:" + c.User.Person()
	}
	return "credential:" + c.Credential
}

// Scope identifies the conversation, which only its owner can reach.
func (c *Caller) Scope() string {
	return Digest(c.Organisation, string(c.Agent), c.Owner(), c.Conversation)
}

// Digest is a short, fixed-length key for a list of strings of which only the last may hold a NUL.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
