package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// follow gives the switchboard the messages of a stream, until that ends.
func (w *httpWire) follow(stream io.Reader, endpoint func(string)) {
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxMessage}) {
		var received message
		switch {
		case err != nil:
			return
		case event.Type == "endpoint":
			endpoint(event.Data)
		case jsonvalue.Load([]byte(event.Data), &received) == nil:
			w.board.receive(received, nil)
		}
	}
}

// overSSE reaches the server by HTTP+SSE, the transport of 2024, until life ends. It is nil if the server does not speak that.
func (w *httpWire) overSSE(ctx, life context.Context) *pipe {
	wire := &pipe{ended: make(chan struct{}), gone: "the MCP server has closed its stream"}
	endpoints := make(chan string, 1)
	go func() {
		defer close(wire.ended)
		response, failure := w.open(life, http.MethodGet, nil, nil, false)
		if failure != nil {
			return
		}
		defer response.Body.Close()
		w.follow(response.Body, func(endpoint string) {
			if len(endpoints) == 0 {
				endpoints <- endpoint
			}
		})
	}()
	select {
	case endpoint := <-endpoints:
		wire.send = w.postingTo(strings.TrimSpace(endpoint))
		return wire
	case <-wire.ended:
	case <-ctx.Done():
	}
	return nil
}

func (w *httpWire) postingTo(endpoint string) func(context.Context, message, handling) *tool.Failure {
	address, err := url.Parse(w.peer.Server.URL)
	if err == nil {
		address, err = address.Parse(endpoint)
	}
	return func(ctx context.Context, sent message, how handling) *tool.Failure {
		if err != nil || address.User != nil || tool.Origin(address.String()) != tool.Origin(w.peer.Server.URL) {
			return malformed("it wants its messages at another origin, to which its credential is not sent")
		}
		response, failure := w.openAt(ctx, http.MethodPost, address.String(), jsonvalue.Encode(sent), how.header, how.write)
		if failure == nil {
			_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, maxTail))
			_ = response.Body.Close()
		}
		return failure
	}
}
