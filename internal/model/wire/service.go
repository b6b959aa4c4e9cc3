package wire

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxReply     = 64 << 20
	maxErrorBody = 64 << 10
	// longestSilence leaves room for a model that reasons without streaming.
	longestSilence = 5 * time.Minute
)

var (
	errSilent   = &model.Error{Message: fmt.Sprintf("nothing arrived for %s", longestSilence)}
	errTooLarge = &model.Error{Message: fmt.Sprintf("the reply is larger than the limit of %d MB", maxReply>>20)}
	errNoStream = &model.Error{Message: "the reply is not an event stream; check base_url, which for a compatible server usually ends in /v1"}
)

// Service is a provider's API.
type Service struct {
	// Client is the organisation's guarded one.
	Client  *http.Client
	Address string
	Header  http.Header
}

// post has read take the body of a success, within limits of size and silence. It follows no redirect.
func (s Service) post(ctx context.Context, path string, body jsonvalue.Raw, read func(*watchedBody) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(longestSilence, func() { cancel(errSilent) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = s.Header.Clone()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Toolcrib")
	response, err := outbound.WithoutRedirects(s.Client).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return read(&watchedBody{source: response.Body, watchdog: watchdog})
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	failure := Failure(response.StatusCode, text)
	milliseconds, _ := time.ParseDuration(response.Header.Get("Retry-After-Ms") + "ms")
	failure.RetryAfter = cmp.Or(max(milliseconds, 0), outbound.RetryAfter(response.Header), failure.RetryAfter)
	failure.Retryable = failure.Retryable && response.Header.Get("X-Should-Retry") != "false"
	return failure
}

// Ask makes a request whose reply is one JSON value.
func Ask[T any](ctx context.Context, s Service, path string, body jsonvalue.Object) (reply T, err error) {
	err = s.post(ctx, path, jsonvalue.Encode(body), func(source *watchedBody) error {
		data, err := io.ReadAll(source)
		switch {
		case err != nil:
			return err
		case reportsError(data):
			return Failure(0, data)
		}
		return jsonvalue.Load(data, &reply)
	})
	return reply, err
}

// stream makes a request, and hands the data of each event of its reply to add.
func (s Service) stream(ctx context.Context, path string, body jsonvalue.Raw, add func([]byte) error) error {
	return s.post(ctx, path, body, func(source *watchedBody) error {
		heard := false
		for event, err := range sse.Read(source, &sse.ReadConfig{MaxEventSize: maxReply}) {
			switch data := []byte(event.Data); {
			case err != nil:
				return err
			case event.Type == "error", reportsError(data):
				return Failure(0, data)
			case event.Data == "[DONE]":
				return nil
			case len(data) > 0:
				if heard, err = true, add(data); err != nil {
					return err
				}
			}
		}
		switch start := bytes.TrimSpace(source.start); {
		case heard, len(start) == 0:
			return nil
		case reportsError(start):
			return Failure(0, start)
		case start[0] == '{', start[0] == '<', start[0] == '[':
			return errNoStream
		}
		return nil
	})
}

type watchedBody struct {
	source   io.Reader
	watchdog *time.Timer
	size     int
	// start is kept to explain a reply that holds no event.
	start []byte
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.source.Read(buffer)
	b.watchdog.Reset(longestSilence)
	b.start = append(b.start, buffer[:min(n, maxErrorBody-len(b.start))]...)
	if b.size += n; b.size > maxReply {
		return n, errTooLarge
	}
	return n, err
}
