package client

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// resuming waits as long as a server asks before its stream is opened again, or else a second.
var resuming = sse.Backoff{InitialInterval: time.Second, Multiplier: 1, Jitter: 1e-9}

// eventStream reads the events that lead up to one response. An older server may close the stream early,
// once it has sent an event id to resume from.
type eventStream struct {
	wire *httpWire
	on   *line
	// first is the reply to the request, until it is read.
	first  *http.Response
	body   io.Closer
	stop   context.CancelCauseFunc
	answer *message

	resumable bool
}

func (s *eventStream) await(ctx context.Context) (message, *tool.Failure) {
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	hops := *s.wire.client
	hops.Transport, s.stop = s, stop
	client := sse.Client{HTTPClient: &hops, ResponseValidator: sse.NoopValidator, Backoff: resuming}
	client.OnRetry = func(err error, _ time.Duration) {
		if !s.resumable || isTooLarge(err) {
			stop(err)
		}
	}
	connection := client.NewConnection((&http.Request{URL: s.first.Request.URL, Header: http.Header{}}).WithContext(reading))
	connection.Buffer(nil, maxMessage)
	connection.SubscribeToAll(s.receive)
	err := connection.Connect()
	if s.answer != nil {
		return *s.answer, nil
	}
	return message{}, cutOff(ctx, errors.Join(err, context.Cause(reading)))
}

// RoundTrip gives the connection the stream that is open already, and after that each one that resumes it.
func (s *eventStream) RoundTrip(request *http.Request) (*http.Response, error) {
	response := s.first
	if s.first = nil; response == nil {
		header := s.on.header.Clone()
		header.Set("Last-Event-ID", request.Header.Get("Last-Event-ID"))
		var refused *tool.Failure
		if response, refused = s.wire.open(request.Context(), http.MethodGet, nil, header, false); refused != nil {
			// Whatever the reason, the call itself had arrived.
			s.resumable = false
			return nil, io.ErrUnexpectedEOF
		}
	}
	response.Body, s.body = http.MaxBytesReader(nil, response.Body, maxMessage), response.Body
	return response, nil
}

func (s *eventStream) receive(event sse.Event) {
	var received message
	if s.resumable = event.LastEventID != ""; s.answer != nil || jsonvalue.Load([]byte(event.Data), &received) != nil {
		return
	}
	if received.Method != "" {
		s.wire.board.receive(received, s.on)
	} else if string(received.ID) == s.on.id {
		s.answer = &received
		s.stop(nil)
		_ = s.body.Close()
	}
}

func isTooLarge(err error) bool {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	return tooLarge || errors.Is(err, bufio.ErrTooLong)
}

func cutOff(ctx context.Context, err error) *tool.Failure {
	if isTooLarge(err) {
		return &tool.Failure{Code: tool.ResultTooLarge, Message: "the MCP server's answer is over the limit of 10 MB", Delivery: tool.Answered}
	}
	return outbound.Explain(ctx, err)
}
