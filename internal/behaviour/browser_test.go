package behaviour_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const browsing = `
tools:
  - {name: fetch, browser: {allow_listed_addresses: true}, controls: {timeout: 2m}}
  - {name: public, type: browser}
  - {name: allowing, browser: {allow_listed_addresses: true, allow_domains: [127.0.0.1]}}
  - {name: denying, browser: {allow_listed_addresses: true, deny_domains: ["*.LocalHost"]}}
  - {name: extract, browser: {action: extract, allow_listed_addresses: true, fields: {price: .price}}}
  - {name: render, browser: {render: true, allow_listed_addresses: true}, controls: {timeout: 2m}}
agents: [{name: a, tools: [fetch, public, allowing, denying, extract, render]}]`

const kettlePage = `<!doctype html><title>Kettle</title><nav><a href="/all">All products</a></nav>
<main><h1>Gooseneck</h1><p class=price>89 <small>EUR</small></p><a class=next href="care?x=1">Care</a><script>track()</script><ol><li>Fill</ol><ul><li>Steel</ul>
<table><tr><th>Size<th>Litres<tr><td rowspan=2>Large<td>1.2<tr><td>1.5</table></main>
<script type="application/ld+json">{"@type":"Product","gtin":12345678901234567891}</script><script type="application/ld+json">{</script>`

func (c *crib) browse(tool, address string) reply {
	c.t.Helper()
	return c.post("/api/v1/agents/a/calls?wait=60s", fmt.Sprintf(`{"tool":%q,"arguments":{"url":%q}}`, tool, address))
}

func TestFetchGivesMarkdownWithLinks(t *testing.T) {
	c := quick(t, browsing)
	c.upstream.answer("/shop/kettle", 200, kettlePage)
	c.upstream.answer("/manual", 200, pdfOf("", "Unpack it.", "Descale it."))
	c.upstream.answer("/photo", 200, "\x89PNG\r\n\x1a\n\x00")
	c.upstream.answer("/huge", 200, strings.Repeat("a", 11<<20))
	c.upstream.HandleFunc("/latin", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
		_, _ = io.WriteString(w, "<p>caf\xe9")
	})
	c.browse("fetch", "${API}/shop/kettle").content().omits("track()", "<").
		says("Title: Kettle", "# Gooseneck", "[Care]("+c.upstream.URL+"/shop/care?x=1)",
			"| Large | 1.5 |", "[All products]("+c.upstream.URL+"/all)")
	c.browse("fetch", "${API}/manual").content().says("## Page 2\n\nDescale it.")
	c.browse("fetch", "${API}/latin").content().says("café")
	c.browse("fetch", "${API}/photo").failed("UPSTREAM_ERROR").says("not text")
	c.browse("fetch", "${API}/status/404").failed("UPSTREAM_ERROR").says("404")
	c.browse("fetch", "${API}/huge").failed("RESULT_TOO_LARGE")
	c.browse("fetch", "ftp"+strings.TrimPrefix(c.upstream.URL, "http")).failed("OUTBOUND_SCHEME_REFUSED")
}

func TestExtractGivesFieldsTablesAndLinkedData(t *testing.T) {
	c := quick(t, browsing)
	c.upstream.answer("/kettle", 200, kettlePage)
	c.call("extract",
		`{"url":"${API}/kettle","fields":[{"name":"next","selector":"a.next@href"},{"name":"price","selector":"h1"},{"name":"none","selector":"h6"}]}`).content().
		has("fields.price.*", "89 EUR").has("fields.next.*", c.upstream.URL+"/care?x=1").has("fields.none", "[]").
		has("tables.0", `[["Size","Litres"],["Large","1.2"],["Large","1.5"]]`).
		has("json_ld.*.gtin", "12345678901234567891").says("JSON-LD is left out")
	c.call("extract", `{"url":"${API}/kettle","fields":[{"name":"a","selector":"p["}]}`).failed("INVALID_ARGUMENTS").says("not a CSS selector")
	c.apply(`tools: [{name: t, browser: {action: extract, fields: {a: "p["}}}]`).is(422).says("browser.fields.a")
}

func TestTheBrowserKeepsToItsListsAndToTheGuard(t *testing.T) {
	c := quick(t, browsing)
	other, byName := newUpstream(t), strings.Replace(c.upstream.URL, "127.0.0.1", "localhost", 1)+"/named"
	c.upstream.Handle("/to-name", http.RedirectHandler(byName, http.StatusFound))
	c.upstream.Handle("/to-other", http.RedirectHandler(other.URL, http.StatusFound))
	for _, tool := range []string{"allowing", "denying"} {
		c.browse(tool, "${API}/page").succeeded()
		c.browse(tool, byName).failed("OUTBOUND_ADDRESS_REFUSED").says("deny_domains")
		c.browse(tool, "${API}/to-name").failed("OUTBOUND_ADDRESS_REFUSED").says("deny_domains")
	}
	c.browse("public", "${API}/named").failed("OUTBOUND_ADDRESS_REFUSED").says("allow_listed_addresses")
	c.browse("fetch", "${API}/to-other").failed("OUTBOUND_ADDRESS_REFUSED")
	c.upstream.got("/named", 0)
	other.got("/", 0)
	c.apply(`tools: [{name: t, browser: {allow_domains: ["https://example.com/docs"]}}]`).is(422).says("allow_domains[0]")
	c.apply(`tools: [{name: t, type: browser, auth: {type: bearer, token: secret}}]`).is(422).says("could send a credential anywhere")
}

func TestEachSearchBackEndGivesTheSameResults(t *testing.T) {
	c := quick(t, `
tools:
  - {name: searxng, browser: {action: search, deny_domains: [spam.example], search: {provider: searxng, url: "${API}/searxng/"}}}
  - {name: brave, browser: {action: search, search: {provider: brave, url: "${API}", max_results: 1}}, auth: {type: api_key, key: brave-key}}
  - {name: tavily, browser: {action: search, allow_domains: [tea.example], search: {provider: tavily, url: "${API}"}}, auth: {type: api_key, key: tavily-key}}
  - {name: closed, browser: {action: search, search: {provider: searxng, url: "${API}/closed"}}}
  - {name: blocked, browser: {action: search, search: {provider: searxng, url: "${API}/blocked"}}}
  - {name: empty, browser: {action: search, search: {provider: brave, url: "${API}/empty"}}, auth: {type: api_key, key: brave-key}}
agents: [{name: a, tools: [searxng, brave, tavily, closed, blocked, empty]}]`)
	const results = `{"results":[{"title":"Spam","url":"https://www.spam.example/","content":"Buy"},{"title":"Tea","url":"https://www.tea.example/a","content":"Green & hot"}]}`
	c.upstream.answer("GET /searxng/search", 200, results)
	c.upstream.answer("POST /search", 200, results)
	c.upstream.answer("GET /res/v1/web/search", 200,
		`{"web":{"results":[{"title":"Tea","url":"https://www.tea.example/a","description":"<strong>Green</strong> &amp; hot"},{"url":"https://b.example"}]}}`)
	c.upstream.answer("/closed/", 403, "<h1>Forbidden</h1>")
	c.upstream.answer("/blocked/", 200, `{"results":[],"unresponsive_engines":[["brave","CAPTCHA"]]}`)
	c.upstream.answer("/empty/", 200, `{"query":{}}`)
	for _, provider := range []string{"searxng", "brave", "tavily"} {
		c.call(provider, `{"query":"tea & more"}`).omits("-key").content().
			has("results.*.title", "Tea").has("results.0.url", "https://www.tea.example/a").has("results.0.snippet", "Green & hot")
	}
	c.upstream.got("/searxng/search?format=json&q=tea+%26+more", 1)
	equal(t, c.upstream.got("/res/v1/web/search?count=1&q=tea+%26+more", 1)[0].Header.Get("X-Subscription-Token"), "brave-key")
	tavily := c.upstream.got("/search", 1)[0]
	equal(t, tavily.Header.Get("Authorization"), "Bearer tavily-key")
	equal(t, tavily.Body, `{"query":"tea & more","max_results":20,"include_domains":["tea.example"]}`)

	c.call("closed", `{"query":"tea"}`).failed("UPSTREAM_ERROR").says("search.formats")
	c.call("blocked", `{"query":"tea"}`).failed("UPSTREAM_ERROR").says("CAPTCHA")
	c.call("empty", `{"query":"tea"}`).content().has("results", "[]")
	c.apply(`tools: [{name: t, browser: {action: search, search: {provider: brave, url: "${API}"}}}]`).is(422).says("needs its key")
}

// tripwire counts the connections and the datagrams that reach an address.
func tripwire(t *testing.T) (address string, touched *atomic.Int32) {
	t.Helper()
	touched = new(atomic.Int32)
	stream, err := net.Listen("tcp", "127.0.0.1:0")
	equal(t, err, nil)
	datagrams, err := net.ListenPacket("udp", stream.Addr().String())
	equal(t, err, nil)
	t.Cleanup(func() { _, _ = stream.Close(), datagrams.Close() })
	go func() {
		for connection, err := stream.Accept(); err == nil; connection, err = stream.Accept() {
			touched.Add(1)
			_ = connection.Close()
		}
	}()
	go func() {
		if _, _, err := datagrams.ReadFrom(make([]byte, 2048)); err == nil {
			touched.Add(1)
		}
	}()
	return stream.Addr().String(), touched
}

func TestARenderedPageReachesOnlyWhatTheGuardAdmits(t *testing.T) {
	slow(t)
	if _, err := exec.LookPath("chromium"); err != nil {
		storetest.Missing(t, "chromium is not on the PATH")
	}
	c := quick(t, browsing)
	other, touched := tripwire(t)
	c.upstream.Handle("/to-other", http.RedirectHandler("http://"+other, http.StatusFound))
	c.upstream.answer("/leaves", 200, `<html><script>location = "http://`+other+`"</script>`)
	c.upstream.answer("/app", 200, strings.ReplaceAll(`<html><body><p id=out></p><img src="OTHER/img"><iframe src="OTHER/frame"></iframe>
<link rel=stylesheet href="OTHER/style"><link rel=prefetch href="OTHER/prefetch"><link rel=preconnect href="OTHER"><script src="/to-other"></script><script>
	alert("hello");
	const before = localStorage.seen || document.cookie || "fresh";
	localStorage.seen = "stored"; document.cookie = "seen=1";
	new WebSocket("OTHER/socket".replace("http", "ws"));
	new Worker(URL.createObjectURL(new Blob(['fetch("OTHER/worker")'])));
	new SharedWorker(URL.createObjectURL(new Blob(['fetch("OTHER/shared")'])));
	new EventSource("OTHER/events");
	new WebTransport("OTHER/transport".replace("http", "https"));
	const peer = new RTCPeerConnection({iceServers: [
		{urls: "OTHER".replace("http://", "stun:")}, {urls: "OTHER?transport=tcp".replace("http://", "turn:"), username: "a", credential: "a"}]});
	peer.createDataChannel("a"); peer.setLocalDescription();
	open("OTHER/popup");
	navigator.sendBeacon("OTHER/beacon");
	fetch("OTHER/fetch", {mode: "no-cors"}).then(() => "reached", () => "refused").then(async (other) => {
		const echo = await (await fetch("/data", {method: "POST", body: "in stock"})).json();
		out.textContent = [before, other, echo.body].join(", ");
	});
</script>`, "OTHER", "http://"+other))

	c.browse("fetch", "${API}/app").content().omits("in stock")
	for range 2 {
		c.browse("render", "${API}/app").content().says("fresh, refused, in stock")
	}
	c.browse("render", "${API}/leaves").failed("OUTBOUND_ADDRESS_REFUSED")
	equal(t, touched.Load(), 0)
}

func TestRenderSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	c := start(t, storetest.SQLite(t), browsing)
	c.upstream.answer("/kettle", 200, kettlePage)
	c.browse("render", "${API}/kettle").failed("TOOL_WITHHELD").says("apt install chromium")
}
