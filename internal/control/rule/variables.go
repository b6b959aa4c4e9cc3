package rule

import (
	"maps"
	"slices"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Variables are what an expression can read.
type Variables struct {
	Args, Auth     jsonvalue.Object
	Tool           Tool
	Agent, Channel string
	Now            time.Time
	// Seen counts calls by the tools' names.
	Seen                  tool.Seen
	Facts, Steps, Headers jsonvalue.Object
	Item, Result          jsonvalue.Value
}

// The variables whose members are known when an expression is saved.
const (
	Args  = "args"
	Auth  = "auth"
	Facts = "facts"
	Steps = "steps"
	Calls = "conversation.calls"
	// Labels is a list.
	Labels = "conversation.labels"
)

// Scope says which variables an expression has beside those of the call.
type Scope uint8

// The scopes, which can be joined with |.
const (
	InRule Scope = 1 << iota
	InWorkflow
	WithItem
	WithResult
	WithHeaders
	// OfCaller stands alone. It has only what is known before there is a call.
	OfCaller
)

// Tool is tool.name, tool.type, tool.safety and tool.toolbox. A bare `tool` is the name.
type Tool struct{ Name, Type, Safety, Toolbox string }

// variables declares each dotted name by itself, so that a misspelt field is refused at save.
func (s Scope) variables() map[string]*cel.Type {
	object := cel.MapType(cel.StringType, cel.DynType)
	if s == OfCaller {
		return map[string]*cel.Type{Auth: object, "channel": cel.StringType, "now": cel.TimestampType}
	}
	known := map[string]*cel.Type{Args: object, Auth: object, "now": cel.TimestampType}
	for _, name := range []string{"tool", "tool.name", "tool.type", "tool.safety", "tool.toolbox", "agent", "agent.name", "channel"} {
		known[name] = cel.StringType
	}
	if s&InRule != 0 {
		known[Facts], known[Calls], known[Labels] = object, cel.MapType(cel.StringType, cel.IntType), cel.ListType(cel.StringType)
	}
	if s&InWorkflow != 0 {
		known[Steps] = object
	}
	if s&WithItem != 0 {
		known["item"] = cel.DynType
	}
	if s&WithHeaders != 0 {
		known["headers"] = object
	}
	if s&WithResult != 0 {
		known["result"] = cel.DynType
	}
	return known
}

// counts gives 0 for a tool that has not been called.
type counts struct{ traits.Mapper }

func (c counts) Find(key ref.Val) (ref.Val, bool) {
	if count, found := c.Mapper.Find(key); found {
		return count, true
	}
	return types.IntZero, true
}

func (c counts) Get(key ref.Val) ref.Val {
	count, _ := c.Find(key)
	return count
}

type activation struct{ variables *Variables }

func (a activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (jsonvalue.Value, bool) {
	switch name {
	case Args:
		return a.variables.Args, true
	case Auth:
		return a.variables.Auth, true
	case Steps:
		return a.variables.Steps, true
	case Facts:
		return a.variables.Facts, true
	case Calls:
		return counts{types.NewDynamicMap(adapter{}, a.variables.Seen.Calls)}, true
	case Labels:
		return slices.Sorted(maps.Keys(a.variables.Seen.Labels)), true
	case "headers":
		return a.variables.Headers, true
	case "item":
		return a.variables.Item, true
	case "result":
		return a.variables.Result, true
	case "tool", "tool.name":
		return a.variables.Tool.Name, true
	case "tool.type":
		return a.variables.Tool.Type, true
	case "tool.safety":
		return a.variables.Tool.Safety, true
	case "tool.toolbox":
		return a.variables.Tool.Toolbox, true
	case "agent", "agent.name":
		return a.variables.Agent, true
	case "channel":
		return a.variables.Channel, true
	case "now":
		return a.variables.Now.UTC(), true
	}
	return nil, false
}

// adapter converts JSON values as an expression reaches them, so the rest of a large result costs nothing.
type adapter struct{}

func (a adapter) NativeToValue(value jsonvalue.Value) ref.Val {
	switch v := value.(type) {
	case jsonvalue.Number:
		return numberOf(string(v))
	case jsonvalue.Object:
		return types.NewStringInterfaceMap(a, v)
	case jsonvalue.Array:
		return types.NewDynamicList(a, v)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}
