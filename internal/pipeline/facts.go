package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/telemetry"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Limits of one call's facts, those of the tools that they read included.
const (
	factsTimeout = time.Minute
	maxReads     = 500
	maxReadBytes = 32 << 20
)

// reading is the reads that one pass through a call's rules has made.
type reading struct {
	count, bytes atomic.Int64
}

// factRead is one of them.
type factRead struct {
	*reading
	// whole is the reply before fields and redaction.
	whole tool.Result
}

// gather reads the facts afresh, and keeps the replies as evidence.
func (c *call) gather(ctx context.Context, variables rule.Variables) {
	ctx, cancel := context.WithTimeout(c.traced(ctx), factsTimeout)
	defer cancel()
	all := new(reading)
	if c.read != nil {
		all = c.read.reading
	}
	var (
		mu    sync.Mutex
		reads []records.Read
		size  int
	)
	c.facts = policy.Gather(c.tool.Policies, variables, func(fact, toolName string, arguments jsonvalue.Object) (jsonvalue.Value, error) {
		read := records.Read{Tool: c.snapshot.RefOf(catalog.Tools, toolName), Arguments: jsonvalue.Encode(arguments)}
		value, err := c.readFact(ctx, all, fact, toolName, read.Arguments)
		if err != nil {
			return nil, err
		}
		read.Result = jsonvalue.Encode(value)
		mu.Lock()
		defer mu.Unlock()
		reads, size = append(reads, read), size+len(read.Result)
		return value, nil
	})
	c.evidence.Reads, c.evidence.Facts = reads, c.facts.List(c.tool.Policies)
	for _, fact := range c.evidence.Facts {
		size += len(fact.Value)
	}
	if size > 2*records.MaxEvidence {
		c.evidence.Reads = nil
		for i := range c.evidence.Facts {
			c.evidence.Facts[i].Value = nil
		}
	}
	c.note("facts", fmt.Sprintf("%d read", len(reads)))
}

// readFact makes a call of its own as the same user. Its error has none of the upstream's words, as the model gets it.
func (c *call) readFact(ctx context.Context, all *reading, fact, toolName string, arguments jsonvalue.Raw) (jsonvalue.Value, error) {
	if all.count.Add(1) > maxReads {
		return nil, fmt.Errorf("the call needs more than the limit of %d reads", maxReads)
	}
	caller := *c.state.Caller
	caller.ForFact, caller.Run, caller.Parent, caller.Skip, caller.Asides = true, "", c.row.ID, tool.Skip{}, tool.Asides{}
	request := Request{Caller: &caller, Tool: toolName, Arguments: arguments}
	inner, err := c.p.begin(request)
	if err == nil {
		inner.read, inner.row.Step, inner.state.Trace = &factRead{reading: all}, fact, telemetry.Parent(ctx)
		err = inner.runToEnd(ctx, request)
	}
	switch {
	case err != nil:
		slog.Error("a fact could not be read", "call", c.row.ID, "error", err)
		return nil, fmt.Errorf("%s could not be read just now", toolName)
	case inner.row.Error != nil:
		return nil, fmt.Errorf("reading %s ended with %s", toolName, inner.row.Error.Code)
	case all.bytes.Add(int64(len(inner.read.whole.Content))) > maxReadBytes:
		return nil, fmt.Errorf("the replies are larger than the limit of %d MB", maxReadBytes>>20)
	case !inner.read.whole.JSON:
		return string(inner.read.whole.Content), nil
	}
	value, err := jsonvalue.Parse(inner.read.whole.Content)
	if err != nil {
		return nil, fmt.Errorf("the reply of %s has a duplicate key, or is nested too deeply", toolName)
	}
	return value, nil
}

// runToEnd takes no share of the tool: the call that wants the fact has one.
func (c *call) runToEnd(ctx context.Context, request Request) error {
	c.p.active.Store(c.row.ID, true)
	defer c.p.active.Delete(c.row.ID)
	refusal, err := c.admit(ctx, request)
	if err != nil {
		return err
	}
	if refusal != nil {
		return c.refuse("admit", refusal)
	}
	return c.proceed(ctx)
}

// recallFacts gives the output checks of a call that was taken up again the facts that its rules had.
func (c *call) recallFacts() {
	c.seen = c.evidence.Seen
	c.facts = policy.Gather(c.tool.Policies, c.variables(), c.evidence.Reader(c.snapshot))
}
