package rest

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/spreadsheet"
)

func (a *API) mountLog() {
	read, own := needs(access.Read), needs(access.Read, access.Call, access.Write, access.Approve)
	route(a, operation{pattern: "GET /api/v1/calls", id: "list_calls",
		summary: "List calls, latest first; without the read scope, your own", scopes: needs(access.Read, access.Call)}, a.listCalls)
	register(a, operation{
		pattern: "GET /api/v1/calls/export", id: "export_calls", summary: "Export the matching calls", scopes: read,
	}, a.exportCalls)
	register(a, operation{
		pattern: "GET /api/v1/calls/{id}", id: "get_call", summary: "Get one call, waiting for its end if asked", scopes: own,
	}, a.getCall)
	route(a, operation{
		pattern: "GET /api/v1/calls/{id}/result", id: "get_call_result", summary: "Get a call's whole result", scopes: own,
	}, a.getResult)
	route(a, operation{
		pattern: "GET /api/v1/calls/{id}/evidence", id: "get_call_evidence",
		summary: "Get the facts and the labels that a call's rules had", scopes: read,
	}, a.getEvidence)
	route(a, operation{pattern: "GET /api/v1/usage", id: "get_usage", summary: "Total calls, errors, time and cost", scopes: read}, a.usage)
}

func (a *API) listCalls(ctx context.Context, by *access.Principal, in *struct {
	Paging
	store.CallFilter
}) (store.List[tool.Call], error) {
	if by.Can(access.Read) {
		return a.Records.Calls(ctx, by.Organisation, in.CallFilter, in.page())
	}
	if in.Credential, in.Outermost = by.Credential, by.User != nil; by.Account != nil {
		in.Credential, in.User = "", by.Account.ID
	}
	list, err := a.Records.Calls(ctx, by.Organisation, in.CallFilter, in.page())
	for i := range list.Items {
		list.Items[i].ForCaller()
	}
	return list, err
}

// visibleCall returns a call that the principal may see: any with the read scope, else its own or one that it may decide.
func (a *API) visibleCall(by *access.Principal, callID string) (*store.Call, error) {
	call, err := a.Records.Call(by.Organisation, callID)
	if err != nil {
		return nil, err
	}
	decides := by.Can(access.Approve) && call.Approval != nil && (by.Agent == "" || by.Agent == call.Ref())
	if !by.Can(access.Read) && !by.Owns(call.Credential, call.Party, call.Parent) && !decides {
		return nil, fault.NotFound.New("there is no such call")
	}
	if !by.Can(access.Read, access.Approve) {
		call.ForCaller()
	}
	return call, nil
}

func (a *API) getCall(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
}) (*progress[*tool.Call], error) {
	wait, err := in.wait(0)
	if err != nil {
		return nil, err
	}
	call, err := a.visibleCall(by, in.ID)
	if err != nil {
		return nil, err
	}
	if wait == 0 || call.Status.Finished() {
		return callProgress(&call.Call, nil)
	}
	ctx, cancel := a.untilStopping(ctx)
	defer cancel()
	return callProgress(a.Records.Await(ctx, by.Organisation, in.ID, wait, tool.Status.Finished))
}

// WholeResult is a result without the shortening that the model gets.
type WholeResult struct {
	Content string `json:"content"`
}

func (a *API) getResult(_ context.Context, by *access.Principal, in *Identified) (*WholeResult, error) {
	call, err := a.visibleCall(by, in.ID)
	if err != nil {
		return nil, err
	}
	content, err := a.Records.WholeResult(by.Organisation, &call.Call)
	return &WholeResult{content}, err
}

// CallEvidence is what a call's rules last knew.
type CallEvidence struct {
	Facts  []policy.Fact            `json:"facts" doc:"Whole replies, so their values need the write scope too."`
	Labels map[string]tool.Labelled `json:"labels" doc:"The conversation's, each with the call that brought it."`
	Calls  map[string]int           `json:"calls" doc:"The conversation's successful calls so far."`
}

func (a *API) getEvidence(_ context.Context, by *access.Principal, in *Identified) (*CallEvidence, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err == nil {
		_, err = a.visibleCall(by, in.ID)
	}
	if err != nil {
		return nil, err
	}
	evidence, err := a.Records.Evidence(by.Organisation, in.ID)
	for i := range evidence.Facts {
		if !by.Can(access.Write) {
			evidence.Facts[i].Value = nil
		}
	}
	seen := snapshot.Named(*cmp.Or(evidence.Seen, &tool.Seen{}))
	return &CallEvidence{evidence.Facts, seen.Labels, seen.Calls}, err
}

func (a *API) usage(ctx context.Context, by *access.Principal, in *struct {
	store.CallFilter
	By string `query:"by" enum:"tool,agent,user,run,error_code,minute,hour,day" default:"tool"`
}) (store.List[store.Usage], error) {
	groups, err := a.Records.Usage(ctx, by.Organisation, in.CallFilter, in.By)
	return store.List[store.Usage]{Items: groups}, err
}

func (a *API) exportCalls(_ context.Context, by *access.Principal, in *struct {
	store.CallFilter
	Format string `query:"format" enum:"csv,jsonl" default:"csv"`
}) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}[in.Format])
		ctx.SetHeader("Content-Disposition", "attachment; filename=calls."+in.Format)
		write := func(call *tool.Call) error { return marshal(ctx.BodyWriter(), call) }
		if in.Format == "csv" {
			write = csvWriter(ctx.BodyWriter())
		}
		if err := a.eachCall(ctx.Context(), by.Organisation, in.CallFilter, write); err != nil {
			slog.Warn("an export was cut short", "error", err)
			panic(http.ErrAbortHandler) // or the part so far would pass for the whole
		}
	}}, nil
}

func (a *API) eachCall(ctx context.Context, organisation string, filter store.CallFilter, write func(*tool.Call) error) error {
	for page := (store.Page{Limit: 500}); ; {
		list, err := a.Records.Calls(ctx, organisation, filter, page)
		for i := 0; err == nil && i < len(list.Items); i++ {
			err = write(&list.Items[i])
		}
		if page.Cursor = list.NextCursor; err != nil || page.Cursor == "" {
			return err
		}
	}
}

func csvWriter(w io.Writer) func(*tool.Call) error {
	table := csv.NewWriter(w)
	_ = table.WriteAll([][]string{
		{"id", "time", "agent", "tool", "user", "channel", "status", "error", "duration_ms", "cached", "cost", "arguments", "content"},
	})
	return func(c *tool.Call) error {
		var code tool.Code
		if c.Error != nil {
			code = c.Error.Code
		}
		row := []string{
			c.ID, c.CreatedAt.Format(time.RFC3339), c.Agent, c.Tool, c.User, string(c.Channel), string(c.Status), string(code),
			fmt.Sprint(c.DurationMS), fmt.Sprint(c.Cached), c.Cost.String(), string(c.Arguments), c.Content,
		}
		spreadsheet.Defuse(row)
		return table.WriteAll([][]string{row})
	}
}
