package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// MaxArguments is the largest size of a call's arguments, in bytes.
const MaxArguments = 1 << 20

// admit finds the tool, checks the arguments and builds the request. It sends nothing.
func (c *call) admit(ctx context.Context, request Request) (*tool.Error, error) {
	refusal, err := c.find()
	if err == nil && c.tool != nil && c.tool.MCP != nil && c.tool.Unusable == "" {
		if refusal = c.Discover(ctx, c.snapshot, c.state.Caller, c.tool.Tool); refusal == nil {
			c.row.ToolVersion = 0
			refusal, err = c.find()
		}
	}
	if err != nil {
		return nil, err
	}
	if refusal == nil && request.ReadOnly && !c.tool.Safety.IsRead() {
		refusal = tool.InvalidArguments.Errorf("%s changes something, so call it through %s", c.tool.Name, tool.CallWrite)
	}
	if refusal == nil && c.Gate != nil && c.agent != nil && !tool.IsReserved(c.tool.Name) {
		if refusal, err = c.Gate(c.state.Caller, c.agent, c.tool); err != nil {
			return nil, err
		}
	}
	if request.Refusal != nil {
		refusal = request.Refusal
	}
	return c.accept(request.Arguments, refusal)
}

// accept records the arguments and, unless the call is refused already, builds the request from them.
func (c *call) accept(arguments jsonvalue.Raw, refusal *tool.Error) (*tool.Error, error) {
	args, err := parseArguments(arguments)
	if err == nil {
		c.args = args
		if refusal == nil {
			err = c.validate()
		}
		c.row.Arguments = c.scrub(tool.Result{Content: jsonvalue.Encode(c.shownArguments()), JSON: true}).Content
	}
	switch {
	case refusal != nil:
		return refusal, nil
	case err != nil:
		return tool.InvalidArguments.Errorf("%v", err), nil
	}
	return c.build()
}

// build makes the request, provided that there will be a credential to send it with.
func (c *call) build() (refusal *tool.Error, err error) {
	c.source, refusal, err = c.connections.Source(c.life, c.snapshot, c.state.Caller, c.tool.Tool)
	switch {
	case refusal != nil || err != nil:
		return refusal, err
	case c.source != nil:
		return c.prepare(c.source.Placeholder()), nil
	}
	return c.prepare(c.tool.Auth.Credential(c.state.Caller.User)), nil
}

// find looks the tool up as the caller's agent has it now.
func (c *call) find() (*tool.Error, error) {
	caller := c.state.Caller
	snapshot, err := c.catalog.Snapshot(caller.Organisation)
	if err != nil {
		return nil, err
	}
	c.snapshot = snapshot
	if c.tool, err = c.lookUp(); err != nil {
		return nil, err
	}
	if c.draft != nil {
		var spec catalog.AttachmentSpec
		if c.tool != nil {
			spec, c.draft.ID = c.tool.Spec, c.tool.ID
		}
		c.tool = catalog.Attach(c.draft, spec)
	}
	if c.tool == nil {
		return tool.ToolNotFound.Errorf("there is no tool named %q; use the exact name of one of your tools", c.row.Tool), nil
	}
	if c.row.ToolVersion == 0 {
		c.row.ToolVersion = c.tool.Version
	}
	if source := c.tool.MCP; source != nil && source.Changed != nil {
		return tool.ToolChanged.Errorf("the MCP server %s has changed or removed %s, so it is withheld until a builder accepts that", source.Server, c.tool.Name), nil
	}
	if reason := c.tool.Withheld(caller); reason != "" {
		return tool.ToolWithheld.Errorf("%s cannot be used: %s", c.tool.Name, reason), nil
	}
	return nil, nil
}

// lookUp is nil when the caller has no such tool.
func (c *call) lookUp() (_ *catalog.Attachment, err error) {
	var alone *catalog.Tool
	switch caller := c.state.Caller; {
	case caller.Agent != "" || caller.Step != "":
		if c.agent, err = c.snapshot.AgentOf(caller); err != nil {
			return nil, err
		}
		return cmp.Or(c.builtins[c.row.Tool], c.agent.Attachment(c.row.Tool)), nil
	case caller.Workflow != "":
		alone, err = c.catalog.WorkflowTool(c.snapshot, caller.Workflow)
	case c.snapshot.Lookup(catalog.Tools, c.row.Tool) != nil:
		alone = c.snapshot.Lookup(catalog.Tools, c.row.Tool).Tool()
	}
	if alone == nil {
		return nil, err
	}
	return catalog.Attach(alone, catalog.AttachmentSpec{}), nil
}

// parseArguments also takes the object as a JSON string, which is how some providers hand it over.
func parseArguments(arguments jsonvalue.Raw) (jsonvalue.Object, error) {
	if len(arguments) > MaxArguments {
		return nil, fmt.Errorf("the arguments are larger than the limit of 1 MB (%d bytes)", len(arguments))
	}
	var text string
	if len(arguments) > 0 && arguments[0] == '"' && jsonvalue.Load(arguments, &text) == nil {
		arguments = jsonvalue.Raw(text)
	}
	args, err := jsonvalue.ParseObject(arguments)
	if err != nil {
		return nil, fmt.Errorf("arguments: %w", err)
	}
	return args, nil
}

func (c *call) validate() error {
	c.tool.Aliases().Restore(c.args)
	for _, claim := range c.tool.Claims {
		if _, given := c.args[claim]; given && !c.tool.Takes(claim) {
			delete(c.args, claim)
			c.warn("the argument %q was ignored: it comes from the signed-in user", claim)
		}
	}
	if len(c.tool.Bound) > 0 {
		for name := range c.tool.Bound {
			if _, given := c.args[name]; given {
				c.warn("the argument %q was ignored: it is bound to a fixed value", name)
			}
		}
		// Parsed afresh, as admitting arguments changes them in place.
		bound, err := jsonvalue.ParseObject(c.tool.Spec.Inputs)
		if err != nil {
			return err
		}
		maps.Copy(c.args, bound)
	}
	return c.tool.Input.Admit(c.args)
}

func (c *call) prepare(credential tool.Credential) *tool.Error {
	caller := c.state.Caller
	request, err := c.tool.Executor.Prepare(tool.Invocation{
		CallID: c.row.ID, Started: c.row.CreatedAt, Arguments: c.args, Auth: caller.Auth, Credential: credential, Caller: caller,
	})
	if named, ok := errors.AsType[*tool.Error](err); ok {
		return named
	} else if err != nil {
		return tool.InvalidArguments.Errorf("%v", err)
	}
	c.request = request
	return nil
}

// shownArguments are the arguments without those that are secrets.
func (c *call) shownArguments() jsonvalue.Object {
	if c.tool == nil || c.tool.Input == nil {
		return c.builtins[tool.ToolHistory].Input.Conceal(c.args)
	}
	return c.tool.Input.Conceal(c.args)
}

func (c *call) warn(format string, args ...any) {
	c.row.Warnings = append(c.row.Warnings, fmt.Sprintf(format, args...))
}
