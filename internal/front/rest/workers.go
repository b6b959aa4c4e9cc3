package rest

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func (a *API) mountWorkers() {
	const worker = "POST /api/v1/workers/{worker}"
	work := needs(access.Work)
	route(a, operation{
		pattern: "GET /api/v1/workers", id: "list_workers", summary: "List workers, with their tools and processes", scopes: needs(access.Read),
	}, a.listWorkers)
	route(a, operation{
		pattern: worker + "/functions", id: "declare_functions", summary: "Describe a worker's functions", scopes: work,
	}, a.declareFunctions)
	route(a, operation{pattern: worker + "/claim", id: "claim_calls", summary: "Wait for calls, and take them", scopes: work}, a.claimCalls)
	route(a, operation{
		pattern: worker + "/calls/{id}/heartbeat", id: "extend_claim", summary: "Keep a claim alive", scopes: work,
	}, a.heartbeat)
	action(a, operation{
		pattern: worker + "/calls/{id}/result", id: "answer_call", summary: "Give a function's result", scopes: work, maxBody: 16 << 20,
	}, a.answerCall)
}

// OfWorker is the path of a worker's routes.
type OfWorker struct {
	Worker string `path:"worker"`
}

func (w OfWorker) claimant(by *access.Principal, instance string) pipeline.Claimant {
	return pipeline.Claimant{Organisation: by.Organisation, Worker: w.Worker, Instance: instance, Key: by.Name, Agent: by.Agent}
}

func (a *API) listWorkers(_ context.Context, by *access.Principal, _ *struct{}) (list store.List[pipeline.Worker], err error) {
	list.Items, err = a.Pipeline.Workers(by.Organisation)
	return list, err
}

// FunctionList is what a worker has.
type FunctionList struct {
	Functions []catalog.DeclaredFunction `json:"functions"`
}

// Declared is what came of a worker's description.
type Declared struct {
	Created []string `json:"created" doc:"New tools, which no agent has yet."`
	Changed []string `json:"changed" doc:"The worker's tools that are withheld until a builder accepts their change."`
}

func (a *API) declareFunctions(ctx context.Context, by *access.Principal, in *struct {
	OfWorker
	Body FunctionList
}) (declared Declared, _ error) {
	edits, next, err := a.Catalog.Change(ctx, by.Organisation, "worker "+in.Worker+", with "+by.Name, func(draft *catalog.Draft) error {
		return draft.Declare(in.Worker, in.Body.Functions, by.Agent)
	})
	if err != nil {
		return declared, err
	}
	for _, edit := range edits {
		if edit.Before == nil {
			declared.Created = append(declared.Created, edit.Name)
		}
	}
	for _, entry := range next.FunctionTools()[in.Worker] {
		if entry.Spec.(*tool.Definition).Function.Changed != nil {
			declared.Changed = append(declared.Changed, entry.Name())
		}
	}
	return declared, nil
}

// Process tells a worker's processes apart.
type Process struct {
	Instance string `json:"instance,omitzero" doc:"A name for this process, such as its host and id."`
}

// ClaimRequest asks for work.
type ClaimRequest struct {
	pipeline.WorkWanted
	Process
}

// ClaimedCalls is the calls that a process must now answer.
type ClaimedCalls struct {
	Calls []tool.ClaimedJob `json:"calls" doc:"Empty when the wait ends."`
}

func (a *API) claimCalls(ctx context.Context, by *access.Principal, in *struct {
	OfWorker
	Waiting
	Body *ClaimRequest
}) (claimed ClaimedCalls, _ error) {
	wait, err := in.wait(defaultWait)
	if err != nil {
		return claimed, err
	}
	request := cmp.Or(in.Body, new(ClaimRequest))
	ctx, cancel := a.untilStopping(ctx)
	defer cancel()
	claimant := in.claimant(by, request.Instance)
	// A key that is revoked while its request waits must get no more calls.
	claimant.Allowed = func() error {
		_, err := a.authenticate(visitOf(ctx).request, needs(access.Work))
		return err
	}
	claimed.Calls, err = a.Pipeline.ClaimWork(ctx, claimant, request.WorkWanted, wait)
	return claimed, err
}

// Heartbeat says that a function is still running.
type Heartbeat struct {
	Claim string `json:"claim"`
	Process
}

// Extended is when a claim now lapses.
type Extended struct {
	ExpiresAt time.Time `json:"expires_at"`
}

func (a *API) heartbeat(_ context.Context, by *access.Principal, in *struct {
	OfWorker
	Identified
	Body Heartbeat
}) (extended Extended, err error) {
	extended.ExpiresAt, err = a.Pipeline.Heartbeat(in.claimant(by, in.Body.Instance), in.ID, in.Body.Claim)
	return extended, err
}

// FunctionResult ends a claim.
type FunctionResult struct {
	Claim string `json:"claim"`
	pipeline.WorkAnswer
}

func (a *API) answerCall(_ context.Context, by *access.Principal, in *struct {
	OfWorker
	Identified
	Body FunctionResult
}) error {
	return a.Pipeline.AnswerWork(in.claimant(by, ""), in.ID, in.Body.Claim, in.Body.WorkAnswer)
}
