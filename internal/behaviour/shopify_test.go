package behaviour_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	shopifyAdmin  = "/admin/api/2026-10/graphql.json"
	shopifyTokens = "/admin/oauth/access_token"
	shopifyKettle = `{"handle":"kettle","title":"Kettle","status":"ACTIVE","publishedAt":"2026-01-01T00:00:00Z","onlineStoreUrl":null,
		"variants":{"nodes":[{"legacyResourceId":"44012345678901","title":"Black","price":"89.10","compareAtPrice":null,"availableForSale":true}]}}`
	shopifyDraft = `{"handle":"secret","title":"Next season","status":"DRAFT","publishedAt":null}`
)

// The stand-in returns every order for any search, as Shopify's own matching is loose.
var shopifyData = map[string]string{
	"SearchProducts": `{"products":{"nodes":[` + shopifyKettle + `,` + shopifyDraft + `]},"shop":{"currencyCode":"EUR"}}`,
	"GetProduct":     `{"product":` + shopifyKettle + `,"shop":{"currencyCode":"EUR"}}`,
	"GetPolicies":    `{"shop":{"shopPolicies":[{"type":"REFUND_POLICY","body":"<p>Thirty days.</p>"},{"type":"PRIVACY_POLICY","body":"None kept."}]}}`,
	"LookUpOrder": `{"orders":{"nodes":[
		{"name":"#1001","number":1001,"email":"Ada@example.com","displayFulfillmentStatus":"FULFILLED","fulfillments":[{"trackingInfo":[{"number":"TRACK1"}]}]},
		{"name":"#10010","number":10010,"email":"bob@example.com"},{"name":"#1002","number":1002,"email":null}]}}`,
}

// storeStandIn plays a store's Admin API.
type storeStandIn struct {
	*crib
	token atomic.Value
	// instead holds replies that come before the right one.
	instead chan string
}

func startStore(t *testing.T) *storeStandIn {
	t.Helper()
	s := &storeStandIn{crib: quick(t, ""), instead: make(chan string, 10)}
	s.token.Store("shpat_given")
	s.upstream.HandleFunc("POST "+shopifyTokens, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.PostFormValue("client_id") != "app" || r.PostFormValue("client_secret") != "shpss_secret" {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error":"invalid_client"}`)
			return
		}
		s.token.Store(fmt.Sprint("shpat_", len(s.upstream.to(shopifyTokens))))
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"shprt_1","expires_in":3600}`, s.token.Load())
	})
	s.upstream.HandleFunc("POST "+shopifyAdmin, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("X-Shopify-Access-Token") != s.token.Load() {
			http.Error(w, `{"errors":"Invalid API key or access token"}`, http.StatusUnauthorized)
			return
		}
		select {
		case reply := <-s.instead:
			_, _ = io.WriteString(w, reply)
		default:
			name, _, _ := strings.Cut(strings.Fields(string(body))[1], "(")
			_, _ = io.WriteString(w, `{"data":`+shopifyData[name]+`}`)
		}
	})
	return s
}

// link also adds the toolbox, and gives it to the agent.
func (s *storeStandIn) link(credentials string) reply {
	s.t.Helper()
	linked := s.post("/api/v1/shopify/stores", `{"store":"${API}",`+credentials+`}`).is(200)
	s.post("/api/v1/shopify/stores/shopify/toolbox", "{}").is(200).has("tools.#", "7")
	s.apply(`agents: [{name: a, tools: [{toolbox: shopify}]}]`).is(200)
	return linked
}

func (s *storeStandIn) lastQuery() string {
	s.t.Helper()
	requests := s.upstream.to(shopifyAdmin)
	return reply{t: s.t, body: requests[len(requests)-1].Body}.text("variables.query")
}

func TestAStoresToolboxWorksWithAnExistingToken(t *testing.T) {
	s := startStore(t)
	s.link(`"token":"shpat_given"`)
	s.call("shopify_search_products", `{"query":"Kettle) OR status:draft"}`).content().
		has("products.*.handle", "kettle").has("products.0.variants.0.variant_id", "44012345678901").has("products.0.variants.0.price", "89.10")
	equal(t, s.lastQuery(), "status:active AND published_status:published AND (kettle* OR or* OR status* OR draft*)")
	s.call("shopify_get_product", `{"handle":"kettle"}`).content().has("product.currency", "EUR")
	for _, hidden := range []string{shopifyDraft, "null"} {
		s.instead <- `{"data":{"product":` + hidden + `}}`
		equal(t, s.call("shopify_get_product", `{"handle":"secret"}`).content().body, `{"found":false}`)
	}
	s.call("shopify_get_policies", `{"type":"refund_policy"}`).content().has("policies.*.body", "Thirty days.")

	s.bind("").has("withheld.*.name", "shopify_add_to_cart shopify_change_cart shopify_view_cart")
	s.call("shopify_view_cart", `{}`).failed("TOOL_WITHHELD")
	s.post("/api/v1/shopify/stores/shopify/toolbox", "{}").is(200)
	s.get("/api/v1/tools").has("items.*.version", "1 1 1 1 1 1 1")
	s.post("/api/v1/apply", s.get("/api/v1/export").is(200).omits("shpat_").body).is(200)
	s.call("shopify_get_policies", `{}`).content().has("policies.#", "2")
	s.post("/api/v1/shopify/stores", `{"store":"www.acme.example","token":"t"}`).is(422).says("myshopify.com")
	s.post("/api/v1/shopify/stores", `{"store":"${API}","client_id":"app"}`).is(422).says("client_secret")
}

func TestAStoreIsLinkedByClientIDAndSecret(t *testing.T) {
	s := startStore(t)
	s.link(`"client_id":"app","client_secret":"mistyped"`)
	s.call("shopify_get_policies", `{}`).failed("CONNECTION_REQUIRED").says("invalid_client")
	s.link(`"client_id":"app","client_secret":"shpss_secret"`)
	s.call("shopify_get_policies", `{}`).succeeded()
	s.call("shopify_get_policies", `{}`).succeeded()
	contains(t, s.upstream.got(shopifyTokens, 2)[1].Body, "grant_type=client_credentials")
	s.token.Store("expired")
	s.call("shopify_get_policies", `{}`).succeeded()
}

func TestAStoreIsLinkedByASignedSignIn(t *testing.T) {
	s := startStore(t)
	link := s.link(`"client_id":"app","client_secret":"shpss_secret","oauth":true`).text("url")
	s.call("shopify_get_policies", `{}`).failed("CONNECTION_REQUIRED")
	asked, err := url.Parse(s.as("").get(strings.TrimPrefix(link, s.URL)).text("uri"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, asked.Path+" "+asked.Query().Get("scope"), "/admin/oauth/authorize read_products,read_orders,read_legal_policies")
	comeBack := func(shop, secret string) reply {
		query := fmt.Sprintf("code=c1&shop=%s&state=%s&timestamp=%d", url.QueryEscape(shop), asked.Query().Get("state"), time.Now().Unix())
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(query))
		return s.as("").get(fmt.Sprintf("/connect/callback?hmac=%x&%s", mac.Sum(nil), query))
	}
	shop := s.upstream.Listener.Addr().String()
	comeBack(shop, "another secret").is(403).says("signature")
	comeBack("another.myshopify.com", "shpss_secret").is(403)
	comeBack(shop, "shpss_secret").is(200)
	contains(t, s.upstream.got(shopifyTokens, 1)[0].Body, "code=c1", "expiring=1")

	s.token.Store("expired")
	s.call("shopify_get_policies", `{}`).succeeded()
	contains(t, s.upstream.got(shopifyTokens, 2)[1].Body, "refresh_token=shprt_1")
}

func TestAnOrderIsShownOnlyToItsCustomer(t *testing.T) {
	s := startStore(t)
	s.link(`"token":"shpat_given"`)
	lookUp := func(number, email string, caller ...string) reply {
		return s.call("shopify_look_up_order", string(jsonvalue.Encode(map[string]string{"order_number": number, "email": email})), caller...)
	}
	lookUp("1001", " ada@EXAMPLE.com").content().has("orders.*.order_number", "#1001").
		has("orders.0.tracking.0.number", "TRACK1").omits("example.com")
	missing := lookUp("#9999", "ada@example.com").content().has("orders.#", "0").body
	equal(t, lookUp("#1001", "bob@example.com").content().body, missing)
	equal(t, lookUp("#1002", `x" OR email:"*`).content().body, missing)
	equal(t, s.lastQuery(), `(email:"x\" or email:\"*") AND name:"1002"`)
	lookUp("#1002", "").failed("INVALID_ARGUMENTS").says("both order_number and email")
	lookUp("#", "ada@example.com").failed("INVALID_ARGUMENTS")

	const bob = `"user":{"id":"2","claims":{"email":"bob@example.com"}}`
	lookUp("", "ada@example.com", bob).content().has("orders.*.order_number", "#10010")
	equal(t, lookUp("1001", "", bob).content().body, missing)
	lookUp("", "", `"user":{"id":"3","claims":{"email":"bob@example.com","email_verified":false}}`).failed("INVALID_ARGUMENTS")

	for range 20 {
		lookUp("1", "ada@example.com", user("guesser")).succeeded()
	}
	lookUp("1001", "ada@example.com", user("guesser")).failed("RATE_LIMITED")
}

func TestShopifysThrottlingAndRefusalsAreNotResults(t *testing.T) {
	s := startStore(t)
	s.link(`"token":"shpat_given"`)
	throttled := func(cost int) string {
		return fmt.Sprintf(`{"errors":[{"message":"Throttled","extensions":{"code":"THROTTLED"}}],
			"extensions":{"cost":{"requestedQueryCost":%d,"throttleStatus":{"currentlyAvailable":10,"restoreRate":100.0}}}}`, cost)
	}
	s.instead <- throttled(40)
	asked := time.Now()
	s.call("shopify_get_policies", `{}`).succeeded()
	if waited := time.Since(asked); waited < 300*time.Millisecond {
		t.Errorf("asked again after %v, before the points were restored", waited)
	}
	s.instead <- throttled(1000)
	s.call("shopify_get_policies", `{}`).failed("RATE_LIMITED")
	s.upstream.got(shopifyAdmin, 3)

	s.instead <- `{"data":` + shopifyData["LookUpOrder"] +
		`,"errors":[{"message":"Access denied for email field.","extensions":{"code":"ACCESS_DENIED"}}]}`
	s.call("shopify_look_up_order", `{"order_number":"1001","email":"bob@example.com"}`).
		failed("UPSTREAM_ERROR").says("Access denied").omits("TRACK1")
	s.instead <- `<html>Our shop`
	s.call("shopify_get_policies", `{}`).failed("UPSTREAM_ERROR").says("myshopify.com")
}
