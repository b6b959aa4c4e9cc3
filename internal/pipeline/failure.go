package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const maxErrorBody = 2000

// explain joins a failure with the upstream's own words, as far as they may be shown.
func (c *call) explain(ctx context.Context, failure *tool.Failure) *tool.Error {
	message := failure.Message
	// What came under a successful status may be a result after all, so it must pass the ownership check.
	body := failure.Body
	if c.read != nil || body.Status/100 == 2 && c.checkOwner(body) != nil {
		body = tool.Result{}
	}
	for _, shaping := range c.tool.Shapings {
		if body = shaping.PickError(body); len(body.Content) > 0 && c.guard(ctx, shaping, body) != nil {
			body = tool.Result{}
		}
		body = shaping.Redact(body)
	}
	if len(body.Content) > 0 {
		message, c.shown = message+": "+output.Preview(body, maxErrorBody), &body
	}
	if failure.RetryAfter > 0 {
		message += fmt.Sprintf(" (it asks to wait %s)", meta.Duration(failure.RetryAfter.Round(time.Second)))
	}
	return failure.Code.Errorf("%s", c.sanitise(message))
}

func (c *call) concludeFailure(ctx context.Context, failure *tool.Failure) error {
	c.row.Error = c.explain(ctx, failure)
	c.row.Error.Connect = c.linkFor(ctx, failure)
	if c.tool.Traits.Delegates {
		return c.concludeSteps()
	}
	c.keepVerbatim(failure.Body.Verbatim)
	var refunds []measure
	switch failure.Delivery {
	case tool.Unsent:
		c.row.Cost, refunds = 0, []measure{sum, cost}
	case tool.Rejected:
		refunds = []measure{sum}
	default:
		if !c.tool.Safety.IsRead() {
			c.row.Error = inDoubt(c.row.Error, failure)
		}
	}
	return c.finish(c.refund(refunds...))
}

// inDoubt keeps a model from taking a write that may have happened for one that did not.
func inDoubt(shown *tool.Error, failure *tool.Failure) *tool.Error {
	switch {
	case failure.TookEffect && (failure.Code == tool.UpstreamError || failure.Code == tool.ResultTooLarge):
		shown.Message, shown.TookEffect = shown.Message+". The request took effect, so do not repeat it", true
	case failure.Delivery == tool.Unknown, failure.Code == tool.Timeout,
		failure.Code == tool.UpstreamUnreachable, failure.Code == tool.Cancelled:
		return unknownOutcome(shown.Message)
	case failure.Code != tool.UpstreamError || failure.Body.Status/100 > 2:
		shown.Message += ". It may have taken effect all the same, so check before you repeat it"
	}
	return shown
}

func unknownOutcome(cause string) *tool.Error {
	return tool.OutcomeUnknown.Errorf("the request was sent and may have taken effect. Do not repeat it; "+
		"check its effect with a read, or tell the user that it needs checking. Cause: %s", cause)
}
