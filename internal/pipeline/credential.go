package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// send makes one attempt. A credential from a connection is fetched only now, so that it is fresh,
// and a token that the upstream refuses is replaced once.
func (c *call) send(ctx context.Context) (tool.Result, *tool.Failure) {
	if c.source == nil {
		return c.request.Send(ctx)
	}
	var result tool.Result
	var failure *tool.Failure
	for refused := ""; ; c.refreshed = true {
		credential, secrets, err := c.source.Credential(ctx, refused)
		if err != nil {
			return result, c.withoutCredential(err, refused != "")
		}
		if credential.Secret == refused {
			return result, failure
		}
		c.secrets = append(c.secrets, secrets...)
		if refusal := c.prepare(credential); refusal != nil {
			return result, c.withoutCredential(refusal, refused != "")
		}
		result, failure = c.request.Send(ctx)
		// A 401 after a redirect does not prove that the first hop did nothing.
		if failure == nil || failure.Body.Status != http.StatusUnauthorized ||
			failure.Delivery != tool.Rejected || c.refreshed || !c.source.Refreshes() {
			return result, failure
		}
		refused = credential.Secret
		c.note("execute", "HTTP 401, so the token is refreshed")
	}
}

// linkFor lets a user connect again when the upstream itself says that their account is refused.
func (c *call) linkFor(ctx context.Context, failure *tool.Failure) *tool.Connect {
	if failure.Code == tool.ConnectionRequired && failure.Delivery == tool.Rejected && failure.Connect == nil && c.source != nil {
		if refusal, err := c.source.Required(ctx); err == nil {
			return refusal.Connect
		}
	}
	return failure.Connect
}

func (c *call) withoutCredential(err error, sent bool) *tool.Failure {
	refusal, ok := errors.AsType[*tool.Error](err)
	if !ok {
		slog.Error("a credential could not be had", "call", c.row.ID, "error", err)
		refusal = tool.UpstreamUnreachable.Errorf("the connection's credential could not be had just now")
	}
	failure := &tool.Failure{Code: refusal.Code, Message: refusal.Message, Connect: refusal.Connect,
		Delivery: tool.Unsent, Transient: refusal.Code != tool.ConnectionRequired}
	if sent {
		failure.Delivery = tool.Rejected
	}
	return failure
}
