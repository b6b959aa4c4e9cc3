package outbound

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Request is a [tool.Request] over HTTP. It keeps the credential apart until the moment of sending.
type Request struct {
	Client     *http.Client
	Method     string
	URL        url.URL
	Headers    []tool.Header
	Body       []byte
	Credential tool.Credential
	Write      bool
	// RedirectsOnSuccess has a write follow a 302, which otherwise leaves its outcome unknown.
	RedirectsOnSuccess bool
}

// Escape percent-encodes all but letters, digits and -._~, which is right in a path and in a query.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// Preview implements [tool.Request].
func (r *Request) Preview() tool.Preview {
	headers := r.Headers
	for _, c := range r.Credential.All() {
		if !c.InQuery {
			headers = append(slices.Clip(headers), tool.Header{Name: c.Name, Value: c.Prefix + tool.Mask})
		}
	}
	address := r.address(func(string) string { return tool.Mask })
	body := string(r.Body)
	if !utf8.ValidString(body) {
		body = fmt.Sprintf("(%d bytes that are not text, with the digest %s)", len(body), tool.Digest(body))
	}
	return tool.Preview{Method: r.Method, URL: address.String(), Headers: headers, Body: body}
}

func (r *Request) address(write func(secret string) string) *url.URL {
	address := r.URL
	for _, c := range r.Credential.All() {
		if c.InQuery {
			address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+Escape(c.Name)+"="+Escape(c.Prefix)+write(c.Secret), "&")
		}
	}
	return &address
}

var (
	defaultAgent  = []string{"Toolcrib"}
	defaultAccept = []string{"application/json, */*;q=0.8"}
)

// Send implements [tool.Request].
func (r *Request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	result, _, failure := r.Do(ctx)
	return result, failure
}

// Do is Send for a caller that reads the response's headers too. That is nil when there was none.
func (r *Request) Do(ctx context.Context) (tool.Result, *http.Response, *tool.Failure) {
	request := http.Request{Method: r.Method, Header: http.Header{"User-Agent": defaultAgent, "Accept": defaultAccept}}
	for _, header := range r.Headers {
		request.Header.Set(header.Name, header.Value)
	}
	for _, c := range r.Credential.All() {
		if c.InQuery {
			ctx = WithQuerySecrets(ctx, c.Secret)
		} else {
			request.Header.Set(c.Name, c.Prefix+c.Secret)
		}
	}
	request.URL = r.address(Escape)
	if len(r.Body) > 0 {
		request.ContentLength = int64(len(r.Body))
		request.Body, _ = r.open()
		request.GetBody = r.open
	}
	client := r.Client
	if auth := r.Credential.Extras; auth != nil {
		if err := sign(ctx, &request, r.Body, auth); err != nil {
			return tool.Result{}, nil, &tool.Failure{Code: tool.UpstreamError, Message: "the request could not be signed", Delivery: tool.Unsent}
		}
		client = Certified(client, auth, r.URL.String())
	}
	return exchange(doubting(ctx, r.Write && !r.RedirectsOnSuccess), client, &request, r.Write)
}

func (r *Request) open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
