package tool

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// Compiler prepares a checked definition, whose secrets may be empty in a draft. It does no I/O.
// Its error is a fault.Fields with paths from the definition's root.
type Compiler func(organisation string, definition *Definition) (Executor, error)

// Executor is a compiled tool. It is immutable and shared by all calls.
type Executor interface {
	Needs() Needs
	// Prepare builds the request without sending it. Its error tells the model which argument to change.
	Prepare(Invocation) (Request, error)
}

// Needs is what a tool's templates ask for.
type Needs struct {
	Inputs []Input
	// Claims are those without which the tool is withheld.
	Claims []string
}

// Input is a placeholder that the model fills.
type Input struct {
	Name        string
	Description string
	Presence    Presence
}

// Presence says whether an input may be left out.
type Presence int

const (
	// Declared inputs are required unless the tool's own schema lists them as optional.
	Declared Presence = iota
	// Optional inputs belong only to parameters marked `required: false`.
	Optional
	// Mandatory inputs can never be left out: they are in the path, or a parameter says `required: true`.
	Mandatory
	// Unlisted inputs are taken unchecked and are in no schema. A model learns of one from a result.
	Unlisted
)

// Invocation is one call's validated input.
type Invocation struct {
	CallID     string
	Started    time.Time
	Arguments  jsonvalue.Object
	Auth       jsonvalue.Object
	Credential Credential
	// Origins are those that the credential may be sent to, if it is a connection's.
	Origins []string
	// Box seals what a model is to hand back unread and unchanged.
	Box *seal.Box
	// Caller is for the built-in tools, which act on the conversation.
	Caller *Caller
	// OpenFile returns a file of the caller's conversation. Its error is for the model, so Prepare can return it.
	OpenFile func(id string) (*File, error)
	// Agent is the name that the caller's agent had when the call began.
	Agent string
	// Delegate makes a call for a tool that [Traits.Delegates], and returns when it has ended or paused.
	// The same key returns the same call. Without arguments it makes none, and only looks.
	Delegate func(ctx context.Context, caller *Caller, key, tool string, arguments jsonvalue.Raw) (*Call, error)
	// Course is such a tool's to change, and is kept with its call.
	Course *Course
	// Dispatch gives a job to a worker of a [Traits.Function], and waits for its answer.
	Dispatch func(context.Context, Job) (Result, *Failure)
	// Asides are those of a tool that [Traits.Converses]. What they are told passes its output controls.
	Asides Asides
	// Within are the patterns of the agent's entry.
	Within Patterns
}

// Request is ready to be sent, once for each attempt.
type Request interface {
	// Preview shows the request with its credential masked. For a read it holds everything but the
	// credential that decides the result, as it is part of the cache key.
	Preview() Preview
	// Send makes one attempt within ctx's deadline, and never repeats a write by itself.
	Send(ctx context.Context) (Result, *Failure)
}

// Preview is a request as people read it.
type Preview struct {
	Method  string   `json:"method,omitzero"`
	URL     string   `json:"url,omitzero"`
	Headers []Header `json:"headers,omitempty"`
	Body    string   `json:"body,omitzero"`
}

// Header is one line of a preview.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Mask stands in for a secret.
const Mask = meta.Mask

// Result is a successful answer.
type Result struct {
	// Content is valid UTF-8, and compact JSON when JSON is true.
	Content []byte
	JSON    bool
	// Status is the upstream's HTTP status, if it has one.
	Status int
	// Notes say what Content does not, such as that there is a next page. They may quote the upstream.
	Notes []string
	// Media are kept as files, and named after Content. If that is empty, the result is the files' description as JSON.
	Media []Media
	// Verbatim is an MCP server's result as it was sent, for an MCP client of a tool whose output is not shaped.
	Verbatim jsonvalue.Raw
	// Question is set, and nothing else, when the result must come from the visitor's page.
	Question *Question
	// Asking is set, and nothing else, when the upstream wants an answer of the user before it goes on.
	Asking *Asking
	// Waiting is set, and nothing else, when a workflow cannot go on until one of these calls of its own does.
	Waiting []*Call
	// TurnsBack is set, and nothing else, when a workflow has stopped, and is to be sent again to undo its steps.
	TurnsBack bool
	// Labels are those that the content came with, beside the tool's.
	Labels []string
}

// Question is an event to put to a page.
type Question struct {
	Name  string
	Mode  EventMode
	Input jsonvalue.Raw
	Wait  time.Duration
}

// Failure is an attempt that gave no result.
type Failure struct {
	Code Code
	// Message is written here and quotes no upstream.
	Message string
	// Body is the upstream's own explanation, as untrusted as a result.
	Body     Result
	Delivery Delivery
	// TookEffect is set when the upstream said that a write was done, and only its result was lost.
	TookEffect bool
	// Transient failures may pass on another attempt.
	Transient  bool
	RetryAfter time.Duration
	// Connect is set when someone must first connect an account.
	Connect *Connect
}

// Delivery is what is known about whether a failed request took effect.
type Delivery int

const (
	// Unknown means that the request may have arrived, and no answer says what came of it.
	Unknown Delivery = iota
	// Unsent means that no byte of the request left.
	Unsent
	// Rejected means that the upstream declined to act, as with a 4xx status.
	Rejected
	// Answered means that the upstream replied but may have acted, as with a 500 or an unreadable 200.
	Answered
)
