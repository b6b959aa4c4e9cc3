package rest

import (
	"cmp"
	"context"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

func (a *API) mountRuns() {
	own := needs(access.Read, access.Call)
	run, events := a.describe("application/json", reflect.TypeFor[tool.Run]()), a.describe(eventStream, reflect.TypeFor[agent.Event]())
	register(a, operation{pattern: "POST /api/v1/agents/{agent}/runs", id: "start_run",
		summary: "Send a message, and get or stream the turn", scopes: needs(access.Call), replies: []reply{run, events}}, a.startRun)
	route(a, operation{
		pattern: "GET /api/v1/runs", id: "list_runs", summary: "List runs, latest first; without the read scope, your own", scopes: own,
	}, a.listRuns)
	register(a, operation{
		pattern: "GET /api/v1/runs/{id}", id: "get_run", summary: "Get a run's trace, waiting for its end if asked", scopes: own,
	}, a.getRun)
	register(a, operation{
		pattern: "GET /api/v1/runs/{id}/events", id: "follow_run", summary: "Stream a run's AG-UI events", scopes: own, replies: []reply{events},
	}, a.followRun)
	route(a, operation{
		pattern: "POST /api/v1/runs/{id}/cancel", id: "cancel_run", summary: "Cancel a run", scopes: needs(access.Call, access.Write),
	}, a.cancelRun)
	route(a, operation{pattern: "GET /api/v1/conversations", id: "list_conversations",
		summary: "List conversations, the latest message first", scopes: needs(access.Read)}, a.inbox)
	route(a, operation{pattern: "POST /api/v1/providers/{name}/test", id: "test_provider",
		summary: "Try a provider's model and embeddings", scopes: needs(access.Write)}, a.testProvider)
}

// RunRequest is a user's message.
type RunRequest struct {
	access.Acting
	AGUIInput
	Message      string `json:"message,omitzero"`
	SkipApproval *bool  `json:"skip_approval,omitzero" doc:"Holds for the rest of the conversation, for keys with the scope."`
	Test         bool   `json:"test,omitzero" doc:"Also bind event tools, which you then answer yourself. Needs the write scope."`
}

func (a *API) startRun(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Waiting
	Key    string `header:"Idempotency-Key" maxLength:"255" doc:"The same key returns the conversation's first run with it."`
	Accept string `header:"Accept" hidden:"true"`
	Body   RunRequest
}) (*huma.StreamResponse, error) {
	if err := in.Body.takeAGUI(&in.Key); err != nil {
		return nil, err
	}
	channel := tool.ChannelRun
	if in.Body.Test {
		if err := by.Need(access.Write); err != nil {
			return nil, err
		}
		channel = tool.ChannelTest
	}
	caller, err := a.caller(by, in.Agent, channel, in.Body.Acting, in.Body.SkipApproval != nil && *in.Body.SkipApproval)
	wait, waitErr := in.wait(defaultWait)
	if err = cmp.Or(err, waitErr); err != nil {
		return nil, err
	}
	if len(in.Body.Resume) > 0 {
		return a.resumeRun(ctx, by, caller, in.Body.Resume)
	}
	if in.Body.SkipApproval != nil && by.Can(access.SkipApproval) {
		caller.Conversation = cmp.Or(caller.Conversation, id.New("conversation"))
		if err := a.Pipeline.SkipApprovals(ctx, caller, *in.Body.SkipApproval); err != nil {
			return nil, err
		}
	}
	runID, err := a.Runner.Start(ctx, caller, agent.Message{Text: in.Body.Message, ID: in.Key})
	if err != nil {
		return nil, err
	}
	if strings.Contains(in.Accept, eventStream) {
		return a.followRun(ctx, by, &Following{Identified: Identified{runID}})
	}
	run, err := a.Runner.Wait(ctx, by.Organisation, runID, wait, true)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		ctx.SetStatus(progressOf(run.Status.Finished(), run).Status)
		_ = marshal(ctx.BodyWriter(), run)
	}}, nil
}

// ownRun returns a run that is the principal's own, or any run if it has the scope.
func (a *API) ownRun(by *access.Principal, runID, scope string) (*store.Run, error) {
	run, err := a.Records.Run(by.Organisation, runID)
	if err == nil && !by.Can(scope) && !by.Owns(run.Credential, run.Party, run.Parent) {
		return nil, fault.NotFound.New("there is no such run")
	}
	return run, err
}

func (a *API) listRuns(ctx context.Context, by *access.Principal, in *struct {
	Paging
	store.RunFilter
}) (store.List[tool.Run], error) {
	if !by.Can(access.Read) {
		in.Credential, in.Outermost = by.Credential, by.User != nil
	}
	return a.Records.Runs(ctx, by.Organisation, in.RunFilter, in.page())
}

func (a *API) getRun(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
}) (*progress[*tool.Run], error) {
	wait, waitErr := in.wait(0)
	if _, err := a.ownRun(by, in.ID, access.Read); cmp.Or(err, waitErr) != nil {
		return nil, cmp.Or(err, waitErr)
	}
	ctx, cancel := a.untilStopping(ctx)
	defer cancel()
	run, err := a.Runner.Wait(ctx, by.Organisation, in.ID, wait, false)
	if err != nil {
		return nil, err
	}
	return progressOf(run.Status.Finished(), run), nil
}

// Following is where in a run's stream to go on.
type Following struct {
	Identified
	After       int64 `query:"after" doc:"The id of the last event seen."`
	LastEventID int64 `header:"Last-Event-ID"`
}

func (a *API) followRun(ctx context.Context, by *access.Principal, in *Following) (*huma.StreamResponse, error) {
	run, err := a.ownRun(by, in.ID, access.Read)
	if err != nil {
		return nil, err
	}
	visitOf(ctx).response.Header().Set("Toolcrib-Run", run.ID)
	return a.stream(ctx, func(ctx context.Context, send func([]sse) error) error {
		return a.Runner.Follow(ctx, run, max(in.After, in.LastEventID), func(events []store.Event) error {
			messages := make([]sse, len(events))
			for i, event := range events {
				messages[i] = sse{strconv.FormatInt(event.Sequence, 10), event.JSON}
			}
			return send(messages)
		})
	}), nil
}

func (a *API) cancelRun(ctx context.Context, by *access.Principal, in *Identified) (*tool.Run, error) {
	if _, err := a.ownRun(by, in.ID, access.Write); err != nil {
		return nil, err
	}
	if err := a.Runner.Cancel(by.Organisation, in.ID); err != nil {
		return nil, err
	}
	return a.Runner.Wait(ctx, by.Organisation, in.ID, 0, false)
}

func (a *API) inbox(ctx context.Context, by *access.Principal, in *struct {
	Paging
	Agent string `query:"agent"`
	User  string `query:"user"`
}) (store.List[store.InboxEntry], error) {
	return a.Records.Inbox(ctx, by.Organisation, in.Agent, in.User, in.page())
}

// ProviderTrial names the model to try.
type ProviderTrial struct {
	Model string `json:"model,omitzero" doc:"Without it, only the embedding model is tried."`
}

// ProviderCheck is how one part of a provider answered.
type ProviderCheck struct {
	Part       string  `json:"part" enum:"model,embeddings"`
	OK         bool    `json:"ok"`
	Error      string  `json:"error,omitzero"`
	DurationMS float64 `json:"duration_ms"`
}

func (a *API) testProvider(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body ProviderTrial
}) (checks store.List[ProviderCheck], err error) {
	entry, err := a.find(by, catalog.Providers, in.Name)
	if err != nil {
		return checks, err
	}
	provider := entry.Spec.(*model.Provider)
	try := func(part string, probe func() error) {
		started := time.Now()
		check := ProviderCheck{Part: part, OK: true}
		if err := probe(); err != nil {
			check.OK, check.Error = false, err.Error()
		}
		check.DurationMS = tool.Milliseconds(time.Since(started))
		checks.Items = append(checks.Items, check)
	}
	if in.Body.Model != "" {
		try("model", func() error { return a.Runner.Probe(ctx, by.Organisation, provider, in.Body.Model) })
	}
	if provider.EmbeddingModel != "" {
		try("embeddings", func() error { return a.Selection.Probe(ctx, by.Organisation, provider) })
	}
	if len(checks.Items) == 0 {
		return checks, fault.At("model", "is required, as the provider has no embedding model to try")
	}
	return checks, nil
}
