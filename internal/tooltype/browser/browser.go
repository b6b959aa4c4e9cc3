// Package browser is the tool type that reads and searches the web.
package browser

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Compiler returns the compiler of browser tools.
func Compiler(guard *outbound.Guard) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		config := definition.Browser
		if config.Action == tool.BrowserSearch {
			return newSearcher(guard.Client(organisation), config)
		}
		client := guard.PublicClient()
		if config.AllowListedAddresses {
			client = guard.Client(organisation)
		}
		fields, err := ownFields(config.Fields)
		return &reader{Browser: config, client: withinDomains(client, config.Domains), fields: fields}, err
	}
}

// withinDomains holds every request, a redirect's too, against the lists.
func withinDomains(client *http.Client, domains tool.Domains) *http.Client {
	listed := *client
	listed.Transport = listedTransport{client.Transport, domains}
	return &listed
}

type listedTransport struct {
	next    http.RoundTripper
	domains tool.Domains
}

func (t listedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := admit(t.domains, request.URL); err != nil {
		return nil, err
	}
	return t.next.RoundTrip(request)
}

func admit(domains tool.Domains, address *url.URL) error {
	if address.Host == "" || domains.Admit(address.Hostname()) {
		return nil
	}
	return tool.OutboundAddressRefused.Errorf("this tool's allow_domains and deny_domains do not let it read %.100s", address.Hostname())
}

// reader fetches pages, or extracts from them.
type reader struct {
	*tool.Browser
	client *http.Client
	fields []field
}

func (*reader) Needs() tool.Needs { return tool.Needs{} }

func (r *reader) Prepare(invocation tool.Invocation) (tool.Request, error) {
	var asked struct {
		URL    string  `json:"url"`
		Fields []field `json:"fields"`
	}
	if err := jsonvalue.Load(jsonvalue.Encode(invocation.Arguments), &asked); err != nil {
		return nil, err
	}
	address, err := outbound.ParseURL(strings.TrimSpace(asked.URL))
	if err != nil {
		return nil, err
	}
	if address.User != nil {
		return nil, errors.New("url cannot hold a user name or password")
	}
	for i := range asked.Fields {
		if err := asked.Fields[i].compile(); err != nil {
			return nil, err
		}
	}
	return &visit{r, address, asked.Fields}, admit(r.Domains, address)
}

// visit is one call on one page.
type visit struct {
	*reader
	address *url.URL
	asked   []field
}

func (v *visit) Preview() tool.Preview {
	preview := tool.Preview{Method: http.MethodGet, URL: v.address.String()}
	if len(v.asked) > 0 {
		preview.Body = string(jsonvalue.Encode(v.asked))
	}
	return preview
}

func (v *visit) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	got, failure := outbound.Get(ctx, v.client, v.address, outbound.MaxReply)
	if failure != nil {
		return tool.Result{}, failure
	}
	file := extract.File{Name: path.Base(got.URL.Path), ContentType: got.Header.Get("Content-Type"), URL: got.URL, Data: got.Data}
	if v.Render && file.Format() == extract.HTML {
		if file, failure = render(ctx, v.client, got); failure != nil {
			return tool.Result{}, failure
		}
	}
	read := fetch
	if v.Action == tool.BrowserExtract {
		read = v.extract
	}
	result, err := read(ctx, file)
	switch {
	case err != nil && ctx.Err() != nil:
		return result, outbound.Explain(ctx, err)
	case err != nil:
		return result, &tool.Failure{Code: tool.UpstreamError, Message: "the page cannot be read: " + err.Error(), Delivery: tool.Answered}
	case len(result.Content) > outbound.MaxReply:
		return tool.Result{}, &tool.Failure{Code: tool.ResultTooLarge, Message: errTooMuch.Error(), Delivery: tool.Answered}
	}
	result.Status = got.Status
	return result, nil
}

var errTooMuch = errors.New("it gives more than the limit of 10 MB of text")

func parse(file extract.File) (*extract.Page, error) {
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	return extract.ParsePage(text, file.URL)
}
