package mcp

import (
	"net/http"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// These keep the reports within the socket's buffer, so that a client that does not read holds no call up.
const (
	maxReports = 200
	maxToken   = 128
)

// reporter turns a response into an event stream once there is progress to pass on. A call can outlive its response.
type reporter struct {
	w     http.ResponseWriter
	token jsonvalue.Raw

	mu    sync.Mutex
	sent  int
	last  float64
	ended bool
}

func (r *reporter) report(progress tool.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Progress must rise, and that of a retry starts again.
	if r.ended || r.sent == maxReports || r.sent > 0 && progress.Done <= r.last {
		return
	}
	if r.sent == 0 {
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
	r.sent, r.last = r.sent+1, progress.Done
	params := jsonvalue.Encode(protocol.Progress{Token: r.token, Progress: progress})
	_, _ = r.w.Write(event(jsonvalue.Encode(protocol.Message{Version: "2.0", Method: protocol.ProgressMethod, Params: params})))
	_ = http.NewResponseController(r.w).Flush()
}

// end reports whether a stream was begun.
func (r *reporter) end() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	return r.sent > 0
}

func event(message jsonvalue.Raw) []byte {
	return slices.Concat([]byte("data: "), message, []byte("\n\n"))
}
