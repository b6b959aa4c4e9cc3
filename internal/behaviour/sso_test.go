package behaviour_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// provider makes the upstream an OpenID provider whose code is the ID token, so that a test can have it say anything.
// The browser tests sign in through a real one.
type provider struct {
	*crib
	key *ecdsa.PrivateKey
}

func (c *crib) provider(settings string) provider {
	p, up := provider{c, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}, c.upstream
	point, text := must(p.key.PublicKey.Bytes()), base64.RawURLEncoding.EncodeToString
	up.answer("/.well-known/openid-configuration", 200,
		fmt.Sprintf(`{"issuer":"%s","authorization_endpoint":"%[1]s/auth","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys"}`, up.URL))
	up.answer("/keys", 200, fmt.Sprintf(`{"keys":[{"kty":"EC","crv":"P-256","use":"sig","x":%q,"y":%q}]}`, text(point[1:33]),
		text(point[33:])))
	up.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"x","token_type":"Bearer","id_token":%q}`, r.FormValue("code"))
	})
	p.set(settings)
	return p
}

func (p provider) set(settings string) {
	p.apply(`sso_providers: [{name: corp, issuer: "${API}", client_id: crib, client_secret: s3cret, ` + settings + `}]`).is(200)
}

// arrive returns the browser after a sign-in, and the page that it is sent to.
func (p provider) arrive(name string, claims jwt.MapClaims) (*crib, *url.URL) {
	organisation := p.get("/api/v1/session").text("organisation")
	begun := p.as("").post("/api/v1/sso", `{"provider":"corp","organisation":"`+organisation+`"}`).is(200)
	asked, attempt := must(url.Parse(begun.text("url"))).Query(), must(http.ParseSetCookie(begun.header.Get("Set-Cookie")))
	all := jwt.MapClaims{
		"iss": p.upstream.URL, "aud": "crib", "sub": name, "email": name + "@example.com", "nonce": asked.Get("nonce"),
		"iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(all, claims)
	back := asked.Get("redirect_uri") + "?state=" + asked.Get("state") + "&code=" +
		must(jwt.NewWithClaims(jwt.SigningMethodES256, all).SignedString(p.key))
	equal(p.t, must(p.as("").step(back).Location()).Query().Get("failed"), "true") // in another browser
	response, cookies := p.with("Cookie", attempt.Name+"="+attempt.Value).step(back), ""
	for _, cookie := range response.Cookies() {
		cookies += cookie.Name + "=" + cookie.Value + "; "
	}
	return p.as("").with("Cookie", cookies), must(response.Location())
}

func (p provider) in(name string, groups ...string) *crib {
	browser, _ := p.arrive(name, jwt.MapClaims{"groups": groups})
	return browser
}

func (c *crib) hasRole(role string) {
	c.t.Helper()
	c.get("/api/v1/session").has("memberships.*.role", role)
}

func (c *crib) turnedAway(why string) {
	c.t.Helper()
	c.hasRole("")
	c.get("/api/v1/sso").says(why)
}

func TestSingleSignOnGivesRolesAndGroups(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, office)
		c.apply(`groups: [{name: finance, provider_groups: [Finance]}]`).is(200)
		p := c.provider(`label: Corp`)
		c.as("").get("/api/v1/sso").has("providers.*.label", "Corp").has("passwords", "true")
		p.in("sam").turnedAway("no access")
		c.post("/api/v1/invitations", `{"email":"sam@example.com","role":"builder"}`).is(201)
		p.in("sam").hasRole("builder")

		p.set(`roles: {owner: [IT], approver: [Finance]}, default_role: member, domains: [example.com]`)
		p.in("ida", "Finance", "IT").hasRole("owner")
		p.in("ida").hasRole("owner") // the only one
		kim := p.in("kim", "Finance")
		kim.get("/api/v1/session").has("memberships.*.role", "approver").has("groups.*", "finance")
		token, id := kim.ownToken(), kim.accountID()
		token.call("ledger", `{}`).succeeded()
		renamed, _ := p.arrive("kim", jwt.MapClaims{"email": "kim.lee@example.com"})
		renamed.get("/api/v1/session").has("account.id", id).has("memberships.*.role", "member")
		token.call("ledger", `{}`).failed("TOOL_WITHHELD")

		for why, claims := range map[string]jwt.MapClaims{
			"has not verified": {"email_verified": false}, "domains": {"email": "eve@notexample.com"}, "sub and email": {"email": nil},
			"no valid ID token": {"nonce": "other"}, "valid ID token": {"aud": "other"}, "ID token": {"exp": 1},
			"signs in another way": {"email": "ida@example.com", "email_verified": true},
		} {
			browser, _ := p.arrive("eve", claims)
			browser.turnedAway(why)
		}

		c.delete("/api/v1/members/" + id).is(204)
		kim.get("/api/v1/me").is(401)
		token.call("whoami", `{}`).is(401)
		p.in("kim", "Finance").turnedAway("no access")
		c.post("/api/v1/invitations", `{"email":"kim@example.com","role":"member"}`).is(201)
		token = p.in("kim", "Finance").ownToken()
		p.set(`roles: {approver: [Finance]}`)
		p.in("kim").turnedAway("no access")
		token.call("whoami", `{}`).is(401)
	})
}

func TestAnOwnerRequiresSingleSignOn(t *testing.T) {
	c := quick(t, office)
	byPassword, invitation := c.colleague("ann", "owner"), c.post("/api/v1/invitations", `{"email":"bob@example.com","role":"owner"}`)
	p := c.provider(`required: true`)
	byPassword.get("/api/v1/tools").is(403).says("single sign-on")
	c.signIn("ann@example.com", "a long password").is(403).says("single sign-on")
	c.join(invitation.text("token"), password).is(403)

	browser, page := p.arrive("ann", jwt.MapClaims{"email_verified": true})
	browser.hasRole("")
	c.join(page.Fragment, `"password":"not her password"`).is(422)
	c.browser(c.join(page.Fragment, password)).hasRole("owner")
	c.join(page.Fragment, password).is(404)
	p.in("ann").get("/api/v1/tools").is(200)
}

func TestAProviderOpensOnlyItsOwnOrganisation(t *testing.T) {
	c := quick(t, office, "other=127.0.0.1")
	c.colleague("ann", "owner")
	p := c.as(c.post("/api/v1/organisations", `{"name":"other"}`).text("key")).provider(`default_role: member`)
	_, page := p.arrive("ann", nil)
	c.browser(c.join(page.Fragment, password))
	ann := p.in("ann")
	ann.get("/api/v1/session").has("memberships.*.organisation", "other")
	ann.with("Toolcrib-Organisation", "default").get("/api/v1/tools").is(403)
}

func TestAnIdentityProvidersUserDecidesAsTheMemberThatTheyAre(t *testing.T) {
	c := quick(t, office+`identity_providers: [{name: corp, issuer: "${API}", jwks_url: "${API}/keys", agents: [a]}]`)
	p := c.provider(`default_role: member`)
	claims := jwt.MapClaims{"iss": c.upstream.URL, "aud": c.URL + "/mcp/a", "sub": "kim", "exp": time.Now().Add(time.Hour).Unix()}
	approval := c.as(must(jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(p.key))).rpc("tools/call",
		`{"name":"leave"}`).linked()
	p.in("sam").decide(approval, "approve").is(404)
	p.in("kim").decide(approval, "approve").succeeded()
}
