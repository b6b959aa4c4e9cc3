package behaviour_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	helpDocuments = "/api/v1/knowledge_bases/help/documents"
	helpBase      = `
knowledge_bases: [{name: help}]
tools: [{name: search_help, retriever: {knowledge_base: help}}]
agents: [{name: a, tools: [search_help]}]`
)

func (c *crib) addText(name, text string) reply {
	c.t.Helper()
	return c.post(helpDocuments, fmt.Sprintf(`{"name":%q,"text":%s}`, name, jsonvalue.Encode(text)))
}

// content is a call's result as a reply of its own.
func (r reply) content() reply {
	r.t.Helper()
	r.body = r.succeeded().text("content")
	return r
}

func (c *crib) lookUpHelp(query string) reply {
	c.t.Helper()
	return c.call("search_help", fmt.Sprintf(`{"query":%q}`, query)).content()
}

func TestReplacingAndDeletingADocumentTakeEffectAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, helpBase)
		replica := c
		if db.Postgres != "" {
			replica = c.replica()
		}
		first := c.addText("policy", "Returns take thirty days.").succeeded()
		c.addText("fees", "Returns cost nothing. Shipping is five euros.").succeeded()
		found := replica.lookUpHelp("thirty day return").has("passages.*.source", "policy fees")
		if score := found.text("passages.1.score"); !strings.HasPrefix(score, "0.") {
			t.Errorf("the weaker passage scores %s", score)
		}

		c.addText("policy", "Returns take sixty days.").succeeded().has("id", first.text("id"))
		replica.lookUpHelp("days").has("passages.*.text", "Returns take sixty days.")
		c.upload("policy", "\x00").has("status", "failed")
		replica.lookUpHelp("days").says("sixty")

		c.delete(helpDocuments + "/policy").is(204)
		replica.lookUpHelp("returns").has("passages.*.source", "fees")
		c.get(helpDocuments + "/policy").is(404)
		c.restart()
		c.lookUpHelp("returns").has("passages.*.source", "fees")

		c.delete("/api/v1/knowledge_bases/help").is(409).says("search_help")
		c.apply("{knowledge_bases: [], tools: []}", "prune=true", "delete_data=true").is(200)
		c.apply(helpBase).is(200)
		c.lookUpHelp("returns").has("passages.#", "0")
	})
}

func TestSearchesDuringReplacementsSeeOneWholeEdition(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, helpBase)
		edition := func(n int) string { return fmt.Sprintf("# One\nkettle %d\n# Two\nkettle %d", n, n) }
		c.addText("manual", edition(0)).succeeded()
		done := make(chan struct{})
		go func() {
			defer close(done)
			for n := range 5 {
				if response, err := c.open("POST", helpDocuments, fmt.Sprintf(`{"name":"manual","text":%q}`, edition(n+1))); err == nil {
					_ = response.Body.Close()
				}
			}
		}()
		eventually(t, "the last edition", func() bool {
			found := c.lookUpHelp("kettle").has("passages.#", "2")
			return found.has("passages.1.text", found.text("passages.0.text")).text("passages.0.text") == "kettle 5"
		})
		<-done
	})
}

func TestADocumentIsReadFromItsURLThroughTheGuard(t *testing.T) {
	c := quick(t, helpBase)
	other, release := newUpstream(t), make(chan struct{})
	c.upstream.HandleFunc("/faq", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = io.WriteString(w, `<html><h2>Gifts</h2><p>Wrapping is free. <a href="/wrap">More</a>`)
		case <-r.Context().Done():
		}
	})
	c.upstream.Handle("/moved", http.RedirectHandler(other.URL, http.StatusFound))

	added := c.post(helpDocuments+"?wait=0s", `{"name":"FAQ","url":"${API}/faq"}`).is(202)
	c.upstream.await("/faq", 1)
	c.get(helpDocuments).has("items.0.status", "running").has("items.0.progress", "10")
	c.restart()
	close(release)
	c.get(helpDocuments + "/" + added.text("id") + "?wait=30s").succeeded()
	c.lookUpHelp("wrapping").has("passages.0.url", c.upstream.URL+"/faq").has("passages.0.heading", "Gifts").says(c.upstream.URL + "/wrap")

	c.post(helpDocuments, `{"url":"${API}/status/404"}`).has("status", "failed").says("404")
	c.post(helpDocuments, `{"url":"${API}/moved"}`).has("status", "failed").says("--allow-address")
	c.post(helpDocuments, `{"url":"`+other.URL+`"}`).is(422).says("--allow-address")
	other.got("/", 0)
}

func TestADocumentThatIsNeverReadToItsEndIsGivenUp(t *testing.T) {
	c := quick(t, helpBase)
	c.post(helpDocuments+"?wait=0s", `{"name":"endless","url":"${API}/stall"}`).is(202)
	for attempt := range 5 {
		c.upstream.await("/stall", attempt+1)
		c.restart()
	}
	c.get(helpDocuments+"/endless?wait=30s").has("status", "failed").says("interrupted 5 times")
}

func TestSearchIsHybridOnceThereIsAProvider(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		embedder := modeltest.Start(t, model.Compatible, nil)
		c := start(t, db, helpBase, embedder.Address)
		summary := func() reply { return c.get("/api/v1/knowledge_base_summaries") }
		embedWith := func(name string) {
			provider := embedder.Provider("p")
			provider.EmbeddingModel = name
			c.apply(fmt.Sprintf("providers: [%s]", jsonvalue.Encode(provider))).is(200)
		}
		// Keywords leave out such words, and the stand-in's vectors do not.
		const commonWords = "to be or not to be"
		c.addText("play", commonWords).succeeded()
		c.addText("kettle", "Descale monthly.").succeeded()
		summary().has("items.0.mode", "keyword")
		c.lookUpHelp(commonWords).has("passages.#", "0")

		embedWith("small")
		eventually(t, "the vectors", func() bool { return summary().text("items.0.embedded") == "2" })
		summary().has("items.0.mode", "hybrid")
		c.lookUpHelp(commonWords).has("passages.0.source", "play").has("warning", "")

		embedWith(modeltest.MissingModel)
		eventually(t, "the failure", func() bool { return c.get(helpDocuments+"/play").text("embedding_failure") != "" })
		c.lookUpHelp("descale").has("passages.*.source", "kettle").says("ranked by keywords")
	})
}

func TestKnowledgeIsRefusedWhereItMakesNoSense(t *testing.T) {
	c := quick(t, helpBase)
	c.apply(`tools: [{name: t, retriever: {knowledge_base: missing}}]`).is(422).says("retriever.knowledge_base")
	c.apply(`tools: [{name: t, retriever: {knowledge_base: help}, controls: {cache: {ttl: 1m}}}]`).is(422).says("replaced or deleted")
	c.post(helpDocuments, `{"text":"no name"}`).is(422).says("name")
	c.post(helpDocuments, `{"name":"both","text":"a","url":"${API}/a"}`).is(422)
	c.post("/api/v1/knowledge_bases/missing/documents", `{"name":"a","text":"a"}`).is(404)
	c.newKey(`"scopes":["read"]`).addText("a", "a").is(403)
	c.call("search_help", `{"query":""}`).failed("INVALID_ARGUMENTS")
}
