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
	if err := c.readSeen(); err != nil {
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

func (c *call) readSeen() (err error) {
	var seen tool.Seen
	if memory := c.state.Caller.Memory(); memory.Scope != "" {
		seen, err = c.p.store.Seen(memory)
	}
	c.noteSeen(seen)
	return err
}

func (c *call) noteSeen(seen tool.Seen) {
	c.seen, c.evidence.Seen, c.evidence.Counted = &seen, nil, c.snapshot.CountsCalls() && c.state.Caller.Memory().Lapses
	if len(seen.Labels)+len(seen.Calls) > 0 {
		c.evidence.Seen = &seen
	}
}

// see has a result join its conversation in the commit that records it.
func (c *call) see(succeeded bool) {
	caller := c.state.Caller
	if c.shown == nil || caller.ForFact {
		return
	}
	if c.row.Labels = c.tool.Labels; len(c.shown.Labels) > 0 {
		c.row.Labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.tool.Labels, c.shown.Labels))))
	}
	if memory := caller.Memory(); memory.Scope != "" {
		// A call without a conversation is counted only where something reads the count.
		c.leaves.Counted = succeeded && (!memory.Lapses || c.snapshot.CountsCalls())
		c.leaves.Seen, c.leaves.Addresses = c.leaves.Counted || len(c.row.Labels) > 0, c.addressesShown()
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
