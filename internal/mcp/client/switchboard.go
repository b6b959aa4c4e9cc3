package client

import (
	"bytes"
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxUnanswered bounds the requests of one server that Toolcrib works on at once. Further ones get no response.
const maxUnanswered = 64

// switchboard hands what a server sends to the request that it is about.
type switchboard struct {
	// respond carries a response to the server, and stray takes the notifications that are about no request.
	respond, stray func(message)
	unanswered     atomic.Int32

	mu     sync.Mutex
	lines  map[string]*line
	opened int
}

// line is a request that awaits its response.
type line struct {
	handling
	id       string
	order    int
	response chan message
}

func (b *switchboard) open(id jsonvalue.Raw, how handling) *line {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.opened++
	on := &line{how, string(id), b.opened, make(chan message, 1)}
	b.lines[on.id] = on
	return on
}

func (b *switchboard) close(on *line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.lines, on.id)
}

func (b *switchboard) find(id jsonvalue.Raw) *line {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lines[string(id)]
}

// latest is the newest line that fits, or an empty one. With private, it is empty too while several owners have lines open.
func (b *switchboard) latest(private bool, fits func(*line) bool) *line {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, owner := new(line), ""
	for _, on := range b.lines {
		if owner = cmp.Or(owner, on.owner); private && on.owner != "" && on.owner != owner {
			return new(line)
		}
		if on.order > found.order && fits(on) {
			found = on
		}
	}
	return found
}

// receive never blocks. about is nil unless the message came in the response to a request: a pipe does not
// say which call a question or a log line is of, so it goes to the latest, provided that all are one person's.
func (b *switchboard) receive(received message, about *line) {
	or := func(fits func(*line) bool) *line {
		if about != nil {
			return about
		}
		return b.latest(true, fits)
	}
	switch {
	case received.Method == "":
		if on := b.find(received.ID); on != nil && len(on.response) == 0 {
			on.response <- received
		}
	case received.ID != nil:
		b.answer(received, or(func(on *line) bool { return on.ask != nil }))
	case received.Method == protocol.ProgressMethod:
		var report protocol.Progress
		if jsonvalue.Load(received.Params, &report) != nil {
			return
		}
		if on := b.latest(false, func(on *line) bool { return bytes.Equal(on.token, report.Token) }); on.Progress != nil {
			on.Progress(report.Progress)
		}
	case received.Method == protocol.LogMethod:
		var log tool.Log
		if on := or(func(on *line) bool { return on.ask != nil }); on.owner == "" {
			b.stray(received)
		} else if on.Log != nil && jsonvalue.Load(received.Params, &log) == nil {
			on.Log(log)
		}
	case received.Method == protocol.Listening:
		if on := or(func(on *line) bool { return on.listening != nil }); on.listening != nil {
			on.listening()
		}
	default:
		b.stray(received)
	}
}

// answer responds to a server's own request, in the background.
func (b *switchboard) answer(request message, about *line) {
	if b.unanswered.Add(1) > maxUnanswered {
		b.unanswered.Add(-1)
		return
	}
	go func() {
		defer b.unanswered.Add(-1)
		response := message{ID: request.ID, Result: jsonvalue.Raw(`{}`)}
		var asked protocol.Elicitation
		switch {
		case request.Method == protocol.Elicit && jsonvalue.Load(request.Params, &asked) == nil:
			response.Result = jsonvalue.Encode(about.put("", asked))
		case request.Method != "ping":
			response = protocol.MethodNotFound.Errorf("method not found").Answering(request.ID)
		}
		b.respond(response)
	}()
}

// put asks the user, or dismisses the question if there is none.
func (h handling) put(key string, asked protocol.Elicitation) tool.QuestionAnswer {
	if h.ask == nil {
		return tool.QuestionAnswer{Action: tool.Dismiss}
	}
	question := tool.ServerQuestion{Key: key, Message: asked.Message, URL: asked.URL}
	if asked.Mode != "url" {
		question.URL, question.Schema = "", jsonvalue.Raw(cmp.Or(string(present(asked.Schema)), `{"type":"object","properties":{}}`))
	}
	return h.ask(question)
}
