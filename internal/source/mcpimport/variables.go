package mcpimport

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/keyname"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Variable is a credential that the file held, or a value that its client would have filled in.
type Variable struct {
	Name   string `json:"name"`
	Server string `json:"server" doc:"The first that uses it."`
	Hint   string `json:"hint,omitzero"`
	// value is empty unless the file held it.
	value string
}

// InFile reports whether the file held the variable's value.
func (v Variable) InFile() bool { return v.value != "" }

var (
	marker       = regexp.MustCompile(`\[secret:([A-Z0-9_]+)]`)
	placeholder  = regexp.MustCompile(`\$\{(?:(env|input|config):)?([^{}:]+)(:-[^{}]*)?}`)
	wordBreak    = regexp.MustCompile(`([a-z])([A-Z])`)
	notInWords   = regexp.MustCompile(`[^A-Z0-9]+`)
	bearer       = regexp.MustCompile(`(?i)bearer +([^\s"\[]{4,})`)
	withPassword = regexp.MustCompile(`(?i)bearer +\S|://[^/:@\s]*:[^/@\s]+@|\b(password|pwd)=`)
)

func variableName(words string) string {
	name := strings.Trim(notInWords.ReplaceAllString(strings.ToUpper(wordBreak.ReplaceAllString(words, "${1}_$2")), "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "MCP_" + name
	}
	return fmt.Sprintf("%.200s", name)
}

// variable returns the marker of a variable. One whose name stands for another value already gets the server's prefix.
func (i *Imported) variable(v Variable) string {
	for n, name := 0, v.Name; ; n++ {
		at := slices.IndexFunc(i.Variables, func(known Variable) bool { return known.Name == v.Name })
		if at < 0 {
			i.Variables = append(i.Variables, v)
		}
		if at < 0 || i.Variables[at].value == v.value || v.value == "" {
			return "[secret:" + v.Name + "]"
		}
		if v.Name = variableName(v.Server + " " + name); n > 0 {
			v.Name += fmt.Sprint("_", n+1)
		}
	}
}

// translate replaces the placeholders of the clients.
func (i *Imported) translate(server, text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		name, fallback := parts[2], strings.TrimPrefix(parts[3], ":-")
		switch {
		case name == "/" || name == "pathSeparator":
			return "/"
		case name == "userHome":
			name = "HOME"
		case fallback != "" && !holdsCredential(name, fallback):
			i.note(server, fmt.Sprintf("gets the default of %.64s, as a config file has no defaults", name))
			return fallback
		}
		return i.variable(Variable{Name: variableName(name), Server: server, Hint: i.hints[name]})
	})
}

// holdsCredential errs towards yes, as a variable too many does no harm.
func holdsCredential(name, value string) bool {
	words := keyname.Of(name)
	return value != "" && (keyname.HoldsCredential(name, value) || withPassword.MatchString(value) ||
		words.EndsWith("token", "key", "pat", "pass", "auth", "dsn") || words.Contains("secret") || words.Contains("webhook"))
}

func (i *Imported) hideCredentials(server *tool.MCPServer) {
	hide := func(name, value string) string {
		return i.variable(Variable{Name: variableName(name), Server: server.Name, value: value})
	}
	meta.EachSecret(server.Secrets(), func(secret meta.Secret) {
		name, inEnv := strings.CutPrefix(secret.Path, "env.")
		switch {
		case *secret.Value == "" || marker.MatchString(*secret.Value), inEnv && !holdsCredential(name, *secret.Value):
		case inEnv:
			*secret.Value = hide(name, *secret.Value)
		default:
			field := strings.NewReplacer("auth.", "", "headers[", "", "].value", "").Replace(secret.Path)
			*secret.Value = hide(server.Name+" "+field, *secret.Value)
		}
	})
	for n, argument := range server.Args {
		if found := bearer.FindStringSubmatch(argument); found != nil {
			server.Args[n] = strings.Replace(argument, found[1], hide(server.Name+" token", found[1]), 1)
		}
	}
}

// Remote returns the servers that have an address, with their variables filled in from the file or else from given.
// A header whose variable is given as empty is left out. While any variable is missing, there are no servers.
func (i *Imported) Remote(given map[string]string) (remote []tool.MCPServer, missing []Variable) {
	fill := func(text string) (filled string, whole bool) {
		whole = true
		filled = marker.ReplaceAllStringFunc(text, func(match string) string {
			at := slices.IndexFunc(i.Variables, func(v Variable) bool { return v.Name == marker.FindStringSubmatch(match)[1] })
			if at < 0 {
				return match
			}
			v := i.Variables[at]
			value, known := given[v.Name]
			if v.InFile() {
				return v.value
			} else if !known && !slices.Contains(missing, v) {
				missing = append(missing, v)
			}
			whole = whole && value != ""
			return strings.TrimSpace(value)
		})
		return filled, whole
	}
	for _, written := range i.Servers {
		if written.URL == "" {
			i.note(written.Name, "is a program, which only the operator's config file can name; toolcrib import mcp writes one")
			continue
		}
		server := tool.MCPServer{Meta: written.Meta}
		server.URL, _ = fill(written.URL)
		if token, whole := fill(written.Auth.Token); token != "" && whole {
			server.Auth = tool.Auth{Type: tool.AuthBearer, Token: token}
		}
		for _, header := range written.Headers {
			if value, whole := fill(string(header.Value)); whole {
				header.Value = tool.Scalar(value)
				server.Headers = append(server.Headers, header)
			}
		}
		remote = append(remote, server)
	}
	if len(missing) > 0 {
		return nil, missing
	}
	return remote, nil
}
