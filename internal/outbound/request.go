package outbound

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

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
	if c := r.Credential; c.Name != "" && !c.InQuery {
		headers = append(slices.Clip(headers), tool.Header{Name: c.Name, Value: c.Prefix + tool.Mask})
	}
	return tool.Preview{Method: r.Method, URL: r.address(tool.Mask).String(), Headers: headers, Body: string(r.Body)}
}

func (r *Request) address(escapedSecret string) *url.URL {
	address := r.URL
	if c := r.Credential; c.InQuery {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+Escape(c.Name)+"="+Escape(c.Prefix)+escapedSecret, "&")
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
	secret := ""
	if c := r.Credential; c.InQuery {
		ctx, secret = WithQuerySecrets(ctx, c.Secret), Escape(c.Secret)
	} else if c.Name != "" {
		request.Header.Set(c.Name, c.Prefix+c.Secret)
	}
	request.URL = r.address(secret)
	if len(r.Body) > 0 {
		request.ContentLength = int64(len(r.Body))
		request.Body, _ = r.open()
		request.GetBody = r.open
	}
	return exchange(doubting(ctx, r.Write && !r.RedirectsOnSuccess), r.Client, &request, r.Write)
}

func (r *Request) open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
