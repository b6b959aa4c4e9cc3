package behaviour_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// stream reads server-sent events until the server ends them, or one of the type stop has come.
func (c *crib) stream(method, path, body, stop string) (events reply, lastID string) {
	c.t.Helper()
	response, err := c.with("Accept", "text/event-stream").open(method, path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	equal(c.t, response.Header.Get("Content-Type"), "text/event-stream")
	var all []string
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: 64 << 20}) {
		if err != nil {
			break
		}
		if lastID, all = event.LastEventID, append(all, event.Data); stop != "" && strings.Contains(event.Data, stop) {
			break
		}
	}
	return reply{t: c.t, body: "[" + strings.Join(all, ",") + "]"}, lastID
}

func types(events reply) string {
	// A reply can arrive in any number of pieces.
	text := events.text("*.type")
	for strings.Contains(text, "CONTENT TEXT_MESSAGE_CONTENT") {
		text = strings.ReplaceAll(text, "CONTENT TEXT_MESSAGE_CONTENT", "CONTENT")
	}
	return text
}

// nodeScript is a script that can import the packages of web/.
func nodeScript(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	node, err := exec.LookPath("node")
	if _, missing := os.Stat("../../web/node_modules"); err != nil || missing != nil {
		storetest.Missing(t, "the peer needs Node, and npm ci in web/")
	}
	command := exec.CommandContext(t.Context(), node, append([]string{"--input-type=module", "-e", script}, args...)...)
	command.Dir, command.Stderr = "../../web", t.Output()
	return command
}

func checkWithAGUI(t *testing.T, events reply) {
	t.Helper()
	check := nodeScript(t, `
		import { readFileSync } from "node:fs";
		import { EventSchemas } from "@ag-ui/core/schemas";
		for (const event of JSON.parse(readFileSync(0, "utf8"))) EventSchemas.parse(event);`)
	check.Stdin = strings.NewReader(events.body)
	equal(t, check.Run(), nil)
}

func TestAGUIsOwnClientRunsAndResumes(t *testing.T) {
	c := quickDesk(t)
	c.replies(uses("refund 1"), says("Refunded."), uses("refund 2"), says("Left as it is."))
	output, err := nodeScript(t, `
		import { HttpAgent } from "@ag-ui/client";
		const [, url, key] = process.argv;
		const agent = new HttpAgent({ url, headers: { Authorization: "Bearer " + key } });
		const forwardedProps = { user: { id: "ann" } };
		for (const approved of [true, false]) {
			agent.addMessage({ id: crypto.randomUUID(), role: "user", content: "Refund it." });
			await agent.runAgent({ forwardedProps });
			const resume = agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload: { approved } }));
			await agent.runAgent({ forwardedProps, resume });
			console.log(agent.messages.at(-1).content);
		}`, c.URL+"/api/v1/agents/a/runs", c.newKey(`"scopes":["call"]`).key).Output()
	equal(t, err, nil)
	equal(t, string(output), "Refunded.\nLeft as it is.\n")
	equal(t, c.upstream.got("/refund", 1)[0].URI, "/refund/1")
	contains(t, transcript(c.lastRequest()), "Refunded. | Refund it.")
}

func TestResumeAnswersOnlyForTheThreadsUser(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible, `tools:
  - {name: refund, http: {method: POST, url: "${API}/refund/{id}"}, controls: {approval: user}}
  - {name: pay, http: {method: POST, url: "${API}/pay/{id}"}, controls: {approval: staff}}`, "tools: [refund, pay]")
	newLibrary(c.upstream, "/lib", overNewest)
	c.apply(wholeLibrary + "agents: [{name: a, model: {provider: p, name: m}, tools: [refund, pay, {mcp_server: lib}]}]").is(200)
	c.replies(uses("refund 1"), uses("refund 2", "pay 3"), uses("book 4"), says("Done."))
	resume := func(name string, answers ...string) reply {
		return c.post("/api/v1/agents/a/runs", `{"threadId":"c","forwardedProps":{`+user(name)+`},"resume":[`+strings.Join(answers, ",")+`]}`)
	}
	resolved := func(id, more string) string { return `{"interruptId":"` + id + `","status":"resolved"` + more + `}` }
	const yes = `,"payload":{"approved":true}`
	anns, run := c.say("Refund it.", user("ann")).text("calls.0.approval.id"), c.say("Refund and pay.", user("bob"))
	own, staffs := run.text("calls.0.approval.id"), run.text("calls.1.approval.id")

	resume("bob", resolved(anns, yes)).is(409)
	resume("bob", resolved(own, yes), resolved(staffs, yes)).is(422).says("staff")
	c.get("/api/v1/approvals").has("items.#", "3")

	c.decide(staffs, "approve").succeeded()
	resume("bob", resolved(own, yes), resolved(staffs, "")).is(200)
	var question string
	eventually(t, "the question", func() bool {
		question = c.get("/api/v1/runs/" + run.text("id")).text("calls.2.question.id")
		return question != "" && strings.Contains(c.get("/api/v1/runs/"+run.text("id")+"/events").body, question)
	})
	resume("bob", resolved(question, `,"payload":{"seat":"window"}`)).is(200).says(seated, "Done.")
	equal(t, c.upstream.got("/refund", 1)[0].URI, "/refund/2")
}

func TestAClientThatReconnectsMissesNothing(t *testing.T) {
	c := quickDesk(t)
	c.replies(uses("read 1"), uses("refund 1"), modeltest.Reply{Text: "Half a sen", Stall: true}, says("Refunded."))
	first, last := c.stream("POST", "/api/v1/agents/a/runs", `{"message":"Go."}`, "")
	const step = "STEP_STARTED CUSTOM TOOL_CALL_START TOOL_CALL_ARGS TOOL_CALL_END CUSTOM"
	equal(t, types(first), "RUN_STARTED "+step+" TOOL_CALL_RESULT STEP_FINISHED "+step+" STEP_FINISHED RUN_FINISHED")
	first.has("2.value.text", "Handling your request...").has("6.value.text", "Looking it up").has("6.value.tool", "read").
		has("14.value.text", "I should check.").has("16.outcome.type", "interrupt")
	events := fmt.Sprintf("/api/v1/runs/%s/events", first.text("0.runId"))

	c.decide(first.text("16.outcome.interrupts.0.id"), "approve")
	second, last := c.with("Last-Event-ID", last).stream("GET", events, "", "TEXT_MESSAGE_CONTENT")
	equal(t, types(second), "RUN_STARTED TOOL_CALL_RESULT STEP_STARTED CUSTOM TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT")
	c.restart()
	third, _ := c.stream("GET", events+"?after="+last, "", "")
	contains(t, types(third),
		"TEXT_MESSAGE_END CUSTOM STEP_FINISHED STEP_STARTED CUSTOM TEXT_MESSAGE_START TEXT_MESSAGE_CONTENT TEXT_MESSAGE_END STEP_FINISHED RUN_FINISHED")
	third.says(`"discard"`, `"success"`)

	whole, _ := c.stream("GET", events, "", "")
	equal(t, whole.body, strings.ReplaceAll(first.body+second.body+third.body, "][", ","))
	c.replies(modeltest.Reply{Status: 400})
	failed, _ := c.stream("POST", "/api/v1/agents/a/runs", `{"message":"Go."}`, "")
	failed.says("RUN_ERROR", "PROVIDER_ERROR")
	checkWithAGUI(t, whole)
	checkWithAGUI(t, failed)
}

func TestResponseSettingsHideStatuses(t *testing.T) {
	for setting, check := range map[string]func(reply){
		"hide_status":    func(events reply) { events.omits("CUSTOM").says(`"ticket"`) },
		"hide_tool_name": func(events reply) { events.says("I should check.").omits(`"ticket"`) },
	} {
		t.Run(setting, func(t *testing.T) {
			c := quickDesk(t, "response: {"+setting+": true}")
			c.replies(uses("ticket 1"), says("Done."))
			events, _ := c.stream("POST", "/api/v1/agents/a/runs", `{"message":"Go."}`, "")
			check(events)
		})
	}
}
