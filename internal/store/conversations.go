package store

import (
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// Conversation is what calls in one scope share.
type Conversation struct {
	SkipApproval bool
	// Binding is nil until tools are bound.
	Binding *Binding
}

// Binding is the tools selected for a conversation.
type Binding struct {
	// Tools are in the order in which they were bound, the latest first.
	Tools []string `json:"tools"`
	// Request is the redacted message that they were bound for, kept only when selection learns.
	Request string `json:"request,omitzero"`
}

// Conversation returns a scope's state, which is zero for a scope never seen.
func (r Reader) Conversation(scope string) (Conversation, error) {
	return orZero(r, func(c *Conversation) []any { return []any{&c.SkipApproval, document[*Binding]{&c.Binding}} },
		`SELECT skip_approval, binding FROM conversations WHERE id = $1`, scope)
}

// SetSkipApproval switches the skipping of prompts for a whole conversation.
func (t *Tx) SetSkipApproval(caller *tool.Caller, skip bool) error {
	return t.exec(`INSERT INTO conversations (id, organisation, user_id, last_use, skip_approval, user_pool) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET last_use = $4, skip_approval = $5`,
		caller.Scope(), caller.Organisation, caller.User.ID, id.New("use"), bit(skip), poolOf(caller.User.Pool))
}

// SetBinding stores the tools that a conversation may call.
func (t *Tx) SetBinding(caller *tool.Caller, binding *Binding) error {
	return t.exec(`INSERT INTO conversations (id, organisation, user_id, last_use, binding, user_pool) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET last_use = $4, binding = $5`,
		caller.Scope(), caller.Organisation, caller.User.ID, id.New("use"), encode(binding), poolOf(caller.User.Pool))
}

// RunOfMessage returns the id of the run that a message with this key began, or nothing.
func (r Reader) RunOfMessage(key string) (string, error) {
	return orZero(r, scalar[string], `SELECT id FROM runs WHERE message_key = $1`, key)
}

// KeyMessage gives a new run its message's key. It returns ErrSuperseded if another run has it.
func (t *Tx) KeyMessage(organisation, runID, key string) error {
	if err := t.Lock(key); err != nil {
		return err
	}
	return t.require(ErrSuperseded, `UPDATE runs SET message_key = $3 WHERE organisation = $1 AND id = $2
		AND NOT EXISTS (SELECT 1 FROM runs WHERE message_key = $3)`, organisation, runID, key)
}

// ConversationsOf lists those in which a signed-in visitor has written, from the one with the latest message.
func (r Reader) ConversationsOf(caller *tool.Caller, page Page) (List[InboxEntry], error) {
	f := within(caller.Organisation).and("user_id = ? AND user_id <> ''", caller.User.ID).
		and("EXISTS (SELECT 1 FROM runs r WHERE r.organisation = $1 AND r.id = last_run AND r.credential = ?)", caller.Credential)
	return newest[InboxEntry](r, "conversations", "last_run", f, page)
}
