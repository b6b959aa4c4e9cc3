package http

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
)

// request reads what a reply says outside its body.
type request struct {
	*outbound.Request
	pages pager
	// graphQL is set when the reply's errors are to be read here, as the tool has no error_when.
	graphQL bool
	paging  *paging
	// origins are those of the connection, to which a next page may lead too.
	origins      []string
	shownHeaders []string
	forFact      bool
}

func (r *request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	if r.paging != nil {
		return r.sendPages(ctx)
	}
	result, response, failure := r.sendOne(ctx, r.Request)
	if failure == nil && len(response.Header["Link"]) > 0 {
		if next := nextLink(response); next != nil {
			result.Notes = append(result.Notes, r.pages.more(response, &page{address: next}))
		}
	}
	return result, failure
}

func (r *request) sendOne(ctx context.Context, asked *outbound.Request) (tool.Result, *http.Response, *tool.Failure) {
	result, response, failure := asked.Do(ctx)
	if refusal := refusedSignIn(response); refusal != nil {
		return tool.Result{}, response, refusal
	}
	if failure == nil && r.graphQL {
		failure = readGraphQL(&result)
	}
	if failure != nil {
		if body := &failure.Body; isPage(response) && !body.JSON {
			body.Content = fmt.Appendf(nil, "%.500s", extract.Plain(string(body.Content[:min(len(body.Content), maxErrorPage)])))
		}
		return tool.Result{}, response, failure
	}
	if len(result.Media) > 0 && !r.forFact {
		result.Content = nil // the file's description takes its place
	}
	for _, note := range []string{r.redirectNote(response), statusNote(response), headerNote(response, result, r.shownHeaders)} {
		if note != "" {
			result.Notes = append(result.Notes, strings.ToValidUTF8(note, "\uFFFD"))
		}
	}
	return result, response, nil
}

// maxErrorPage is how much of an error's HTML is read for its text.
const maxErrorPage = 256 << 10

func isPage(response *http.Response) bool {
	return response != nil && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
}

// refusedSignIn catches Atlassian's products, which carry on as an anonymous user when a credential is wrong.
func refusedSignIn(response *http.Response) *tool.Failure {
	if response == nil {
		return nil
	}
	reason := strings.Join(response.Header.Values("X-Seraph-Loginreason"), ",")
	if !strings.Contains(reason, "AUTHENTICATED_FAILED") && !strings.Contains(reason, "AUTHENTICATION_DENIED") {
		return nil
	}
	failure := &tool.Failure{
		Code: tool.ConnectionRequired, Message: "the upstream refused the credential, and answered as to an anonymous user; it must be renewed",
		Body: tool.Result{Status: http.StatusUnauthorized}, Delivery: tool.Answered,
	}
	if response.StatusCode/100 == 4 || response.Request.Method == http.MethodGet && response.Request.Response == nil {
		failure.Delivery = tool.Rejected
	}
	return failure
}

// redirectNote keeps the page that a redirect led to from passing for the answer itself.
func (r *request) redirectNote(response *http.Response) string {
	hop := response.Request.Response
	if hop == nil || !isPage(response) && (!r.Write || !outbound.PointedAt(response)) {
		return ""
	}
	return fmt.Sprintf("The upstream redirected (HTTP %d) to %.300s, and this is the reply from there.",
		hop.StatusCode, outbound.Shown(response.Request.URL))
}

var contentRange = regexp.MustCompile(`(\d+)-(\d+)/(\d+)$`)

// statusNote is for the successes that are not whole, or not yet done.
func statusNote(response *http.Response) string {
	span := response.Header.Get("Content-Range")
	partial := response.StatusCode == http.StatusPartialContent
	if bounds := contentRange.FindStringSubmatch(span); bounds != nil {
		last, _ := strconv.Atoi(bounds[2])
		total, _ := strconv.Atoi(bounds[3])
		partial = bounds[1] != "0" || last+1 < total
	}
	switch {
	case partial:
		return fmt.Sprintf("This is only a part of the whole (Content-Range: %.100s).", span)
	case response.StatusCode == http.StatusAccepted:
		return "The upstream has accepted the request (HTTP 202), but has not finished it, and it may still fail."
	case response.StatusCode == http.StatusMultiStatus:
		return "Each part of the request has a status of its own (HTTP 207), and some may have failed."
	}
	return ""
}

// headerNote gives the standard headers that are an answer which the body does not hold, and those that the tool shows.
func headerNote(response *http.Response, result tool.Result, shown []string) string {
	var names []string
	switch method := response.Request.Method; {
	case method == http.MethodHead:
		names = []string{"Content-Type", "Content-Length", "Content-Disposition", "Last-Modified", "ETag", "Link"}
	case method == http.MethodOptions:
		names = []string{"Allow", "Accept-Patch", "Accept-Post"}
	case response.StatusCode == http.StatusAccepted:
		names = []string{"Content-Location", "Retry-After"}
	case response.ContentLength == 0:
		names = []string{"Content-Location", "ETag", "Link"}
	}
	if address := response.Header.Get("Location"); address != "" && (len(names) > 0 || !holdsID(result.Content, address)) {
		names = append(names, "Location")
	}
	var lines []string
	for _, name := range append(names, shown...) {
		if values := response.Header.Values(name); len(values) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %.2000s", name, strings.Join(values, ", ")))
		}
	}
	return strings.Join(lines, "; ")
}

// holdsID reports whether a body has the last segment of a new thing's address as a word of its own.
func holdsID(body []byte, address string) bool {
	held, _ := regexp.Match(`\b`+regexp.QuoteMeta(path.Base(address))+`\b`, body)
	return held
}
