package tool

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Code names the way a call failed.
type Code string

// The error codes.
const (
	InvalidArguments         Code = "INVALID_ARGUMENTS"
	ToolNotFound             Code = "TOOL_NOT_FOUND"
	ToolNotBound             Code = "TOOL_NOT_BOUND"
	ToolWithheld             Code = "TOOL_WITHHELD"
	ToolChanged              Code = "TOOL_CHANGED"
	PolicyDenied             Code = "POLICY_DENIED"
	FactUnavailable          Code = "FACT_UNAVAILABLE"
	ApprovalDenied           Code = "APPROVAL_DENIED"
	ApprovalExpired          Code = "APPROVAL_EXPIRED"
	RateLimited              Code = "RATE_LIMITED"
	BudgetExceeded           Code = "BUDGET_EXCEEDED"
	ConnectionRequired       Code = "CONNECTION_REQUIRED"
	OutboundSchemeRefused    Code = "OUTBOUND_SCHEME_REFUSED"
	OutboundAddressRefused   Code = "OUTBOUND_ADDRESS_REFUSED"
	OutboundTooManyRedirects Code = "OUTBOUND_TOO_MANY_REDIRECTS"
	UpstreamError            Code = "UPSTREAM_ERROR"
	UpstreamUnreachable      Code = "UPSTREAM_UNREACHABLE"
	Timeout                  Code = "TIMEOUT"
	ResultTooLarge           Code = "RESULT_TOO_LARGE"
	OutcomeUnknown           Code = "OUTCOME_UNKNOWN"
	GuardrailBlocked         Code = "GUARDRAIL_BLOCKED"
	RepeatedCall             Code = "REPEATED_CALL"
	EventTimeout             Code = "EVENT_TIMEOUT"
	EventNoResponder         Code = "EVENT_NO_RESPONDER"
	EventResponderFailed     Code = "EVENT_RESPONDER_FAILED"
	EventTooLarge            Code = "EVENT_TOO_LARGE"
	Cancelled                Code = "CANCELLED"
)

// Error is a failure that the model receives as the tool's result.
type Error struct {
	Code       Code          `json:"code"`
	Message    string        `json:"message"`
	RetryAfter meta.Duration `json:"retry_after,omitzero" doc:"How long until a limit or budget has room."`
	Connect    *Connect      `json:"connect,omitzero"`
	TookEffect bool          `json:"took_effect,omitzero" doc:"The call changed something all the same, so it must not be repeated."`
}

// Connect is where someone connects an account.
type Connect struct {
	Connection string `json:"connection"`
	URL        string `json:"url" doc:"Works once, within an hour."`
}

// Errorf returns a failure with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }
