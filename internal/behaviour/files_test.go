package behaviour_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// photo is the signature of a PNG file, in base64.
const photo = "iVBORw0KGgo="

func photographer(c *crib, controls string) {
	mock := newMCPMock(c.upstream, stateless)
	mock.with(func() { mock.tools = []string{"photo"} })
	c.apply(`
mcp_servers: [{name: docs, url: "${API}/mcp"}]
tools: [{name: photo, mcp: {server: docs}, controls: {` + controls + `}}]`).is(200)
	c.discover()
}

func TestAResultsImageIsAFileOfItsOwner(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, "")
		photographer(c, "")
		c.apply(`agents: [{name: a, tools: [photo]}]`).is(200)
		caller := c.newKey(`"scopes":["call"]`)
		call := caller.call("photo", `{}`, user("ann")).succeeded().omits(photo).has("files.*.name", "image.png").has("files.0.size", "8")
		file := call.text("files.0.file")
		contains(t, call.text("content"), "Here", file)
		ofCall, ofUser := "/api/v1/calls/"+call.text("id")+"/files/"+file, "/api/v1/agents/a/files/"+file+"?user="
		equal(t, caller.get(ofCall).is(200).body, "\x89PNG\r\n\x1a\n")
		equal(t, caller.get(ofUser+"ann").is(200).header.Get("Content-Type"), "image/png")
		caller.get(ofUser + "bob").is(404)
		c.newKey(`"scopes":["call"]`).get(ofCall).is(404)
		c.get("/api/v1/calls/" + caller.call("photo", `{}`).text("id") + "/files/" + file).is(404)
		c.delete("/api/v1/users/ann").is(200)
		caller.get(ofUser + "ann").is(404)
	})
}

func TestAnMCPClientGetsAnImageAfterAnApproval(t *testing.T) {
	c := quick(t, "")
	photographer(c, "approval: staff")
	c.apply(`agents: [{name: a, tools: [photo]}]`).is(200)
	client := c.newKey(`"scopes":["call"]`)
	callID := regexp.MustCompile(`call_\w+`).FindString(client.rpc("tools/call", `{"name":"photo"}`).body)
	c.decide(c.get("/api/v1/calls/"+callID).asks("staff"), "approve").succeeded()
	client.rpc("tools/call", `{"name":"toolcrib_outcome","arguments":{"call":"`+callID+`"}}`).
		has("result.content.0.text", "Here").has("result.content.1.data", photo).has("result.content.1.annotations.priority", "1")
}

func TestAModelSeesAResultsImageUnlessItRefuses(t *testing.T) {
	for _, provider := range model.ProviderTypes {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			c := startDesk(t, storetest.SQLite(t), provider)
			photographer(c.crib, "approval: staff")
			c.put("/api/v1/agents/a", regexp.MustCompile(`"tools":\[`).ReplaceAllString(c.get("/api/v1/agents/a").body, `$0"photo",`)).is(200)
			look := modeltest.Reply{Calls: []model.Call{{Name: "photo", Arguments: "{}"}}}
			c.replies(look, says("A cat."))
			run := c.say("Look")
			c.decide(run.text("calls.0.approval.id"), "approve").succeeded()
			c.end(run).has("reply", "A cat.").omits(photo)
			messages := c.lastRequest().Messages
			images := messages[len(messages)-1].Images()
			equal(t, len(images), 1)
			equal(t, images[0].URL(), "data:image/png;base64,"+photo)

			blind := modeltest.Reply{Status: http.StatusInternalServerError, Error: "image input is not supported"}
			c.replies(look, blind, says("I cannot see it."))
			run = c.say("Look again")
			c.decide(run.text("calls.0.approval.id"), "approve").succeeded()
			c.end(run).has("reply", "I cannot see it.")
			messages = c.lastRequest().Messages
			equal(t, len(messages[len(messages)-1].Images()), 0)
		})
	}
}

func TestABinaryReplyIsUploadedWithoutPassingThroughText(t *testing.T) {
	const invoice = "%PDF-1.7\x00\xff\xfe"
	c := quick(t, `
tools:
  - {name: fetch, http: {url: "${API}/invoice"}}
  - name: attach
    http: {method: POST, url: "${API}/attach", body_format: multipart, body: {document: "{document}"}, fields: [{name: document, style: file}]}
    input_schema: {type: object, properties: {document: {}}}
  - {name: store, http: {method: PUT, url: "${API}/store", body_format: file, body: "{file}"}, controls: {approval: staff}}
agents: [{name: a, tools: [fetch, attach, store]}]`)
	c.upstream.answerWith("/invoice", 200, invoice, "Content-Type", "application/pdf", "Content-Disposition", `attachment; filename="May.pdf"`)
	c.upstream.answer("/attach", 200, "{}")
	c.upstream.answer("/store", 200, "{}")
	fetched := c.call("fetch", `{}`, user("ann")).succeeded().has("files.0.name", "May.pdf").omits("%PDF")
	file := fetched.text("files.0.file")
	contains(t, fetched.text("content"), file)
	equal(t, c.get("/api/v1/calls/"+fetched.text("id")+"/files/"+file).body, invoice)

	c.call("attach", `{"document":"`+file+`"}`, user("ann")).succeeded().omits("%PDF")
	c.call("attach", `{"document":{"name":"cat.png","base64":"`+photo+`"}}`).succeeded()
	sent := c.upstream.got("/attach", 2)
	contains(t, sent[0].Body, `filename="May.pdf"`, "application/pdf", invoice)
	contains(t, sent[1].Body, `filename="cat.png"`, "image/png", "\x89PNG")

	c.decide(c.call("store", `{"file":"`+file+`"}`, user("ann")).asks("staff"), "approve").succeeded()
	stored := c.upstream.got("/store", 1)[0]
	equal(t, stored.Header.Get("Content-Type")+stored.Body, "application/pdf"+invoice)

	c.call("attach", `{"document":"`+file+`"}`, user("bob")).failed("INVALID_ARGUMENTS")
	c.call("attach", `{"document":{"name":"../a","text":"x"}}`).failed("INVALID_ARGUMENTS")
	c.call("attach", `{"document":{"base64":"?"}}`).failed("INVALID_ARGUMENTS").says("not base64")
	c.call("attach", `{"document":{"text":"harmless","file":"`+file+`"}}`, user("ann")).failed("INVALID_ARGUMENTS").says("only one")
	c.call("attach", `{"document":{"text":7}}`).failed("INVALID_ARGUMENTS")
	c.call("attach", `{"document":{"file":"","text":"","base64":"`+photo+`"}}`).succeeded()
	contains(t, c.upstream.got("/attach", 3)[2].Body, "\x89PNG")
}
