package client

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Peer is a server, and who is to reach it.
type Peer struct {
	Organisation string
	Server       *tool.MCPServer
	Credential   tool.Credential
	// Owner keeps one person's session from all others, unless the server is shared. It is empty for listing tools.
	Owner string
	// Auth fills the claims in the server's headers.
	Auth jsonvalue.Object
}

// holder is whose session the peer uses.
func (p Peer) holder() string {
	if p.Server.Shared {
		return ""
	}
	return p.Owner
}

// claims is equal for peers of one server whose headers are.
func (p Peer) claims() string {
	if len(p.Server.Headers) == 0 || !p.Server.IsPersonal() {
		return ""
	}
	return string(jsonvalue.Encode(p.Headers()))
}

// Headers are the server's own, without any whose claim is missing or unfit for a header.
func (p Peer) Headers() http.Header {
	headers, values := http.Header{}, template.Values{Auth: p.Auth}
	for _, header := range p.Server.Headers {
		parsed, _ := template.Parse(string(header.Value)) // checked when the server was saved
		if value, whole := parsed.Value(values); whole && httpguts.ValidHeaderFieldValue(template.Text(value)) {
			headers.Add(header.Name, template.Text(value))
		}
	}
	return headers
}

// CheckHeaders reports the mistakes in a server's headers, and lists the claims that they cannot do without.
func CheckHeaders(headers []tool.Parameter) (claims []string, _ error) {
	var faults fault.Fields
	for i, header := range headers {
		path := fault.Index("headers", i)
		faults.Nest(path+".name", checkHeaderName(header.Name))
		parsed, err := template.Parse(string(header.Value))
		if faults.Nest(path+".value", err); !httpguts.ValidHeaderFieldValue(string(header.Value)) {
			faults.Add(path+".value", "contains a line break or another control character")
		}
		for _, part := range parsed {
			switch {
			case part.Source == template.Input:
				faults.Add(path+".value", `a server has no inputs; write \{ for a brace, or {{auth.NAME}} for a claim`)
			case part.Source == template.Claim && (header.Required == nil || *header.Required):
				claims = append(claims, part.Text)
			}
		}
	}
	return claims, faults.Err()
}

func checkHeaderName(name string) error {
	switch canonical := http.CanonicalHeaderKey(name); {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("is not a valid header name")
	case slices.Contains([]string{"Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Session-Id", "Last-Event-Id"}, canonical),
		strings.HasPrefix(canonical, "Mcp-Param-"):
		return errors.New("is set by MCP itself")
	}
	return outbound.CheckHeader(name)
}
