// Package client calls a Toolcrib server from Go: governed calls, approvals, runs, function tools and webhooks.
//
// A call that is refused or fails is a [Call] with an Error, whose Content is for the model. A Go error is for
// a request that the server did not accept, which is a [*Problem], or did not answer, which is an [*Unreachable].
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// longestPoll is within the idle timeouts that proxies come with.
	longestPoll = 30 * time.Second
	maxReply    = 256 << 20
	retries     = 4
	firstDelay  = 250 * time.Millisecond
)

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	URL, Key string
	// HTTP is optional. It must not follow redirects.
	HTTP *http.Client
}

// New returns a client for a server's address and an API key.
func New(url, key string) *Client { return &Client{URL: strings.TrimRight(url, "/"), Key: key} }

// A redirect could turn a POST into a GET, whose success would pass for the POST's.
var defaultHTTP = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true,
	},
}

// Problem is the server's refusal of a request.
type Problem struct {
	Status int          `json:"status"`
	Detail string       `json:"detail"`
	Errors []FieldError `json:"errors"`
}

// FieldError names a field that is to blame.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Detail }

// Unreachable is a request that got no whole answer. It may have arrived.
type Unreachable struct {
	URL   string
	Cause error
}

func (u *Unreachable) Error() string { return fmt.Sprintf("no answer from %s: %v", u.URL, u.Cause) }
func (u *Unreachable) Unwrap() error { return u.Cause }

// Request is for any route of the API.
type Request struct {
	// Path is below /api/v1, with its query.
	Method, Path string
	Body         []byte
	Header       http.Header
}

// Open sends a request once. The caller closes the body.
func (c *Client) Open(ctx context.Context, r Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, c.URL+"/api/v1"+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.Key}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	for name, values := range r.Header {
		request.Header[name] = values
	}
	response, err := cmp.Or(c.HTTP, defaultHTTP).Do(request)
	if err != nil {
		return nil, &Unreachable{c.URL, errors.Unwrap(err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	problem := new(Problem)
	if data, err := c.read(response); err != nil || json.Unmarshal(data, problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %s", c.URL, response.Status)
	}
	problem.Status = response.StatusCode
	return nil, problem
}

// Do sends a request once, and returns the body of its answer.
func (c *Client) Do(ctx context.Context, r Request) ([]byte, error) {
	response, err := c.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.read(response)
}

func (c *Client) read(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	if err != nil {
		return nil, &Unreachable{c.URL, err}
	}
	return data, nil
}

// mayPass reports whether the same request may succeed later.
func mayPass(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status == http.StatusTooManyRequests || problem.Status > http.StatusNotImplemented
	}
	return errors.As(err, new(*Unreachable))
}

// post is for requests that are safe to repeat, by their nature or by their key.
func post[T any](ctx context.Context, c *Client, path string, body any, key string) (*T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request := Request{Method: http.MethodPost, Path: path, Body: data}
	if key != "" {
		request.Header = http.Header{"Idempotency-Key": {key}}
	}
	for try := 0; ; try++ {
		answer, err := c.bounded(ctx, request)
		if try < retries && mayPass(err) && sleep(ctx, firstDelay<<try) {
			continue
		}
		reply := new(T)
		if err == nil && len(answer) > 0 {
			err = json.Unmarshal(answer, reply)
		}
		return reply, err
	}
}

// bounded gives up on a connection that has gone silent.
func (c *Client) bounded(ctx context.Context, r Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*longestPoll)
	defer cancel()
	return c.Do(ctx, r)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
