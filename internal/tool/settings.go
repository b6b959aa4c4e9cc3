package tool

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// settings is the configuration block of one type of tool. None of its methods has a default, so
// that a new type does not compile until it has said where its requests go and what it keeps secret.
type settings interface {
	// check fills in defaults, and reports mistakes with paths from the definition's root.
	check(*Definition) error
	// address is where the tool's own requests go. field is empty unless the builder wrote it here.
	address() (field, url string)
	secrets() []meta.Secret
	references() []meta.Reference
	defaults() defaults
	traits() Traits
}

// defaults is what a type says about its tools. But for safety it is not stored, so it improves with each release.
type defaults struct {
	safety Safety
	labels []string
	// The rest is for a ready-made action, which has an input schema of its own.
	description, input string
	widget             Widget
}

// Traits is all that the pipeline knows of a type of tool.
type Traits struct {
	// Delegates is for a tool whose work is other calls, which are recorded and governed by themselves.
	Delegates bool
	// Discovered is for a tool whose definition is held against its source before each call.
	Discovered bool
	// Converses is for a tool whose upstream may report, log and ask in the middle of a call.
	Converses bool
	// Event is set when the visitor's page answers.
	Event *EventSpec
	// Function is set when a worker answers.
	Function *Function
	// AddressInput is the input with which the model picks where the request goes.
	AddressInput string
	// Public is for a tool whose results are anybody's, whatever credential it sends.
	Public bool
}

type block struct {
	name Type
	// of is nil when the definition lacks the block.
	of func(*Definition) settings
	// bare, if set, gives the block to a tool that only names its type.
	bare func(*Definition)
}

// blocks lists the types on offer.
var blocks = []block{
	{TypeHTTP, func(d *Definition) settings { return given(d.HTTP, d.Connector == nil) }, nil},
	{TypeWebhook, func(d *Definition) settings { return given(d.Webhook, true) }, nil},
	{TypeFunction, func(d *Definition) settings { return given(d.Function, true) }, nil},
	{TypeEvent, func(d *Definition) settings { return given(d.Event, true) }, func(d *Definition) { d.Event = new(EventSpec) }},
	{TypeConnector, func(d *Definition) settings { return given(d.HTTP, d.Connector != nil) }, nil},
	{TypeMCP, func(d *Definition) settings { return given(d.MCP, true) }, nil},
	{TypeWorkflow, func(d *Definition) settings { return given(d.Workflow, true) }, func(d *Definition) { d.Workflow = new(WorkflowSource) }},
	{TypeRetriever, func(d *Definition) settings { return given(d.Retriever, true) }, nil},
	{TypeBrowser, func(d *Definition) settings { return given(d.Browser, true) }, func(d *Definition) { d.Browser = new(Browser) }},
	{TypeShopify, func(d *Definition) settings { return given(d.Shopify, true) }, nil},
}

func given[T any, P interface {
	*T
	settings
}](block P, applies bool) settings {
	if block == nil || !applies {
		return nil
	}
	return block
}

// Types lists the types on offer.
func Types() (types []Type) {
	for _, b := range blocks {
		types = append(types, b.name)
	}
	return types
}

func (d *Definition) settings() settings {
	for _, b := range blocks {
		if s := b.of(d); s != nil && (d.Type == b.name || d.Type == "") {
			return s
		}
	}
	return noSettings{}
}

func (d *Definition) checkType() error {
	if reason := d.Type.Refusal(); reason != "" {
		return fault.At("type", "%s", reason)
	}
	if err := fault.OneOf(d.Type, Types()...); err != nil {
		return fault.Under("type", err)
	}
	if d.Type == "" {
		d.Type = blocks[max(0, slices.IndexFunc(blocks, func(b block) bool { return b.of(d) != nil }))].name
	}
	for _, b := range blocks {
		switch has := b.of(d) != nil; {
		case b.name == d.Type && !has && b.bare != nil:
			b.bare(d)
		case b.name == d.Type && !has:
			return fault.At(string(b.name), "is required for a tool of type %s", b.name)
		case b.name != d.Type && has:
			return fault.At(string(b.name), "does not belong in a tool of type %s", d.Type)
		}
	}
	return nil
}

// Traits are those of the tool's type, with its settings.
func (d *Definition) Traits() Traits { return d.settings().traits() }

// WithDefaults returns the tool as it is called: a ready-made action fills what its builder left out.
func (d *Definition) WithDefaults() *Definition {
	given := d.settings().defaults()
	if given.input == "" {
		return d
	}
	filled, widget := *d, given.widget
	filled.Description, filled.InputSchema = cmp.Or(d.Description, given.description), jsonvalue.Raw(given.input)
	filled.Widget.Icon, filled.Widget.Status = cmp.Or(d.Widget.Icon, widget.Icon), cmp.Or(d.Widget.Status, widget.Status)
	filled.Widget.Label, filled.Event = cmp.Or(d.Widget.Label, widget.Label), d.Traits().Event
	return &filled
}

// noSettings is for the tools that Toolcrib answers itself, and for a stored type that is no longer offered.
type noSettings struct{}

func (noSettings) check(*Definition) error      { return nil }
func (noSettings) address() (field, url string) { return "", "" }
func (noSettings) secrets() []meta.Secret       { return nil }
func (noSettings) references() []meta.Reference { return nil }
func (noSettings) defaults() defaults           { return defaults{} }
func (noSettings) traits() Traits               { return Traits{} }
