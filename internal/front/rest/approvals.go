package rest

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func (a *API) mountApprovals() {
	see := needs(access.Read, access.Approve, access.Call)
	route(a, operation{pattern: "GET /api/v1/approvals", id: "list_approvals",
		summary: "List approvals, latest first; with the call scope alone, your own", scopes: see}, a.listApprovals)
	route(a, operation{pattern: "GET /api/v1/approvals/{id}", id: "get_approval", summary: "Get one approval", scopes: see}, a.getApproval)
	route(a, operation{pattern: "POST /api/v1/approvals/{id}/decision", id: "decide",
		summary: "Approve or deny, and get the call", scopes: needs(access.Approve, access.Call, access.Write)}, a.decide)
	route(a, operation{
		pattern: "GET /api/v1/remembered_approvals", id: "list_remembered_approvals", summary: "List what users always allow", scopes: see,
	}, a.listRemembered)
	action(a, operation{pattern: "DELETE /api/v1/remembered_approvals/{id}", id: "forget_approval",
		summary: "Revoke an always-allow", scopes: needs(access.Write, access.Approve, access.Call)}, a.forget)
}

func (a *API) listApprovals(_ context.Context, by *access.Principal, in *struct {
	Paging
	Status string `query:"status" enum:"pending,approved,denied,expired,cancelled,all" default:"pending"`
	Kind   string `query:"kind" enum:"user,staff"`
	Agent  string `query:"agent"`
	User   string `query:"user"`
	Order  string `query:"order" enum:"latest,oldest" default:"latest" doc:"Which come first."`
}) (store.List[tool.Approval], error) {
	filter := store.ApprovalFilter{Status: in.Status, Kind: in.Kind, Agent: in.Agent, User: in.User}
	if in.Status == "all" {
		filter.Status = ""
	}
	if filter.Tied, filter.Person = by.Agent, by.Person(); by.User == nil && !by.Can(access.Read, access.Approve) {
		filter.Credential = by.Credential
	}
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return store.List[tool.Approval]{}, err
	}
	for i := 0; by.Can(access.ApproveGroup) && i < len(by.Member.Groups); i++ {
		filter.Groups = append(filter.Groups, snapshot.RefOf(catalog.Groups, by.Member.Groups[i]))
	}
	list, err := a.Records.Approvals(by.Organisation, filter,
		store.Page{Limit: in.Limit, Cursor: in.Cursor, Oldest: in.Order == "oldest"}, readerOf(by))
	for i := range list.Items {
		hideFromCaller(by, &list.Items[i])
	}
	return list, err
}

// hideFromCaller keeps a group's approver to what any member sees of their own calls.
func hideFromCaller(by *access.Principal, approval *tool.Approval) {
	if by.Can(access.ApproveGroup) && (!by.MayApprove(approval) || by.Person() == approval.Person()) {
		approval.Note, approval.Facts = "", nil
	}
}

func readerOf(by *access.Principal) records.Reader {
	switch {
	case by.Can(access.Approve, access.ApproveGroup):
		return records.Approver
	case by.Can(access.Read):
		return records.Staff
	}
	return records.Party
}

func (a *API) getApproval(_ context.Context, by *access.Principal, in *Identified) (*tool.Approval, error) {
	approval, err := a.Records.Approval(by.Organisation, in.ID, readerOf(by))
	if err != nil {
		return nil, err
	}
	call, err := a.Records.Call(by.Organisation, approval.Call)
	isUser := false
	if err == nil {
		isUser, err = a.Access.IsUserOf(by, call)
	}
	// A user is asked about a workflow's step, though they cannot read it.
	if err == nil && !isUser && !by.Owns(call.Credential, call.Party, "") && (!by.Can(access.ApproveGroup) || !by.MayApprove(approval)) {
		_, err = a.visibleCall(by, approval.Call)
	}
	if hideFromCaller(by, approval); fault.NotFound.Has(err) {
		return nil, fault.NotFound.New("there is no such approval")
	}
	return approval, err
}

func (a *API) isUserOf(by *access.Principal, approval *tool.Approval) (bool, error) {
	call, err := a.Records.Call(by.Organisation, approval.Call)
	if err != nil {
		return false, err
	}
	return a.Access.IsUserOf(by, call)
}

func deciderOf(by *access.Principal) pipeline.Decider {
	return pipeline.Decider{
		Organisation: by.Organisation, Credential: by.Credential, Name: by.Name, Principal: by, Agent: by.Agent, Person: by.Person(),
	}
}

// answer gives a principal's decision, and returns the id of the call.
func (a *API) answer(by *access.Principal, approvalID string, decision pipeline.Decision) (string, error) {
	decider := deciderOf(by)
	if by.Account != nil {
		approval, err := a.Records.Approval(by.Organisation, approvalID, records.Party)
		if err == nil {
			decider.IsUser, err = a.isUserOf(by, approval)
		}
		if err != nil {
			return "", err
		}
	}
	return a.Pipeline.Decide(decider, approvalID, decision)
}

func (a *API) decide(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
	Body pipeline.Decision
}) (*tool.Call, error) {
	wait, err := in.wait(defaultWait)
	if err != nil {
		return nil, err
	}
	callID, err := a.answer(by, in.ID, in.Body)
	if err != nil {
		return nil, err
	}
	return a.answeredCall(ctx, by, callID, wait)
}

// answeredCall waits for a call to go on. Someone who may answer it but not read it learns only how it stands.
func (a *API) answeredCall(ctx context.Context, by *access.Principal, callID string, wait time.Duration) (*tool.Call, error) {
	call, err := a.Records.Await(ctx, by.Organisation, callID, wait, records.Paused)
	if err != nil || by.User == nil {
		return call, err
	}
	if _, err := a.visibleCall(by, callID); !fault.NotFound.Has(err) {
		return call, err
	}
	standing := &tool.Call{
		ID: call.ID, Tool: call.Tool, Status: call.Status, Approval: call.Approval, Party: call.Party, Channel: call.Channel,
		CreatedAt: call.CreatedAt,
	}
	if call.Error != nil {
		standing.Error = &tool.Error{Code: call.Error.Code, Message: "the call failed", TookEffect: call.Error.TookEffect}
	}
	return standing, nil
}

func (a *API) listRemembered(_ context.Context, by *access.Principal, in *struct {
	Paging
	User string `query:"user"`
}) (store.List[store.Remembered], error) {
	if err := by.NeedAllAgents(); err != nil {
		return store.List[store.Remembered]{}, err
	}
	return a.Records.Remembered(by.Organisation, in.User, by.Person(), in.page())
}

func (a *API) forget(ctx context.Context, by *access.Principal, in *Identified) error {
	if err := by.NeedAllAgents(); err != nil {
		return err
	}
	return a.Records.Forget(ctx, by.Organisation, by.Person(), in.ID)
}
