package tool

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Output shapes a result before anything stores or shows it.
type Output struct {
	ErrorWhen      string    `json:"error_when,omitzero" doc:"A CEL condition that marks a result as an error, for APIs that fail with a 200."`
	Require        string    `json:"require,omitzero" doc:"A CEL condition that the whole result must meet."`
	Headers        []string  `json:"headers,omitempty" doc:"Headers of an HTTP reply to show after the result."`
	Fields         []string  `json:"fields,omitempty" doc:"Dotted paths to keep; all unless set."`
	Guardrail      Guardrail `json:"guardrail,omitzero"`
	Redact         []string  `json:"redact,omitempty" doc:"email, phone, card, iban, ssn, ip or secret."`
	RedactPatterns []string  `json:"redact_patterns,omitempty" doc:"Regular expressions to mask."`
	Labels         []string  `json:"labels,omitzero" doc:"Words that the conversation gains with a result. untrusted and private follow from the tool unless this is set."`
	MaxCharacters  int       `json:"max_characters,omitzero" doc:"A longer result becomes a preview and a handle; 8000 unless set."`
}

// DefaultMaxCharacters is the longest result that reaches the model whole.
const DefaultMaxCharacters = 8000

// Guardrail blocks results that must not reach the model.
type Guardrail struct {
	Block []string        `json:"block,omitempty" doc:"Regular expressions; a result that matches one is blocked."`
	Check *GuardrailCheck `json:"check,omitzero"`
}

// Validate finds the mistakes that compiling the patterns does not.
func (g Guardrail) Validate() error {
	switch {
	case g.Check == nil:
		return nil
	case g.Check.URL == "":
		return fault.At("check.url", "is required")
	}
	return fault.Under("check.timeout", g.Check.Timeout.Between(time.Millisecond, time.Minute))
}

// Secrets are those of the check, in a guardrail that stands at path.
func (g Guardrail) Secrets(path string) []meta.Secret {
	if g.Check == nil {
		return nil
	}
	origin := Origin(g.Check.URL)
	return []meta.Secret{
		meta.InHookURL(path+".check.url", origin, &g.Check.URL),
		{Path: path + ".check.token", Value: &g.Check.Token, Destination: origin, Optional: true},
	}
}

// GuardrailCheck is a service that must answer {"allow": true} for each result.
type GuardrailCheck struct {
	URL     string        `json:"url"`
	Token   string        `json:"token,omitzero" doc:"Sent as a bearer token. Write-only."`
	Timeout meta.Duration `json:"timeout,omitzero" doc:"5s unless set."`
}
