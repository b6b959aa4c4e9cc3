package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/outbound"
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
)

// Bounded returns a client for an SDK. It limits a reply's size and silence, and turns any status
// but 2xx into a [*model.Error], so that every provider's errors are read alike and no redirect is followed.
func Bounded(client *http.Client) *http.Client {
	bounded := *client
	bounded.Transport = transport{client.Transport}
	return &bounded
}

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	watched := &body{cancel: cancel, watchdog: time.AfterFunc(longestSilence, func() { cancel(errSilent) })}
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		watched.stop()
		return nil, err
	}
	watched.ReadCloser, response.Body = response.Body, watched
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	failure := Failure(response.StatusCode, text)
	milliseconds, _ := time.ParseDuration(response.Header.Get("Retry-After-Ms") + "ms")
	failure.RetryAfter = cmp.Or(max(milliseconds, 0), outbound.RetryAfter(response.Header), failure.RetryAfter)
	failure.Retryable = failure.Retryable && response.Header.Get("X-Should-Retry") != "false"
	return nil, failure
}

type body struct {
	io.ReadCloser
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	size     int
}

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.watchdog.Reset(longestSilence)
	if b.size += n; b.size > maxReply && !errors.Is(err, io.EOF) {
		return n, errTooLarge
	}
	return n, err
}

func (b *body) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

func (b *body) stop() {
	b.watchdog.Stop()
	b.cancel(nil)
}
