package behaviour_test

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Nothing listens there, and nothing is sent there.
const clientCallback = "http://127.0.0.1:1/callback"

var browserStep = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// step makes one request of a browser, and follows no redirect.
func (c *crib) step(address string) *http.Response {
	request := must(http.NewRequest(http.MethodGet, address, nil))
	request.Header = c.header
	response := must(browserStep.Do(request))
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// mcpApp is an MCP client that has registered.
type mcpApp struct {
	*crib
	id, verifier string
}

func (c *crib) register() *mcpApp {
	made := c.as("").post("/oauth/register", `{"client_name":"Desk","redirect_uris":["`+clientCallback+`"],"software_id":"x"}`).is(201)
	return &mcpApp{c.as(""), made.has("token_endpoint_auth_method", "none").text("client_id"), oauth2.GenerateVerifier()}
}

func changed(values url.Values, pairs []string) string {
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

func (m *mcpApp) request(changes ...string) string {
	return changed(url.Values{
		"client_id": {m.id}, "redirect_uri": {clientCallback}, "response_type": {"code"}, "state": {"a b"}, "resource": {m.PublicURL + "/mcp/a"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(m.verifier)}, "code_challenge_method": {"S256"},
	}, changes)
}

func (c *crib) consent(request, agent string) reply {
	return c.post("/api/v1/consent", string(jsonvalue.Encode(map[string]string{"request": request, "agent": agent})))
}

func (m *mcpApp) code(member *crib) string {
	page := must(m.step(m.URL + "/oauth/authorize?" + m.request()).Location())
	equal(m.t, page.Path, "/consent")
	back := must(url.Parse(member.consent(page.RawQuery, "a").is(200).text("url"))).Query()
	equal(m.t, back.Get("state")+" "+back.Get("iss"), "a b "+m.PublicURL)
	return back.Get("code")
}

func (m *mcpApp) send(path string, pairs ...string) reply {
	return m.with("Content-Type", "application/x-www-form-urlencoded").post(path, changed(url.Values{"client_id": {m.id}}, pairs))
}

func (m *mcpApp) exchange(code string, changes ...string) reply {
	return m.send("/oauth/token",
		append([]string{"grant_type", "authorization_code", "code", code, "redirect_uri", clientCallback, "code_verifier", m.verifier},
			changes...)...)
}

func (m *mcpApp) refresh(tokens reply, changes ...string) reply {
	return m.send("/oauth/token", append([]string{"grant_type", "refresh_token", "refresh_token", tokens.text("refresh_token")},
		changes...)...)
}

func (c *crib) listWith(tokens reply) reply {
	return c.as(tokens.text("access_token")).rpc("tools/list", `{}`)
}

func TestAMemberSignsAnMCPClientIn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, office)
		other := c
		if c.options.PublicURL = c.URL; db.Postgres != "" {
			other = c.replica()
		}
		contains(t, c.as("").rpc("tools/list", `{}`).is(401).header.Get("WWW-Authenticate"), "/.well-known/oauth-protected-resource/mcp/a")
		c.as("").get("/.well-known/oauth-protected-resource/mcp/a").has("authorization_servers.*", c.URL)
		c.as("").get("/.well-known/oauth-authorization-server").has("issuer", c.URL).has("code_challenge_methods_supported.*", "S256")
		ann, app := c.colleague("ann", "member"), c.register()
		app.crib = other.as("")

		code := app.code(ann)
		app.exchange(code, "code_verifier", oauth2.GenerateVerifier()).is(400).has("error", "invalid_grant")
		app.exchange(code, "code_verifier", "").is(400)
		app.exchange(code, "redirect_uri", clientCallback+"2").is(400)
		app.exchange(code, "client_id", c.register().id).is(400)
		app.exchange(code, "resource", c.URL+"/mcp/books").has("error", "invalid_target")
		first := app.exchange(code, "resource", c.URL+"/mcp/a").is(200)
		equal(t, first.header.Get("Cache-Control"), "no-store")
		c.listWith(first).says("ledger")
		client := c.as(first.text("access_token"))
		client.post("/mcp/books", `{}`).is(401)
		client.call("whoami", `{}`).is(401)
		c.as(first.text("refresh_token")).rpc("tools/list", `{}`).is(401)
		ann.get("/api/v1/me/tokens").has("items.*.name", "Desk").has("items.0.agent", "a")

		// A call that waits is the same client's after a refresh.
		call := ann.decide(client.rpc("tools/call", `{"name":"leave"}`).linked(), "approve").succeeded()
		app.refresh(first, "client_id", "another").is(400)
		second := app.refresh(first).is(200)
		c.as(second.text("access_token")).rpc("tools/call",
			`{"name":"toolcrib_outcome","arguments":{"call":"`+call.text("id")+`"}}`).says("/leave")
		app.refresh(first).has("error", "invalid_grant")
		c.listWith(second).is(401)
		app.refresh(second).is(400)

		for name, end := range []func(code string, tokens reply){
			func(code string, _ reply) { app.exchange(code).is(400) },
			func(_ string, tokens reply) { app.send("/oauth/revoke", "token", tokens.text("refresh_token")).is(200) },
			func(string, reply) {
				ann.delete("/api/v1/me/tokens/" + ann.get("/api/v1/me/tokens").text("items.0.id")).is(204)
			},
			func(string, reply) { c.delete("/api/v1/members/" + ann.accountID()).is(204) },
		} {
			code := app.code(ann)
			tokens := app.exchange(code).is(200)
			other.listWith(tokens).is(200)
			end(code, tokens)
			equal(t, fmt.Sprint(name, other.listWith(tokens).status, app.refresh(tokens).status), fmt.Sprint(name, 401, 400))
		}
	})
}

func TestABadAuthorizationRequestLeadsNowhere(t *testing.T) {
	c := quick(t, office)
	bob, app := c.colleague("bob", "member"), c.register()
	for _, change := range [][]string{
		{"redirect_uri", "http://127.0.0.1:1/other"}, {"code_challenge", ""}, {"code_challenge_method", "plain"}, {"response_type", "token"},
		{"client_id", "made-up"}, {"resource", c.upstream.URL + "/mcp/a"},
	} {
		equal(t, c.step(c.URL+"/oauth/authorize?"+app.request(change...)).StatusCode, 400)
		bob.consent(app.request(change...), "a").is(422)
	}
	for _, address := range []string{"javascript:alert(1)", "JavaScript://x/%0aalert(1)", "http://example.com/cb",
		"https://example.com/#x", "/cb"} {
		app.post("/oauth/register", `{"redirect_uris":["`+address+`"]}`).is(400).has("error", "invalid_redirect_uri")
	}
	app.post("/oauth/register", `[]`).is(400).has("error", "invalid_client_metadata")
	app.send("/oauth/token", "grant_type", "client_credentials").is(400)

	bob.consent(app.request("redirect_uri", "http://127.0.0.1:2/callback"), "a").is(200)
	bob.consent(app.request(), "").says("error=access_denied").omits("code=")
	bob.consent(app.request(), "books").is(422)
	bob.consent(app.request("resource", c.URL+"/mcp/books"), "books").is(403)
	bob.consent(app.request("resource", c.URL+"/mcp/other/a"), "a").is(403)
	bob.post("/api/v1/consent/inspect", `{"request":"`+app.request("resource", "")+`"}`).has("agents.*", "a").has("destination", "127.0.0.1:1")
	for _, outsider := range []*crib{c, bob.ownToken(), c.colleague("val", "viewer"), bob.with("Sec-Fetch-Site", "cross-site")} {
		outsider.consent(app.request(), "a").is(403)
	}
}

func TestAClientIsKnownByItsMetadataDocument(t *testing.T) {
	fetched := make(chan string, 10)
	publisher := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetched <- r.URL.Path
		_, _ = fmt.Fprintf(w, `{"client_id":"https://%s/client.json","client_name":"Editor","redirect_uris":[%q]}`, r.Host, clientCallback)
	}))
	t.Cleanup(publisher.Close)
	c := quick(t, office, publisher.Listener.Addr().String())
	c.options.Network.Roots = x509.NewCertPool()
	c.options.Network.Roots.AddCert(publisher.Certificate())
	c.restart()
	ann, app := c.colleague("ann", "member"), &mcpApp{c.as(""), publisher.URL + "/client.json", oauth2.GenerateVerifier()}
	equal(t, c.step(c.URL+"/oauth/authorize?"+app.request()).StatusCode, 302)
	equal(t, len(fetched), 0)
	ann.post("/api/v1/consent/inspect", `{"request":"`+app.request()+`"}`).has("client", "Editor").has("publisher",
		publisher.Listener.Addr().String())
	ann.consent(app.request("redirect_uri", "app://elsewhere"), "a").is(422)
	ann.consent(app.request("client_id", publisher.URL+"/copy.json"), "a").is(422).says("its own address")
	c.listWith(app.exchange(app.code(ann)).is(200)).says("whoami")
}
