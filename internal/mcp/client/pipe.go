package client

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// pipe is a wire on which all that the server sends comes in one stream: a program's output, or that of HTTP+SSE.
type pipe struct {
	send func(ctx context.Context, sent message, how handling) *tool.Failure
	// ended is closed after the stream's last message, and gone says what that means.
	ended chan struct{}
	gone  string
}

func (p *pipe) broken() <-chan struct{} { return p.ended }
func (p *pipe) hangUp(http.Header)      { <-p.ended }

func (p *pipe) failure(delivery tool.Delivery) *tool.Failure {
	return &tool.Failure{Code: tool.UpstreamUnreachable, Message: p.gone, Transient: true, Delivery: delivery}
}

func (p *pipe) carry(ctx context.Context, sent message, on *line) (message, *tool.Failure) {
	if isClosed(p.ended) {
		return message{}, p.failure(tool.Unsent)
	}
	if failure := p.send(ctx, sent, on.handling); failure != nil || on.response == nil {
		return message{}, failure
	}
	select {
	case response := <-on.response:
		return response, nil
	case <-p.ended:
		if len(on.response) > 0 {
			return <-on.response, nil
		}
		return message{}, p.failure(tool.Unknown)
	case <-ctx.Done():
		return message{}, outbound.Explain(ctx, ctx.Err())
	}
}
