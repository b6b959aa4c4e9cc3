package outbound

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Download is a reply as its bytes.
type Download struct {
	// URL is where the redirects ended.
	URL    *url.URL
	Status int
	Header http.Header
	Data   []byte
}

// Get downloads a page or a file of at most limit bytes.
func Get(ctx context.Context, client *http.Client, address *url.URL, limit int64) (*Download, *tool.Failure) {
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{
		"User-Agent": defaultAgent, "Accept": {"text/html, application/pdf, text/*;q=0.9, */*;q=0.8"},
	}}
	response, failure := open(ctx, client, request, false)
	if failure != nil {
		// An error page is markup that explains nothing.
		failure.Body = tool.Result{Status: failure.Body.Status}
		return nil, failure
	}
	return Receive(ctx, response, limit)
}

// Receive reads and closes a reply of at most limit bytes.
func Receive(ctx context.Context, response *http.Response, limit int64) (*Download, *tool.Failure) {
	defer response.Body.Close()
	tooLarge := &tool.Failure{
		Code: tool.ResultTooLarge, Message: fmt.Sprintf("the file is larger than the limit of %d MB", limit>>20), Delivery: tool.Answered,
	}
	if response.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return nil, Explain(ctx, err)
	case int64(len(data)) > limit:
		return nil, tooLarge
	}
	return &Download{response.Request.URL, response.StatusCode, response.Header, data}, nil
}
