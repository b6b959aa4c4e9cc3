package behaviour_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func (u *upstream) publish(path, document string) {
	u.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, strings.ReplaceAll(document, "${API}", u.URL))
	})
}

const issuerMetadata = `{"issuer":"${API}","authorization_endpoint":"${API}/authorize","token_endpoint":"${API}/token","jwks_uri":"${API}/keys",
	"registration_endpoint":"${API}/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"],"client_id_metadata_document_supported":true}`

// protected is an MCP server that takes its issuer's tokens. It notes whose each call is among the calls that ran.
func protected(t *testing.T) (*crib, *issuer, *mcpMock) {
	c := quick(t, "")
	oauth, mock := newIssuer(c.upstream), newMCPMock(c.upstream, stateless)
	mock.admit = func(w http.ResponseWriter, r *http.Request) bool {
		var account string
		oauth.with(func() { account = oauth.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] })
		switch {
		case account == "":
			w.Header().Set("WWW-Authenticate", `Bearer scope="docs", resource_metadata="`+c.upstream.URL+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.Header.Get("Mcp-Name") == "image":
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="pictures"`)
			w.WriteHeader(http.StatusForbidden)
			return false
		case r.Header.Get("Mcp-Name") != "":
			mock.ran = append(mock.ran, account)
		}
		return account != ""
	}
	c.upstream.publish("/resource", `{"resource":"${API}/mcp","authorization_servers":["${API}"]}`)
	c.upstream.publish("/.well-known/oauth-authorization-server", issuerMetadata)
	c.upstream.publish("/register", `{"client_id":"id","client_secret":"planted-client"}`)
	c.apply(governed).is(200)
	return c, oauth, mock
}

func (c *crib) setUpOAuth(setup string) reply {
	c.t.Helper()
	return c.post("/api/v1/mcp_servers/docs/oauth", setup)
}

func TestAnMCPServersOAuthForTheOrganisation(t *testing.T) {
	c, oauth, mock := protected(t)
	c.discover().says("401")
	c.setUpOAuth(`{}`).has("connection", "docs-oauth")
	c.get("/api/v1/connections/docs-oauth").has("auth.scopes.*", "docs").omits("planted")
	c.call("echo", `{}`).failed("CONNECTION_REQUIRED")
	signIn := func() {
		oauth.signIn(c, c.post("/api/v1/connections/docs-oauth/link", `{}`).text("url"), "team").is(200)
	}
	signIn()
	c.call("echo", `{}`).succeeded()
	oauth.expireAll()
	c.call("echo", `{}`).succeeded()
	for _, request := range c.upstream.got("/token", 2) {
		contains(t, request.Body, "resource="+url.QueryEscape(c.upstream.URL+"/mcp"))
	}
	ran, _ := mock.calls()
	equal(t, ran, "team echo team echo")

	// More scopes are a builder's to grant. They keep the client, and need a new sign-in.
	c.call("image", `{}`).failed("UPSTREAM_ERROR").says("lacks a scope", "pictures")
	c.setUpOAuth(`{"scopes":["pictures"]}`).is(200)
	c.get("/api/v1/connections/docs-oauth").has("auth.scopes.*", "docs pictures")
	c.call("echo", `{}`).failed("CONNECTION_REQUIRED")
	signIn()
	c.call("echo", `{}`).succeeded()
	c.upstream.got("/register", 1)
}

func TestAnMCPServersOAuthForEachUser(t *testing.T) {
	c, oauth, mock := protected(t)
	c.setUpOAuth(`{"end_user":true}`).is(200)
	c.call("echo", `{}`).failed("TOOL_WITHHELD")
	c.discover().has("error.code", "CONNECTION_REQUIRED")

	// An older client is given the link, and a tool for the code.
	ann := c.with("Toolcrib-User", "ann")
	ann.rpc("tools/list", `{}`).says(`"echo"`, "toolcrib_confirm_connection")
	link := regexp.MustCompile(`http\S+/connect/\w+`).FindString(ann.rpc("tools/call", `{"name":"echo"}`).says("CONNECTION_REQUIRED").body)
	confirm := `{"name":"toolcrib_confirm_connection","arguments":{"code":"` + codeOn(oauth.signIn(c, link, "anns")) + `"}}`
	c.with("Toolcrib-User", "bob").rpc("tools/call", confirm).says("another user")
	ann.rpc("tools/call", confirm).says("is connected")
	ann.rpc("tools/call", `{"name":"echo"}`).omits("isError")

	// A newer one is asked to open the link, and then for the code.
	bob := c.with("Toolcrib-User", "bob").asking(`{"elicitation":{"form":{},"url":{}}}`)
	asked := bob("tools/call", `{"name":"echo"}`).has("result.inputRequests.toolcrib.params.mode", "url")
	code := codeOn(oauth.signIn(c, asked.text("result.inputRequests.toolcrib.params.url"), "bobs"))
	asked = bob("tools/call", answering(`"name":"echo"`, asked, `{"action":"accept"}`)).
		has("result.inputRequests.toolcrib.params.mode", "form")
	bob("tools/call", answering(`"name":"echo"`, asked, `{"action":"accept","content":{"code":"`+code+`"}}`)).
		has("result.resultType", "complete").omits("isError")
	ran, _ := mock.calls()
	equal(t, ran, "anns echo bobs echo")
	c.discover(user("bob")).has("tools.#", "6")
}

func TestAPublicToolcribDescribesItselfAsAnOAuthClient(t *testing.T) {
	c, _, _ := protected(t)
	c.options.PublicURL = "https://tools.example.com"
	c.restart()
	c.setUpOAuth(`{}`).is(200)
	const id = "https://tools.example.com/client-metadata.json"
	c.get("/api/v1/connections/docs-oauth").has("auth.client_id", id)
	c.as("").get("/client-metadata.json").has("client_id", id).has("redirect_uris.*", "https://tools.example.com/connect/callback")
	c.upstream.got("/register", 0)
}

func TestMCPClientsSignInThroughAnIdentityProvider(t *testing.T) {
	c := quick(t, shop+`  - {name: other}
identity_providers: [{name: company, issuer: "${API}", agents: [a], scopes: [tools]}]`)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	c.upstream.publish("/.well-known/openid-configuration", issuerMetadata)
	c.upstream.answer("/.well-known/", 404, "")
	c.upstream.publish("/keys", `{"keys":[{"kty":"AKP","kid":"2","pub":"AA"},{"kty":"EC","crv":"secp256k1","kid":"3","x":"AA","y":"AA"},`+
		`{"kty":"RSA","kid":"1","e":"AQAB","n":"`+base64.RawURLEncoding.EncodeToString(key.N.Bytes())+`"}]}`)
	holding := func(changes jwt.MapClaims) *crib {
		claims := jwt.MapClaims{
			"iss": c.upstream.URL, "aud": c.URL + "/mcp/a", "sub": "ann", "scope": "openid tools", "exp": time.Now().Add(time.Hour).Unix(),
		}
		maps.Copy(claims, changes)
		token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
		token.Header["kid"] = "1"
		signed, err := token.SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return c.as(signed)
	}

	const metadata = "/.well-known/oauth-protected-resource/mcp/"
	equal(t, c.as("").rpc("tools/list", `{}`).is(401).header.Get("WWW-Authenticate"),
		`Bearer resource_metadata="`+c.URL+metadata+`a", scope="tools"`)
	c.as("").get(metadata+"a").has("resource", c.URL+"/mcp/a").has("authorization_servers.*", c.upstream.URL+" "+c.URL)
	c.as("").get(metadata+"other").has("authorization_servers.*", c.URL)

	ann := holding(nil)
	ann.rpc("tools/list", `{}`).has("result.tools.*.name", "order note coupon tool_history").has("result.cacheScope", "private")
	ann.with("Toolcrib-User", "bob").rpc("tools/call", `{"name":"order","arguments":{"id":"1"}}`).omits("isError")
	equal(t, strings.Contains(fmt.Sprint(c.upstream.got("/customers/ann/", 1)), ann.key), false)
	ann.get("/api/v1/calls").is(401)
	holding(jwt.MapClaims{"aud": c.URL + "/mcp/other"}).post("/mcp/other", `{}`).is(401)
	for _, wrong := range []jwt.MapClaims{{"aud": c.URL + "/mcp/other"}, {"iss": "https://elsewhere.example"}, {"exp": 1}, {"sub": ""}} {
		holding(wrong).rpc("tools/list", `{}`).is(401)
	}
	contains(t, holding(jwt.MapClaims{"scope": "openid"}).rpc("tools/list", `{}`).is(403).header.Get("WWW-Authenticate"), "insufficient_scope")
	holding(jwt.MapClaims{"scope": nil, "scp": []string{"tools"}}).rpc("tools/list", `{}`).is(200)

	c.apply(`identity_providers: [{name: company, issuer: "${API}", agents: [a], scopes: ["api://app/tools"]}]`).is(200)
	contains(t, c.as("").rpc("tools/list", `{}`).header.Get("WWW-Authenticate"), `scope="api://app/tools"`)
	holding(jwt.MapClaims{"scope": nil, "scp": "tools"}).rpc("tools/list", `{}`).is(200)
	holding(jwt.MapClaims{"scope": nil, "scp": "app"}).rpc("tools/list", `{}`).is(403)
}
