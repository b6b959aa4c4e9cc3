package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// stretch is a call's work in one goroutine, up to a pause or the end. Each is a span.
type stretch struct {
	began      time.Time
	firstStage int
	span       telemetry.Span
	// parent names the span to what happens inside it.
	parent string
}

func (c *call) openSpan() {
	if telemetry.Recording && c.stretch.span == nil {
		c.stretch.span, c.stretch.parent = telemetry.StartCall(c.state.Trace, &c.row.Call, c.stretch.began)
		// A call that began a trace stays in it after a pause.
		c.state.Trace = cmp.Or(c.state.Trace, c.stretch.parent)
	}
}

// traced returns ctx within the call's span, or within its caller's when spans are not recorded.
func (c *call) traced(ctx context.Context) context.Context {
	c.openSpan()
	return telemetry.Under(ctx, cmp.Or(c.stretch.parent, c.state.Trace))
}

func (c *call) closeSpan() {
	if c.stretch.span != nil && c.row.Status != tool.Running {
		telemetry.EndCall(c.stretch.span, c.state.Caller, &c.row.Call, c.row.Stages[c.stretch.firstStage:], c.stretch.began)
		c.stretch = stretch{began: time.Now(), firstStage: len(c.row.Stages)}
	}
}
