package pipeline

import (
	"sync/atomic"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	maxOfTool       = 1000
	maxOfServer     = 10_000
	maxLargeReplies = 8
)

// share is what one tool holds of a server, so that a slow or endless upstream leaves room for the others.
type share struct {
	calls        atomic.Int64
	largeReplies chan struct{}
}

func (c *call) share() *share {
	held, ok := c.p.shares.Load(c.tool.ID)
	if !ok {
		held, _ = c.p.shares.LoadOrStore(c.tool.ID, &share{largeReplies: make(chan struct{}, maxLargeReplies)})
	}
	return held.(*share)
}

// takeShare counts the call as under way until release, which is nil if there is no room.
func (c *call) takeShare() (release func()) {
	ofTool, ofServer := &c.share().calls, &c.p.underWay
	release = func() {
		ofTool.Add(-1)
		ofServer.Add(-1)
	}
	if forTool, forServer := ofTool.Add(1), ofServer.Add(1); forTool > maxOfTool || forServer > maxOfServer {
		release()
		return nil
	}
	return release
}

func (c *call) turnAway(request Request) error {
	const message = "too many calls are under way (the limit is %d for %s and %d for the server); try again shortly"
	if request.Shed {
		return fault.Throttled.New(message, maxOfTool, c.tool.Name, maxOfServer)
	}
	return c.refuse("limits", tool.RateLimited.Errorf(message, maxOfTool, c.tool.Name, maxOfServer))
}
