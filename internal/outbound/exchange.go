package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Exchange makes one attempt and reads its reply. A write is never resent. No message quotes the
// request's path or query, or the upstream.
func Exchange(client *http.Client, request *http.Request, write bool) (tool.Result, *tool.Failure) {
	own := *request
	own.Header = request.Header.Clone()
	result, _, failure := exchange(doubting(request.Context(), write), client, &own, write)
	return result, failure
}

var (
	acceptGzip = []string{"gzip"}
	wantSignIn = []int{http.StatusUnauthorized, http.StatusForbidden}
)

// Open is Exchange for a reply that is read as it comes. The caller closes the body of a success.
// A failure that was answered comes with its response, for the headers.
func Open(client *http.Client, request *http.Request, write bool) (*http.Response, *tool.Failure) {
	return open(doubting(request.Context(), write), client, request, write)
}

func open(ctx context.Context, client *http.Client, request *http.Request, write bool) (*http.Response, *tool.Failure) {
	var progress struct {
		trace httptrace.ClientTrace
		sent  atomic.Bool
	}
	progress.trace.WroteHeaders = func() { progress.sent.Store(true) }
	request = request.WithContext(httptrace.WithClientTrace(ctx, &progress.trace))
	if write {
		forbidReplay(request)
	}
	response, err := client.Do(request)
	if err != nil {
		failure := Explain(ctx, err)
		if !progress.sent.Load() {
			failure.Delivery = tool.Unsent
		}
		return nil, failure
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		if isDoubtful(ctx, response) {
			return response, foundFailure(response)
		}
		body, _ := readReply(ctx, response)
		return response, statusFailure(response, body)
	}
	return response, nil
}

// exchange changes the request's headers. The response, if there was one, has been read and closed.
func exchange(ctx context.Context, client *http.Client, request *http.Request, write bool) (tool.Result, *http.Response, *tool.Failure) {
	if _, set := request.Header["Accept-Encoding"]; !set && request.Header != nil {
		request.Header["Accept-Encoding"] = acceptGzip
	}
	response, failure := open(ctx, client, request, write)
	if failure != nil {
		// A page that wants a sign-in is no result.
		if write && response != nil && PointedAt(response) && !slices.Contains(wantSignIn, response.StatusCode) {
			failure.Message = "the upstream pointed to the result, which could not be fetched: " + failure.Message
			failure.TookEffect = true
		}
		return tool.Result{}, response, failure
	}
	defer response.Body.Close()
	result, err := readReply(ctx, response)
	if err != nil {
		failure := Explain(ctx, err)
		failure.Delivery, failure.Body, failure.TookEffect = tool.Answered, result, write
		return tool.Result{}, response, failure
	}
	if len(result.Content) == 0 {
		result.Content = fmt.Appendf(nil, "The request succeeded (HTTP %d) and the reply is empty.", result.Status)
	}
	return result, response, nil
}

// forbidReplay removes both marks by which net/http takes a request as safe to resend after a
// connection broke: an idempotency header under its canonical name, and a safe method whose body
// can be read again.
func forbidReplay(request *http.Request) {
	for canonical, lower := range idempotencyHeaders {
		if value, ok := request.Header[canonical]; ok {
			delete(request.Header, canonical)
			request.Header[lower] = value
		}
	}
	switch request.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		request.GetBody = nil
		if request.Body == nil || request.Body == http.NoBody {
			request.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}

var idempotencyHeaders = map[string]string{"Idempotency-Key": "idempotency-key", "X-Idempotency-Key": "x-idempotency-key"}

// Explain describes an error in its own words, as those of net/http quote URLs and replies.
func Explain(ctx context.Context, err error) *tool.Failure {
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		// If anything was sent before a refusal, its answer was a redirect.
		return &tool.Failure{
			Code: refusal.Code, Message: refusal.Message, Delivery: tool.Answered, Transient: refusal.Code == tool.UpstreamUnreachable,
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return &tool.Failure{Code: tool.Cancelled, Message: "the call was cancelled"}
	}
	if netErr, ok := errors.AsType[net.Error](err); ctx.Err() != nil || ok && netErr.Timeout() {
		return &tool.Failure{Code: tool.Timeout, Message: "the upstream did not answer in time", Transient: true}
	}
	failure := &tool.Failure{Code: tool.UpstreamUnreachable, Transient: true}
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case isA[*net.DNSError](err):
		failure.Message = "the upstream's host name could not be resolved"
	case isA[*tls.CertificateVerificationError](err):
		failure.Message, failure.Transient = "the upstream's TLS certificate is expired, untrusted or for another host", false
	case errors.Is(err, http.ErrSchemeMismatch), isA[tls.RecordHeaderError](err):
		failure.Message, failure.Transient = "the upstream does not speak TLS on this port", false
	case errors.Is(err, syscall.ECONNREFUSED):
		failure.Message = "the upstream refused the connection"
	case operation != nil && operation.Op == "dial":
		failure.Message = "no connection to the upstream could be made"
	default:
		failure.Message = "the connection ended without a complete, well-formed reply"
	}
	return failure
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func statusFailure(response *http.Response, body tool.Result) *tool.Failure {
	status := response.StatusCode
	failure := &tool.Failure{
		Code:     tool.UpstreamError,
		Message:  strings.TrimSpace(fmt.Sprintf("the upstream answered HTTP %d %s", status, http.StatusText(status))),
		Body:     body,
		Delivery: tool.Answered,
		Transient: status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
			status/100 == 5 && status != http.StatusNotImplemented,
		RetryAfter: RetryAfter(response.Header),
	}
	// Some APIs refuse with 403 while a rate limit lasts.
	failure.Transient = failure.Transient || status == http.StatusForbidden && failure.RetryAfter > 0
	switch {
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout:
		failure.Delivery = tool.Unknown
	case status/100 == 4 && !PointedAt(response):
		failure.Delivery = tool.Rejected
	case status/100 == 3:
		failure.Message += ", a redirect that was not followed"
	}
	return failure
}

const longestRetryAfter = 24 * time.Hour

// RetryAfter reads that header as seconds, with or without a fraction, or as a date. It is 0 when absent.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longestRetryAfter.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), longestRetryAfter)
	}
	return 0
}
