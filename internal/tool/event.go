package tool

import (
	"cmp"
	"regexp"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// MaxEventPayload is the largest input or answer of an event, in bytes of JSON.
const MaxEventPayload = 16 << 10

// EventMode says whether a call waits for the page's answer.
type EventMode string

// The modes.
const (
	EventWait  EventMode = "wait"
	EventAsync EventMode = "async"
)

// EventSpec is the configuration of a tool that the visitor's page answers.
type EventSpec struct {
	Name string        `json:"name,omitzero" doc:"What the page listens for; the tool's name unless set."`
	Mode EventMode     `json:"mode,omitzero" enum:"wait,async" doc:"wait unless set."`
	Wait meta.Duration `json:"wait,omitzero" doc:"1s to 1m in wait mode (20s unless set); 1m to 24h in async mode (10m unless set)."`
}

var eventName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.:-]{0,63}$`)

func (e *EventSpec) check(d *Definition) error {
	var faults fault.Fields
	e.Name, e.Mode = cmp.Or(e.Name, d.Name), cmp.Or(e.Mode, EventWait)
	if !eventName.MatchString(e.Name) {
		faults.Add("name", "must be 1 to 64 letters, digits, _, ., : or -")
	}
	faults.Nest("mode", fault.OneOf(e.Mode, EventWait, EventAsync))
	if e.Mode == EventAsync {
		faults.Nest("wait", e.Wait.Between(time.Minute, 24*time.Hour))
	} else {
		faults.Nest("wait", e.Wait.Between(time.Second, time.Minute))
	}
	return fault.Under("event", faults.Err())
}

func (*EventSpec) address() (field, url string) { return "", "" }
func (*EventSpec) secrets() []meta.Secret       { return nil }
func (*EventSpec) references() []meta.Reference { return nil }
func (*EventSpec) defaults() defaults           { return defaults{safety: WriteSafe} }
func (e *EventSpec) traits() Traits             { return Traits{Event: e} }

// Deadline is how long an event stays open.
func (e *EventSpec) Deadline() time.Duration {
	if e.Mode == EventAsync {
		return e.Wait.Or(10 * time.Minute)
	}
	return e.Wait.Or(20 * time.Second)
}

// EventStatus is what became of an event.
type EventStatus string

// The statuses of an event.
const (
	EventOpen     EventStatus = "open"
	EventAnswered EventStatus = "answered"
	EventFailed   EventStatus = "failed"
)

// PageEvent is a question that a call put to a page.
type PageEvent struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Mode      EventMode     `json:"mode" enum:"wait,async"`
	Status    EventStatus   `json:"status" enum:"open,answered,failed"`
	Input     jsonvalue.Raw `json:"input"`
	Answer    string        `json:"answer,omitzero" doc:"After the tool's output settings."`
	Error     *Error        `json:"error,omitzero"`
	ExpiresAt time.Time     `json:"expires_at"`

	Call           string    `json:"call"`
	Tool           string    `json:"tool"`
	Run            string    `json:"run,omitzero"`
	App            string    `json:"app,omitzero" doc:"Empty in a test, which a builder answers."`
	AppRef         meta.Ref  `json:"app_ref,omitzero"`
	ConversationID string    `json:"conversation_id"`
	CreatedAt      time.Time `json:"created_at"`
	AnsweredBy     string    `json:"answered_by,omitzero" doc:"page, server, or the builder."`
	ClosedAt       time.Time `json:"closed_at,omitzero"`
}
