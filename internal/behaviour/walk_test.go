package behaviour_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Every object is named "it", so that each path finds one, and "ours" marks what only this organisation may see.
const oneOfEach = `
groups: [{name: it, description: ours}]
channels: [{name: it, group: it, slack: {token: planted-bot, signing_secret: planted-signing, channel: ours, api_url: "${API}/slack"}}]
sso_providers: [{name: it, issuer: "${API}/ours", client_id: ours, client_secret: planted-client}]
tools:
  - {name: it, description: ours, toolbox: it, http: {method: POST, url: "${API}/ours/{id}"}, controls: {approval: user, remember_approval: true}}
  - {name: cart, description: ours, event: {name: add_to_cart, wait: 1m}, ` + byID + `}
connections: [{name: it, hosts: ["${API}"], auth: {type: bearer, token: planted-token}}]
knowledge_bases: [{name: it, description: ours}]
mcp_servers: [{name: it, url: "${API}/status/503"}]
workflows: [{name: it, description: ours, steps: [{name: ours, tool: it, inputs: {id: '"1"'}}]}]
webhooks: [{name: it, url: "${API}/hook", secret: whsec_plantedplantedplantedplantedplan}]
tests: [{name: it, description: ours, tool: it, arguments: {id: "1"}, expect: user_approval}]
identity_providers: [{name: it, issuer: "${API}/ours", agents: [a]}]
apps: [{name: it, agent: a, public_key: pk_test, secret: ` + appSecret + `, origins: ["https://shop.example.com"], tools: [cart]}]`

// walk knows each route of the OpenAPI document, with the ids of real records in its path.
type walk struct {
	*chat
	routes []route
}

type route struct {
	method, template, path string
	scopes                 []string
}

func (r route) String() string { return r.method + " " + r.template }

var parameter = regexp.MustCompile(`(\w+)/\{(\w+)\}`)

func startWalk(t *testing.T, db storetest.Database) *walk {
	c := startChat(t, db, model.Compatible, oneOfEach, "tools: [it], capabilities: {create_documents: true}")
	c.decide(c.call("it", `{"id":"ours"}`, user("v")).asks("user"), "approve", `"remember":true`).succeeded()
	step := uses("it ours", "cart ours")
	step.Calls = append(step.Calls, model.Call{
		Name: "toolcrib_create_document", Arguments: `{"name":"ours.md","format":"markdown","content":"ours"}`,
	})
	c.replies(step)
	page := c.signedIn(jwt.MapClaims{"sub": "ours"})
	run := page.write("This is ours.").text("run")
	eventually(t, "the pause", func() bool { return c.get("/api/v1/runs/"+run).text("status") == "pending" })
	trace := c.get("/api/v1/runs/"+run).has("calls.*.status", "pending pending succeeded")
	c.post("/api/v1/knowledge_bases/it/documents", `{"name":"it","text":"This is ours."}`)
	token := c.colleague("ours", "member").post("/api/v1/me/tokens", `{"name":"ours"}`).is(201)
	c.post("/api/v1/invitations", `{"role":"viewer","email":"ours2@example.com"}`).is(201)
	c.newKey(`"user":{"id":"ours"}`)
	ids := map[string]string{
		"agents": "a", "providers": "p", "widget": "pk_test", "conversations": "c", "users": "v", "runs": run,
		"calls": trace.text("calls.0.id"), "approvals": trace.text("calls.0.approval.id"), "events": trace.text("calls.1.event.id"),
		"files": regexp.MustCompile(`file_\w+`).FindString(trace.body), "tokens": token.text("id"),
	}
	for _, list := range []string{"keys", "members", "invitations", "remembered_approvals"} {
		ids[list] = c.get("/api/v1/" + list).text("items.0.id")
	}
	for list, id := range ids {
		equal(t, cmp.Or(id, "no id for "+list), id)
	}
	w := &walk{chat: c}
	var document struct {
		Paths map[string]map[string]struct {
			Security []map[string][]string `json:"security"`
		} `json:"paths"`
	}
	equal(t, jsonvalue.Load([]byte(c.as("").get("/openapi.json").body), &document), nil)
	for template, methods := range document.Paths {
		for method, operation := range methods {
			r := route{method: strings.ToUpper(method), template: template}
			r.path = parameter.ReplaceAllStringFunc(template, func(pair string) string {
				list, _, _ := strings.Cut(pair, "/")
				return list + "/" + cmp.Or(ids[list], "it")
			})
			for _, alternative := range operation.Security {
				r.scopes = append(r.scopes, alternative["key"]...)
			}
			w.routes = append(w.routes, r)
		}
	}
	// Reads come first, and signing out last.
	rank := func(r route) string {
		return fmt.Sprint(r.String() == "DELETE /api/v1/session", r.method == "DELETE", r.method != "GET", r)
	}
	slices.SortFunc(w.routes, func(a, b route) int { return strings.Compare(rank(a), rank(b)) })
	equal(t, len(w.routes) > 150, true)
	return w
}

// visit sends each route a body that it would act on, where an empty one would not do.
func (w *walk) visit(as *crib, judge func(route, reply) bool) {
	w.t.Helper()
	bodies := map[string]string{
		"decision": `{"decision":"deny"}`, "approvals/{id}": `{"decision":"deny"}`, "answer": `{"result":1}`, "events/{id}": `{"result":1}`,
		"members/{id}": `{"role":"owner"}`, "calls": `{"tool":"it"}`,
		"password_resets": `{"email":"ours@example.com"}`, "search": `{"query":"this"}`,
	}
	for _, r := range w.routes {
		body := "{}"
		for ending, fitting := range bodies {
			if strings.HasSuffix(r.template, "/"+ending) {
				body = fitting
			}
		}
		answer := w.send(as, r, body).omits("planted", appSecret)
		if answer.status >= 500 || !judge(r, answer) {
			w.t.Errorf("%s answered %d: %.300s", r, answer.status, answer.body)
		}
	}
}

// send reads no more of a feed than its past.
func (w *walk) send(as *crib, r route, body string) reply {
	if strings.HasSuffix(r.template, "{worker}/claim") {
		r.path += "?wait=0s"
	}
	if strings.HasSuffix(r.template, "/feed") {
		if response, err := as.open(r.method, r.path, ""); err == nil && response.Body.Close() == nil && response.StatusCode == 200 {
			answer := as.feed(`"live"`)
			answer.status = 200
			return answer
		}
	}
	return as.do(r.method, r.path, body)
}

// state is everything that the organisation can list.
func (w *walk) state() (all string) {
	for _, list := range []string{
		"export", "audit", "calls", "runs", "approvals", "remembered_approvals", "events", "keys", "members", "invitations",
	} {
		all += w.get("/api/v1/" + list).is(200).body
	}
	return all + w.get("/api/v1/knowledge_bases/it/documents").text("items.*.name")
}

// open lists the routes that take no key, so that a new one has to be added on purpose.
func (r route) open() bool {
	return slices.Contains([]string{"/api/v1/session", "/api/v1/links/inspect", "/api/v1/links/redeem", "/api/v1/sso"}, r.template) ||
		strings.HasPrefix(r.template, "/api/app/")
}

func TestOutsidersReachNothingOnAnyRoute(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		w := startWalk(t, db)
		other := w.as(w.post("/api/v1/organisations", `{"name":"other"}`).is(201).text("key"))
		before := w.state()
		marked := regexp.MustCompile(`\bours\b`).MatchString
		for _, outsider := range []*crib{w.as(""), w.anonymous("ann"), w.signedIn(jwt.MapClaims{"sub": "eve"})} {
			w.visit(outsider, func(r route, answer reply) bool {
				return !marked(answer.body) && (r.open() || answer.status == 401 || answer.status == 403)
			})
		}
		w.visit(other, func(r route, answer reply) bool {
			return !marked(answer.body) && (r.method != "GET" || r.path == r.template ||
				r.open() || answer.status >= 400 || answer.text("items.#") == "0")
		})
		equal(t, w.state(), before)
	})
}

func TestEachRoleReachesOnlyItsRoutes(t *testing.T) {
	t.Parallel()
	for role, scopes := range map[string][]string{
		"viewer": {"read"}, "approver": {"read", "approve", "self"}, "builder": {"read", "write", "call", "self"},
		"owner":  {"read", "write", "call", "approve", "skip_approval", "work", "admin", "self"},
		"member": {"call", "self"}, "group_approver": {"call", "self", "approve_group"},
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			w := startWalk(t, storetest.SQLite(t))
			member := w.browser(w.join(w.post("/api/v1/invitations", `{"email":"member@example.com","role":"`+role+`"}`).text("token"), password))
			before, theirs := w.state(), w.get("/api/v1/export").body+w.get("/api/v1/keys").body
			ofOthers := regexp.MustCompile(`\bours(@|")|This is ours`).MatchString
			w.visit(member, func(r route, answer reply) bool {
				switch {
				case r.open():
					return true
				case !slices.ContainsFunc(r.scopes, func(scope string) bool { return slices.Contains(scopes, scope) }):
					return answer.status == 403
				case !slices.Contains(scopes, "read"):
					return answer.status != 401 && (!ofOthers(answer.body) || strings.HasSuffix(r.template, "/bind"))
				case r.method == "GET" && !strings.Contains(r.template, "/files/"):
					return answer.status < 300
				}
				return answer.status != 401 && !strings.Contains(answer.body, "scope")
			})
			if role == "viewer" {
				equal(t, w.state(), before)
			} else if !slices.Contains(scopes, "read") {
				equal(t, w.get("/api/v1/export").body+w.get("/api/v1/keys").body, theirs)
				w.get("/api/v1/approvals?user=ours").has("items.#", "1")
			}
		})
	}
}
