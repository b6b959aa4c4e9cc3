package tool

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// ServerQuestion is what an MCP server asks the user in the middle of a call. Its text is untrusted.
type ServerQuestion struct {
	ID        string        `json:"id"`
	Status    string        `json:"status" enum:"open,accept,decline,cancel" doc:"open, or the action that it was answered with."`
	Server    string        `json:"server" doc:"Who asks. Show it beside the message."`
	Message   string        `json:"message"`
	Schema    jsonvalue.Raw `json:"schema,omitzero" doc:"The JSON Schema of the answer's content: an object of plain values."`
	URL       string        `json:"url,omitzero" doc:"In place of schema: a page that the user is asked to open."`
	Key       string        `json:"key,omitzero" doc:"The server's own name for the question."`
	ExpiresAt time.Time     `json:"expires_at"`
}

// QuestionOpen is the status of a question that waits for its answer.
const QuestionOpen = "open"

// The ways to answer a question.
const (
	Accept  = "accept"
	Decline = "decline"
	Dismiss = "cancel"
)

// QuestionAnswer is what the user made of a question.
type QuestionAnswer struct {
	Action  string        `json:"action" enum:"accept,decline,cancel"`
	Content jsonvalue.Raw `json:"content,omitzero" doc:"With accept: as the question's schema asks. It is not recorded."`
}

// OpenQuestion is the question that the call waits for, or nil.
func (c *Call) OpenQuestion() *ServerQuestion {
	if c.Status != Pending || c.Question == nil || c.Question.Status != QuestionOpen {
		return nil
	}
	return c.Question
}

// Asking is an exchange with a server that is held open for an answer. Either Resume or Drop must be called, once.
type Asking struct {
	Question ServerQuestion
	// Over is closed when the server has gone on without the answer.
	Over <-chan struct{}
	// Resume is the rest of the attempt, which may end in another question.
	Resume func(context.Context, QuestionAnswer) (Result, *Failure)
	Drop   func()
}

// Asides hear what a server says beside a result. Either may be nil, and neither may block.
type Asides struct {
	Progress func(Progress)
	Log      func(Log)
}

// Progress is how far a call is.
type Progress struct {
	Done    float64 `json:"progress"`
	Total   float64 `json:"total,omitzero"`
	Message string  `json:"message,omitzero"`
}

// Log is a line of a server's log.
type Log struct {
	Level  string        `json:"level"`
	Logger string        `json:"logger,omitzero"`
	Data   jsonvalue.Raw `json:"data"`
}
