package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// MaxArguments is the largest size of a call's arguments, in bytes.
const MaxArguments = 1 << 20

// admit finds the tool, checks the arguments and builds the request. It sends nothing.
func (c *call) admit(ctx context.Context, request Request) (*tool.Error, error) {
	refusal, err := c.find()
	if err == nil && c.tool != nil && c.tool.Traits.Discovered {
		if refusal = c.p.discover(ctx, c.snapshot, c.state.Caller, c.tool.Tool); refusal == nil {
			c.row.ToolVersion = 0
			refusal, err = c.find()
		}
	}
	if err != nil {
		return nil, err
	}
	if refusal == nil && c.row.Fact && !c.tool.Safety.IsRead() {
		refusal = tool.PolicyDenied.Errorf("%s changes something, and a fact only reads", c.tool.Name)
	}
	if refusal == nil && request.ReadOnly && !c.tool.Safety.IsRead() {
		refusal = tool.InvalidArguments.Errorf("%s changes something, so call it through %s", c.tool.Name, tool.CallWrite)
	}
	if refusal == nil && c.agent != nil && c.read == nil && !tool.IsReserved(c.tool.Name) {
		if refusal, err = c.p.gate(c.state.Caller, c.agent, c.tool); err != nil {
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
			c.row.Warnings, err = c.tool.Admit(c.args, c.state.Caller.Auth)
		}
		shown, secrets := c.conceal()
		c.row.Arguments, c.secrets = c.scrub(tool.Result{Content: jsonvalue.Encode(shown), JSON: true}).Content, secrets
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
	c.source, refusal, err = c.p.connections.Source(c.p.life, c.snapshot, c.state.Caller, c.tool.Tool)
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
	snapshot, err := c.p.catalog.Snapshot(c.row.Organisation)
	if err != nil {
		return nil, err
	}
	return c.findIn(snapshot)
}

func (c *call) findIn(snapshot *catalog.Snapshot) (_ *tool.Error, err error) {
	c.snapshot = snapshot
	if c.tool, err = c.lookUp(); err == nil && c.tool != nil {
		c.tool, err = snapshot.AtEdition(c.tool, c.state.Edition)
	}
	if refusal, refused := errors.AsType[*tool.Error](err); refused || err != nil {
		if c.tool = nil; refused {
			return refusal, nil
		}
		return nil, err
	}
	if c.draft != nil {
		c.tryDraft()
	}
	if c.tool == nil {
		return tool.ToolNotFound.Errorf("there is no tool named %q; use the exact name of one of your tools", c.row.Tool), nil
	}
	if c.row.ToolVersion == 0 {
		c.row.ToolVersion = c.tool.Version
	}
	c.row.Safety = c.tool.Safety
	return c.tool.Refusal(c.state.Caller), nil
}

func (c *call) tryDraft() {
	if c.tool != nil {
		c.draft.ID, c.draft.Ref = c.tool.ID, c.tool.Ref
	}
	if c.agent != nil {
		c.tool = c.agent.Try(c.draft, c.tool)
	} else {
		c.tool = catalog.Attach(c.draft, catalog.AttachmentSpec{})
	}
}

// lookUp goes by the tool's ref, so a call that waited follows a rename. It is nil when the caller has no such tool.
func (c *call) lookUp() (_ *catalog.Attachment, err error) {
	caller, name := c.state.Caller, ""
	entry := c.snapshot.ByRef(catalog.Tools, meta.RefOr(c.row.ToolRef, c.row.Tool))
	if entry != nil {
		name = entry.Name()
	} else if tool.IsReserved(c.row.Tool) {
		name = c.row.Tool
	}
	switch {
	case caller.Agent != "" || caller.Step != "":
		if c.agent, err = c.snapshot.AgentOf(caller); err != nil {
			return nil, err
		}
		if c.read != nil {
			return c.agent.ForFact(name), nil
		}
		return cmp.Or(c.p.builtins[name], c.agent.Attachment(name)), nil
	case caller.Workflow != "" && c.read == nil:
		direct, err := c.snapshot.WorkflowTool(caller.Workflow)
		if err != nil {
			return nil, err
		}
		return catalog.Attach(direct, catalog.AttachmentSpec{}), nil
	case entry == nil:
		return nil, nil
	}
	return catalog.Attach(entry.Tool(), catalog.AttachmentSpec{}), nil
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

func (c *call) prepare(credential tool.Credential) *tool.Error {
	caller := c.state.Caller
	invocation := tool.Invocation{
		CallID: c.row.ID, Started: c.row.CreatedAt, Arguments: c.args, Auth: caller.Auth, Credential: credential, Caller: caller,
		Agent: c.row.Agent, Box: c.p.box, OpenFile: c.openFile,
	}
	if c.source != nil {
		invocation.Origins = c.source.Origins()
	}
	if c.tool.Traits.Delegates {
		invocation.Delegate, invocation.Course = c.p.delegate, &c.state.Course
	}
	if c.tool.Traits.Converses {
		invocation.Asides, invocation.Within = c.asides(), c.tool.Spec.Patterns
	}
	if c.tool.Traits.Function != nil {
		invocation.Dispatch = c.dispatch
	}
	request, err := c.tool.Executor.Prepare(invocation)
	if named, ok := errors.AsType[*tool.Error](err); ok {
		return named
	} else if err != nil {
		return tool.InvalidArguments.Errorf("%v", err)
	}
	c.request = request
	return nil
}

// conceal gives the arguments without those that are secrets, and those.
func (c *call) conceal() (shown jsonvalue.Object, secrets []string) {
	if c.tool == nil || c.tool.Input == nil {
		return c.p.builtins[tool.ToolHistory].Conceal(c.args) // any schema goes by the names
	}
	return c.tool.Conceal(c.args)
}
