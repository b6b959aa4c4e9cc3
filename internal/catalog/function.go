package catalog

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const maxDeclaration = 256 << 10

// DeclaredFunction is all that a worker can say of a function. None of it loosens a control.
type DeclaredFunction struct {
	Name         string        `json:"name"`
	Description  string        `json:"description,omitzero"`
	InputSchema  jsonvalue.Raw `json:"input_schema,omitzero"`
	OutputSchema jsonvalue.Raw `json:"output_schema,omitzero"`
	Destructive  bool          `json:"destructive,omitzero" doc:"Raises a safety level that no builder has chosen."`
}

func (f DeclaredFunction) offer() *tool.MCPOffer {
	offer := &tool.MCPOffer{Description: f.Description, InputSchema: f.InputSchema, OutputSchema: f.OutputSchema}
	if f.Destructive {
		offer.Annotations = jsonvalue.Raw(`{"destructiveHint":true}`)
	}
	return offer
}

// FunctionTools lists the tools of each worker, in the order of their names.
func (s *Snapshot) FunctionTools() map[string][]*Entry {
	tools := map[string][]*Entry{}
	for _, entry := range s.List(Tools) {
		if function := entry.Spec.(*tool.Definition).Function; function != nil {
			tools[function.Worker] = append(tools[function.Worker], entry)
		}
	}
	return tools
}

// Declare holds a worker's functions against their tools. One that has no tool gets one, which no agent has yet.
// With an agent, it refuses to change a tool that only other agents have.
func (d *Draft) Declare(worker string, functions []DeclaredFunction, agent meta.Ref) error {
	if err := meta.CheckName(worker); err != nil {
		return fault.Under("worker", err)
	}
	if len(functions) > tool.MaxFunctions {
		return fault.At("functions", "has more than the limit of %d entries", tool.MaxFunctions)
	}
	var faults fault.Fields
	known := d.next.FunctionTools()[worker]
	for i, function := range functions {
		path := fault.Index("functions", i)
		switch {
		case slices.ContainsFunc(functions[:i], func(f DeclaredFunction) bool { return f.Name == function.Name }):
			faults.Add(path+".name", "%q is declared twice", function.Name)
		case len(jsonvalue.Encode(function)) > maxDeclaration:
			faults.Add(path, "is larger than the limit of %d KB", maxDeclaration>>10)
		default:
			faults.Nest(path, d.declare(worker, function, known, agent))
		}
	}
	if count := len(d.next.FunctionTools()[worker]); count > max(len(known), tool.MaxFunctions) {
		faults.Add("functions", "would give the worker more than the limit of %d tools", tool.MaxFunctions)
	}
	return faults[:min(len(faults), maxFaults)].Err()
}

func (d *Draft) declare(worker string, declared DeclaredFunction, known []*Entry, agent meta.Ref) error {
	offer, found := declared.offer(), false
	for _, entry := range known {
		function := entry.Spec.(*tool.Definition).Function
		if function.Name != declared.Name {
			continue
		}
		if found = true; cmp.Or(function.Changed, function.Pinned).Same(offer) {
			continue
		}
		if users := d.base.AgentsByTool()[entry.Name()]; agent != "" &&
			len(users) > 0 && !slices.Contains(users, d.base.NameOf(Agents, agent, "")) {
			return fault.At("name", "this key is tied to one agent, and only other agents have the tool %s", entry.Name())
		}
		if err := d.Offer(entry, offer); err != nil {
			return err
		}
	}
	switch {
	case found:
		return nil
	case d.next.Lookup(Tools, declared.Name) != nil:
		return fault.At("name", "%q is another tool, and not one of the worker %s; rename the function", declared.Name, worker)
	}
	function := &tool.Function{Worker: worker, Pin: tool.Pin{Pinned: offer}}
	return d.Put(Tools, &tool.Definition{Meta: meta.Meta{Name: declared.Name}, Function: function})
}
