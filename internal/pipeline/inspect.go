package pipeline

import (
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// failInside turns a reply that reports an error under a successful status into that error.
func (c *call) failInside(result tool.Result) *tool.Failure {
	for _, shaping := range c.tool.Shapings {
		if shaping.ErrorWhen == nil {
			continue
		}
		if variables, _ := c.variablesWith(shaping, result); shaping.Failed(variables) {
			result.Verbatim = nil // which says that all went well
			return &tool.Failure{Code: tool.UpstreamError, Message: "the upstream reported an error", Body: result, Delivery: tool.Answered}
		}
	}
	return nil
}

// variablesWith gives the result as JSON if it is that, and else as text. The error is for JSON that cannot be read.
func (c *call) variablesWith(shaping catalog.Shaping, result tool.Result) (_ *rule.Variables, err error) {
	variables := c.variables()
	if variables.Facts = c.facts.Of(shaping.Facts); result.JSON {
		variables.Result, err = jsonvalue.Parse(result.Content)
	}
	if !result.JSON || err != nil {
		variables.Result = string(result.Content)
	}
	return &variables, err
}

// checkReturns only warns, as an upstream that adds a member has not failed.
func (c *call) checkReturns(result tool.Result) {
	if c.tool.Returns == nil {
		return
	}
	if variables, err := c.variablesWith(catalog.Shaping{}, result); err != nil {
		c.warn("the result could not be checked against the output schema")
	} else if miss := c.tool.Returns.Validate(withoutText(variables.Result)); miss != nil {
		c.warn("the result does not match the output schema: %s", c.sanitise(miss.Error()))
	}
}

// checkOwner holds the whole result against output.require.
func (c *call) checkOwner(result tool.Result) *tool.Error {
	for _, shaping := range c.tool.Shapings {
		if shaping.Require == nil {
			continue
		}
		variables, err := c.variablesWith(shaping, result)
		holds, ruleErr := shaping.Owned(variables)
		if ruleErr != nil {
			c.warn("output.require failed: %v", ruleErr)
		}
		if err != nil || !holds {
			return tool.PolicyDenied.Errorf("the result is withheld, as it could not be shown to belong to this user")
		}
	}
	return nil
}
