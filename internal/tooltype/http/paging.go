package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	defaultPages = 10
	maxPages     = 100
)

// paging follows a list through its pages.
type paging struct {
	tool.Paging
	// next is nil for the Link header.
	next  *rule.Program
	items []string
	// inBody is set when the cursor is a member of the body.
	inBody bool
}

var itemsPath = regexp.MustCompile(`^result(\.[^.\s\[\]()]+)*$`)

func (e *executor) compilePaging(settings tool.Paging) (err error) {
	settings.Items, settings.MaxPages = cmp.Or(settings.Items, "result"), cmp.Or(settings.MaxPages, defaultPages)
	p := &paging{Paging: settings, items: strings.Split(settings.Items, ".")[1:]}
	inQuery := slices.ContainsFunc(e.query.parameters, func(q parameter) bool { return q.name == p.Parameter })
	p.inBody = p.Parameter != "" && !inQuery && e.body.format == formatJSON && (e.body.document != nil || e.body.takesUnused)
	switch e.paging = p; {
	case e.write:
		return errors.New("is for reads; if this request changes nothing, give the tool the safety safe_read")
	case !itemsPath.MatchString(p.Items):
		return fault.At("items", "must be result, or result and keys joined by dots, such as result.orders")
	case p.MaxPages < 1 || p.MaxPages > maxPages:
		return fault.At("max_pages", "must be between 1 and %d", maxPages)
	case p.Next == "link" && p.Parameter != "":
		return fault.At("parameter", "takes a cursor, and a Link header gives a whole address")
	case p.Next != "link":
		p.next, err = (rule.WithResult | rule.WithHeaders).Value(p.Next)
	}
	return fault.Under("next", err)
}

// page is where the next one is: an address, or a cursor for the body.
type page struct {
	address *url.URL
	cursor  jsonvalue.Value
}

// after returns nil after the last page.
func (p *paging) after(response *http.Response, reply jsonvalue.Value) (*page, error) {
	if p.next == nil {
		if address := nextLink(response); address != nil {
			return &page{address: address}, nil
		}
		return nil, nil
	}
	headers := jsonvalue.Object{}
	for name, values := range response.Header {
		headers[name], headers[strings.ToLower(name)] = values[0], values[0]
	}
	value, _, err := p.next.Value(&rule.Variables{Result: reply, Headers: headers})
	_, missing := errors.AsType[rule.Missing](err)
	switch address := *response.Request.URL; {
	case missing, err == nil && (value == nil || value == "" || value == false):
		return nil, nil
	case err != nil:
		return nil, err
	case p.inBody:
		return &page{cursor: value}, nil
	case p.Parameter != "":
		address.RawQuery = strings.TrimPrefix(without(address.RawQuery, p.Parameter)+"&"+
			outbound.Escape(p.Parameter)+"="+outbound.Escape(template.Text(value)), "&")
		return &page{address: &address}, nil
	default:
		next, err := address.Parse(template.Text(value))
		if err != nil {
			return nil, errors.New("it is no address; if it is a cursor, name its parameter")
		}
		return &page{address: next}, nil
	}
}

// without takes parameters out of a query, and leaves the others as they are written.
func without(query string, names ...string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return pair == "" || slices.Contains(names, unescapeLiteral(name))
	}), "&")
}

// withCursor returns a JSON body that asks for another page.
func (p *paging) withCursor(body []byte, cursor jsonvalue.Value) ([]byte, error) {
	members, err := jsonvalue.ParseObject(body)
	return jsonvalue.Encode(put(members, strings.Split(p.Parameter, "."), cursor)), err
}

func put(into jsonvalue.Value, path []string, value jsonvalue.Value) jsonvalue.Value {
	if len(path) == 0 {
		return value
	}
	members, ok := into.(jsonvalue.Object)
	if !ok {
		members = jsonvalue.Object{}
	}
	members[path[0]] = put(members[path[0]], path[1:], value)
	return members
}

func pagingFailure(format string, args ...any) *tool.Failure {
	return &tool.Failure{Code: tool.UpstreamError, Message: fmt.Sprintf(format, args...), Delivery: tool.Answered}
}

// sendPages returns the last page that it got, with the items of all. If a page fails, so does the call.
func (r *request) sendPages(ctx context.Context) (tool.Result, *tool.Failure) {
	var items jsonvalue.Array
	p, asked, size := r.paging, *r.Request, 0
	for count := 1; ; count++ {
		result, response, failure := r.sendOne(ctx, &asked)
		if failure != nil {
			return tool.Result{}, failure
		}
		reply, err := jsonvalue.Parse(result.Content)
		list, isList := jsonvalue.At(reply, p.items...).(jsonvalue.Array)
		if count > 1 && (err != nil || !isList && jsonvalue.At(reply, p.items...) != nil) {
			return tool.Result{}, pagingFailure("page %d has no list at %s", count, p.Items)
		}
		next, err := p.after(response, reply)
		switch items, size = append(items, list...), size+len(result.Content); {
		case err != nil && isList:
			return tool.Result{}, pagingFailure("the next page could not be worked out: %v", err)
		case next != nil && !isList && count == 1:
			return tool.Result{}, pagingFailure("the reply has a next page, but no list at %s", p.Items)
		case next != nil && count < p.MaxPages && size < outbound.MaxReply/2 && r.turnTo(&asked, next):
			continue
		case count > 1:
			result.Content = jsonvalue.Encode(put(reply, p.items, items))
		}
		if next != nil {
			result.Notes = append(result.Notes, r.pages.more(response, next))
		}
		return result, nil
	}
}

// turnTo changes a request into that for the next page, unless that is the same page or on a host that the tool may not call.
func (r *request) turnTo(asked *outbound.Request, next *page) bool {
	if next.address == nil {
		body, err := r.paging.withCursor(asked.Body, next.cursor)
		same := string(body) == string(asked.Body)
		if len(asked.Body) == 0 {
			asked.Headers = append(slices.Clip(asked.Headers), tool.Header{Name: "Content-Type", Value: "application/json"})
		}
		asked.Body = body
		return err == nil && !same
	}
	address, origin := r.pages.bare(next.address), tool.Origin(next.address.String())
	if address.User != nil || origin != tool.Origin(r.URL.String()) && !slices.Contains(r.origins, origin) ||
		address.String() == asked.URL.String() {
		return false
	}
	asked.URL = *address
	return true
}
