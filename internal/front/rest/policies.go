package rest

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (a *API) mountPolicies() {
	read, write := needs(access.Read), needs(access.Write)
	route(a, operation{pattern: "GET /api/v1/test_results", id: "run_tests", summary: "Run the stored tests", scopes: read}, a.runTests)
	route(a, operation{
		pattern: "POST /api/v1/calls/{id}/test", id: "save_call_as_test",
		summary: "Make a test of a logged call, without personal data", scopes: write,
	}, a.saveAsTest)
	register(a, operation{
		pattern: "POST /api/v1/replay", id: "replay", summary: "See what a config file would have made of past calls", scopes: write,
		maxBody: configfile.MaxBytes,
		replies: []reply{
			a.describe("application/json", reflect.TypeFor[records.Replay]()), a.describe(eventStream, reflect.TypeFor[ReplayEvent]()),
		},
	}, a.replay)
	route(a, operation{
		pattern: "GET /api/v1/rule_usage", id: "get_rule_usage", summary: "Count each rule's matches, and what people then decided", scopes: read,
	}, a.ruleUsage)
	route(a, operation{
		pattern: "POST /api/v1/calls/{id}/resolution", id: "resolve_call", summary: "Record whether a write whose outcome is unknown happened",
		scopes: needs(access.Approve, access.Write),
	}, a.resolve)
}

func (a *API) runTests(_ context.Context, by *access.Principal, _ *struct{}) (report catalog.TestReport, _ error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err == nil {
		report = snapshot.RunTests()
	}
	return report, err
}

// TestName names a new test.
type TestName struct {
	Name string `json:"name,omitzero" doc:"From the tool's name unless set."`
}

func (a *API) saveAsTest(ctx context.Context, by *access.Principal, in *struct {
	Identified
	DryRun bool `query:"dry_run" doc:"Only show the test."`
	Body   *TestName
}) (*catalog.Test, error) {
	test, err := a.Records.TestFrom(by.Organisation, in.ID)
	if err != nil {
		return nil, err
	}
	if test.Name = cmp.Or(cmp.Or(in.Body, &TestName{}).Name, test.Name); in.DryRun {
		return test, nil
	}
	created, err := resource[catalog.Test, *catalog.Test]{a, catalog.Tests}.add(ctx, by, test, false)
	if err != nil {
		return nil, err
	}
	return created.Body, nil
}

// ReplayEvent is one message of a replay's stream. The last has the result.
type ReplayEvent struct {
	Progress *records.Progress `json:"progress,omitzero"`
	Result   *records.Replay   `json:"result,omitzero"`
}

func (a *API) replay(ctx context.Context, by *access.Principal, in *struct {
	store.CallFilter
	Prune  bool   `query:"prune" doc:"As for apply."`
	Accept string `header:"Accept" hidden:"true"`
	Body   catalog.Document
}) (*huma.StreamResponse, error) {
	draft, err := a.Catalog.Plan(ctx, by.Organisation, by.Name, func(draft *catalog.Draft) error {
		draft.Operator = true // nothing is stored or started
		return draft.Apply(&in.Body, catalog.Pruning{Prune: in.Prune, DeleteData: true})
	})
	if err != nil {
		return nil, err
	}
	if strings.Contains(in.Accept, eventStream) {
		return a.stream(ctx, func(ctx context.Context, send func([]sse) error) error {
			tell := func(event ReplayEvent) error { return send([]sse{{data: string(jsonvalue.Encode(event))}}) }
			result, err := a.Records.Replay(ctx, draft.Snapshot(), in.CallFilter, func(p records.Progress) error {
				return tell(ReplayEvent{Progress: &p})
			})
			if err != nil {
				return err
			}
			return tell(ReplayEvent{Result: result})
		}), nil
	}
	result, err := a.Records.Replay(ctx, draft.Snapshot(), in.CallFilter, func(records.Progress) error { return nil })
	return plainJSON(result), err
}

func (a *API) ruleUsage(ctx context.Context, by *access.Principal, in *store.CallFilter) (list store.List[records.RuleUsage], err error) {
	list.Items, err = a.Records.RuleUsage(ctx, by.Organisation, *in)
	return list, err
}

func (a *API) resolve(_ context.Context, by *access.Principal, in *struct {
	Identified
	Body tool.Resolution
}) (*tool.Call, error) {
	call, err := a.Records.Call(by.Organisation, in.ID)
	if err == nil && by.Agent != "" && by.Agent != call.Ref() {
		return nil, fault.NotFound.New("there is no such call")
	}
	if in.Body.By = by.Name; err == nil {
		err = a.Pipeline.Resolve(by.Organisation, in.ID, in.Body)
	}
	if err == nil {
		call, err = a.Records.Call(by.Organisation, in.ID)
	}
	if err != nil {
		return nil, err
	}
	return &call.Call, nil
}
