package tool

import (
	"cmp"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// preset is what a ready-made action says about itself. It is not stored, so it improves with each release.
type preset struct {
	description, input string
	safety             Safety
	widget             Widget
	// event is set when the visitor's page answers.
	event string
}

func (d *Definition) preset() (p preset, ok bool) {
	switch {
	case d.Retriever != nil:
		return d.Retriever.preset(), true
	case d.Browser != nil:
		return browserPresets[d.Browser.Action], true
	case d.Shopify != nil:
		return shopifyPresets[d.Shopify.Action], true
	}
	return p, false
}

// WithPreset returns the tool as it is called: a ready-made action fills what its builder left out.
func (d *Definition) WithPreset() *Definition {
	p, ok := d.preset()
	if !ok {
		return d
	}
	filled := *d
	filled.Description, filled.InputSchema = cmp.Or(d.Description, p.description), jsonvalue.Raw(p.input)
	filled.Widget.Icon, filled.Widget.Status = cmp.Or(d.Widget.Icon, p.widget.Icon), cmp.Or(d.Widget.Status, p.widget.Status)
	filled.Widget.Label = cmp.Or(d.Widget.Label, p.widget.Label)
	if p.event != "" {
		filled.Event = &EventSpec{Name: p.event, Mode: EventWait}
	}
	return &filled
}
