package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var (
	kills = flag.Int("kills", 15, "how often the fault tests kill a server")
	seed  = flag.Uint64("seed", 1, "decides the fault tests' work and faults, though not how they interleave")
)

const (
	clients      = 6
	allowance    = 20
	appSecret    = "an-app-secret-of-more-than-32-characters"
	faultsConfig = `
tools:
  - {name: read, http: {url: "API/read/{id}"}}
  - {name: write, http: {method: POST, url: "API/write/{id}"}}
  - {name: keyed, http: {method: POST, url: "API/keyed/{id}"}, controls: {idempotency_header: Idempotency-Key}}
  - {name: approved, http: {method: POST, url: "API/approved/{id}"}, controls: {approval: staff}}
  - {name: limited, http: {method: POST, url: "API/limited/{id}"}, controls: {limits: [{per: user, max: ALLOWANCE, window: 24h}]}}
  - {name: page, event: {name: page, wait: 1m}}
  - {name: flow, type: workflow}
  - {name: loop, type: workflow}
  - {name: hold, http: {method: POST, url: "API/hold/{id}"}}
  - {name: release, http: {method: POST, url: "API/release/{id}"}}
  - {name: look, http: {url: "API/read_fact/{id}"}}
  - name: checked
    http: {method: POST, url: "API/checked/{id}"}
    controls: {facts: [{name: seen, tool: look, inputs: {id: args.id}}], rules: [{when: facts.seen.endsWith("-deny"), then: deny}]}
  - {name: read_function, function: {worker: w}, read_only: true}
  - {name: write_function, function: {worker: w}}
workflows:
  - name: flow
    input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
    steps:
      - {name: first, tool: write, inputs: {id: args.id}}
      - {name: second, tool: approved, inputs: {id: args.id}}
      - {name: third, tool: keyed, inputs: {id: args.id}}
  - name: loop
    input_schema: {type: object, properties: {id: {type: string}}, required: [id]}
    steps:
      - name: holds
        for_each: "['.a', '.b', '.c'].map(part, args.id + part)"
        parallel: 2
        tool: hold
        inputs: {id: item}
        undo: {tool: release, inputs: {id: item}}
      - {name: wanted, require: "!args.id.endsWith('-deny')"}
providers: [PROVIDER]
agents:
  - name: a
    tools: [read, write, keyed, approved, limited, checked, page, flow, loop, read_function, write_function]
    model: {provider: p, name: m}
apps: [{name: shop, agent: a, public_key: shop, secret: SECRET, anonymous: {per_visitor: 1000000, per_address: 1000000, total: 1000000}}]`
)

func TestFaultsOnSQLite(t *testing.T) {
	t.Parallel()
	trial := newTrial(t, 1, "")
	trial.run(func(dice *rand.Rand, _ int) {
		if dice.IntN(10) == 0 {
			trial.pause(0, time.Duration(dice.IntN(300))*time.Millisecond)
		}
		trial.replace(0)
	})
}

func TestFaultsOnReplicas(t *testing.T) {
	t.Parallel()
	database := newCluster(t)
	trial := newTrial(t, 3, database.url)
	trial.run(func(dice *rand.Rand, round int) {
		slot := dice.IntN(3)
		switch round % 15 {
		case 3:
			database.crash()
			database.start()
		case 5:
			database.freeze(time.Duration(dice.IntN(5000)) * time.Millisecond)
		case 7:
			trial.pause(slot, time.Duration(dice.IntN(2000))*time.Millisecond)
		case 11:
			// Longer than a lease, so that it wakes to find its work taken over.
			trial.pause(slot, 13*time.Second)
			slot = (slot + 1) % 3
		}
		trial.replace(slot)
	})
}

// trial is a fleet under load, and what its upstream and its clients saw.
type trial struct {
	*fleet
	mu sync.Mutex
	// effects has, for each "tool/id", the idempotency key of each request.
	effects map[string][]string
	calls   []tool.Call
	runs    []string
	// decisions maps a call to the decision that was acknowledged.
	decisions map[string]tool.ApprovalStatus
}

func newTrial(t *testing.T, size int, database string) *trial {
	r := &trial{effects: map[string][]string{}, decisions: map[string]tool.ApprovalStatus{}}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.note(func() {
			effect := request.URL.Path[1:]
			r.effects[effect] = append(r.effects[effect], request.Header.Get("Idempotency-Key"))
		})
		time.Sleep(rand.N(20 * time.Millisecond))
		_, _ = w.Write([]byte(request.URL.Path))
	}))
	t.Cleanup(upstream.Close)
	llm := modeltest.Start(t, model.Compatible, func(request modeltest.Request) modeltest.Reply {
		switch len(request.Messages) {
		case 1:
			return modeltest.Reply{Calls: []model.Call{{Name: "page"}}}
		case 3:
			return modeltest.Reply{Calls: []model.Call{{Name: "write", Arguments: fmt.Sprintf(`{"id":%q}`, request.Messages[0].Parts[0].Text)}}}
		}
		return modeltest.Reply{Text: "Done."}
	})
	r.fleet = newFleet(t, size, database, strings.NewReplacer("API", upstream.URL, "ALLOWANCE", fmt.Sprint(allowance),
		"SECRET", appSecret, "PROVIDER", string(jsonvalue.Encode(llm.Provider("p")))).Replace(faultsConfig))
	return r
}

func (r *trial) note(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *trial) pause(slot int, length time.Duration) {
	_ = r.at(slot).cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(length)
	_ = r.at(slot).cmd.Process.Signal(syscall.SIGCONT)
}

func (r *trial) run(fault func(dice *rand.Rand, round int)) {
	load, stopLoad := context.WithCancel(r.t.Context())
	help, stopHelp := context.WithCancel(r.t.Context())
	var callers, helpers sync.WaitGroup
	defer func() { stopLoad(); stopHelp(); callers.Wait(); helpers.Wait() }()
	for client := range uint64(clients) {
		callers.Go(func() {
			for dice, n := rand.New(rand.NewPCG(*seed, client+1)), 0; load.Err() == nil; n++ {
				r.work(help, dice, fmt.Sprint(client, "-", n))
				time.Sleep(time.Duration(dice.IntN(60)) * time.Millisecond)
			}
		})
	}
	for _, chore := range []func(){r.decide, r.answer, r.serve, r.serve} {
		helpers.Go(func() {
			for ; help.Err() == nil; time.Sleep(20 * time.Millisecond) {
				chore()
			}
		})
	}
	dice := rand.New(rand.NewPCG(*seed, 0))
	for round := range *kills {
		time.Sleep(time.Duration(20+dice.IntN(300)) * time.Millisecond)
		fault(dice, round)
	}
	time.Sleep(2 * time.Second) // so that each kind of work also gets through once
	stopLoad()
	callers.Wait()
	calm := time.Now()
	until(r.t, "every call and run to end", r.settled)
	stopHelp()
	helpers.Wait()
	r.t.Logf("seed %d, %d kills; all work had ended %.0f s after the last", *seed, *kills, time.Since(calm).Seconds())
	r.audit()
}

var kinds = []string{"read", "write", "keyed", "approved", "limited", "checked", "flow", "loop", "page", "read_function", "write_function"}

// work acts as a careful client does: it sends a call again under its key until it has an answer.
func (r *trial) work(ctx context.Context, dice *rand.Rand, id string) {
	name := kinds[dice.IntN(len(kinds))]
	if dice.IntN(4) == 0 {
		id += "-deny"
	}
	if name == "page" {
		status, answer := r.try("POST", path.Join("/api/app/widget/shop/conversations", id, "messages"), `{"message":"`+id+`","events":["page"]}`,
			"Authorization", "", "Toolcrib-Visitor", strings.Repeat("v", 32))
		if status == http.StatusOK {
			r.note(func() { r.runs = append(r.runs, parse[map[string]jsonvalue.Value](r.t, answer)["run"].(string)) })
		}
		return
	}
	wait := []string{"0s", "1s", "30s"}[dice.IntN(3)]
	if strings.HasSuffix(name, "_function") {
		wait = "0s" // or a dead worker would hold the client up for a whole lease
	}
	status, answer := r.insist(ctx, "POST", "/api/v1/agents/a/calls?wait="+wait,
		fmt.Sprintf(`{"tool":%q,"arguments":{"id":%q},"user":{"id":"u"}}`, name, id), "Idempotency-Key", id)
	if status != http.StatusOK && status != http.StatusAccepted {
		r.t.Errorf("%s %s was answered with %d %s", name, id, status, answer)
		return
	}
	r.note(func() { r.calls = append(r.calls, parse[tool.Call](r.t, answer)) })
}

type page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
}

func waiting[T any](r *trial, path string) []T {
	if status, answer := r.try("GET", path, ""); status == http.StatusOK {
		return parse[page[T]](r.t, answer).Items
	}
	return nil
}

func (r *trial) decide() {
	for _, approval := range waiting[tool.Approval](r, "/api/v1/approvals") {
		decision, outcome := "approve", tool.Approved
		if strings.Contains(approval.Prompt, "-deny") {
			decision, outcome = "deny", tool.Denied
		}
		if status, _ := r.try("POST", "/api/v1/approvals/"+approval.ID+"/decision?wait=0s", `{"decision":"`+decision+`"}`); status == http.StatusOK {
			r.note(func() { r.decisions[approval.Call] = outcome })
		}
	}
}

func (r *trial) answer() {
	for _, event := range waiting[tool.PageEvent](r, "/api/v1/events?status=open") {
		r.try("POST", "/api/app/server/events/"+event.ID, `{"result":"ok"}`, "Authorization", "Bearer "+appSecret)
	}
}

// serve is a worker. One time in eight it dies with a call in hand, before or after the effect, and so is never heard of again.
func (r *trial) serve() {
	status, answer := r.try("POST", "/api/v1/workers/w/claim?wait=200ms", `{"max":4}`)
	if status != http.StatusOK {
		return
	}
	for _, job := range parse[map[string][]tool.ClaimedJob](r.t, answer)["calls"] {
		fate, effect := rand.N(16), job.Tool+"/"+parse[map[string]string](r.t, string(job.Arguments))["id"]
		if fate > 0 {
			r.note(func() { r.effects[effect] = append(r.effects[effect], "") })
		}
		if fate > 1 {
			r.insist(r.t.Context(), "POST", "/api/v1/workers/w/calls/"+job.ID+"/result", `{"claim":"`+job.Claim+`","result":"ok"}`)
		}
	}
}

func every[T any](r *trial, path string) (items []T) {
	for cursor := ""; ; {
		_, answer := r.insist(r.t.Context(), "GET", path+"limit=1000&cursor="+cursor, "")
		next := parse[page[T]](r.t, answer)
		if items, cursor = append(items, next.Items...), next.NextCursor; cursor == "" {
			return items
		}
	}
}

func (r *trial) settled() bool {
	for _, run := range every[tool.Run](r, "/api/v1/runs?") {
		if !run.Status.Finished() {
			return false
		}
	}
	return len(every[tool.Call](r, "/api/v1/calls?status=pending&"))+len(every[tool.Call](r, "/api/v1/calls?status=running&")) == 0
}
