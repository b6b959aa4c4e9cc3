package tool

import (
	"errors"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// The built-in tools. Other built-ins start with ReservedPrefix.
const (
	SearchTools    = "search_tools"
	ToolHistory    = "tool_history"
	ReservedPrefix = "toolcrib_"
	// CallRead and CallWrite are how an MCP client calls what it has searched for.
	CallRead  = ReservedPrefix + "call_read"
	CallWrite = ReservedPrefix + "call_write"
	// These are an agent's capabilities.
	WebSearchTool      = ReservedPrefix + "web_search"
	ReadPageTool       = ReservedPrefix + "read_page"
	CreateDocumentTool = ReservedPrefix + "create_document"
)

// Limits of a definition.
const (
	MaxExamples    = 100
	maxDescription = 16_000
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

	errUnquotedPlaceholder = errors.New(`must be text; in YAML a placeholder needs quotes, as in "{name}"`)
)

// IsReserved reports whether a name belongs to the built-in tools.
func IsReserved(name string) bool {
	return name == SearchTools || name == ToolHistory || strings.HasPrefix(name, ReservedPrefix)
}

// Refusal says why a type is refused for everyone. It is empty for any other type.
func (t Type) Refusal() string {
	switch t {
	case "file":
		return "file tools are not offered: a model would choose which of the server's files to read or write; serve the files through an HTTP API"
	case "database":
		return "database tools are not offered: a model would write the queries; put the queries it needs in function tools, or behind an HTTP API"
	case "code", "code_execution":
		return "code execution is not offered: Toolcrib has no sandbox that could run a model's code safely beside your credentials"
	case "agent", "agent_as_tool":
		return "an agent cannot be a tool: it would act outside the calling agent's approvals and limits; attach its tools directly"
	}
	return ""
}

// ExplainKey gives the reason when a key is the configuration block of a refused type.
func (*Definition) ExplainKey(key string) string { return Type(key).Refusal() }

// Check implements [meta.Spec]. Templates, schemas and expressions are checked when they are compiled.
func (d *Definition) Check() error {
	var faults fault.Fields
	switch {
	case !namePattern.MatchString(d.Name):
		faults.Add("name", "must be 1 to 64 letters, digits, _ or -, and start with a letter or _")
	case IsReserved(d.Name):
		faults.Add("name", "%q is reserved for a built-in tool", d.Name)
	}
	if err := d.checkType(); err != nil {
		faults.Nest("", err)
		return faults
	}
	faults.Nest("", d.settings().check(d))
	d.AssumeSafety()
	if err := fault.OneOf(d.Safety, levels...); err != nil {
		faults.Nest("safety", err)
	} else if d.ReadOnly && !d.Safety.IsRead() {
		faults.Add("read_only", "contradicts the safety level %s", d.Safety)
	}
	if len(d.Description) > maxDescription {
		faults.Add("description", "is longer than the limit of %d bytes", maxDescription)
	}
	if len(d.Examples) > MaxExamples {
		faults.Add("examples", "has more than the limit of %d entries", MaxExamples)
	}
	if n := d.Output.MaxCharacters; n != 0 && (n < 100 || n > 1_000_000) {
		faults.Add("output.max_characters", "must be between 100 and 1000000")
	}
	faults.Nest("output.guardrail", d.Output.Guardrail.Validate())
	if len(d.Output.Headers) > 0 && d.HTTP == nil {
		faults.Add("output.headers", "needs a tool with an http request")
	}
	faults.Nest("output.labels", checkLabels(d.Output.Labels))
	faults.Nest("widget.icon", checkIcon(d.Widget.Icon))
	faults.Nest("widget.visibility", fault.OneOf(d.Widget.Visibility, "hidden", "status", "full"))
	faults.Nest("auth", d.Auth.checkOwn())
	switch given := d.settings().defaults(); {
	case given.input == "":
	case len(d.InputSchema) > 0:
		faults.Add("input_schema", "a %s tool has its own; an attachment can bind its inputs", d.Type)
	case given.safety == WriteSafe && d.Safety.IsRead():
		faults.Add("safety", "this action changes something, so it cannot be a read")
	}
	faults.Nest("controls", d.Controls.check(d.Safety))
	return faults.Err()
}
