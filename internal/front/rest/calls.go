package rest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxBatch = 128

func (a *API) mountCalls() {
	call := needs(access.Call)
	register(a, operation{
		pattern: "POST /api/v1/agents/{agent}/calls", id: "call_tool", summary: "Call one of an agent's tools", scopes: call,
	}, a.call)
	register(a, operation{pattern: "POST /api/v1/agents/{agent}/calls/batch", id: "call_tools",
		summary: "Call several tools at once", scopes: call, maxBody: 16 << 20}, a.batch)
	register(a, operation{
		pattern: "POST /api/v1/workflows/{name}/runs", id: "run_workflow", summary: "Run a workflow, as one call", scopes: call,
	}, a.runWorkflow)
	action(a, operation{pattern: "POST /api/v1/agents/{agent}/conversations", id: "set_conversation",
		summary: "Skip approval prompts for a whole conversation", scopes: needs(access.SkipApproval)}, a.setConversation)
	register(a, operation{
		pattern: "POST /api/v1/calls/{id}/cancel", id: "cancel_call",
		summary: "Cancel a waiting call, or a workflow", scopes: needs(access.Call, access.Write),
	}, a.cancelCall)
	register(a, operation{
		pattern: "POST /api/v1/calls/{id}/resume", id: "resume_call",
		summary: "Let a held call go on, and wait until it needs you or ends", scopes: call,
	}, a.resumeCall)
	route(a, operation{
		pattern: "POST /api/v1/agents/{agent}/calls/check", id: "check_call",
		summary: "Say what would be decided of a call, without making it", scopes: call,
	}, a.checkCall)
	// huma cannot mark a reference as nullable.
	for _, schema := range []string{"Call", "Attended"} {
		properties := a.huma.OpenAPI().Components.Schemas.Map()[schema].Properties
		for _, name := range []string{"error", "approval"} {
			properties[name] = &huma.Schema{OneOf: []*huma.Schema{properties[name], {Type: "null"}}}
		}
	}
}

// OfAgent is the path of an agent's routes.
type OfAgent struct {
	Agent string `path:"agent"`
}

// Repeatable is a request that may be sent again.
type Repeatable struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"The same key returns the first call."`
}

func (a *API) caller(
	by *access.Principal, agent string, channel tool.Channel, acting access.Acting, skipApproval bool,
) (*tool.Caller, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	return by.Caller(snapshot, agent, channel, acting, skipApproval)
}

// CallRequest asks for one call.
type CallRequest struct {
	access.Acting
	Tool         string        `json:"tool"`
	Arguments    jsonvalue.Raw `json:"arguments,omitzero" doc:"An object, or the JSON text of one."`
	SkipApproval bool          `json:"skip_approval,omitzero"`
	Local        *tool.Local   `json:"local,omitzero" doc:"The functions that you run yourself, when the answer has work. Needs the work scope."`
	Hold         bool          `json:"hold,omitzero" doc:"Ask for any approval, but without one send nothing until the call is resumed."`
}

func (*CallRequest) holdsArguments() {}

func (r *CallRequest) request(a *API, by *access.Principal, agent string, waiting Waiting, key string) (pipeline.Request, error) {
	if r.Tool == "" {
		return pipeline.Request{}, fault.At("tool", "is required")
	}
	caller, err := a.caller(by, agent, tool.ChannelREST, r.Acting, r.SkipApproval)
	wait, waitErr := waiting.wait(defaultWait)
	if err = cmp.Or(err, waitErr); err == nil && r.Local != nil {
		if caller.Local, err = r.Local, by.Need(access.Work); len(r.Local.Functions) > tool.MaxFunctions {
			err = fault.At("local.functions", "has more than the limit of %d entries", tool.MaxFunctions)
		}
	}
	return pipeline.Request{Caller: caller, Tool: r.Tool, Arguments: r.Arguments, IdempotencyKey: key, Wait: wait, Hold: r.Hold}, err
}

func callProgress(call *tool.Call, err error) (*progress[*tool.Call], error) {
	if err != nil {
		return nil, err
	}
	return progressOf(call.Status.Finished(), call), nil
}

func (a *API) call(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Waiting
	Repeatable
	Body CallRequest
}) (*progress[*pipeline.Attended], error) {
	request, err := in.Body.request(a, by, in.Agent, in.Waiting, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	request.Shed = true
	call, err := a.Pipeline.Call(ctx, request)
	if err != nil {
		return nil, err
	}
	if call.Held || call.Local && call.Status == tool.Running {
		return a.resume(ctx, by, call.ID, pipeline.Resumption{Hold: request.Hold}, in.Body.Local != nil, request.Wait)
	}
	return progressOf(call.Status.Finished(), &pipeline.Attended{Call: *call}), nil
}

// ResumeRequest comes back to a call.
type ResumeRequest struct {
	pipeline.Resumption
	Work bool `json:"work,omitzero" doc:"You have the functions that the call was made with. Needs the work scope."`
}

func (a *API) resumeCall(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
	Body *ResumeRequest
}) (*progress[*pipeline.Attended], error) {
	wait, err := in.wait(defaultWait)
	if err != nil {
		return nil, err
	}
	call, err := a.Records.Call(by.Organisation, in.ID)
	switch {
	case err != nil:
		return nil, err
	case !by.Owns(call.Credential, call.Party, call.Parent):
		return nil, fault.NotFound.New("there is no such call")
	case in.Body == nil:
		return a.resume(ctx, by, in.ID, pipeline.Resumption{}, false, wait)
	case in.Body.Work && !by.Can(access.Work):
		return nil, by.Need(access.Work)
	}
	return a.resume(ctx, by, in.ID, in.Body.Resumption, in.Body.Work, wait)
}

func (a *API) resume(
	ctx context.Context, by *access.Principal, callID string, how pipeline.Resumption, works bool, wait time.Duration,
) (*progress[*pipeline.Attended], error) {
	ctx, cancel := a.untilStopping(ctx)
	defer cancel()
	attended, err := a.Pipeline.Resume(ctx, by.Organisation, callID, how, works, wait)
	return progressOf(attended.Status.Finished(), attended), err
}

// Checked is what would be decided of a call.
type Checked struct {
	Decision  tool.Effect     `json:"decision" enum:"allow,user_approval,staff_approval,deny,unknown" doc:"unknown when the rules read a local function."`
	Reasons   []string        `json:"reasons"`
	Approvals []tool.Approver `json:"approvals" doc:"Who would be asked, in order."`
}

func (a *API) checkCall(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Body CallRequest
}) (*Checked, error) {
	request, err := in.Body.request(a, by, in.Agent, Waiting{}, "")
	if err != nil {
		return nil, err
	}
	dry, err := a.Pipeline.DryRun(ctx, request)
	if err != nil {
		return nil, err
	}
	return &Checked{dry.Decision, dry.Reasons, dry.Approvals}, nil
}

func (a *API) cancelCall(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
}) (*progress[*tool.Call], error) {
	wait, err := in.wait(defaultWait)
	if err != nil {
		return nil, err
	}
	call, err := a.Records.Call(by.Organisation, in.ID)
	if err == nil && !by.Can(access.Write) && !by.Owns(call.Credential, call.Party, call.Parent) {
		return nil, fault.NotFound.New("there is no such call")
	}
	if err == nil {
		err = a.Pipeline.Cancel(by.Organisation, in.ID)
	}
	if err != nil {
		return nil, err
	}
	return callProgress(a.Records.Await(ctx, by.Organisation, in.ID, wait, tool.Status.Finished))
}

// BatchRequest asks for several calls. Its user, conversation and skip_approval hold for those that set none.
type BatchRequest struct {
	access.Acting
	Calls        []CallRequest `json:"calls"`
	SkipApproval bool          `json:"skip_approval,omitzero"`
}

func (*BatchRequest) holdsArguments() {}

// Batch is the calls of a batch, in the order asked for.
type Batch struct {
	Calls []*tool.Call `json:"calls"`
}

func (a *API) batch(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Waiting
	Repeatable
	Body BatchRequest
}) (*progress[Batch], error) {
	if n := len(in.Body.Calls); n == 0 || n > maxBatch {
		return nil, fault.At("calls", "must have 1 to %d entries", maxBatch)
	}
	requests := make([]pipeline.Request, len(in.Body.Calls))
	for i, call := range in.Body.Calls {
		if call.Local != nil {
			return nil, fault.At(fault.Index("calls", i)+".local", "a batch hands out no work; make this call by itself")
		}
		if call.User.ID == "" {
			call.User = in.Body.User
		}
		call.Conversation, call.SkipApproval = cmp.Or(call.Conversation, in.Body.Conversation), call.SkipApproval || in.Body.SkipApproval
		key := ""
		if in.IdempotencyKey != "" {
			key = fmt.Sprintf("%s\n%d", in.IdempotencyKey, i)
		}
		var err error
		if requests[i], err = call.request(a, by, in.Agent, in.Waiting, key); err != nil {
			return nil, err
		}
	}
	if in.IdempotencyKey != "" {
		if err := a.checkKeys(requests); err != nil {
			return nil, err
		}
	}
	batch := Batch{Calls: make([]*tool.Call, len(requests))}
	var group errgroup.Group
	for i, request := range requests {
		group.Go(func() (err error) {
			batch.Calls[i], err = a.Pipeline.Call(ctx, request)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	finished := true
	for _, call := range batch.Calls {
		finished = finished && call.Status.Finished()
	}
	return progressOf(finished, batch), nil
}

// checkKeys refuses a changed batch whole, before any of it is sent.
func (a *API) checkKeys(requests []pipeline.Request) error {
	fingerprints := make([]string, len(requests))
	for i, request := range requests {
		fingerprints[i] = pipeline.Fingerprint(request)
	}
	batch := tool.Digest(fingerprints...)
	for i := range requests {
		requests[i].Batch = batch
		if err := a.Pipeline.CheckKey(requests[i]); err != nil {
			return err
		}
	}
	return nil
}

// ConversationSetting holds for every later call and run of a conversation.
type ConversationSetting struct {
	access.Acting
	SkipApproval bool `json:"skip_approval" doc:"Counts only for keys that have the skip_approval scope."`
}

func (a *API) setConversation(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Body ConversationSetting
}) error {
	if in.Body.Conversation == "" {
		return fault.At("conversation", "is required")
	}
	caller, err := a.caller(by, in.Agent, tool.ChannelREST, in.Body.Acting, true)
	if err != nil {
		return err
	}
	return a.Pipeline.SkipApprovals(ctx, caller, in.Body.SkipApproval)
}
