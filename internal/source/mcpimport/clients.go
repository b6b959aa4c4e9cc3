// Package mcpimport turns the server lists of MCP clients, and the entries of an MCP Registry, into servers.
package mcpimport

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Limits of a file. Claude Code keeps its history beside its servers.
const (
	maxBytes   = 16 << 20
	maxNesting = 10_000
	maxServers = 1000
)

// Imported is the servers of a file. [secret:NAME] stands for each variable, as in an export.
type Imported struct {
	Servers   []tool.MCPServer
	Variables []Variable
	// Notes say what could not be taken over.
	Notes []string

	hints map[string]string
}

type servers = map[string]jsonvalue.Raw

// file has the places where Claude Desktop, Claude Code, Cursor and VS Code keep their servers.
type file struct {
	MCPServers servers         `json:"mcpServers"`
	Servers    servers         `json:"servers"`
	Settings   *file           `json:"mcp"`
	Projects   map[string]file `json:"projects"`
	Inputs     []input         `json:"inputs"`
}

type input struct {
	ID          string `json:"id"`
	Description string `json:"description,omitzero"`
}

type entry struct {
	URL       string                 `json:"url"`
	ServerURL string                 `json:"serverUrl,omitzero"`
	Headers   map[string]tool.Scalar `json:"headers,omitempty"`
	Command   string                 `json:"command,omitzero"`
	Args      []tool.Scalar          `json:"args,omitempty"`
	Env       map[string]tool.Scalar `json:"env,omitempty"`
	Disabled  bool                   `json:"disabled,omitzero"`
	EnvFile   string                 `json:"envFile,omitzero"`
	Folder    string                 `json:"cwd,omitzero"`
}

// Read takes JSON with comments and trailing commas, in UTF-8 or UTF-16.
func Read(data []byte) (*Imported, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("is larger than the limit of %d MB", maxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && tooDeep(text) {
		return nil, errors.New("is nested too deeply")
	}
	// A page often shows just the member.
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte(`"`)) {
		text = slices.Concat([]byte("{"), text, []byte("\n}"))
	}
	if err == nil {
		text, err = hujson.Standardize(append(text, '\n'))
	}
	if err != nil {
		// Only the place, as the rest may quote a credential.
		return nil, fmt.Errorf("is not JSON: look at %s", cmp.Or(place.FindString(err.Error()), "its encoding"))
	}
	var read file
	if err := jsonvalue.Load(text, &read); err != nil {
		return nil, errors.New("must be an object whose mcpServers or servers has a member for each server, once")
	}
	imported := &Imported{hints: map[string]string{}}
	switch imported.take(read, map[string]bool{}); {
	case len(imported.Servers) > maxServers:
		return nil, fmt.Errorf("has more than the limit of %d servers", maxServers)
	case len(imported.Servers)+len(imported.Notes) == 0:
		return nil, errors.New("names no server under mcpServers or servers")
	}
	return imported, nil
}

var place = regexp.MustCompile(`line \d+, column \d+`)

// tooDeep spares the parser's stack. It need not be exact, so it counts brackets in text too.
func tooDeep(text []byte) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '[', '{':
			if depth++; depth > maxNesting {
				return true
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return false
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// take passes over a server that it has seen, as several projects may have the same.
func (i *Imported) take(f file, seen map[string]bool) {
	for _, input := range f.Inputs {
		i.hints[input.ID] = input.Description
	}
	for _, list := range []servers{f.MCPServers, f.Servers} {
		for _, name := range sorted(list) {
			if same := name + string(jsonvalue.Encode(list[name])); !seen[same] && len(i.Servers) <= maxServers {
				seen[same] = true
				i.add(name, list[name])
			}
		}
	}
	if f.Settings != nil {
		i.take(*f.Settings, seen)
	}
	for _, project := range sorted(f.Projects) {
		i.take(f.Projects[project], seen)
	}
}

func (i *Imported) note(server, text string) {
	i.Notes = append(i.Notes, fmt.Sprintf("%.64q %s", server, text))
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func legalName(name string) string {
	return cmp.Or(strings.Trim(fmt.Sprintf("%.56s", notInName.ReplaceAllString(name, "-")), "-"), "server")
}

func (i *Imported) add(written string, settings jsonvalue.Raw) {
	var e entry
	err := jsonvalue.Load(settings, &e)
	switch e.URL = cmp.Or(e.URL, e.ServerURL); {
	case err != nil || e.URL+e.Command == "":
		i.note(written, "is left out: it needs a url, or a command with a list of args")
		return
	case e.Disabled:
		i.note(written, "is left out, as it is disabled")
		return
	case e.EnvFile != "":
		i.note(written, "has an envFile, which is not read: add its variables under env")
	}
	if e.Folder != "" {
		i.note(written, "has a cwd, but will run in Toolcrib's folder: make its paths absolute")
	}
	server := tool.MCPServer{Meta: meta.Meta{Name: legalName(written)}}
	for n := 2; slices.ContainsFunc(i.Servers, func(s tool.MCPServer) bool { return s.Name == server.Name }); n++ {
		server.Name = fmt.Sprint(legalName(written), "-", n)
	}
	if e.URL != "" {
		i.remote(&server, e)
	} else {
		i.program(&server, e)
	}
	i.hideCredentials(&server)
	i.Servers = append(i.Servers, server)
}

func (i *Imported) remote(server *tool.MCPServer, e entry) {
	server.URL = i.translate(server.Name, e.URL)
	for _, name := range sorted(e.Headers) {
		value := i.translate(server.Name, string(e.Headers[name]))
		if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(name, "Authorization") && strings.EqualFold(scheme, "Bearer") {
			server.Auth = tool.Auth{Type: tool.AuthBearer, Token: strings.TrimSpace(token)}
			continue
		}
		header := tool.Parameter{Name: name, Value: tool.Scalar(template.Escape(value))}
		if marker.MatchString(value) || holdsCredential(name, value) {
			header.Secret = new(true)
		}
		server.Headers = append(server.Headers, header)
	}
}

func (i *Imported) program(server *tool.MCPServer, e entry) {
	server.Command, server.Env = i.translate(server.Name, e.Command), map[string]*string{}
	for _, argument := range e.Args {
		server.Args = append(server.Args, i.translate(server.Name, string(argument)))
	}
	for _, name := range sorted(e.Env) {
		server.Env[name] = new(i.translate(server.Name, string(e.Env[name])))
	}
}
