// Package protocol is what MCP's two sides share: revisions, JSON-RPC messages and headers. It does no I/O.
package protocol

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Newest is stateless: each request names its revision and its client's capabilities.
const Newest = "2026-07-28"

// Older lists the revisions that begin with a handshake, and may keep a session. The latest is first.
var Older = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// MaxRequest is the size of the largest message that Toolcrib takes from a client.
const MaxRequest = 4 << 20

// Message is any JSON-RPC message.
type Message struct {
	Version string        `json:"jsonrpc"`
	ID      jsonvalue.Raw `json:"id,omitzero"`
	Method  string        `json:"method,omitzero"`
	Params  jsonvalue.Raw `json:"params,omitzero"`
	Result  jsonvalue.Raw `json:"result,omitzero"`
	Error   *Error        `json:"error,omitzero"`
}

// The methods that more than one package names.
const (
	CallTool         = "tools/call"
	GetPrompt        = "prompts/get"
	ReadResource     = "resources/read"
	Complete         = "completion/complete"
	Listen           = "subscriptions/listen"
	Elicit           = "elicitation/create"
	ProgressMethod   = "notifications/progress"
	LogMethod        = "notifications/message"
	Cancelled        = "notifications/cancelled"
	Listening        = "notifications/subscriptions/acknowledged"
	ResourceUpdated  = "notifications/resources/updated"
	ResourcesChanged = "notifications/resources/list_changed"
)

// LogLevels are in rising order.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Elicitation is the params of [Elicit].
type Elicitation struct {
	Mode    string        `json:"mode,omitzero"`
	Message string        `json:"message"`
	URL     string        `json:"url,omitzero"`
	Schema  jsonvalue.Raw `json:"requestedSchema,omitzero"`
	// ID goes with a URL in the older revisions.
	ID string `json:"elicitationId,omitzero"`
}

// InputRequest is a request that travels inside a result.
type InputRequest struct {
	Method string      `json:"method"`
	Params Elicitation `json:"params"`
}

// Interests are the notifications that a [Listen] asks for, of those that Toolcrib passes on.
type Interests struct {
	ResourceList bool     `json:"resourcesListChanged,omitzero"`
	Resources    []string `json:"resourceSubscriptions,omitempty"`
}

// Meta is what a request says about its client. The older revisions have only the progress token.
type Meta struct {
	Revision      string          `json:"io.modelcontextprotocol/protocolVersion,omitzero"`
	Capabilities  *Capabilities   `json:"io.modelcontextprotocol/clientCapabilities,omitzero"`
	Client        *Implementation `json:"io.modelcontextprotocol/clientInfo,omitzero"`
	LogLevel      string          `json:"io.modelcontextprotocol/logLevel,omitzero"`
	ProgressToken jsonvalue.Raw   `json:"progressToken,omitzero"`
}

// Progress is the params of [ProgressMethod].
type Progress struct {
	Token jsonvalue.Raw `json:"progressToken"`
	tool.Progress
}

// Capabilities are those of a client's that Toolcrib makes use of.
type Capabilities struct {
	Elicitation *Prompting    `json:"elicitation,omitzero"`
	Extensions  jsonvalue.Raw `json:"extensions,omitzero"`
}

// Prompting is the ways in which a client can ask its user. With neither, it has forms.
type Prompting struct {
	Form *struct{} `json:"form,omitzero"`
	URL  *struct{} `json:"url,omitzero"`
}

// Prompts reports whether the client, which may be nil, can show its user a form, and a link.
func (c *Capabilities) Prompts() (forms, links bool) {
	if c == nil || c.Elicitation == nil {
		return false, false
	}
	return c.Elicitation.Form != nil || c.Elicitation.URL == nil, c.Elicitation.URL != nil
}

// Implementation names a program.
type Implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Code is the kind of a protocol error.
type Code int

// The codes of JSON-RPC, and then MCP's own.
const (
	ParseError          Code = -32700
	InvalidRequest      Code = -32600
	MethodNotFound      Code = -32601
	InvalidParams       Code = -32602
	InternalError       Code = -32603
	ResourceNotFound    Code = -32002
	LinkRequired        Code = -32042
	HeaderMismatch      Code = -32020
	UnsupportedRevision Code = -32022
)

// Errorf makes an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Error is a failure of the protocol, as opposed to one of a tool.
type Error struct {
	Code    Code          `json:"code"`
	Message string        `json:"message"`
	Data    jsonvalue.Raw `json:"data,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Answering returns the response to the request with an id, which is nil when it could not be read.
func (e *Error) Answering(id jsonvalue.Raw) Message {
	if id == nil {
		id = jsonvalue.Raw("null")
	}
	return Message{Version: "2.0", ID: id, Error: e}
}
