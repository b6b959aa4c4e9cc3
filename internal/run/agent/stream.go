package agent

import (
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// The AG-UI events that a run sends.
const (
	RunStarted   = "RUN_STARTED"
	RunFinished  = "RUN_FINISHED"
	RunError     = "RUN_ERROR"
	StepStarted  = "STEP_STARTED"
	StepFinished = "STEP_FINISHED"
	TextStart    = "TEXT_MESSAGE_START"
	TextContent  = "TEXT_MESSAGE_CONTENT"
	TextEnd      = "TEXT_MESSAGE_END"
	CallStart    = "TOOL_CALL_START"
	CallArgs     = "TOOL_CALL_ARGS"
	CallEnd      = "TOOL_CALL_END"
	CallResult   = "TOOL_CALL_RESULT"
	Custom       = "CUSTOM"
)

// The names of custom events: a status line, and a message that was cut off and is not part of the reply.
const (
	StatusEvent  = "status"
	DiscardEvent = "discard"
)

// Event is an AG-UI event.
type Event struct {
	Type         string        `json:"type"`
	Timestamp    int64         `json:"timestamp"`
	ThreadID     string        `json:"threadId,omitzero"`
	RunID        string        `json:"runId,omitzero"`
	StepName     string        `json:"stepName,omitzero"`
	MessageID    string        `json:"messageId,omitzero"`
	Role         string        `json:"role,omitzero"`
	Delta        string        `json:"delta,omitzero"`
	ToolCallID   string        `json:"toolCallId,omitzero"`
	ToolCallName string        `json:"toolCallName,omitzero"`
	Content      *string       `json:"content,omitzero"`
	Name         string        `json:"name,omitzero"`
	Value        jsonvalue.Raw `json:"value,omitzero"`
	Outcome      *Outcome      `json:"outcome,omitzero"`
	Message      string        `json:"message,omitzero"`
	Code         tool.Code     `json:"code,omitzero"`
}

// Outcome is how a stream ends: success, cancelled, or interrupt when the run waits for someone.
type Outcome struct {
	Type       string      `json:"type"`
	Interrupts []Interrupt `json:"interrupts,omitempty"`
}

// Interrupt is an approval, a page's event or a server's question that the run waits for.
type Interrupt struct {
	ID             string        `json:"id"`
	Reason         string        `json:"reason"`
	Message        string        `json:"message"`
	ToolCallID     string        `json:"toolCallId"`
	ExpiresAt      time.Time     `json:"expiresAt"`
	ResponseSchema jsonvalue.Raw `json:"responseSchema,omitzero"`
	Metadata       struct {
		Kind        tool.Approver        `json:"kind,omitzero"`
		CanRemember bool                 `json:"can_remember,omitzero"`
		Event       string               `json:"event,omitzero"`
		Question    *tool.ServerQuestion `json:"question,omitzero"`
	} `json:"metadata"`
}

func interruptOf(toolCallID string, call *tool.Call) Interrupt {
	if question := call.OpenQuestion(); question != nil {
		i := Interrupt{ID: question.ID, Reason: "input_required", Message: question.Message, ToolCallID: toolCallID,
			ExpiresAt: question.ExpiresAt}
		i.ResponseSchema, i.Metadata.Question = question.Schema, question
		return i
	}
	if event := call.Event; event != nil {
		i := Interrupt{ID: event.ID, Reason: "input_required", Message: string(event.Input), ToolCallID: toolCallID, ExpiresAt: event.ExpiresAt}
		i.Metadata.Event = event.Name
		return i
	}
	approval := call.Approval
	i := Interrupt{ID: approval.ID, Reason: "tool_call", Message: approval.Prompt, ToolCallID: toolCallID, ExpiresAt: approval.ExpiresAt}
	i.Metadata.Kind, i.Metadata.CanRemember = approval.Kind, approval.CanRemember
	return i
}

// stream keeps a run's events well formed: whatever was opened is closed, also after a crash.
type stream struct {
	runID, threadID string
	unsaved         []Event

	running bool
	step    string
	message string
}

// replay finds what the stored events left open.
func (s *stream) replay(stored []store.Event) error {
	for _, row := range stored {
		var event Event
		if err := jsonvalue.Load([]byte(row.JSON), &event); err != nil {
			return err
		}
		s.track(event)
	}
	return nil
}

func (s *stream) track(event Event) {
	switch event.Type {
	case RunStarted, RunFinished, RunError:
		s.running = event.Type == RunStarted
	case StepStarted:
		s.step = event.StepName
	case StepFinished:
		s.step = ""
	case TextStart:
		s.message = event.MessageID
	case TextEnd:
		s.message = ""
	}
}

func (s *stream) emit(event Event) {
	event.Timestamp = time.Now().UnixMilli()
	s.track(event)
	s.unsaved = append(s.unsaved, event)
}

func (s *stream) pending() bool { return len(s.unsaved) > 0 }

func (s *stream) take() []jsonvalue.Raw {
	events := make([]jsonvalue.Raw, len(s.unsaved))
	for i, event := range s.unsaved {
		events[i] = jsonvalue.Encode(event)
	}
	s.unsaved = nil
	return events
}

func (s *stream) begin() {
	if !s.running {
		s.emit(Event{Type: RunStarted, ThreadID: s.threadID, RunID: s.runID})
	}
}

func (s *stream) beginStep(number int) {
	s.discardText()
	s.endStep()
	s.emit(Event{Type: StepStarted, StepName: fmt.Sprint("step ", number)})
}

func (s *stream) endStep() {
	if s.step != "" {
		s.emit(Event{Type: StepFinished, StepName: s.step})
	}
}

func (s *stream) text(delta model.Delta) {
	if delta.Retract {
		s.discardText()
	}
	if delta.Text == "" {
		return
	}
	if s.message == "" {
		s.emit(Event{Type: TextStart, MessageID: id.New("message"), Role: "assistant"})
	}
	if n := len(s.unsaved); n > 0 && s.unsaved[n-1].Type == TextContent {
		s.unsaved[n-1].Delta += delta.Text
		return
	}
	s.emit(Event{Type: TextContent, MessageID: s.message, Delta: delta.Text})
}

func (s *stream) endText() {
	if s.message != "" {
		s.emit(Event{Type: TextEnd, MessageID: s.message})
	}
}

func (s *stream) discardText() {
	if cutOff := s.message; cutOff != "" {
		s.endText()
		s.emit(Event{Type: Custom, Name: DiscardEvent, Value: jsonvalue.Encode(map[string]string{"messageId": cutOff})})
	}
}

func (s *stream) status(line status) {
	s.emit(Event{Type: Custom, Name: StatusEvent, Value: jsonvalue.Encode(line)})
}

func (s *stream) call(call tool.StepCall) {
	s.emit(Event{Type: CallStart, ToolCallID: call.ID, ToolCallName: call.Name})
	if call.Arguments != "" {
		s.emit(Event{Type: CallArgs, ToolCallID: call.ID, Delta: call.Arguments})
	}
	s.emit(Event{Type: CallEnd, ToolCallID: call.ID})
}

func (s *stream) result(call tool.StepCall) {
	s.emit(Event{Type: CallResult, MessageID: id.New("message"), ToolCallID: call.ID, Role: "tool", Content: &call.Result})
}

func (s *stream) pause(interrupts []Interrupt) {
	s.endStep()
	s.finish(Outcome{Type: "interrupt", Interrupts: interrupts})
}

func (s *stream) end(failure *tool.Error) {
	s.discardText()
	s.endStep()
	switch {
	case failure == nil:
		s.finish(Outcome{Type: "success"})
	case failure.Code == tool.Cancelled:
		s.finish(Outcome{Type: "cancelled"})
	default:
		s.emit(Event{Type: RunError, Message: failure.Message, Code: failure.Code})
	}
}

func (s *stream) finish(outcome Outcome) {
	s.emit(Event{Type: RunFinished, ThreadID: s.threadID, RunID: s.runID, Outcome: &outcome})
}
