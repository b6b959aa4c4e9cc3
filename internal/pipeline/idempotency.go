package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// repeated returns the call that an earlier request like this one made, or nil.
func (c *call) repeated(ctx context.Context, request Request) (*tool.Call, error) {
	switch {
	case request.IdempotencyKey != "":
		c.row.Fingerprint, c.row.IdempotencyKey = Fingerprint(request)+request.Batch, scopedKey(request.Caller, request.IdempotencyKey)
		if first, err := c.first(ctx, request.Wait); !fault.NotFound.Has(err) {
			return first, err
		}
	case request.UntilDelivered && c.isWrite(request):
		c.row.Resendable, c.row.ResendKey = true, scopedKey(request.Caller, "undelivered\n"+request.Caller.Credential+Fingerprint(request))
		first, err := c.resent(ctx)
		if first == "" || err != nil {
			return nil, err
		}
		return c.p.records.Await(ctx, c.row.Organisation, first, request.Wait, records.Paused)
	}
	return nil, nil
}

// first returns the call that holds the same idempotency key.
func (c *call) first(ctx context.Context, wait time.Duration) (*tool.Call, error) {
	first, err := c.p.store.CallByKey(c.row.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	if first.Fingerprint != c.row.Fingerprint {
		return nil, errKeyReused(first)
	}
	return c.p.records.Await(ctx, first.Organisation, first.ID, waitFor(first.Local, wait), records.Paused)
}

func errKeyReused(first *store.Call) error {
	return fault.At("Idempotency-Key", "was already used for another tool, conversation or arguments, in call %s", first.ID)
}

// CheckKey refuses a request whose idempotency key another request holds, without making the call.
func (p *Pipeline) CheckKey(request Request) error {
	first, err := p.store.CallByKey(scopedKey(request.Caller, request.IdempotencyKey))
	if fault.NotFound.Has(err) {
		return nil
	} else if err == nil && first.Fingerprint != Fingerprint(request)+request.Batch {
		return errKeyReused(first)
	}
	return err
}

func scopedKey(caller *tool.Caller, key string) string {
	return tool.Digest(caller.Organisation, string(caller.Agent), caller.Owner(), key)
}

// Find returns the call that a caller made with an idempotency key.
func (p *Pipeline) Find(caller *tool.Caller, key string) (*tool.Call, error) {
	row, err := p.store.CallByKey(scopedKey(caller, key))
	if err != nil {
		return nil, err
	}
	return &row.Call, nil
}

// Fingerprint is equal for requests for the same tool, arguments and conversation.
func Fingerprint(request Request) string {
	arguments := request.Arguments
	if parsed, err := parseArguments(arguments); err == nil {
		arguments = jsonvalue.Encode(parsed)
	}
	return tool.Digest(request.Caller.Conversation, strings.ReplaceAll(request.Tool, "\x00", " "), string(arguments))
}
