package pipeline

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const defaultCheckTimeout = 5 * time.Second

// conclude shapes what the tool answered, and records it.
func (c *call) conclude(ctx context.Context, o *outcome) error {
	c.answered = !c.tool.Safety.IsRead()
	if o.failure != nil {
		return c.concludeFailure(ctx, o.failure)
	}
	if o.result.Question != nil {
		return c.ask(o.result.Question)
	}
	if o.result.Waiting != nil {
		return c.pauseFor(o.result.Waiting)
	}
	result, refusal := c.shape(ctx, o.result)
	if refusal != nil {
		if !c.tool.Safety.IsRead() {
			refusal.Message += ". The call itself was carried out, so do not repeat it"
		}
		return c.refuse("shape", refusal)
	}
	if c.tool.Output.ShowsMedia() {
		c.row.Media = o.result.Media
	}
	c.note("shape", "passed")
	return c.succeed(result, nil)
}

func (c *call) shape(ctx context.Context, result tool.Result) (tool.Result, *tool.Error) {
	if refusal := c.inspect(result); refusal != nil {
		return tool.Result{}, refusal
	}
	picked, err := c.tool.Shaper.Pick(result)
	if err != nil {
		// The fields may be there to keep the rest from the model, so it gets none of it.
		c.warn("output.fields could not be applied: %v", err)
		picked = tool.Result{Content: []byte("The call succeeded. Its reply was not JSON, so there are no fields to show.")}
	}
	if refusal := c.guard(ctx, picked); refusal != nil {
		return tool.Result{}, refusal
	}
	return c.tool.Shaper.Redact(picked), nil
}

// inspect holds the whole result against the output schema and the ownership check.
func (c *call) inspect(result tool.Result) *tool.Error {
	if c.tool.Returns == nil && c.tool.Require == nil {
		return nil
	}
	var value jsonvalue.Value = string(result.Content)
	var err error
	if result.JSON {
		value, err = jsonvalue.Parse(result.Content)
	}
	if c.tool.Returns != nil {
		if err != nil {
			c.warn("the result could not be checked against the output schema")
		} else if miss := c.tool.Returns.Validate(value); miss != nil {
			c.warn("the result does not match the output schema: %s", c.sanitise(miss.Error()))
		}
	}
	if c.tool.Require == nil {
		return nil
	}
	facts := c.facts()
	facts.Result = value
	holds, ruleErr := c.tool.Require.Holds(facts)
	if ruleErr != nil {
		c.warn("output.require failed: %v", ruleErr)
	}
	if err != nil || !holds {
		return tool.PolicyDenied.Errorf("the result is withheld, as it could not be shown to belong to this user")
	}
	return nil
}

func (c *call) guard(ctx context.Context, result tool.Result) *tool.Error {
	if c.tool.Shaper.Blocked(result) {
		return tool.GuardrailBlocked.Errorf("the result is withheld, as it matches a blocked pattern")
	}
	check := c.tool.Output.Guardrail.Check
	if check == nil {
		return nil
	}
	allowed, err := c.askGuardrail(ctx, check, result)
	if err != nil {
		c.warn("the guardrail check failed: %s", c.sanitise(err.Error()))
		return tool.GuardrailBlocked.Errorf("the result is withheld, as the guardrail check gave no answer")
	}
	if !allowed {
		return tool.GuardrailBlocked.Errorf("the result is withheld by the guardrail check")
	}
	return nil
}

func (c *call) askGuardrail(ctx context.Context, check *tool.GuardrailCheck, result tool.Result) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, check.Timeout.Or(defaultCheckTimeout))
	defer cancel()
	question := jsonvalue.Encode(map[string]string{"tool": c.row.Tool, "agent": c.row.Agent, "user": c.row.User, "content": string(result.Content)})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, check.URL, bytes.NewReader(question))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	if check.Token != "" {
		request.Header.Set("Authorization", "Bearer "+check.Token)
	}
	reply, failure := outbound.Exchange(c.catalog.Guard.Client(c.row.Organisation), request, false)
	if failure != nil {
		return false, failure.Code.Errorf("%s", failure.Message)
	}
	var answer struct {
		Allow bool `json:"allow"`
	}
	err = jsonvalue.Load(reply.Content, &answer)
	return answer.Allow, err
}

// scrub masks the tool's secrets, its connection's and the user's token, which an upstream may echo.
func (c *call) scrub(result tool.Result) tool.Result {
	if c.tool != nil {
		result = c.tool.Scrubber.Scrub(result)
	}
	if token := c.state.Caller.User.ToolToken; token != "" {
		result = redact.Secrets(result, []string{token})
	}
	if len(c.secrets) > 0 {
		result = redact.Secrets(result, c.secrets)
	}
	return result
}

// sanitise gives a message the same masking as a result.
func (c *call) sanitise(message string) string {
	text := c.scrub(tool.Result{Content: []byte(message)})
	if c.tool != nil && c.tool.Shaper != nil {
		text = c.tool.Shaper.Redact(text)
	}
	return string(text.Content)
}
