package tool

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// BrowserAction is what a browser tool does.
type BrowserAction string

// The actions of a browser tool.
const (
	BrowserFetch   BrowserAction = "fetch"
	BrowserSearch  BrowserAction = "search"
	BrowserExtract BrowserAction = "extract"
)

// Browser is the configuration of a tool that reads the web.
type Browser struct {
	Action BrowserAction `json:"action,omitzero" enum:"fetch,search,extract" doc:"fetch unless set."`
	Domains
	Render               bool              `json:"render,omitzero" doc:"Run the page's scripts first, in a Chromium on the server's PATH."`
	AllowListedAddresses bool              `json:"allow_listed_addresses,omitzero" doc:"Let the model reach what the operator admitted with --allow-address."`
	Search               *WebSearch        `json:"search,omitzero" doc:"For search. The key goes in the tool's auth."`
	Fields               map[string]string `json:"fields,omitempty" doc:"For extract: names and their CSS selectors. The model may add its own."`
}

// Domains limits which sites are read and found. An entry covers its subdomains too.
type Domains struct {
	Allow []string `json:"allow_domains,omitempty" doc:"Any domain unless set."`
	Deny  []string `json:"deny_domains,omitempty" doc:"Wins over allow_domains."`
}

// SearchProvider is a web search back end.
type SearchProvider string

// The search back ends.
const (
	SearXNG SearchProvider = "searxng"
	Brave   SearchProvider = "brave"
	Tavily  SearchProvider = "tavily"
)

// WebSearch says who searches the web.
type WebSearch struct {
	Provider   SearchProvider `json:"provider" enum:"searxng,brave,tavily"`
	URL        string         `json:"url,omitzero" doc:"The base URL; required for SearXNG."`
	MaxResults int            `json:"max_results,omitzero" doc:"1 to 20; 5 unless set."`
}

// Address is the base URL.
func (s *WebSearch) Address() string {
	return cmp.Or(s.URL, map[SearchProvider]string{Brave: "https://api.search.brave.com", Tavily: "https://api.tavily.com"}[s.Provider])
}

// Check reports mistakes.
func (s *WebSearch) Check() error {
	var faults fault.Fields
	if !slices.Contains([]SearchProvider{SearXNG, Brave, Tavily}, s.Provider) {
		faults.Add("provider", "must be searxng, brave or tavily")
	} else if !isURL(s.Address()) || strings.ContainsAny(s.URL, "?#") {
		faults.Add("url", "must be the search server's base URL, such as https://search.example.com")
	}
	faults.Nest("max_results", CheckMaxResults(s.MaxResults))
	return faults.Err()
}

const maxDomains = 1000

// Check writes each entry as hosts are compared, and reports those that are no domain.
func (d *Domains) Check() error {
	var faults fault.Fields
	check := func(field string, entries []string) {
		if len(entries) > maxDomains {
			faults.Add(field, "has more than the limit of %d entries", maxDomains)
			return
		}
		for i, entry := range entries {
			if entries[i] = canonicalDomain(strings.TrimPrefix(strings.TrimSpace(entry), "*.")); entries[i] == "" {
				faults.Add(fault.Index(field, i), "must be a domain such as example.com, with no scheme, port or path")
			}
		}
	}
	check("allow_domains", d.Allow)
	check("deny_domains", d.Deny)
	return faults.Err()
}

// domainNames maps names as a lookup does, but takes the underscores that real hosts have.
var domainNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// canonicalDomain is empty for what is neither a name nor an IP address.
func canonicalDomain(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	name, err := domainNames.ToASCII(host)
	if err != nil || strings.ContainsAny(name, "/:*?#@, ") {
		return ""
	}
	return strings.Trim(name, ".")
}

// Admit reports whether the lists let a host be read.
func (d Domains) Admit(host string) bool {
	host = canonicalDomain(host)
	covers := func(domain string) bool { return host == domain || strings.HasSuffix(host, "."+domain) }
	return host != "" && !slices.ContainsFunc(d.Deny, covers) && (len(d.Allow) == 0 || slices.ContainsFunc(d.Allow, covers))
}

const urlProperty = `"url":{"type":"string","maxLength":8000,"description":"The page's full address, starting with https://."}`

var browserDefaults = map[BrowserAction]defaults{
	BrowserFetch: {
		description: "Reads a web page or a PDF, and returns it as Markdown with its links.",
		input:       `{"type":"object","properties":{` + urlProperty + `},"required":["url"]}`,
		widget:      Widget{Icon: "globe", Status: "Reading the page"},
	},
	BrowserSearch: {
		description: "Searches the web, and returns the title, address and a snippet of each result.",
		input:       fmt.Sprintf(queryInput, 400),
		widget:      Widget{Icon: "search", Status: "Searching the web"},
	},
	BrowserExtract: {
		description: "Takes data from a web page: named fields by CSS selector, its tables and its JSON-LD.",
		input: `{"type":"object","properties":{` + urlProperty + `,"fields":{"type":"array","maxItems":50,"items":{"type":"object","properties":{
			"name":{"type":"string"},
			"selector":{"type":"string","maxLength":500,"description":"A CSS selector. End it with @name for an attribute, as in a.next@href."}
		},"required":["name","selector"]}}},"required":["url"]}`,
		widget: Widget{Icon: "globe", Status: "Reading the page"},
	},
}

func (b *Browser) check(d *Definition) error {
	var faults fault.Fields
	b.Action = cmp.Or(b.Action, BrowserFetch)
	if err := fault.OneOf(b.Action, BrowserFetch, BrowserSearch, BrowserExtract); err != nil {
		return fault.Under("browser.action", err)
	}
	faults.Nest("browser", b.Check())
	if len(b.Fields) > 0 && b.Action != BrowserExtract {
		faults.Add("browser.fields", "belongs to the action extract")
	}
	switch searches := b.Action == BrowserSearch; {
	case searches != (b.Search != nil):
		faults.Add("browser.search", "is required for the action search, and belongs to no other")
	case !searches && d.Auth.IsSet():
		faults.Add("auth", "the model picks the URL, so it could send a credential anywhere")
	case !searches:
	case b.Render:
		faults.Add("browser.render", "belongs to the actions fetch and extract")
	default:
		faults.Nest("browser.search", b.Search.Check())
		if (b.Search.Provider == Brave || b.Search.Provider == Tavily) && !d.Auth.IsSet() {
			faults.Add("auth", "%s needs its key, as {type: api_key, key: …}", b.Search.Provider)
		}
	}
	return faults.Err()
}

func (b *Browser) address() (field, url string) {
	switch {
	case b.Search == nil:
		return "", ""
	case b.Search.URL == "":
		return "", b.Search.Address()
	}
	return "browser.search.url", b.Search.URL
}

func (*Browser) secrets() []meta.Secret       { return nil }
func (*Browser) references() []meta.Reference { return nil }

func (b *Browser) defaults() defaults {
	given := browserDefaults[b.Action]
	given.labels = []string{Untrusted}
	return given
}

func (b *Browser) traits() Traits {
	if b.Action == BrowserSearch {
		return Traits{Public: true}
	}
	return Traits{Public: true, AddressInput: "url"}
}
