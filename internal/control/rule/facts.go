package rule

import (
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Facts are what an expression can read.
type Facts struct {
	Args, Auth     jsonvalue.Object
	Tool           ToolFacts
	Agent, Channel string
	Now            time.Time
	Result         jsonvalue.Value
	// Steps holds the results of a workflow so far.
	Steps jsonvalue.Object
}

// ToolFacts are tool.name, tool.type, tool.safety and tool.toolbox. A bare `tool` is the name.
type ToolFacts struct{ Name, Type, Safety, Toolbox string }

// variables declares each dotted name by itself, so that a misspelt field is refused at save.
func variables() []cel.EnvOption {
	object := cel.MapType(cel.StringType, cel.DynType)
	options := []cel.EnvOption{cel.Variable("args", object), cel.Variable("auth", object), cel.Variable("now", cel.TimestampType)}
	for _, name := range []string{"tool", "tool.name", "tool.type", "tool.safety", "tool.toolbox", "agent", "agent.name", "channel"} {
		options = append(options, cel.Variable(name, cel.StringType))
	}
	return options
}

type activation struct{ facts *Facts }

func (a activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (jsonvalue.Value, bool) {
	switch name {
	case "args":
		return a.facts.Args, true
	case "auth":
		return a.facts.Auth, true
	case "steps":
		return a.facts.Steps, true
	case "result":
		return a.facts.Result, true
	case "tool", "tool.name":
		return a.facts.Tool.Name, true
	case "tool.type":
		return a.facts.Tool.Type, true
	case "tool.safety":
		return a.facts.Tool.Safety, true
	case "tool.toolbox":
		return a.facts.Tool.Toolbox, true
	case "agent", "agent.name":
		return a.facts.Agent, true
	case "channel":
		return a.facts.Channel, true
	case "now":
		return a.facts.Now.UTC(), true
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
