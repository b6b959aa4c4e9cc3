package client

import (
	"encoding/json"
	"time"
)

// User is the end user whom the key vouches for.
type User struct {
	ID        string          `json:"id"`
	Pool      string          `json:"user_pool,omitzero"`
	Claims    json.RawMessage `json:"claims,omitzero"`
	ToolToken string          `json:"tool_token,omitzero"`
}

// Tool is one that a model may be offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Safety      string          `json:"safety"`
	// Connect is set when the user must first connect an account.
	Connect *Connect `json:"connect"`
}

// Connect is where a user connects an account.
type Connect struct {
	Connection string `json:"connection"`
	URL        string `json:"url"`
}

// Binding is the tools for one step of a model.
type Binding struct {
	Tools []Tool `json:"tools"`
	// Unbound are those that search_tools can bind, and Instructions tells the model so.
	Unbound      []string  `json:"unbound"`
	Instructions string    `json:"instructions"`
	Connect      []Connect `json:"connect"`
}

// Status is how far a call has come.
type Status string

// The statuses. A pending call waits for someone.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
)

// Call is the record of one call.
type Call struct {
	ID     string `json:"id"`
	Tool   string `json:"tool"`
	Status Status `json:"status"`
	// Content is for the model, whatever the status.
	Content  string     `json:"content"`
	Error    *CallError `json:"error"`
	Approval *Approval  `json:"approval"`
	// Question is the latest that its MCP server asked.
	Question *Question `json:"question"`
	// Held is true while it waits only for [Session.Wait].
	Held bool `json:"held"`
}

// Finished reports whether the status is final.
func (c *Call) Finished() bool { return c.Status == Succeeded || c.Status == Failed }

// Question is what an MCP server asks the user in the middle of a call. Its text is the server's, and untrusted.
type Question struct {
	ID string `json:"id"`
	// Status is open, or the action that it was answered with.
	Status  string `json:"status"`
	Server  string `json:"server"`
	Message string `json:"message"`
	// Schema describes the answer, unless the user is asked to open URL.
	Schema json.RawMessage `json:"schema"`
	URL    string          `json:"url"`
}

// CallError says why a call failed.
type CallError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// TookEffect is true when the call changed something all the same.
	TookEffect bool     `json:"took_effect"`
	Connect    *Connect `json:"connect"`
}

// Approval is a question to a person about a call.
type Approval struct {
	ID string `json:"id"`
	// Kind is user or staff.
	Kind      string    `json:"kind"`
	Status    string    `json:"status"`
	Prompt    string    `json:"prompt"`
	Why       []string  `json:"why"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Decision answers an approval.
type Decision struct {
	Approve  bool
	Remember bool
	Reason   string
}

// Check is what would be decided of a call.
type Check struct {
	// Decision is allow, user_approval, staff_approval, deny, or unknown when the rules read one of the session's functions.
	Decision string   `json:"decision"`
	Reasons  []string `json:"reasons"`
}
