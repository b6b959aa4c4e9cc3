package mcp

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// maxQueued events wait for a client that is slow to read, and further ones are dropped, so that it holds no call up.
	maxQueued    = 256
	maxEvent     = 128 << 10
	writeTimeout = 10 * time.Second
	maxToken     = 128
)

// stream turns a response into an event stream once there is more to send than the result. A call can outlive its response.
type stream struct {
	w http.ResponseWriter

	mu sync.Mutex
	// allowed is set if the client takes a stream, until the response ends.
	allowed bool
	queue   chan []byte
	written chan struct{}
}

func event(message jsonvalue.Raw) []byte {
	return slices.Concat([]byte("data: "), message, []byte("\n\n"))
}

// send reports whether a message is on its way. It never blocks.
func (s *stream) send(id jsonvalue.Raw, method string, params jsonvalue.Raw) bool {
	return s.push(event(jsonvalue.Encode(protocol.Message{Version: "2.0", ID: id, Method: method, Params: params})))
}

func (s *stream) keepAlive() { s.push([]byte(":\n\n")) }

func (s *stream) push(event []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.allowed || len(event) > maxEvent {
		return false
	}
	if s.queue == nil {
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
		s.queue, s.written = make(chan []byte, maxQueued), make(chan struct{})
		go s.write()
	}
	select {
	case s.queue <- event:
		return true
	default:
		return false
	}
}

func (s *stream) write() {
	defer close(s.written)
	controller := http.NewResponseController(s.w)
	for event := range s.queue {
		_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, _ = s.w.Write(event)
		_ = controller.Flush()
		_ = controller.SetWriteDeadline(time.Time{})
	}
}

// end reports whether a stream was begun, once all of it has been written.
func (s *stream) end() bool {
	s.mu.Lock()
	s.allowed = false
	s.mu.Unlock()
	if s.queue == nil {
		return false
	}
	close(s.queue)
	<-s.written
	return true
}

// asides are those that a request asks for.
func (ex *exchange) asides(r *request) (asides tool.Asides) {
	if !ex.streams {
		return asides
	}
	if token := r.Params.Meta.ProgressToken; isID(token) && len(token) <= maxToken {
		var mu sync.Mutex
		last := -1.0
		asides.Progress = func(progress tool.Progress) {
			mu.Lock()
			defer mu.Unlock()
			// Progress must rise, and that of a retry starts again.
			if progress.Done > last {
				last = progress.Done
				ex.out.send(nil, protocol.ProgressMethod, jsonvalue.Encode(protocol.Progress{Token: token, Progress: progress}))
			}
		}
	}
	switch least := r.Params.Meta.LogLevel; {
	case least != "":
		asides.Log = func(log tool.Log) { ex.log(log, least) }
	case !r.newest() && ex.session != "":
		level := sync.OnceValue(ex.level)
		asides.Log = func(log tool.Log) { ex.log(log, level()) }
	}
	return asides
}

func (ex *exchange) log(log tool.Log, least string) {
	if slices.Index(protocol.LogLevels, log.Level) >= max(slices.Index(protocol.LogLevels, least), 0) {
		ex.out.send(nil, protocol.LogMethod, jsonvalue.Encode(log))
	}
}
