package mcpimport

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const registryTimeout = 20 * time.Second

// Registry is a service with the MCP Registry's API. Its entries are anybody's, and untrusted.
type Registry struct {
	Guard *outbound.Guard
	// URL is empty when the operator has switched searching off.
	URL string
}

// Registered is a remote server that a registry lists.
type Registered struct {
	Name        string `json:"name" doc:"Its name in the registry, which begins with its publisher's."`
	Title       string `json:"title,omitzero"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Text        string `json:"text" doc:"What to import to add it."`
}

// RegistryPage is a page of a search.
type RegistryPage struct {
	Items      []Registered `json:"items"`
	NextCursor string       `json:"next_cursor,omitzero"`
	Off        bool         `json:"off,omitzero" doc:"The operator has switched the registry off."`
}

type published struct {
	Server struct {
		Name        string   `json:"name"`
		Title       string   `json:"title"`
		Description string   `json:"description"`
		Remotes     []remote `json:"remotes"`
	} `json:"server"`
	Meta struct {
		Official struct {
			Status string `json:"status"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

type remote struct {
	Type      string             `json:"type"`
	URL       string             `json:"url"`
	Headers   []setting          `json:"headers"`
	Variables map[string]setting `json:"variables"`
}

type setting struct {
	Name        string             `json:"name"`
	Description string             `json:"description"`
	Value       string             `json:"value"`
	Default     string             `json:"default"`
	Variables   map[string]setting `json:"variables"`
}

// Search lists the latest versions of the remote servers whose names hold a word.
func (r Registry) Search(ctx context.Context, organisation, word, cursor string) (found RegistryPage, _ error) {
	if r.URL == "" {
		return RegistryPage{Off: true}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, registryTimeout)
	defer cancel()
	query := url.Values{"search": {word}, "version": {"latest"}, "limit": {"100"}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(r.URL, "/")+"/v0.1/servers?"+query.Encode(), nil)
	if err != nil {
		return found, err
	}
	reply, failure := outbound.Exchange(r.Guard.Client(organisation), request, false)
	if failure != nil {
		return found, fault.Unavailable.New("the registry could not be searched: %s", failure.Message)
	}
	var page struct {
		Servers  []jsonvalue.Raw `json:"servers"`
		Metadata struct {
			Next string `json:"nextCursor"`
		} `json:"metadata"`
	}
	if jsonvalue.Load(reply.Content, &page) != nil {
		return found, fault.Unavailable.New("the registry's answer is not a list of servers")
	}
	for _, item := range page.Servers {
		var p published
		if jsonvalue.Load(item, &p) == nil && len(p.Server.Remotes) > 0 && cmp.Or(p.Meta.Official.Status, "active") == "active" {
			found.Items = append(found.Items, p.registered())
		}
	}
	found.NextCursor = page.Metadata.Next
	return found, nil
}

var blank = regexp.MustCompile(`\$?\{([\w.-]+)}`)

// registered writes the server as VS Code would keep it, with an input for each blank.
func (p published) registered() Registered {
	remotes := p.Server.Remotes
	chosen := remotes[max(0, slices.IndexFunc(remotes, func(r remote) bool { return r.Type == "streamable-http" }))]
	var inputs []input
	ask := func(text string, variables map[string]setting, hint string) string {
		return blank.ReplaceAllStringFunc(text, func(match string) string {
			name := blank.FindStringSubmatch(match)[1]
			if fixed := cmp.Or(variables[name].Value, variables[name].Default); fixed != "" {
				return fixed
			}
			inputs = append(inputs, input{name, cmp.Or(variables[name].Description, hint)})
			return "${input:" + name + "}"
		})
	}
	server := entry{URL: ask(chosen.URL, chosen.Variables, ""), Headers: map[string]tool.Scalar{}}
	for _, header := range chosen.Headers {
		server.Headers[header.Name] = tool.Scalar(ask(cmp.Or(header.Value, header.Default, "{"+header.Name+"}"), header.Variables,
			header.Description))
	}
	text := jsonvalue.Encode(jsonvalue.Object{"servers": map[string]entry{shortName(p.Server.Name): server}, "inputs": inputs})
	return Registered{p.Server.Name, p.Server.Title, p.Server.Description, chosen.URL, string(text)}
}

// shortName is notes for com.example/notes, and example for com.example/mcp.
func shortName(registered string) string {
	publisher, name, _ := strings.Cut(registered, "/")
	words := slices.DeleteFunc(strings.Split(name, "-"), func(word string) bool { return word == "mcp" || word == "server" })
	return cmp.Or(strings.Join(words, "-"), publisher[strings.LastIndexByte(publisher, '.')+1:])
}
