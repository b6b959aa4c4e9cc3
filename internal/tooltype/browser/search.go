package browser

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const braveWords = 50

// searcher is also each call's request.
type searcher struct {
	outbound.Request
	config *tool.Browser
}

func newSearcher(client *http.Client, config *tool.Browser) (tool.Executor, error) {
	base, err := outbound.ParseURL(strings.TrimSuffix(strings.TrimRight(config.Search.Address(), "/"), "/search"))
	if err != nil {
		return nil, fault.Under("browser.search.url", err)
	}
	return searcher{outbound.Request{Client: client, Method: http.MethodGet, URL: *base}, config}, nil
}

func (searcher) Needs() tool.Needs { return tool.Needs{} }

func (s searcher) limit() int { return cmp.Or(s.config.Search.MaxResults, tool.DefaultResults) }

func (s searcher) Prepare(invocation tool.Invocation) (tool.Request, error) {
	query, _ := invocation.Arguments["query"].(string)
	count := s.limit()
	if len(s.config.Allow)+len(s.config.Deny) > 0 {
		count = tool.MaxResults // some will be dropped
	}
	s.Credential, s.Headers = invocation.Credential, []tool.Header{{Name: "Accept", Value: "application/json"}}
	switch s.config.Search.Provider {
	case tool.SearXNG:
		s.URL.Path, s.URL.RawQuery = s.URL.Path+"/search", url.Values{"q": {query}, "format": {"json"}}.Encode()
	case tool.Brave:
		words := strings.Fields(query)
		s.URL.Path += "/res/v1/web/search"
		s.URL.RawQuery = url.Values{
			"q": {strings.Join(words[:min(len(words), braveWords)], " ")}, "count": {strconv.Itoa(count)}, "text_decorations": {"false"},
		}.Encode()
		s.Credential = tool.Credential{Name: "X-Subscription-Token", Secret: s.Credential.Secret}
	case tool.Tavily:
		s.Method, s.URL.Path = http.MethodPost, s.URL.Path+"/search"
		s.Headers = append(s.Headers, tool.Header{Name: "Content-Type", Value: "application/json"})
		s.Body = jsonvalue.Encode(struct {
			Query   string   `json:"query"`
			Count   int      `json:"max_results"`
			Domains []string `json:"include_domains,omitempty"`
		}{query, count, s.config.Allow})
		s.Credential = tool.Credential{Name: "Authorization", Prefix: "Bearer ", Secret: s.Credential.Secret}
	}
	return &s, nil
}

type hit struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Content     string `json:"content"`
	Description string `json:"description"`
}

type searchResult struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

func (s *searcher) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	reply, failure := s.Request.Send(ctx)
	if failure != nil {
		if s.config.Search.Provider == tool.SearXNG && failure.Body.Status == http.StatusForbidden {
			failure.Message, failure.Body.Content = failure.Message+"; add json to search.formats in SearXNG's settings.yml", nil
		}
		return reply, failure
	}
	var answer struct {
		Results []hit `json:"results"`
		Web     struct {
			Results []hit `json:"results"`
		} `json:"web"`
		Unresponsive []jsonvalue.Raw `json:"unresponsive_engines"`
	}
	// Only Brave leaves the list out when it has found nothing.
	if jsonvalue.Load(reply.Content, &answer) != nil || answer.Results == nil && s.config.Search.Provider != tool.Brave {
		return tool.Result{}, &tool.Failure{
			Code: tool.UpstreamError, Message: "the search server's reply is not a list of results", Delivery: tool.Answered,
		}
	}
	if len(answer.Results) == 0 && len(answer.Unresponsive) > 0 {
		return tool.Result{}, &tool.Failure{
			Code: tool.UpstreamError, Message: "nothing was found, and some of SearXNG's engines did not answer",
			Body: tool.Result{Content: jsonvalue.Encode(answer.Unresponsive), JSON: true}, Delivery: tool.Answered, Transient: true,
		}
	}
	results := []searchResult{}
	for _, h := range slices.Concat(answer.Results, answer.Web.Results) {
		if address, err := outbound.ParseURL(h.URL); err == nil && s.config.Admit(address.Hostname()) && len(results) < s.limit() {
			results = append(results, searchResult{h.Title, h.URL, cmp.Or(h.Content, extract.Plain(h.Description))})
		}
	}
	reply.Content = jsonvalue.Encode(map[string][]searchResult{"results": results})
	return reply, nil
}
