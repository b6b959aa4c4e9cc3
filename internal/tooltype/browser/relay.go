package browser

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	fetchdomain "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Limits of what one page may load.
const (
	maxRequests = 300
	maxLoaded   = 50 << 20
	maxAtOnce   = 8
)

// unread are the kinds of resource that add no text.
var unread = []network.ResourceType{
	network.ResourceTypeImage, network.ResourceTypeMedia, network.ResourceTypeFont, network.ResourceTypePing,
}

// relay makes a page's requests for it, through the guarded client.
type relay struct {
	client *http.Client
	turns  chan struct{}

	mu sync.Mutex
	// first answers the first request, which has been made already.
	first                    *outbound.Download
	requests, active, loaded int
	last                     time.Time
	failed                   *tool.Failure
}

func newRelay(client *http.Client, first *outbound.Download) *relay {
	// Chromium follows redirects itself, so that it knows each document's origin.
	return &relay{client: outbound.WithoutRedirects(client), first: first, turns: make(chan struct{}, maxAtOnce), last: time.Now()}
}

// idle is how long there has been no request under way.
func (r *relay) idle() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.active > 0 {
		return 0
	}
	return time.Since(r.last)
}

// refusal is why the latest document failed to load, if one did.
func (r *relay) refusal() *tool.Failure {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failed
}

func (r *relay) start(tab context.Context, paused *fetchdomain.EventRequestPaused) {
	r.mu.Lock()
	defer r.mu.Unlock()
	got := r.first
	r.first, r.active = nil, r.active+1
	go func() {
		var failure *tool.Failure
		if got == nil && !slices.Contains(unread, paused.ResourceType) {
			got, failure = r.load(tab, paused.Request)
		}
		r.mu.Lock()
		if failure != nil && paused.ResourceType == network.ResourceTypeDocument {
			r.failed = failure
		}
		r.mu.Unlock()
		answer(tab, paused.RequestID, got)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.active, r.last = r.active-1, time.Now()
	}()
}

// spend reports whether the page is still within its limits.
func (r *relay) spend(requests, loaded int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests, r.loaded = r.requests+requests, r.loaded+loaded
	return r.requests <= maxRequests && r.loaded <= maxLoaded
}

func (r *relay) load(ctx context.Context, asked *network.Request) (*outbound.Download, *tool.Failure) {
	r.turns <- struct{}{}
	defer func() { <-r.turns }()
	if !r.spend(1, 0) {
		return nil, &tool.Failure{
			Code: tool.ResultTooLarge, Message: fmt.Sprintf("the page went over the limit of %d requests or %d MB", maxRequests, maxLoaded>>20),
		}
	}
	var body bytes.Buffer
	for _, entry := range asked.PostDataEntries {
		body.Write(entry.Bytes)
	}
	request, err := http.NewRequestWithContext(ctx, asked.Method, asked.URL, &body)
	if err != nil {
		return nil, outbound.Explain(ctx, err)
	}
	for name, value := range asked.Headers {
		if outbound.CheckHeader(name) == nil {
			request.Header.Set(name, fmt.Sprint(value))
		}
	}
	request.Header.Del("Accept-Encoding") // the client then unpacks the reply
	response, err := r.client.Do(request)
	if err != nil {
		return nil, outbound.Explain(ctx, err)
	}
	got, failure := outbound.Receive(ctx, response, outbound.MaxReply)
	if got != nil {
		r.spend(0, len(got.Data))
	}
	return got, failure
}

// answer fails the request when there is no reply. An error here means that the page has moved on.
func answer(tab context.Context, requestID fetchdomain.RequestID, got *outbound.Download) {
	if got == nil {
		_, _ = chromedp.Call(tab, fetchdomain.FailRequest, fetchdomain.FailRequestParams{
			RequestID: requestID, ErrorReason: network.ErrorReasonBlockedByClient,
		})
		return
	}
	reply := fetchdomain.FulfillRequestParams{RequestID: requestID, ResponseCode: int64(got.Status), ResponsePhrase: "-", Body: got.Data}
	for name, values := range got.Header {
		for _, value := range values {
			reply.ResponseHeaders = append(reply.ResponseHeaders, &fetchdomain.HeaderEntry{Name: name, Value: value})
		}
	}
	_, _ = chromedp.Call(tab, fetchdomain.FulfillRequest, reply)
}
