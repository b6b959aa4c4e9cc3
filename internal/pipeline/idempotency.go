package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// takeKey gives the call the key by which a repeated request finds it, if it is to have one.
func (c *call) takeKey(request Request) (err error) {
	if request.UntilDelivered {
		c.row.Resendable, err = c.isWrite(request)
	}
	key := request.IdempotencyKey
	if key == "" && !c.row.Resendable {
		return err
	}
	c.row.Fingerprint = Fingerprint(request) + request.Batch
	if c.row.Resendable {
		// The caller resends without a key, so the request itself is one.
		key = "undelivered\n" + request.Caller.Credential + c.row.Fingerprint
	}
	c.row.IdempotencyKey = scopedKey(request.Caller, key)
	return err
}

// first returns the call that holds the same idempotency key.
func (c *call) first(ctx context.Context, wait time.Duration) (*tool.Call, error) {
	first, err := c.store.CallByKey(c.row.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	if lapsed(&first.Call) {
		if err := c.Delivered(ctx, first.Organisation, &first.Call); err != nil {
			return nil, err
		}
		return c.first(ctx, wait)
	}
	if first.Fingerprint != c.row.Fingerprint {
		return nil, errKeyReused(first)
	}
	return c.Wait(ctx, first.Organisation, first.ID, wait, Paused)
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
	return tool.Digest(caller.Organisation, caller.Agent, caller.Owner(), key)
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
