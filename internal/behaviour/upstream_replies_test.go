package behaviour_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// answerWith answers a path with a status, a body and pairs of header names and values.
func (u *upstream) answerWith(path string, status int, body string, headers ...string) {
	u.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

const anyPath = `
tools:
  - {name: get, http: {url: "${API}/{path}"}}
  - {name: head, http: {method: HEAD, url: "${API}/{path}"}}
  - {name: post, http: {method: POST, url: "${API}/{path}"}}
  - {name: script, http: {method: POST, url: "${API}/{path}", redirects_on_success: true}}
  - {name: graph, http: {method: POST, url: "${API}/{path}", body: {query: "mutation { refund { id } }"}}}
agents: [{name: a, tools: [get, head, post, script, graph]}]
`

func (c *crib) callPath(tool, path string) reply {
	c.t.Helper()
	return c.call(tool, fmt.Sprintf(`{"path":%q}`, path))
}

func TestARedirectedWriteIsNoSuccessUnlessTheAPISaysSo(t *testing.T) {
	c := quick(t, anyPath)
	c.upstream.answerWith("/found", 302, "", "Location", "/login?session=private")
	c.upstream.answerWith("/login", 200, "Please sign in", "Content-Type", "text/html")
	c.upstream.answerWith("/other", 303, "", "Location", "/receipt")
	c.upstream.answerWith("/receipt", 200, `{"id":1}`)
	c.upstream.answerWith("/lost", 303, "", "Location", "/status/404")

	c.callPath("post", "found").failed("OUTCOME_UNKNOWN").says("/login").omits("private")
	c.upstream.got("/login", 0)
	c.callPath("script", "found").succeeded().says("Please sign in", "HTTP 302")
	c.callPath("get", "found").succeeded().says("redirected", "/login")
	c.callPath("post", "other").succeeded().says("HTTP 303", "/receipt")
	c.callPath("post", "lost").failed("UPSTREAM_ERROR").has("error.took_effect", "true")
}

func TestAReplyThatIsNotWholeOrNotDoneSaysSo(t *testing.T) {
	c := quick(t, anyPath)
	const jsonType = "application/json"
	c.upstream.answerWith("/gzip", 200, "not gzip", "Content-Encoding", "gzip")
	c.callPath("post", "gzip").failed("UPSTREAM_ERROR").has("error.took_effect", "true").says("took effect")
	c.callPath("get", "gzip").failed("UPSTREAM_ERROR").has("error.took_effect", "")

	c.upstream.answerWith("/cut", 200, `[{"id":1},{"id"`, "Content-Type", jsonType)
	c.callPath("get", "cut").succeeded().says("cut off")
	c.upstream.answerWith("/broke", 200, `[{"id":1},{"id"`, "Content-Type", jsonType, "Transfer-Encoding", "identity")
	c.callPath("get", "broke").failed("UPSTREAM_UNREACHABLE")
	c.upstream.answerWith("/jira", 200, `{"issues":[]}`, "X-Seraph-LoginReason", "AUTHENTICATED_FAILED")
	c.callPath("get", "jira").failed("CONNECTION_REQUIRED").omits("issues")

	c.upstream.answerWith("/refused", 200, `{"data":{"refund":null},"errors":[{"message":"Not allowed"}]}`)
	c.callPath("graph", "refused").failed("UPSTREAM_ERROR").says("Not allowed")
	c.callPath("get", "refused").succeeded()
	c.upstream.answerWith("/declined", 200, `{"data":{"refund":{"id":null,"userErrors":[{"message":"Too much"}]}}}`)
	c.callPath("graph", "declined").failed("UPSTREAM_ERROR").says("Too much")
	c.upstream.answerWith("/partly", 200, `{"data":{"a":1,"b":null},"errors":[{"message":"No b"}]}`)
	c.callPath("graph", "partly").succeeded().says("not whole")

	c.upstream.answerWith("/later", 202, "", "Location", "/jobs/7")
	c.callPath("post", "later").succeeded().says("has not finished", "Location: /jobs/7")
	c.upstream.answerWith("/made", 201, "", "Location", "/orders/81")
	c.callPath("post", "made").succeeded().says("Location: /orders/81")
	c.upstream.answerWith("/coded", 201, `{"code":201}`, "Location", "/orders/1")
	c.callPath("post", "coded").succeeded().says("Location: /orders/1")
	c.upstream.answerWith("/told", 201, `{"id":81}`, "Location", "/orders/81")
	c.callPath("post", "told").succeeded().has("content", `{"id":81}`)
	c.upstream.answerWith("/part", 200, `[1,2]`, "Content-Range", "0-1/90")
	c.callPath("get", "part").succeeded().says("only a part", "0-1/90")
	c.upstream.answerWith("/file", 200, "12345", "ETag", "v7")
	c.callPath("head", "file").succeeded().says("Content-Length: 5", "ETag: v7")
}

func TestADocumentsOwnCharsetIsRead(t *testing.T) {
	c := quick(t, anyPath)
	const prolog = `<?xml version="1.0" encoding="ISO-8859-1"?>`
	for i, body := range []string{prolog + "<a>M\xe1laga</a>", prolog + "<a>Málaga</a>", "<html><meta charset=windows-1252>M\xe1laga"} {
		c.upstream.answerWith(fmt.Sprint("/", i), 200, body, "Content-Type", "application/xml")
		c.callPath("get", fmt.Sprint(i)).succeeded().says("Málaga")
	}
}

func TestANextPageIsNamedAndCanBeFetched(t *testing.T) {
	c := quick(t, one(`http: {url: "${API}/orders?customer={{auth.user_id}}"}, output: {fields: [id], max_characters: 1000},
		auth: {type: api_key, in: query, name: key, key: planted-key}`))
	c.upstream.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("after") != "" {
			_, _ = io.WriteString(w, `[{"id":"last"}]`)
			return
		}
		w.Header().Add("Link", `</orders>; rel="first"; title="a, <b>; rel=next"`)
		w.Header().Add("Link", `<http://behind.invalid/orders?`+r.URL.RawQuery+`&after=c9>; rel="next"`)
		_, _ = io.WriteString(w, "["+strings.Repeat(`{"id":1,"more":2},`, 500)+`{"id":2}]`)
	})
	first := c.call("t", `{}`, user("ann-7")).succeeded().says("There is more", "after=c9").omits("planted-key").text("content")
	equal(t, strings.Contains(first, "ann-7"), false)
	next := "{" + regexp.MustCompile(`"_next_page": "\w+"`).FindString(first) + "}"
	c.call("t", next, user("ann-7")).succeeded().has("content", `[{"id":"last"}]`)
	equal(t, c.upstream.got("/orders", 2)[1].URI, "/orders?customer=ann-7&after=c9&key=planted-key")

	c.call("t", next, user("bob")).failed("INVALID_ARGUMENTS")
	c.call("t", `{"_next_page":"/admin"}`, user("ann-7")).failed("INVALID_ARGUMENTS")
	c.get("/api/v1/tools/t/details").omits("_next_page")
}

func TestALookupReadsAPageThatLinksToTheNext(t *testing.T) {
	c := quick(t, vendor)
	c.upstream.answerWith("/user/repos", 200, `[{"owner":{"login":"acme"}},{"owner":{"login":"acme"}}]`,
		"Link", `</user/repos?page=2>; rel="next"`)
	c.lookUp("github", "owner", "").has("items.*.label", "acme")
}

func TestAReplyWithoutItsListIsNotAnEmptyList(t *testing.T) {
	c := quick(t, `
tools:
  - {name: search, browser: {action: search, search: {provider: searxng, url: "${API}"}}}
  - {name: products, shopify: {action: search_products, store: "${API}"}, auth: {type: bearer, token: planted-token}}
agents: [{name: a, tools: [search, products]}]`)
	c.upstream.answer("/search", 200, `{"message":"Down for maintenance"}`)
	c.upstream.answer("/admin/", 200, `{"data":null}`)
	c.call("search", `{"query":"tea"}`).failed("UPSTREAM_ERROR")
	c.call("products", `{"query":"tea"}`).failed("UPSTREAM_ERROR")
}

func TestAWriteWhoseReplyWasUnreadableIsNotRepeatedInItsTurn(t *testing.T) {
	c := quickDesk(t)
	c.upstream.answerWith("/ticket/1", 200, "not gzip", "Content-Encoding", "gzip")
	c.replies(uses("ticket 1"), uses("ticket 1"), says("It is made."))
	c.say("Make a ticket.").succeeded().has("steps.1.calls.0.code", "REPEATED_CALL")
	c.upstream.got("/ticket", 1)
}

func TestCookiesLastForOneCall(t *testing.T) {
	c := quick(t, anyPath)
	c.upstream.HandleFunc("/gate", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("pass"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "pass", Value: "1"})
			http.Redirect(w, r, "/gate", http.StatusFound)
		}
	})
	c.callPath("get", "gate").succeeded()
	c.callPath("get", "gate").succeeded()
	equal(t, c.upstream.got("/gate", 4)[2].Header.Get("Cookie"), "")
}

func TestA403IsRetriedOnlyIfItSaysWhen(t *testing.T) {
	c := quick(t, one(`http: {url: "${API}/{path}"}, controls: {retry: {count: 1}}`))
	c.upstream.answerWith("/busy", 403, "Slow down", "Retry-After", "1")
	c.upstream.answerWith("/barred", 403, "No")
	c.callPath("t", "busy").failed("UPSTREAM_ERROR")
	c.callPath("t", "barred").failed("UPSTREAM_ERROR")
	equal(t, len(c.upstream.to("/busy")) > 1, true)
	c.upstream.got("/barred", 1)
}

func TestAnErrorPageIsGivenAsItsText(t *testing.T) {
	c := quick(t, anyPath)
	page := "<html><style>p {color: red}</style><h1>Down</h1><p>Back &amp; running at noon.</p>" + strings.Repeat("<p>Sorry.</p>", 999)
	c.upstream.answerWith("/down", 404, page, "Content-Type", "text/html")
	content := c.callPath("get", "down").failed("UPSTREAM_ERROR").omits("color", "h1").text("content")
	contains(t, content, "Back & running at noon.")
	equal(t, len(content) < 700, true)
}

func TestChosenHeadersFollowTheResult(t *testing.T) {
	c := quick(t, one(`http: {url: "${API}/list"}, output: {headers: [X-Total-Count]}`))
	c.upstream.answerWith("/list", 200, "[1]", "X-Total-Count", "90", "X-Other", "unasked")
	c.call("t", `{}`).succeeded().says("X-Total-Count: 90").omits("unasked")
	c.apply(one(`http: {url: "${API}/list"}, output: {headers: [X-Total-Count], guardrail: {check: {url: "${API}/check"}}}`)).is(200)
	c.call("t", `{}`).failed("GUARDRAIL_BLOCKED")
	contains(t, c.upstream.got("/check", 1)[0].Body, "X-Total-Count: 90")
	c.apply(one(`http: {url: "${API}/list"}, output: {headers: [set-cookie]}`)).is(422).says("credentials")
}
