package behaviour_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func TestARestoreEndsUnfinishedWork(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		tools, _, _ := strings.Cut(threeSteps, "agents:")
		c := startChat(t, db, model.Compatible, tools, "tools: [flow, refund]")
		letGo, file := c.held(), filepath.Join(t.TempDir(), "backup")
		c.replies(modeltest.Reply{Calls: []model.Call{{Name: "flow", Arguments: "{}"}}}, says("Paid."))
		run := c.post("/api/v1/agents/a/runs?wait=0s", `{"conversation":"c","message":"Pay."}`).is(202)
		waiting := c.call("refund", `{}`)
		c.upstream.await("/slow", 1)
		equal(t, store.Backup(t.Context(), store.Location(db), file), nil)
		letGo()
		c.end(run).succeeded()
		c.kill()

		ended, err := store.Restore(t.Context(), file, store.Location(db), store.Restoring{Replace: true})
		equal(t, fmt.Sprint(len(ended.Calls), len(ended.Runs), err), "3 1 <nil>")
		c.boot()
		c.end(run).failed("CANCELLED").has("calls.*.error.code", "OUTCOME_UNKNOWN OUTCOME_UNKNOWN")
		c.outcome(waiting).failed("OUTCOME_UNKNOWN").has("approval.status", "cancelled")
		c.decide(waiting.asks("staff"), "approve").is(409)
		c.replies(says("Hello."))
		c.say("Hello?").succeeded()
		c.upstream.got("/pay", 1)
	})
}

// freezable relays to an address, and passes nothing on while the lock is held.
func freezable(t *testing.T, to string) (address string, frozen *sync.RWMutex) {
	listener, frozen := must(net.Listen("tcp", "127.0.0.1:0")), new(sync.RWMutex)
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(from, to net.Conn) {
		defer func() { _ = to.Close() }()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			frozen.RLock()
			_, _ = to.Write(buffer[:n])
			frozen.RUnlock()
			if err != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", to); err == nil {
				go pass(client, server)
				go pass(server, client)
			}
		}
	}()
	return listener.Addr().String(), frozen
}

func TestAFrozenDatabaseRefusesAWriteForGood(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	address := must(url.Parse(db.Postgres))
	var frozen *sync.RWMutex
	address.Host, frozen = freezable(t, address.Host)
	db.Postgres = address.String()
	c := start(t, db, threeSteps)
	c.call("pay", `{"id":"before"}`).succeeded()

	frozen.Lock()
	refused := c.post("/api/v1/agents/a/calls?wait=2s", `{"tool":"pay","arguments":{"id":"frozen"}}`)
	frozen.Unlock()
	refused.is(503)
	eventually(t, "the thaw", func() bool { return c.call("pay", `{"id":"after"}`).status == 200 })
	c.get("/api/v1/calls?status=running").has("items.#", "0")
	c.upstream.got("/pay/frozen", 0)
}

func TestAPruneLosesNothingUnasked(t *testing.T) {
	c := quick(t,
		`{knowledge_bases: [{name: help}], tools: [{name: one, toolbox: box, http: {url: "${API}"}}, {name: two, http: {url: "${API}"}}]}`)
	c.post("/api/v1/knowledge_bases/help/documents", `{"name":"returns","text":"Returns are free."}`).is(200)
	c.apply(`tools: [{name: one, toolbox: box, http: {url: "${API}"}}]`, "prune=true").has("changes.*.name", "two")
	c.apply(`toolboxes: []`, "prune=true").has("changes.#", "0")
	c.apply(`knowledge_bases: []`, "prune=true").is(409).says("1 document", "--delete-data")
	c.apply(`knowledge_bases: []`, "prune=true", "dry_run=true").has("changes.*.loses", "1 document")
	c.get("/api/v1/knowledge_bases/help/documents").has("items.#", "1")
	c.apply(`knowledge_bases: []`, "prune=true", "delete_data=true").has("changes.*.name", "help")
}

func TestAnUnchangedConfigFileUndoesNothing(t *testing.T) {
	c := quick(t, "")
	serve := func(description string) {
		c.options.Config = must(configfile.Read("toolcrib.yaml",
			[]byte(`agents: [{name: a, description: `+description+`}, {name: b}]`), os.LookupEnv))
		c.restart()
	}
	serve("First")
	c.put("/api/v1/agents/a", `{"description":"Edited"}`).is(200)
	c.delete("/api/v1/agents/b").is(204)
	c.options.PreviousMasterKey, c.options.MasterKey = masterKey, masterKey+"-new"
	serve("First")
	c.get("/api/v1/agents").has("items.*.description", "Edited")
	serve("Second")
	c.get("/api/v1/agents").has("items.*.name", "a b").has("items.0.description", "Second")
}
