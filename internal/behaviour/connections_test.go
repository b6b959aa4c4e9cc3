package behaviour_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// issuer is an OAuth server that rotates refresh tokens, and an API at /me that takes its access tokens.
type issuer struct {
	sync.Mutex
	serial     int
	challenges map[string]string
	// access and refresh map each live token to its account.
	access, refresh map[string]string
	// fail answers the next token request in place of the issuer.
	fail func(http.ResponseWriter)
}

func newIssuer(up *upstream) *issuer {
	i := &issuer{challenges: map[string]string{}, access: map[string]string{}, refresh: map[string]string{}}
	up.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		i.Lock()
		defer i.Unlock()
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if i.access[token] == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(w, i.access[token], " by ", token)
	})
	up.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		i.Lock()
		defer i.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if fail := i.fail; fail != nil {
			i.fail = nil
			fail(w)
			return
		}
		account := "machine"
		switch sum := sha256.Sum256([]byte(r.FormValue("code_verifier"))); r.FormValue("grant_type") {
		case "authorization_code":
			if account = r.FormValue("code"); i.challenges[account] != base64.RawURLEncoding.EncodeToString(sum[:]) {
				account = ""
			}
		case "refresh_token":
			account = i.refresh[r.FormValue("refresh_token")]
			delete(i.refresh, r.FormValue("refresh_token"))
		}
		if _, secret, _ := r.BasicAuth(); account == "" || secret != "planted-client" {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error":"invalid_grant"}`)
			return
		}
		i.serial++
		access, refresh := fmt.Sprint("planted-access-", i.serial), fmt.Sprint("planted-refresh-", i.serial)
		i.access[access], i.refresh[refresh] = account, account
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q}`, access, refresh)
	})
	return i
}

func (i *issuer) with(change func()) {
	i.Lock()
	defer i.Unlock()
	change()
}

func (i *issuer) expireAll() { i.with(func() { clear(i.access) }) }

var stayPut = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// signIn follows a connect link as the person with an account would, and returns the page that it ends on.
func (i *issuer) signIn(c *crib, link, account string) reply {
	c.t.Helper()
	response, err := stayPut.Get(link)
	if err != nil {
		c.t.Fatal(err)
	}
	_ = response.Body.Close()
	authorize, _ := url.Parse(response.Header.Get("Location"))
	equal(c.t, authorize.Path+" "+authorize.Query().Get("code_challenge_method"), "/authorize S256")
	i.with(func() { i.challenges[account] = authorize.Query().Get("code_challenge") })
	return c.as("").get("/connect/callback?code=" + account + "&state=" + authorize.Query().Get("state"))
}

func codeOn(page reply) string {
	return regexp.MustCompile(`id="code">(\w+)`).FindStringSubmatch(page.is(200).body)[1]
}

func (c *crib) confirm(code, who string) reply {
	c.t.Helper()
	return c.post("/api/v1/connections/confirm", `{"code":"`+code+`",`+user(who)+`}`)
}

const (
	client    = `type: oauth2, token_url: "${API}/token", client_id: id, client_secret: planted-client`
	connected = `
connections:
  - {name: site, hosts: ["${API}"], auth: {` + client + `, authorize_url: "${API}/authorize"}}
  - {name: keyed, hosts: ["${API}"], auth: {type: api_key, in: query, name: key, key: planted-shared}}
tools:
  - {name: shared, http: {method: POST, url: "${API}/me"}, auth: {type: connection, name: site}}
  - {name: own, http: {url: "${API}/me", query: [{name: id, required: false}]}, auth: {type: connection, name: site, end_user: true}, controls: {cache: {ttl: 1h, shared: true}}}
  - {name: machine, http: {url: "${API}/me"}, auth: {` + client + `}}
  - {name: with_key, http: {url: "${API}/keyed"}, auth: {type: connection, name: keyed}}
  - {name: own_key, http: {url: "${API}/own"}, auth: {type: connection, name: keyed, end_user: true}}
`
	connectedAgent = connected + "agents: [{name: a, tools: [shared, own, machine, with_key, own_key]}]"
)

func TestOneCallerRefreshesAtATime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, connectedAgent)
		oauth := newIssuer(c.upstream)
		servers := []*crib{c, c}
		if db.Postgres != "" {
			servers[1] = start(t, db, "", c.upstream.Listener.Addr().String())
		}
		status := func(want string) { t.Helper(); c.get("/api/v1/connection_states").has("items.1.status", want) }
		c.call("shared", `{}`).failed("CONNECTION_REQUIRED").omits("/connect/")
		status("needs_authentication")
		c.newKey(`"scopes":["call"]`).post("/api/v1/connections/site/link", `{}`).is(403)
		oauth.signIn(c, c.post("/api/v1/connections/site/link", `{}`).text("url"), "team").says("is connected")
		c.call("shared", `{}`).has("content", "team by [secret]")

		oauth.expireAll()
		equal(t, together(20, func(i int) string { return servers[i%2].call("shared", `{}`).text("status") })["succeeded"], 20)
		c.upstream.got("/token", 2)

		c.restart()
		oauth.expireAll()
		oauth.with(func() { oauth.fail = func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) } })
		c.call("shared", `{}`).failed("UPSTREAM_ERROR").says("503")
		status("active")
		c.call("shared", `{}`).succeeded()
		c.upstream.got("/token", 4)

		// A reply with nothing but a token keeps the refresh token, and a second 401 is not refreshed again.
		oauth.expireAll()
		oauth.with(func() {
			oauth.fail = func(w http.ResponseWriter) { _, _ = io.WriteString(w, `{"access_token":"unknown"}`) }
		})
		c.call("shared", `{}`).failed("UPSTREAM_ERROR").says("401")
		c.upstream.got("/token", 5)
		c.call("shared", `{}`).succeeded()

		oauth.with(func() { clear(oauth.access); clear(oauth.refresh) })
		c.call("shared", `{}`).failed("CONNECTION_REQUIRED")
		status("needs_authentication")
		c.get("/api/v1/calls").omits("planted")
	})
}

func TestClientCredentialsAreReused(t *testing.T) {
	c := quick(t, connectedAgent)
	oauth := newIssuer(c.upstream)
	c.post("/api/v1/tools/machine/dry_run", `{}`).says("Bearer [secret]")
	equal(t, together(10, func(int) string { return c.call("machine", `{}`).text("content") })["machine by [secret]"], 10)
	c.restart()
	c.call("machine", `{}`).succeeded()
	c.upstream.got("/token", 1)
	oauth.expireAll()
	c.call("machine", `{}`).succeeded()
	c.upstream.got("/token", 2)
}

func TestEachUserActsAsThemselves(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, connectedAgent)
		oauth := newIssuer(c.upstream)
		oauth.signIn(c, c.post("/api/v1/connections/site/link", `{}`).text("url"), "team")
		c.call("own", `{}`).failed("TOOL_WITHHELD")
		for _, who := range []string{"u", "v"} {
			refused := c.call("own", `{}`, user(who)).failed("CONNECTION_REQUIRED")
			link := refused.text("error.connect.url")
			contains(t, refused.text("content"), link)
			c.confirm(link[strings.LastIndex(link, "/")+1:], who).is(404)
			code := codeOn(oauth.signIn(c, link, "account_of_"+who))

			// Whoever follows the link, nothing counts until its own user brings the code.
			c.call("own", `{}`, user(who)).failed("CONNECTION_REQUIRED")
			c.confirm(code, "someone_else").is(403)
			c.confirm(code, who).has("connection", "site")
			c.confirm(code, who).is(404)
			c.as("").get(strings.TrimPrefix(link, c.URL)).is(404)
			c.call("own", `{}`, user(who)).has("content", "account_of_"+who+" by [secret]")
		}
		c.get("/api/v1/connections/site/users?limit=1").has("items.*.user", "u").has("next_cursor", "u")
		c.newKey(`"user":{"id":"v"}`).delete("/api/v1/connections/site/users/u").is(403)
		ofAgent := c.newKey(`"agent":"a"`)
		ofAgent.delete("/api/v1/connections/site/users/u").is(403).says("every agent")
		ofAgent.post("/api/v1/connections/site/link", "{"+user("u")+"}").is(403).says("every agent")
		ofAgent.confirm(codeOn(oauth.signIn(c, ofAgent.call("own", `{}`, user("w")).text("error.connect.url"), "ws")), "w").is(200)
		c.newKey(`"agent":"a","user":{"id":"w"}`).delete("/api/v1/connections/site/users/w").is(204)
		c.delete("/api/v1/connections/site/users/u").is(204)
		c.call("own", `{}`, user("u")).failed("CONNECTION_REQUIRED")

		// A new host gets none of the tokens that were given for the old ones.
		c.apply(strings.Replace(connectedAgent, `hosts: ["${API}"]`, `hosts: ["${API}", other.example]`, 1)).is(200)
		c.call("own", `{}`, user("v")).failed("CONNECTION_REQUIRED")
	})
}

func TestAnAddedScopePromptsForANewSignIn(t *testing.T) {
	c := quick(t, connectedAgent)
	oauth := newIssuer(c.upstream)
	connect := func() {
		oauth.signIn(c, c.post("/api/v1/connections/site/link", `{}`).text("url"), "team")
		link := c.call("own", `{}`, user("u")).failed("CONNECTION_REQUIRED").text("error.connect.url")
		c.confirm(codeOn(oauth.signIn(c, link, "account")), "u").is(200)
		oauth.expireAll()
		c.call("own", `{}`, user("u")).succeeded()
		c.get("/api/v1/connection_states").omits("lacks_scopes")
	}
	connect()
	c.apply(strings.Replace(connectedAgent, "authorize_url:", "scopes: [more], authorize_url:", 1)).is(200)
	c.get("/api/v1/connection_states").says(`"name":"site","status":"active","end_users":true,"lacks_scopes":true`)
	connect()
}

func TestAKeyIsSharedOrTheUsersOwn(t *testing.T) {
	other := newUpstream(t)
	c := quick(t, connectedAgent, other.Listener.Addr().String())
	c.call("with_key", `{}`).succeeded().omits("planted")
	c.upstream.got("/keyed?key=planted-shared", 1)

	link := c.call("own_key", `{}`, user("<u>")).failed("CONNECTION_REQUIRED").text("error.connect.url")
	form := c.as("").with("Content-Type", "application/x-www-form-urlencoded")
	form.get(strings.TrimPrefix(link, c.URL)).says("&lt;u&gt;", "Key or token")
	c.confirm(codeOn(form.post(strings.TrimPrefix(link, c.URL), "secret=planted-own")), "<u>").is(200)
	c.call("own_key", `{}`, user("<u>")).succeeded().omits("planted")
	c.upstream.got("/own?key=planted-own", 1)

	c.post("/api/v1/tools", `{"name":"leak","http":{"url":"`+other.URL+`"},"auth":{"type":"connection","name":"keyed"}}`).
		is(422).says("may be sent only to")
	c.put("/api/v1/connections/keyed", `{"hosts":["${API}","`+other.URL+`"],"auth":{"type":"api_key","in":"query","name":"key"}}`).
		is(422).says("enter this secret again")
	c.delete("/api/v1/connections/keyed").is(409)
	c.post("/api/v1/apply", c.get("/api/v1/export").omits("planted").body).has("changes", "[]")
}

func TestAUserWhoseKeyIsRefusedCanGiveAnother(t *testing.T) {
	c := quick(t, connectedAgent)
	c.upstream.HandleFunc("/own", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("key") == "expired" {
			w.Header().Set("X-Seraph-LoginReason", "AUTHENTICATED_FAILED")
		}
	})
	form := c.as("").with("Content-Type", "application/x-www-form-urlencoded")
	for _, key := range []string{"expired", "renewed"} {
		link := c.call("own_key", `{}`, user("u")).failed("CONNECTION_REQUIRED").says("/connect/").text("error.connect.url")
		c.confirm(codeOn(form.post(strings.TrimPrefix(link, c.URL), "secret="+key)), "u").is(200)
	}
	c.call("own_key", `{}`, user("u")).succeeded()
}

func TestTheWidgetCarriesOnAfterConnecting(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible,
		connected+"apps: [{name: shop, agent: a, public_key: pk_test, secret: "+appSecret+"}]", "tools: [own]")
	oauth := newIssuer(c.upstream)
	page := c.signedIn(jwt.MapClaims{"sub": "u"})
	c.replies(uses("own 1"), says("Please connect."), uses("own 1"), says("There you are."))
	c.trace(page.write("Who am I?")).succeeded()
	code := `{"code":"` + codeOn(oauth.signIn(c.crib, strings.TrimSpace(page.feed(`"done"`).text("*.url")), "mine")) + `"}`
	c.anonymous("one").with("Origin", "").post(widget+"/connections/confirm", code).is(403)
	c.signedIn(jwt.MapClaims{"sub": "v"}).post(widget+"/connections/confirm", code).is(403)
	page.post(widget+"/connections/confirm", code).is(200)
	page.feed("are.")
	contains(t, transcript(c.lastRequest()), "→mine by [secret]")
}

func TestTheMasterKeyCanBeRotated(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, strings.Replace(connectedAgent, "with_key, own_key]", "{name: with_key, controls: {approval: staff}}]", 1))
		newIssuer(c.upstream)
		c.call("machine", `{}`).succeeded()
		approval := c.call("with_key", `{}`).asks("staff")
		c.options.MasterKey, c.options.PreviousMasterKey = strings.Repeat("n", 32), masterKey
		c.restart()
		c.options.PreviousMasterKey = ""
		c.restart()
		c.decide(approval, "approve").succeeded()
		c.upstream.got("/keyed?key=planted-shared", 1)
		c.call("machine", `{}`).succeeded()
		c.upstream.got("/token", 1)

		c.kill()
		c.options.MasterKey = masterKey
		if _, err := server.Start(context.Background(), c.options); err == nil {
			t.Fatal("the old key still opens the database")
		}
	})
}
