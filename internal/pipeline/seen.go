package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// recall reads what the conversation has seen, if the decision or its record needs that.
// Any other write looks only in the commit that reserves it.
func (c *call) recall() error {
	caller, input := c.state.Caller, c.tool.Traits.AddressInput
	needed := caller.Conversation != "" && c.read == nil || input != "" || !c.tool.Safety.IsRead() && c.tool.MayAsk() || c.readsConversation()
	if !needed {
		return nil
	}
	if err := c.readSeen(c.p.store.Reader); err != nil {
		return err
	}
	if address, _ := c.args[input].(string); input != "" && c.seen.Has(tool.Untrusted) && c.read == nil {
		held, err := c.p.store.HeldAddress(caller.Memory(), address)
		c.evidence.NewAddress = !held
		return err
	}
	return nil
}

func (c *call) readsConversation() bool {
	return slices.ContainsFunc(c.tool.Policies, func(p *policy.Policy) bool { return p.ReadsConversation })
}

func (c *call) readSeen(r store.Reader) (err error) {
	memory, seen := c.state.Caller.Memory(), tool.Seen{}
	if memory.Scope != "" {
		seen, err = r.Seen(memory)
	}
	c.seen, c.evidence.Seen, c.evidence.Counted = &seen, nil, memory.Lapses && c.snapshot.CountsCalls()
	if len(seen.Labels)+len(seen.Calls) > 0 {
		c.evidence.Seen = &seen
	}
	return err
}

// see returns the part of a result's commit that adds it to the conversation, or nil.
func (c *call) see(succeeded bool) func(*store.Tx) error {
	caller := c.state.Caller
	if c.shown == nil || caller.ForFact {
		return nil
	}
	memory := caller.Memory()
	if c.row.Labels = c.tool.Labels; len(c.shown.Labels) > 0 {
		c.row.Labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.tool.Labels, c.shown.Labels))))
	}
	// A call without a conversation is counted only where something reads the count.
	counted := succeeded && (!memory.Lapses || c.snapshot.CountsCalls())
	addresses := c.addressesShown()
	if memory.Scope == "" || len(c.row.Labels)+len(addresses) == 0 && !counted {
		return nil
	}
	return func(tx *store.Tx) error {
		if err := tx.HoldAddresses(caller, addresses); err != nil || len(c.row.Labels) == 0 && !counted {
			return err
		}
		return tx.See(caller, &c.row.Call, counted)
	}
}

// addressesShown leaves out those that the model may have had echoed, or that a workflow built from its words.
func (c *call) addressesShown() []string {
	if !c.snapshot.Fetches() || !bytes.Contains(c.shown.Content, []byte("http")) || c.tool.Traits.Delegates {
		return nil
	}
	text := string(c.shown.Content)
	if value, err := jsonvalue.Parse(c.shown.Content); c.shown.JSON && err == nil {
		text = string(jsonvalue.Encode(value)) // without escapes such as \/
	}
	written := tool.AddressesIn(string(jsonvalue.Encode(c.args)))
	return slices.DeleteFunc(tool.AddressesIn(text), func(address string) bool { return slices.Contains(written, address) })
}

// Hear notes the addresses in a user's own message, which the model may then fetch.
func (p *Pipeline) Hear(ctx context.Context, caller *tool.Caller, message string) error {
	snapshot, err := p.catalog.Snapshot(caller.Organisation)
	if err != nil || !snapshot.Fetches() {
		return err
	}
	addresses := tool.AddressesIn(message)
	if len(addresses) == 0 {
		return nil
	}
	return p.store.Write(ctx, func(tx *store.Tx) error { return tx.HoldAddresses(caller, addresses) })
}
