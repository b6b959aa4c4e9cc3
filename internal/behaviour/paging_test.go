package behaviour_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// listThreePages has each page name the next in every way that APIs do.
func (u *upstream) listThreePages() {
	u.HandleFunc("/orders", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		page, _ := strconv.Atoi(r.FormValue("page") + regexp.MustCompile(`\d`).FindString(string(body)))
		if page == 2 {
			_, _ = io.WriteString(w, `{"orders":[2],"total":3}`)
			return
		}
		w.Header().Set("Link", fmt.Sprintf(`</orders?page=%d>; rel="next"`, page+1))
		w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
		_, _ = fmt.Fprintf(w, `{"orders":[%d],"next":"/orders?page=%d","cursor":"%[2]d"}`, page, page+1)
	})
}

func TestPagesAreFollowedAsOneCall(t *testing.T) {
	for name, request := range map[string]string{
		"link":    `paging: {next: link, %s}`,
		"address": `paging: {next: result.next, %s}`,
		"cursor":  `paging: {next: result.cursor, parameter: page, %s}`,
		"header":  `paging: {next: "headers['x-next-page']", parameter: page, %s}`,
		"body":    `method: POST, body: {open: true}, paging: {next: result.cursor, parameter: from.page, %s}`,
	} {
		t.Run(name, func(t *testing.T) {
			config := func(settings string) string {
				return one(`safety: safe_read, auth: {type: api_key, in: query, name: key, key: planted-key},
					http: {url: "${API}/orders", ` + fmt.Sprintf(request, settings) + `}`)
			}
			c := quick(t, config("items: result.orders"))
			c.upstream.listThreePages()
			c.call("t", `{}`).succeeded().has("content", `{"orders":[0,1,2],"total":3}`)
			for _, sent := range c.upstream.got("/orders", 3) {
				equal(t, strings.Count(sent.URI, "key=planted-key"), 1)
			}
			c.get("/api/v1/calls").has("items.#", "1")

			c.apply(config("items: result.orders, max_pages: 2")).is(200)
			first := c.call("t", `{}`).succeeded().says(`"orders":[0,1]`, "There is more").text("content")
			c.call("t", "{"+regexp.MustCompile(`"_next_page": "\w+"`).FindString(first)+"}").has("content", `{"orders":[2],"total":3}`)
		})
	}
}

func TestPagingStopsWhereItMustAndSaysSo(t *testing.T) {
	other := newUpstream(t)
	other.answer("/rest", 200, "[2]")
	config := func(hosts string) string {
		return `connections: [{name: shop, hosts: [` + hosts + `], auth: {type: bearer, token: planted}}]` + "\n" +
			one(`http: {url: "${API}/{path}", paging: {next: link}}, auth: {type: connection, name: shop}`)
	}
	c := quick(t, config(`"${API}"`), other.Listener.Addr().String())
	for path, next := range map[string]string{
		"/away": other.URL + "/rest", "/circle": "/circle", "/breaks": "/status/404", "/changes": "/echo",
	} {
		c.upstream.answerWith(path, 200, "[1]", "Link", "<"+next+">; rel=next")
	}
	c.callPath("t", "away").succeeded().says("There is more")
	other.got("/", 0)
	c.callPath("t", "circle").succeeded().says("There is more")
	c.upstream.got("/circle", 1)
	c.callPath("t", "breaks").failed("UPSTREAM_ERROR")
	c.callPath("t", "changes").failed("UPSTREAM_ERROR").says("page 2 has no list")

	c.apply(config(`"${API}", "` + other.URL + `"`)).is(200)
	c.callPath("t", "away").succeeded().has("content", "[1,2]")

	for request, field := range map[string]string{
		`method: POST, paging: {next: link}`:     "paging",
		`paging: {next: link, max_pages: 101}`:   "paging.max_pages",
		`paging: {next: link, items: orders}`:    "paging.items",
		`paging: {next: link, parameter: after}`: "paging.parameter",
		`paging: {next: reslt.next}`:             "paging.next",
	} {
		c.apply(one(`http: {url: "${API}", `+request+`}`)).is(422).has("errors.0.field", "tools[0].http."+field)
	}
}
