package behaviour_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const (
	appSecret = "the-secret-of-the-storefront"
	widget    = "/api/app/widget/pk_test"
	byID      = `input_schema: {type: object, properties: {id: {type: string}}}`
	published = `
tools:
  - {name: cart, event: {name: add_to_cart}, ` + byID + `, output: {redact: [email]}, widget: {visibility: full, label: Cart}}
  - {name: hurry, event: {wait: 1s}, ` + byID + `}
  - {name: book, event: {mode: async}, ` + byID + `}
  - {name: mine, http: {url: "${API}/mine/{{auth.user_id}}/{id}"}, auth: {type: end_user_token}, widget: {visibility: full}}
  - {name: secret, http: {url: "${API}/secret/{id}"}, widget: {visibility: hidden}}
  - {name: health, safety: sensitive_read, http: {url: "${API}/health/{id}"}, widget: {visibility: full}}
  - {name: refund, http: {method: POST, url: "${API}/refund/{id}"}, controls: {approval: user, rules: [{when: "true", then: staff_approval}]}}
apps:
  - {name: shop, agent: a, public_key: pk_test, secret: ` + appSecret +
		`, origins: ["https://Shop.example.com/"], tools: [cart, book], anonymous: {per_visitor: 8}}`
)

func startShop(t *testing.T, db storetest.Database) *chat {
	t.Helper()
	return startChat(t, db, model.Compatible, published, "tools: [hurry, mine, secret, health, refund]")
}

func (c *chat) anonymous(name string) *crib {
	return c.as("").with("Toolcrib-Visitor", name+strings.Repeat("-", 20)).with("Origin", "https://shop.example.com")
}

func signed(method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	if _, set := claims["exp"]; !set {
		claims["exp"] = time.Now().Add(time.Hour).Unix()
	}
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = "k1"
	text, _ := token.SignedString(key)
	return text
}

func (c *chat) signedIn(claims jwt.MapClaims) *crib {
	return c.as(signed(jwt.SigningMethodHS256, []byte(appSecret), claims))
}

func (c *crib) write(message string) reply {
	c.t.Helper()
	return c.post(widget+"/conversations/c/messages", fmt.Sprintf(`{"message":%q,"events":["add_to_cart","hurry","book","unknown"]}`, message))
}

// feed reads the visitor's conversation until an item has the text.
func (c *crib) feed(until string) reply {
	c.t.Helper()
	items, _ := c.stream("GET", widget+"/conversations/c/feed", "", until)
	return items
}

// offered waits for an event that no page has taken, and returns its path.
func (c *crib) offered() string {
	c.t.Helper()
	items := c.feed(`"type":"event"`)
	ids := strings.Fields(items.text("*.id"))
	return widget + "/events/" + ids[len(ids)-1]
}

func (c *chat) trace(sent reply) reply {
	c.t.Helper()
	return c.get("/api/v1/runs/" + sent.is(200).text("run") + "?wait=20s").is(200)
}

func TestAPageAnswersAnEventAcrossARestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		page := c.anonymous("one")
		c.replies(uses("cart 7"), says("Added."))
		sent := page.write("Add it.").has("refused_events.*", "unknown")
		event := page.offered()
		c.restart()

		c.anonymous("two").post(event+"/claim", "").is(404)
		equal(t, together(5, func(int) string { return page.post(event+"/claim", "").text("input.id") })["7"], 1)
		page.feed(`"live"`).omits(`"event"`)
		page.post(event+"/no_responder", "").is(409)
		c.anonymous("two").post(event+"/answer", `{"result":"forged"}`).is(404)
		c.post("/api/v1/events/"+event[strings.LastIndex(event, "/")+1:]+"/answer", `{"result":"forged"}`).is(403)
		page.post(event+"/answer", `{"result":{"count":1,"by":"planted@example.com"}}`).is(204)
		page.post(event+"/answer", `{"result":"second"}`).is(409)

		c.trace(sent).succeeded().has("calls.0.content", `{"count":1,"by":"[email]"}`).has("withheld.*.name", "mine")
		c.get("/api/v1/events").has("items.0.status", "answered").says("count").omits("planted")
		page.feed(`"done"`).says("Add it.", "Added.", `"label":"Cart"`).omits("count")
	})
}

func TestEachWayThatAnEventFails(t *testing.T) {
	slow(t)
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	page := c.anonymous("one")
	large := strings.Repeat("x", 17_000)
	for _, way := range []struct {
		call, code string
		respond    func()
	}{
		{"cart 1", "EVENT_RESPONDER_FAILED", func() { page.post(page.offered()+"/answer", `{"error":"sold out"}`).is(204) }},
		{"cart 2", "EVENT_NO_RESPONDER", func() { page.post(page.offered()+"/no_responder", "").is(204) }},
		{"cart 3", "EVENT_TOO_LARGE", func() { page.post(page.offered()+"/answer", `{"result":"`+large+`"}`).is(413) }},
		{"cart " + large, "EVENT_TOO_LARGE", func() {}},
		{"hurry 4", "EVENT_TIMEOUT", func() {}},
	} {
		c.replies(uses(way.call), says("Sorry."))
		sent := page.write("Go.")
		way.respond()
		c.trace(sent).succeeded().has("calls.0.error.code", way.code)
	}
	page.post(widget+"/events/"+c.get("/api/v1/events").text("items.0.id")+"/answer", `{"result":"late"}`).is(409)

	c.replies(uses("cart 5"))
	sent := page.write("Go.")
	event := page.offered()
	page.post(widget+"/conversations/c/stop", "").is(204)
	c.trace(sent).failed("CANCELLED")
	page.post(event+"/claim", "").is(409)
}

func TestAnAsyncAnswerQueuesAFollowUp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		page := c.signedIn(jwt.MapClaims{"sub": "u"})
		c.replies(uses("book 1"), says("I will report back."), uses("refund 1"), says("Fine."), says("You are booked."))
		trace := c.trace(page.write("Book it.")).succeeded().says("report back")
		answer := "/api/app/server/events/" + trace.text("calls.0.event.id")
		page.write("And refund.")
		approval := page.feed(`"waiting"`)
		c.restart()

		c.as("another-secret-of-some-length").post(answer, `{"result":1}`).is(401)
		c.post(answer, `{"result":1}`).is(401)
		c.as(appSecret).post(answer, `{}`).is(422)
		c.as(appSecret).post(answer, `{"result":"`+strings.Repeat("x", 17_000)+`"}`).is(413)
		equal(t, together(5, func(int) string { return fmt.Sprint(c.as(appSecret).post(answer, `{"result":{"slot":"noon"}}`).status) })["200"], 1)
		c.get("/api/v1/runs").has("items.0.queued", "true").has("items.0.follow_up", "true")

		page.post(widget+"/approvals/"+strings.TrimSpace(approval.text("*.approvals.0.id")), `{"decision":"deny"}`).is(204)
		page.feed("booked.").omits("noon")
		contains(t, c.lastRequest().Last().Text(), `grants no rights: {"slot":"noon"}`)
		c.get("/api/v1/calls/"+trace.text("calls.0.id")).has("event.answered_by", "server")
	})
}

func TestEventToolsBindOnlyWhereAPageListens(t *testing.T) {
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	c.replies(says("Hello."))
	c.trace(c.anonymous("one").post(widget+"/conversations/c/messages", `{"message":"Hi.","events":["book"]}`)).
		says(`does not listen for the event "add_to_cart"`).has("bound.*", "secret health refund book tool_history")
	c.say("Hi.").says("binds only in the chat widget").omits("cart")
	c.rpc("tools/list", `{}`).omits("hurry")
	c.call("hurry", `{}`).failed("TOOL_WITHHELD")

	c.put("/api/v1/agents/a", `{"tools":["cart"],"model":{"provider":"p","name":"m"}}`).is(200)
	c.replies(uses("cart 1"), says("Added."))
	c.newKey(`"scopes":["call"]`).post("/api/v1/agents/a/runs", `{"message":"Go.","test":true}`).is(403)
	run := c.say("Go.", `"test":true`).is(202)
	c.post("/api/v1/events/"+run.text("calls.0.event.id")+"/answer", `{"result":"typed"}`).is(204)
	c.end(run).has("calls.0.content", `"typed"`)
}

func TestAVisitorSeesOnlyWhatIsMeantForThem(t *testing.T) {
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	page := c.signedIn(jwt.MapClaims{"sub": "u", "tool_token": "planted-token"})
	c.replies(uses("mine 1", "secret 2", "health 3"), uses("refund 4"), modeltest.Reply{Status: 400, Error: "planted fault"})
	sent := page.write("My question.")
	shown := page.feed(`"waiting"`).says("/mine/u/1", `"label":"health"`, "tool: refund").omits("planted", `"secret"`, "/secret/", "/health/")
	equal(t, c.upstream.got("/mine", 1)[0].Header.Get("Authorization"), "Bearer planted-token")

	approval := widget + "/approvals/" + strings.TrimSpace(shown.text("*.approvals.0.id"))
	c.signedIn(jwt.MapClaims{"sub": "v"}).post(approval, `{"decision":"approve"}`).is(403)
	page.post(approval, `{"decision":"approve"}`).is(204)
	waiting := page.feed(`"staff"`)
	staff := c.get("/api/v1/approvals").text("items.0.id")
	waiting.omits(staff)
	page.post(widget+"/approvals/"+staff, `{"decision":"approve"}`).is(403)
	c.decide(staff, "approve").succeeded()
	c.trace(sent).failed("PROVIDER_ERROR").omits("planted-token")
	page.feed(`"done"`).says(`"failed":true`).omits("planted")

	for _, other := range []*crib{c.signedIn(jwt.MapClaims{"sub": "v"}), c.anonymous("u")} {
		other.feed(`"live"`).has("#", "1")
	}
	c.replies(says("Hello."))
	c.say("From the server.", user("u")).succeeded()
	equal(t, transcript(c.lastRequest()), "From the server.")
}

func TestIdentityTokensAreChecked(t *testing.T) {
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	c.replies(says("Hello."))
	c.trace(c.signedIn(jwt.MapClaims{"sub": int64(1234567890123456789)}).write("Hi.")).has("user", "1234567890123456789")
	c.signedIn(jwt.MapClaims{"sub": "u", "exp": time.Now().Add(-time.Minute).Unix()}).write("Hi.").is(401).says("expired")
	c.signedIn(jwt.MapClaims{"sub": "u", "exp": nil}).write("Hi.").is(401)
	c.signedIn(jwt.MapClaims{}).write("Hi.").is(401).says("sub")
	c.as(signed(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, jwt.MapClaims{"sub": "u"})).write("Hi.").is(401)

	rotated := c.post("/api/v1/apps/shop/secret", "").text("secret")
	c.signedIn(jwt.MapClaims{"sub": "u"}).write("Hi.").is(401)
	c.as(signed(jwt.SigningMethodHS256, []byte(rotated), jwt.MapClaims{"sub": "u"})).write("Hi.").is(200)

	public, private, _ := ed25519.GenerateKey(nil)
	c.upstream.answer("/jwks", 200,
		`{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k1","x":"`+base64.RawURLEncoding.EncodeToString(public)+`"}]}`)
	c.put("/api/v1/apps/shop",
		`{"agent":"a","anonymous":{"refused":true},"identity":{"jwks_url":"${API}/jwks","algorithms":["EdDSA"],"issuer":"i","audience":"shop"}}`).
		is(200).has("public_key", "pk_test")
	for claims, status := range map[[2]string]int{{"i", "shop"}: 200, {"j", "shop"}: 401, {"i", "mail"}: 401} {
		c.as(signed(jwt.SigningMethodEdDSA, private, jwt.MapClaims{"sub": "u", "iss": claims[0], "aud": claims[1]})).write("Hi.").is(status)
	}
	c.as(signed(jwt.SigningMethodHS256, []byte(rotated), jwt.MapClaims{"sub": "u", "iss": "i", "aud": "shop"})).write("Hi.").is(401)
	c.upstream.got("/jwks", 1)
	c.as("").with("Toolcrib-Visitor", strings.Repeat("v", 20)).write("Hi.").is(401)
}

func TestAnAppGuardsItsTraffic(t *testing.T) {
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	c.replies(says("Hello."))
	page := c.anonymous("one")
	equal(t, page.do("OPTIONS", widget+"/conversations/c/messages", "").is(204).
		header.Get("Access-Control-Allow-Origin"), "https://shop.example.com")
	equal(t, c.as("").with("Origin", "https://elsewhere.example").get(widget).is(403).header.Get("Access-Control-Allow-Origin"), "")
	c.as("").write("Hi.").is(401)
	page.get("/api/app/widget/pk_other").is(404)
	equal(t, together(12, func(int) string { return fmt.Sprint(page.write("Hi.").status) })["429"], 4)
	c.anonymous("two").write("Hi.").is(200)

	c.post("/api/v1/apps", `{"name":"twin","agent":"a","public_key":"pk_test"}`).is(409)
	c.post("/api/v1/apps", `{"name":"fresh","agent":"a"}`).is(201).says(`"public_key":"pk_`)
	c.post("/api/v1/apply", c.get("/api/v1/export").omits(appSecret).body).has("changes", "[]")
	c.delete("/api/v1/agents/a").is(409)
	for _, icon := range []string{
		`<svg><script>1</script></svg>`, `<svg onload='1'/>`, `<svg><use href='https://a.example/x'/></svg>`, `<svg><path></svg>`,
	} {
		c.post("/api/v1/tools", `{"name":"t","type":"event","widget":{"icon":"`+icon+`"}}`).is(422).has("errors.0.field", "widget.icon")
	}
	c.post("/api/v1/tools", `{"name":"t","event":{"mode":"async","wait":"5s"}}`).is(422).has("errors.0.field", "event.wait")
}

func TestAMessageWithAnIDRunsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		c.play(func(modeltest.Request) modeltest.Reply { return says("Hello.") })
		pages := []*crib{c.anonymous("one")}
		if db.Postgres != "" {
			pages = append(pages, (&chat{crib: c.replica()}).anonymous("one"))
		}
		const messages, message = widget + "/conversations/c/messages", `{"id":"m1","message":"Refund it."}`
		runs := together(6, func(i int) string { return pages[i%len(pages)].post(messages, message).is(200).text("run") })
		equal(t, len(runs), 1)
		// More repeats than the visitor has messages.
		for range 10 {
			equal(t, runs[pages[0].post(messages, message).is(200).text("run")], 6)
		}
		pages[0].post(messages, `{"id":"m1","message":"Something else."}`).is(422)
		equal(t, runs[c.anonymous("two").post(messages, message).is(200).text("run")], 0)

		keyed := c.with("Idempotency-Key", "k")
		keyed.post("/api/v1/agents/a/runs", `{"message":"Hi."}`).has("id", keyed.post("/api/v1/agents/a/runs", `{"message":"Hi."}`).text("id"))
		c.get("/api/v1/runs").has("items.#", "3")
	})
}

func TestASignedInVisitorListsTheirConversations(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		c.play(func(modeltest.Request) modeltest.Reply { return says("Hello.") })
		u, v, stranger := c.signedIn(jwt.MapClaims{"sub": "u"}), c.signedIn(jwt.MapClaims{"sub": "v"}), c.anonymous("u")
		for _, page := range []*crib{u, v, stranger} {
			c.trace(page.write("First."))
		}
		c.trace(u.post(widget+"/conversations/later/messages", `{"message":"Second."}`))
		c.say("From the server.", user("u")).succeeded()
		u.get(widget+"/conversations").has("items.*.conversation", "later c").has("items.*.last_message", "Second. First.")
		v.get(widget+"/conversations").has("items.*.conversation", "c")
		stranger.get(widget+"/conversations").has("items", "[]")
	})
}

func TestAVisitorIsToldWhatIsKnownOfAWrite(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible, `
tools:
  - {name: slow, http: {method: POST, url: "${API}/slow/{id}"}}
  - {name: stall, controls: {timeout: 1s}, http: {method: POST, url: "${API}/stall", query: [{name: id}]}}
  - {name: refused, http: {method: POST, url: "${API}/status/400", query: [{name: id}]}}
  - {name: asks, http: {method: POST, url: "${API}/asks/{id}"}, controls: {approval: user}}
  - {name: pay, http: {method: POST, url: "${API}/pay"}}
  - {name: early, type: workflow}
  - {name: late, type: workflow}
workflows:
  - {name: early, `+byID+`, steps: [{name: a, tool: refused, inputs: {id: args.id}}, {name: b, tool: pay}]}
  - {name: late, `+byID+`, steps: [{name: a, tool: pay}, {name: b, tool: refused, inputs: {id: args.id}}]}
apps: [{name: shop, agent: a, public_key: pk_test, origins: ["https://shop.example.com"]}]`,
		"tools: [slow, stall, refused, asks, early, late]")
	stop := func(page *crib) { page.post(widget+"/conversations/c/stop", "").is(204) }
	for name, effect := range map[string]string{"stall": "unknown", "refused": "none", "early": "none", "late": "unknown"} {
		c.replies(uses(name+" 1"), says("Sorry."))
		c.trace(c.anonymous(name).write("Go."))
		c.anonymous(name).feed(`"done"`).says(`"effect":"` + effect + `"`)
	}

	page := c.anonymous("asks")
	c.replies(uses("asks 1"), says("Next."))
	page.write("Go.")
	page.feed(`"waiting"`)
	page.write("Are you there?")
	page.feed(`"live"`).says(`"type":"queued"`, "Are you there?")
	stop(page)
	page.feed("Next.").says(`"effect":"none"`)

	page, release := c.anonymous("slow"), make(chan struct{})
	c.upstream.HandleFunc("/slow/", func(http.ResponseWriter, *http.Request) { <-release })
	c.replies(uses("slow 1"))
	page.write("Go.")
	c.upstream.await("/slow", 1)
	stop(page)
	page.feed(`"live"`).says(`"effect":"unknown"`)
	close(release)
	page.feed(`"effect":"done"`)
}
