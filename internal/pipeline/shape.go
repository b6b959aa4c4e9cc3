package pipeline

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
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
		return c.askPage(o.result.Question)
	}
	if o.result.Asking != nil {
		return c.askUser(ctx, o.result.Asking)
	}
	if len(o.result.Waiting) > 0 {
		return c.awaitSteps(o.result.Waiting)
	}
	if o.result.TurnsBack {
		return c.turnBack()
	}
	if c.read != nil {
		return c.concludeRead(o.result)
	}
	result, refusal := c.shape(ctx, o.result)
	if refusal != nil {
		if refusal.TookEffect = !c.tool.Safety.IsRead(); refusal.TookEffect {
			refusal.Message += ". The call itself was carried out, so do not repeat it"
		}
		return c.refuse("shape", refusal)
	}
	result = c.keepFiles(result, o.result.Media)
	c.keepVerbatim(o.result.Verbatim)
	c.note("shape", "passed")
	return c.succeed(result, nil)
}

// concludeRead gives a fact the whole reply, and the record none of it.
func (c *call) concludeRead(result tool.Result) error {
	if refusal := c.checkOwner(result); refusal != nil {
		return c.refuse("shape", refusal)
	}
	if len(result.Notes) > 0 {
		return c.refuse("shape", tool.FactUnavailable.Errorf("a fact needs the whole answer, and this reply is not that: %s", result.Notes[0]))
	}
	c.read.whole, c.row.Content = result, "The reply was read as a fact, and is not kept here."
	return c.finish(nil)
}

func (c *call) shape(ctx context.Context, result tool.Result) (tool.Result, *tool.Error) {
	c.checkReturns(result)
	if refusal := c.checkOwner(result); refusal != nil {
		return tool.Result{}, refusal
	}
	labels, notes := result.Labels, result.Notes
	for _, shaping := range c.tool.Shapings {
		picked, err := shaping.Pick(result)
		if err != nil {
			// The fields may be there to keep the rest from the model, so it gets none of it.
			c.warn("output.fields could not be applied: %v", err)
			picked = tool.Result{Content: []byte("The call succeeded. Its reply was not JSON, so there are no fields to show.")}
		}
		picked.Notes = notes
		if refusal := c.guard(ctx, shaping, picked); refusal != nil {
			return tool.Result{}, refusal
		}
		result = shaping.Redact(picked)
	}
	result.Labels, result.Notes = labels, notes
	return result, nil
}

func (c *call) guard(ctx context.Context, shaping catalog.Shaping, result tool.Result) *tool.Error {
	if shaping.Blocked(result) {
		return tool.GuardrailBlocked.Errorf("the result is withheld, as it matches a blocked pattern")
	}
	check := shaping.Settings.Guardrail.Check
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
	content := string(result.Content)
	for _, note := range result.Notes {
		content += noted(c.sanitise(note))
	}
	question := jsonvalue.Encode(map[string]string{"tool": c.row.Tool, "agent": c.row.Agent, "user": c.row.User, "content": content})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, check.URL, bytes.NewReader(question))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	if check.Token != "" {
		request.Header.Set("Authorization", "Bearer "+check.Token)
	}
	reply, failure := outbound.Exchange(c.p.guard.Client(c.row.Organisation), request, false)
	if failure != nil {
		return false, failure.Code.Errorf("%s", failure.Message)
	}
	var answer struct {
		Allow bool `json:"allow"`
	}
	err = jsonvalue.Load(reply.Content, &answer)
	return answer.Allow, err
}

// scrub masks the tool's secrets, its connection's, the arguments' and the user's token, which an upstream may echo.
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
	if c.tool != nil {
		for _, shaping := range c.tool.Shapings {
			text = shaping.Redact(text)
		}
	}
	return string(text.Content)
}
