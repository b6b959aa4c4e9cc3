package e2e_test

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/client"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func goFunctions() *client.Functions {
	return &client.Functions{Worker: "crm", List: []client.Function{
		{Name: "pay", Run: func(_ context.Context, job client.Job) (any, error) { return job.User.ID + " " + job.ID, nil }},
		{Name: "lookup", InputSchema: []byte(`{"properties":{"n":{}}}`), Run: func(context.Context, client.Job) (any, error) {
			return nil, client.Declined("no such order")
		}},
		{Name: "double", Run: func(context.Context, client.Job) (any, error) { panic("a password") }},
	}}
}

func TestTheGoClient(t *testing.T) {
	t.Parallel()
	r := newSDKRig(t)
	app, staff, ctx := client.New(r.url, r.appKey), client.New(r.url, r.key), t.Context()
	asking, err := app.Session("travel", client.User{ID: "flyer"}, "").Call(ctx, client.ToolCall{Tool: "book", Arguments: "{}"})
	check(t, err)
	seated, err := app.Answer(ctx, asking.Question.ID, map[string]any{"seat_row": 7})
	check(t, err)
	equal(t, seated.Content, "accept map[seat_row:7]")
	// A session for each case, whose user is named after it.
	each := func(name string, test func(t *testing.T, s *client.Session, call func(tool, arguments string) *client.Call)) {
		t.Run(name, func(t *testing.T) {
			s := app.Session("a", client.User{ID: name}, "c1")
			test(t, s, func(tool, arguments string) *client.Call {
				made, err := s.Call(ctx, client.ToolCall{ID: "call_1", Tool: tool, Arguments: arguments})
				check(t, err)
				return made
			})
		})
	}
	type caller = func(tool, arguments string) *client.Call

	each("binds", func(t *testing.T, s *client.Session, _ caller) {
		binding, err := s.Bind(ctx, "")
		check(t, err)
		mail := binding.Tools[slices.IndexFunc(binding.Tools, func(tool client.Tool) bool { return tool.Name == "send_mail" })]
		contains(t, mail.Connect.URL, "/connect/")
	})
	each("repeats", func(t *testing.T, _ *client.Session, call caller) {
		equal(t, call("note", `{"n":9007199254740993}`).ID, call("note", `{"n": 9007199254740993}`).ID)
		equal(t, call("note", `{"n":-1}`).Error.Code, "POLICY_DENIED")
		equal(t, r.sentBy("repeats"), []string{`{"n":9007199254740993}`})
	})
	each("asks", func(t *testing.T, s *client.Session, call caller) {
		checked, err := s.Check(ctx, client.ToolCall{Tool: "erase", Arguments: `{"n":1}`})
		check(t, err)
		equal(t, checked.Decision, "user_approval")
		approved, err := s.Decide(ctx, call("erase", `{"n":1}`).Approval.ID, client.Decision{Approve: true})
		check(t, err)
		cancelled, err := s.Cancel(ctx, call("erase", `{"n":2}`).ID)
		check(t, err)
		equal(t, []client.Status{approved.Status, cancelled.Status}, []client.Status{client.Succeeded, client.Failed})
		equal(t, r.sentBy("asks"), []string{`{"n":1}`})
	})
	each("local", func(t *testing.T, s *client.Session, call caller) {
		s.Functions = goFunctions()
		contains(t, call("lookup", `{}`).Content, "no such order")
		failed := call("double", `{}`).Content
		contains(t, failed, "the worker's log")
		lacks(t, failed, "a password")
		waiting := call("pay", `{}`)
		_, err := staff.Decide(ctx, waiting.Approval.ID, client.Decision{Approve: true})
		check(t, err)
		paid, err := s.Wait(ctx, waiting.ID)
		check(t, err)
		equal(t, paid.Content, "local "+waiting.ID)
	})
	each("worker", func(t *testing.T, s *client.Session, _ caller) {
		working, stop := context.WithCancel(ctx)
		ended := make(chan error)
		go func() { ended <- app.Serve(working, goFunctions(), 2) }()
		reply := ""
		for event, err := range s.Stream(ctx, "lookup {}") {
			check(t, err)
			if event.Type == "TEXT_MESSAGE_CONTENT" {
				reply += event.Delta
			}
		}
		contains(t, reply, "no such order")
		stop()
		check(t, <-ended)
	})
	each("webhook", func(t *testing.T, _ *client.Session, call caller) {
		made := call("hook", `{"n":1}`)
		echo, header := parse[object](t, made.Content), http.Header{}
		for name, value := range echo["headers"].(object) {
			header.Set(name, value.(string))
		}
		const secret = "whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz"
		hook, err := client.VerifyWebhook([]byte(echo["body"].(string)), header, secret)
		check(t, err)
		equal(t, []string{hook.Call, hook.User.ID}, []string{made.ID, "webhook"})
		_, err = client.VerifyWebhook([]byte(echo["body"].(string)+" "), header, secret)
		equal(t, err != nil, true)
	})
	_, err = client.New(r.url, "wrong").Session("a", client.User{}, "").Bind(ctx, "")
	problem, _ := errors.AsType[*client.Problem](err)
	equal(t, problem.Status, http.StatusUnauthorized)
}
