package tool

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// The ways in which a run, rather than a call, fails.
const (
	ProviderError Code = "PROVIDER_ERROR"
	StepLimit     Code = "STEP_LIMIT"
	AgentUnusable Code = "AGENT_UNUSABLE"
)

// Run is one turn of a conversation, and its trace.
type Run struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Status       Status `json:"status" enum:"pending,running,succeeded,failed"`
	Reply        string `json:"reply"`
	Calls        []Call `json:"calls" doc:"Empty in lists."`
	Error        *Error `json:"error,omitzero"`

	Queued         bool     `json:"queued,omitzero" doc:"Pending behind an earlier turn."`
	FollowUp       bool     `json:"follow_up,omitzero" doc:"The message is news, such as an event's answer, and not the user's."`
	App            string   `json:"app,omitzero"`
	AppRef         meta.Ref `json:"app_ref,omitzero"`
	Parent         string   `json:"parent,omitzero" doc:"The workflow's call, if this is one of its model steps."`
	Step           string   `json:"step,omitzero"`
	ConversationID string   `json:"conversation_id"`
	Party
	Channel    Channel    `json:"channel"`
	Message    string     `json:"message"`
	CreatedAt  time.Time  `json:"created_at"`
	FinishedAt time.Time  `json:"finished_at,omitzero"`
	Bound      []string   `json:"bound" doc:"The tools that the model had at the first step."`
	Unbound    int        `json:"unbound,omitzero"`
	Withheld   []Withheld `json:"withheld"`
	Warnings   []string   `json:"warnings,omitempty"`
	Steps      []Step     `json:"steps"`
	Cost       Amount     `json:"cost" doc:"The summed cost of the calls."`
}

// Withheld is a tool that the model does not get.
type Withheld struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Step is one answer of the model, and the calls that it asked for.
type Step struct {
	Model        string     `json:"model"`
	Text         string     `json:"text,omitzero"`
	Reasoning    string     `json:"reasoning,omitzero"`
	Calls        []StepCall `json:"calls,omitempty"`
	Closing      bool       `json:"closing,omitzero" doc:"The model was told to answer without tools."`
	InputTokens  int        `json:"input_tokens"`
	CachedTokens int        `json:"cached_tokens"`
	OutputTokens int        `json:"output_tokens"`
	DurationMS   float64    `json:"duration_ms"`
}

// StepCall is a call as the model wrote it, and what the model got back.
type StepCall struct {
	ID         string   `json:"id" doc:"The model's own id for the call."`
	Name       string   `json:"name"`
	Arguments  string   `json:"arguments"`
	Call       string   `json:"call,omitzero" doc:"The id in the call log."`
	Done       bool     `json:"done"`
	Result     string   `json:"result,omitzero"`
	Handle     string   `json:"handle,omitzero"`
	Files      []File   `json:"files,omitempty"`
	Connect    *Connect `json:"connect,omitzero"`
	Code       Code     `json:"code,omitzero" doc:"Set when the call failed."`
	TookEffect bool     `json:"took_effect,omitzero" doc:"It failed, yet it changed something."`
}
