package pipeline

import (
	"context"
	"net/http/httptrace"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// sendFenced keeps a server that was paused or cut off from sending a write that another may have taken over.
func (c *call) sendFenced(ctx context.Context) (tool.Result, *tool.Failure) {
	if !c.p.store.Shared() || c.tool.Safety.IsRead() || c.tool.Traits.Delegates {
		return c.send(ctx)
	}
	if !c.p.store.Holds(c.term) {
		return tool.Result{}, &tool.Failure{
			Code: tool.UpstreamUnreachable, Message: "the server lost touch with its database, so it sent no more", Delivery: tool.Unsent,
		}
	}
	// Waiting for a credential or a connection takes time, so look again at the last moment.
	return c.send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if !c.p.store.Holds(c.term) {
			_ = got.Conn.Close()
		}
	}}))
}
