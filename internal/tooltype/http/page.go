package http

import (
	"encoding/base32"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// nextPage is the input with which a read asks for the page that a Link header named.
const nextPage = "_next_page"

// maxLink is the longest address that a model is given a token for.
const maxLink = 4096

var tokens = base32.StdEncoding.WithPadding(base32.NoPadding)

// pager hands out the address of a next page sealed, so that a model can neither read the claims and
// bound inputs in it nor write an address of its own.
type pager struct {
	// box is nil for a write, which is not to be sent again.
	box *seal.Box
	// first is the request that the other arguments make. A token is good with no other.
	first outbound.Request
}

// bookmark is a page's path and query, less the start that it has in common with those of the first.
type bookmark struct {
	Common int    `json:"n"`
	Rest   string `json:"s"`
	// Cursor is for the body.
	Cursor jsonvalue.Raw `json:"c,omitzero"`
}

func (p pager) scope() string { return tool.Digest(string(jsonvalue.Encode(p.first.Preview()))) }

// open returns the page that a token stands for. It is always of the tool's own origin.
func (p pager) open(token jsonvalue.Value) (*page, error) {
	text, _ := token.(string)
	sealed, _ := tokens.DecodeString(text)
	var mark bookmark
	if seal.Load(p.box, p.scope(), sealed, &mark) != nil {
		return nil, fault.At(nextPage, "must be as the page before gave it, and the other arguments the same as then")
	}
	if mark.Cursor != nil {
		cursor, err := jsonvalue.Parse(mark.Cursor)
		return &page{cursor: cursor}, err
	}
	address, err := url.ParseRequestURI(p.first.URL.RequestURI()[:mark.Common] + mark.Rest)
	if err != nil {
		return nil, err
	}
	address.Scheme, address.Host = p.first.URL.Scheme, p.first.URL.Host
	return &page{address: address}, nil
}

func (p pager) bookmark(address string) bookmark {
	first, common := p.first.URL.RequestURI(), 0
	for common < min(len(first), len(address)) && first[common] == address[common] {
		common++
	}
	return bookmark{Common: common, Rest: address[common:]}
}

// bare is an address without the credentials in its query, which are added again when a request is sent.
func (p pager) bare(address *url.URL) *url.URL {
	var names, pairs []string
	for _, credential := range p.first.Credential.All() {
		if credential.InQuery {
			names = append(names, credential.Name)
		}
	}
	for pair := range strings.SplitSeq(without(address.RawQuery, names...), "&") {
		pairs = append(pairs, escapeLiteral(pair))
	}
	bare := *address
	bare.RawQuery, bare.Fragment = strings.Join(pairs, "&"), ""
	return &bare
}

// more says that there is a next page, how its query differs, and how to get it.
func (p pager) more(response *http.Response, next *page) string {
	note, mark := "There is more: this is not the last page.", bookmark{}
	if next.address == nil {
		mark.Cursor = jsonvalue.Encode(next.cursor)
	} else {
		address, sent := p.bare(next.address), response.Request.URL.Query()
		var changed []string
		for pair := range strings.SplitSeq(address.RawQuery, "&") {
			name, value, _ := strings.Cut(pair, "=")
			if name, value = unescapeLiteral(name), unescapeLiteral(value); pair != "" && !slices.Contains(sent[name], value) {
				changed = append(changed, name+"="+value)
			}
		}
		if mark = p.bookmark(address.RequestURI()); changed != nil {
			note += fmt.Sprintf(" The next has %.500s.", strings.Join(changed, ", "))
		}
	}
	if p.box != nil && len(mark.Rest)+len(mark.Cursor) <= maxLink {
		token := tokens.EncodeToString(p.box.Seal(p.scope(), jsonvalue.Encode(mark)))
		note += fmt.Sprintf(" To get it, call this tool again with the same arguments and %q: %q.", nextPage, token)
	}
	return strings.ToValidUTF8(note, "\uFFFD")
}

var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:[^<"]|"[^"]*")*)`)
	relation  = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))`)
	// Some APIs always name a next page, and say beside it that it is empty.
	noResults = regexp.MustCompile(`(?i);\s*results\s*=\s*"?false`)
)

func nextLink(response *http.Response) *url.URL {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(response.Header.Values("Link"), ","), -1) {
		rel := relation.FindStringSubmatch(link[2])
		if rel == nil || !slices.Contains(strings.Fields(strings.ToLower(rel[1]+rel[2])), "next") || noResults.MatchString(link[2]) {
			continue
		}
		if next, err := response.Request.URL.Parse(link[1]); err == nil {
			return next
		}
	}
	return nil
}
