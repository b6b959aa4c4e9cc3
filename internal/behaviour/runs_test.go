package behaviour_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// chat is a server whose agent "a" has a scripted model.
type chat struct {
	*crib
	model  *modeltest.Server
	script atomic.Pointer[modeltest.Script]
}

const desk = `
tools:
  - {name: read, http: {url: "${API}/read/{id}"}, widget: {status: Looking it up}}
  - {name: ticket, http: {method: POST, url: "${API}/ticket/{id}"}}
  - {name: refund, http: {method: POST, url: "${API}/refund/{id}"}, controls: {approval: user}}
  - {name: broken, http: {url: "${API}/status/500", query: [{name: id}]}}
  - {name: mine, http: {url: "${API}/{{auth.user_id}}"}}
`

func startChat(t *testing.T, db storetest.Database, provider model.ProviderType, tools, agent string) *chat {
	t.Helper()
	c := new(chat)
	c.model = modeltest.Start(t, provider, func(r modeltest.Request) modeltest.Reply { return (*c.script.Load())(r) }, modeltest.SignedCalls)
	c.crib = start(t, db,
		fmt.Sprintf("%s\nproviders: [%s]\nagents: [{name: a, instructions: Be brief., model: {provider: p, name: m, reasoning: true}, %s}]",
			tools, jsonvalue.Encode(c.model.Provider("p")), agent), c.model.Address)
	return c
}

func startDesk(t *testing.T, db storetest.Database, provider model.ProviderType, agent ...string) *chat {
	t.Helper()
	return startChat(t, db, provider, desk, strings.Join(append(agent, "tools: [read, ticket, refund, broken, mine]"), ", "))
}

func quickDesk(t *testing.T, agent ...string) *chat {
	t.Helper()
	t.Parallel()
	return startDesk(t, storetest.SQLite(t), model.Compatible, agent...)
}

func (c *chat) play(script modeltest.Script)       { c.script.Store(&script) }
func (c *chat) replies(replies ...modeltest.Reply) { c.play(modeltest.Sequence(replies...)) }

func (c *chat) say(message string, extra ...string) reply {
	c.t.Helper()
	return c.post("/api/v1/agents/a/runs", members(fmt.Sprintf(`"conversation":"c","message":%q`, message), extra))
}

func (c *chat) end(run reply) reply {
	c.t.Helper()
	return c.get("/api/v1/runs/" + run.text("id") + "?wait=20s").is(200)
}

func (c *chat) lastRequest() modeltest.Request {
	requests := c.model.Requests()
	return requests[len(requests)-1]
}

// uses makes a step of calls written as "tool id".
func uses(calls ...string) (step modeltest.Reply) {
	step.Reasoning = "I should check."
	for _, call := range calls {
		name, id, _ := strings.Cut(call, " ")
		step.Calls = append(step.Calls, model.Call{Name: name, Arguments: fmt.Sprintf(`{"id":%q}`, id)})
	}
	return step
}

func says(text string) modeltest.Reply { return modeltest.Reply{Text: text} }

func transcript(r modeltest.Request) string {
	var lines []string
	for _, message := range r.Messages {
		if text := message.Text(); text != "" {
			lines = append(lines, text)
		}
		for _, call := range message.Calls() {
			lines = append(lines, call.Name+call.Arguments)
		}
		for _, result := range message.Results() {
			lines = append(lines, "→"+result.Content)
		}
	}
	return strings.Join(lines, " | ")
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from %.3000s", part, text)
		}
	}
}

// scenarios run against every provider's wire format. A request that the provider would reject fails the test.
var scenarios = map[string]func(*testing.T, *chat){
	"parallel calls start together and one failure cancels nothing": func(t *testing.T, c *chat) {
		var arrived sync.WaitGroup
		arrived.Add(2)
		c.upstream.HandleFunc("/read/{id}", func(w http.ResponseWriter, r *http.Request) {
			arrived.Done()
			arrived.Wait()
			_, _ = fmt.Fprint(w, "order ", r.PathValue("id"))
		})
		c.replies(uses("read 1", "broken 1", "read 2", "unheard_of 1"), says("Both are found."))
		c.say("Where are they?").succeeded().has("reply", "Both are found.").has("calls.*.status", "succeeded failed succeeded failed").
			has("bound.*", "read ticket refund broken tool_history").has("withheld.0.name", "mine").
			has("steps.*.input_tokens", "100 100").has("steps.0.reasoning", "I should check.")
		contains(t, transcript(c.lastRequest()), "→order 1 | →UPSTREAM_ERROR", "→order 2 | →TOOL_NOT_FOUND")
	},
	"a mixed batch pauses through a restart and goes on by itself": func(t *testing.T, c *chat) {
		c.upstream.answer("/refund/20", 200, "T-9")
		c.replies(uses("read 1", "refund 20", "refund 30"), uses("refund 200"), says("Done."))
		run := c.say("Refund both.").is(202).has("status", "pending").has("calls.*.status", "succeeded pending pending")
		queued := c.say("Hello?").is(202).has("queued", "true")
		c.restart()
		c.decide(run.text("calls.1.approval.id"), "approve").succeeded()
		c.decide(run.text("calls.2.approval.id"), "deny")
		eventually(t, "a new approval", func() bool { return strings.Contains(c.get("/api/v1/approvals").body, "200") })
		contains(t, transcript(c.lastRequest()), "→T-9 | →User has denied to execute this tool.")
		c.decide(c.get("/api/v1/approvals").text("items.0.id"), "deny")
		c.end(run).succeeded().has("reply", "Done.")
		c.end(queued).succeeded()
		contains(t, transcript(c.lastRequest()), "Done. | Hello?")
		c.upstream.got("/read", 1)
		c.upstream.got("/refund", 1)
	},
	"the third failed step ends tool use": func(t *testing.T, c *chat) {
		last := uses("ticket 1")
		last.Text = "Sorry, I cannot."
		c.replies(uses("broken 1"), uses("broken 2", "read 1"), uses("broken 3"), uses("read"), uses("ticket 2"), last)
		c.say("Try.").succeeded().has("reply", "Sorry, I cannot.").has("steps.#", "6")
		c.upstream.got("/ticket", 0)
		requests := c.model.Requests()
		equal(t, requests[3].NoMoreTools, false)
		equal(t, requests[4].NoMoreTools && slices.Equal(requests[4].ToolNames(), requests[0].ToolNames()), true)
		contains(t, transcript(requests[4]), "as well as you can with what you have")
	},
	"a new turn resends the latest calls, shortened": func(t *testing.T, c *chat) {
		c.upstream.answer("/ticket/1", 200, "T-1")
		c.upstream.answer("/ticket/2", 200, "T-2 "+strings.Repeat("long ", 1000))
		c.replies(uses("ticket 1"), says("One."), uses("ticket 2"), says("Two."), says("Welcome."))
		c.say("A ticket.").succeeded()
		c.say("Another.").succeeded()
		equal(t, transcript(c.model.Requests()[2]), `A ticket. | ticket{"id":"1"} | →T-1 | One. | Another.`)
		c.say("Thanks.").succeeded()
		c.say("Bye.").succeeded()
		last := transcript(c.lastRequest())
		contains(t, last, `A ticket. | One. | Another. | ticket{"id":"2"} | →`, "T-2 long", "[Shortened.]")
		contains(t, c.lastRequest().System, "Be brief.", "reuse it")
		equal(t, len(last) < 3000, true)
	},
	"overload is retried and a failure leaves the conversation usable": func(t *testing.T, c *chat) {
		c.replies(modeltest.Reply{Overloaded: true, RetryAfter: 1e6}, uses("ticket 1"),
			modeltest.Reply{Status: 400, Error: "no such model"}, says("Back."))
		c.say("First.").failed("PROVIDER_ERROR").says("no such model").omits(modeltest.Key)
		c.say("Second.").succeeded().has("reply", "Back.")
		contains(t, transcript(c.lastRequest()), `First. | ticket{"id":"1"} | →`)
	},
	"a history cut at any size keeps calls with their results": func(t *testing.T, c *chat) {
		c.upstream.answer("/read/", 200, strings.Repeat("x", 20))
		c.play(func(modeltest.Request) modeltest.Reply {
			if n := len(c.model.Requests()); n%3 != 0 {
				return uses(fmt.Sprint("read a", n), fmt.Sprint("read b", n))
			}
			return says("Fine.")
		})
		lengths := map[int]bool{}
		for tokens := 1; tokens < 180; tokens += 11 {
			c.put("/api/v1/agents/a", fmt.Sprintf(`{"tools":["read"],"model":{"provider":"p","name":"m","history_tokens":%d}}`, tokens)).is(200)
			c.say("Go.").succeeded()
			equal(t, c.lastRequest().Messages[0].Role, model.RoleUser)
			lengths[len(c.lastRequest().Messages)] = true
		}
		equal(t, len(lengths) >= 3, true)
		for _, request := range c.model.Requests() {
			if strings.Contains(transcript(request), "has no result") {
				t.Fatalf("a call was parted from its result: %s", transcript(request))
			}
		}
	},
}

func TestScenariosOnEveryProvider(t *testing.T) {
	t.Parallel()
	for _, provider := range model.ProviderTypes {
		for name, scenario := range scenarios {
			t.Run(string(provider)+"/"+name, func(t *testing.T) {
				t.Parallel()
				scenario(t, startDesk(t, storetest.SQLite(t), provider))
			})
		}
	}
}

func TestScenariosOnPostgres(t *testing.T) {
	t.Parallel()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, startDesk(t, storetest.Postgres(t), model.Compatible))
		})
	}
}

func TestMalformedArgumentsBecomeTheResult(t *testing.T) {
	c := quickDesk(t)
	c.replies(modeltest.Reply{Calls: []model.Call{{Name: "read", Arguments: `{"id": "1`}}}, uses("read 1"), says("Found."))
	c.say("Go.").succeeded().has("calls.*.error.code", "INVALID_ARGUMENTS ")
}

func TestWithParallelCallingOffCallsRunInTurn(t *testing.T) {
	c := quickDesk(t, "parallel_tool_calls: false")
	c.replies(uses("ticket 1", "refund 2", "ticket 3"), says("Done."))
	run := c.say("Go.").has("calls.*.status", "succeeded pending")
	c.upstream.got("/", 1)
	c.decide(run.text("calls.1.approval.id"), "approve")
	c.end(run).succeeded()
	equal(t, c.upstream.got("/", 3)[2].URI, "/ticket/3")
}

func TestALoopIsStoppedWhilePollingGoesOn(t *testing.T) {
	c := quickDesk(t)
	var polls atomic.Int32
	c.upstream.HandleFunc("/read/job", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, polls.Add(1)) })
	c.upstream.answer("/read/same", 200, strings.Repeat("large enough for a handle ", 1000))
	c.replies(slices.Concat(slices.Repeat([]modeltest.Reply{uses("read job")}, 5), slices.Repeat([]modeltest.Reply{uses("read same")}, 3),
		[]modeltest.Reply{uses("ticket 1"), uses("read same"), says("Done.")})...)
	c.say("Go.").succeeded().has("calls.7.error.code", "REPEATED_CALL").has("calls.9.status", "succeeded")
	c.upstream.got("/read/job", 5)
	c.upstream.got("/read/same", 3)
}

func TestATurnHasAStepLimit(t *testing.T) {
	c := quickDesk(t, "max_steps: 3")
	c.play(func(r modeltest.Request) modeltest.Reply { return uses(fmt.Sprint("read ", len(r.Messages))) })
	c.say("Go.").failed("STEP_LIMIT").has("steps.#", "3")
	c.upstream.got("/read", 2)
}

func TestCancellingATurn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startDesk(t, db, model.Compatible)
		c.replies(modeltest.Reply{Text: "Well", Stall: true}, uses("refund 1"), says("Fine."))
		thinking := c.post("/api/v1/agents/a/runs?wait=0s", `{"conversation":"c","message":"One."}`).is(202)
		eventually(t, "the model", func() bool { return len(c.model.Requests()) == 1 })
		next := c.post("/api/v1/agents/a/runs?wait=0s", `{"conversation":"c","message":"Two."}`).has("queued", "true")
		c.post("/api/v1/runs/"+thinking.text("id")+"/cancel", "").failed("CANCELLED")

		eventually(t, "the approval", func() bool { return c.get("/api/v1/approvals").text("items.#") == "1" })
		approval := c.get("/api/v1/approvals").text("items.0.id")
		c.post("/api/v1/runs/"+next.text("id")+"/cancel", "").failed("CANCELLED").has("calls.0.error.code", "CANCELLED")
		c.decide(approval, "approve").is(409)
		c.say("Three.").succeeded()
		contains(t, transcript(c.lastRequest()), "this call did not run")
		c.upstream.got("/", 0)
		c.get("/api/v1/runs?conversation_id="+c.get("/api/v1/conversations").has("items.*.last_message", "Three.").text("items.0.id")).
			has("items.*.status", "succeeded failed failed")
	})
}

func TestARunCutOffByACrashRepeatsNoWrite(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startDesk(t, db, model.Compatible)
		c.upstream.HandleFunc("/ticket/lost", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		c.replies(uses("ticket 1"), uses("ticket lost"), uses("ticket lost"), says("Please check."))
		run := c.post("/api/v1/agents/a/runs?wait=0s", `{"message":"Go."}`)
		c.upstream.await("/ticket", 2)
		c.restart()
		c.end(run).succeeded().has("calls.*.error.code", " OUTCOME_UNKNOWN REPEATED_CALL")
		c.upstream.got("/ticket", 2)
	})
}

func TestRunsNeedAMessageAndAModel(t *testing.T) {
	c := quickDesk(t)
	c.say(" ").is(422).has("errors.0.field", "message")
	c.replies(uses("refund 1"), says("Done."))
	run := c.say("Go.", `"skip_approval":true`).succeeded()
	c.newKey(`"scopes":["call"]`).get("/api/v1/runs/" + run.text("id")).is(404)
	c.post("/api/v1/providers/p/test", `{"model":"m"}`).has("items.0.ok", "true")
	c.put("/api/v1/agents/a", `{}`).is(200)
	c.say("Go.").is(409).says("has no model")
}

func TestSkippingHoldsForTheConversation(t *testing.T) {
	c := quickDesk(t)
	c.replies(uses("refund 1"), says("One."), uses("refund 2"), says("Two."), uses("refund 3"))
	c.say("Go.", `"skip_approval":true`).succeeded()
	c.say("Again.").succeeded().says("skip_approval for the conversation")
	c.say("And ask.", `"skip_approval":false`).has("calls.0.approval.kind", "user")
}

func TestAnOverflowingHistoryIsLeftOut(t *testing.T) {
	c := quickDesk(t)
	c.replies(says("One."), modeltest.Reply{ContextOverflow: true}, says("Two."))
	c.say("First.").succeeded()
	c.say("Second.").succeeded().says("overflowed")
	equal(t, transcript(c.lastRequest()), "Second.")
}

func TestTraceMasksSecretInputsAndAStepWritesOnce(t *testing.T) {
	c := quickDesk(t)
	c.apply(`tools: [{name: ticket, http: {method: POST, url: "${API}/status/204", body: {pin: "{id}"}}, input_schema: {type: object, properties: {id: {type: string, writeOnly: true}}}}]`).is(200)
	c.replies(uses("ticket hunter2", "ticket hunter2"), says("Done."))
	run := c.say("Set my PIN").succeeded().has("calls.*.error.code", " REPEATED_CALL").omits("hunter2")
	c.get("/api/v1/runs/" + run.text("id") + "/events").omits("hunter2").says("[secret]")
	equal(t, c.upstream.got("/status", 1)[0].Body, `{"pin":"hunter2"}`)
}
