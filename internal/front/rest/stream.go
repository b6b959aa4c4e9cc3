package rest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	eventStream = "text/event-stream"
	// keepAlive is within the idle timeouts that proxies come with.
	keepAlive = 15 * time.Second
	// slowReader is how long a client may leave a message unread.
	slowReader = time.Minute
)

// sse is one server-sent event. Its data is one line.
type sse struct{ id, data string }

// stream answers with server-sent events until follow returns or the server stops. Sending none keeps the connection alive.
func (a *API) stream(ctx context.Context, follow func(context.Context, func([]sse) error) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(huma.Context) {
		ctx, cancel := a.untilStopping(ctx)
		defer cancel()
		w := visitOf(ctx).response
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set("X-Accel-Buffering", "no")
		controller := http.NewResponseController(w)
		var last time.Time
		err := follow(ctx, func(messages []sse) error {
			if len(messages) == 0 && time.Since(last) < keepAlive {
				return nil
			}
			last = time.Now()
			_ = controller.SetWriteDeadline(last.Add(slowReader))
			defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
			if len(messages) == 0 {
				_, _ = fmt.Fprint(w, ": waiting\n\n")
			}
			for _, message := range messages {
				if message.id != "" {
					_, _ = fmt.Fprintf(w, "id: %s\n", message.id)
				}
				_, _ = fmt.Fprintf(w, "data: %s\n\n", message.data)
			}
			return controller.Flush()
		})
		if err != nil {
			slog.Debug("a stream was cut short", "error", err)
			panic(http.ErrAbortHandler) // the client reconnects, and misses nothing
		}
	}}
}

// plainJSON answers a route that can stream, for a client that did not ask for that.
func plainJSON[T any](value T) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		_ = marshal(ctx.BodyWriter(), value)
	}}
}
