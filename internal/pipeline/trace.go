package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// leg is a call's work in one goroutine, up to a pause or the end. Each is a span.
type leg struct {
	began      time.Time
	firstStage int
	span       telemetry.Span
	// parent names the span to what happens inside it.
	parent string
}

func (c *call) openSpan() {
	if telemetry.Recording && c.leg.span == nil {
		c.leg.span, c.leg.parent = telemetry.StartCall(c.state.Trace, &c.row.Call, c.leg.began)
		// A call that began a trace stays in it after a pause.
		c.state.Trace = cmp.Or(c.state.Trace, c.leg.parent)
	}
}

// traced returns ctx within the call's span, or within its caller's when spans are not recorded.
func (c *call) traced(ctx context.Context) context.Context {
	c.openSpan()
	return telemetry.Under(ctx, cmp.Or(c.leg.parent, c.state.Trace))
}

func (c *call) closeSpan() {
	if c.leg.span != nil && c.row.Status != tool.Running {
		telemetry.EndCall(c.leg.span, c.state.Caller, &c.row.Call, c.row.Stages[c.leg.firstStage:], c.leg.began)
		c.leg = leg{began: time.Now(), firstStage: len(c.row.Stages)}
	}
}
