package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const growthFormat = "%-52s  %6v  %9v  %9v  %8v  %8v\n"

// growthConfig's parameter is the upstream. Its model and its tools are both there.
const growthConfig = `{"providers":[{"name":"p","type":"openai_compatible","base_url":"%[1]s"}],"tools":[
	{"name":"read","http":{"url":"%[1]s/bytes/7000"},"input_schema":{"type":"object","properties":{"order_id":{},"amount":{}}}},
	{"name":"large","http":{"url":"%[1]s/bytes/1800000"}},
	{"name":"asks","http":{"method":"POST","url":"%[1]s/bytes/7000"},"controls":{"approval":"staff"}}],
	"agents":[{"name":"bench","tools":["read"],"max_steps":100,"model":{"provider":"p","name":"m"}}]}`

// script is a model that asks for some calls in each of some steps, and then answers.
type script struct{ steps, calls, made atomic.Int64 }

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	if size, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/bytes/")); err == nil {
		_, _ = w.Write(bytes.Repeat([]byte("some text "), size/10))
		return
	}
	delta, finish := `"content":"Done."`, "stop"
	if s.steps.Add(-1) >= 0 {
		calls := make([]string, s.calls.Load())
		for i := range calls {
			calls[i] = fmt.Sprintf(`{"index":%d,"id":"c%d","function":{"name":"read","arguments":"{\"amount\":%[2]d}"}}`, i, s.made.Add(1))
		}
		delta, finish = `"tool_calls":[`+strings.Join(calls, ",")+`]`, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{%s},\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", delta, finish)
}

// growth is a new server for one job of one size.
type growth struct {
	*rig
	model *script
	ctx   context.Context
	err   error
}

func (g *growth) do(method, path, body string, want ...string) {
	if g.err == nil {
		request := g.api(method, "/api/v1"+path, body, want...)
		request.header.Set("Accept", "application/json")
		g.err = request.send(g.ctx, http.DefaultClient, new(bytes.Buffer))
	}
}

func (g *growth) turns(turns, steps, calls int) {
	for range turns {
		g.model.steps.Store(int64(steps))
		g.model.calls.Store(int64(calls))
		g.do(http.MethodPost, "/agents/bench/runs?wait=5m", `{"message":"Go on.","conversation":"c"}`, `"reply":"Done."`)
	}
}

// listOf joins n items, which the format is given the number of.
func listOf(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", strconv.Itoa(i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// workflow saves one of equal steps, and returns the job of running it and giving each approval.
func (g *growth) workflow(steps int, toolName string) func() {
	g.do(http.MethodPost, "/apply",
		`{"workflows":[{"name":"w","steps":`+listOf(steps, `{"name":"s#","tool":"`+toolName+`"}`)+`,"output":"1"}]}`)
	return func() {
		call, err := ask[tool.Call](g.ctx, g.api(http.MethodPost, "/api/v1/workflows/w/runs?wait=5m", "{}"))
		for answered := ""; err == nil && !call.Status.Finished(); {
			if call.Status == tool.Pending && call.Approval.ID != answered {
				answered = call.Approval.ID
				g.do(http.MethodPost, "/approvals/"+answered+"/decision", `{"decision":"approve"}`)
			}
			time.Sleep(5 * time.Millisecond)
			call, err = ask[tool.Call](g.ctx, g.api(http.MethodGet, "/api/v1/calls/"+call.ID, ""))
		}
		if err != nil || call.Error != nil {
			g.err = fmt.Errorf("the workflow did not succeed: %w %s", err, call.Content)
		}
	}
}

// growthJobs each prepare a server, and return what is measured.
var growthJobs = []struct {
	name    string
	sizes   [2]int
	prepare func(g *growth, size int) func()
}{
	{"a turn of N steps, with five 7 KB results each", [2]int{10, 99}, func(g *growth, n int) func() { return func() { g.turns(1, n, 5) } }},
	{"a step that asks for N calls", [2]int{100, 1000}, func(g *growth, n int) func() { return func() { g.turns(1, 1, n) } }},
	{"a workflow that pauses at each of N steps", [2]int{10, 100}, func(g *growth, n int) func() { return g.workflow(n, "asks") }},
	{"a workflow of N steps with unread 1.8 MB results", [2]int{5, 50}, func(g *growth, n int) func() { return g.workflow(n, "large") }},
	{"50 turns after N in one conversation", [2]int{200, 1200}, func(g *growth, n int) func() {
		g.turns(n, 0, 0)
		return func() { g.turns(50, 0, 0) }
	}},
	{"a page of the log, of N calls with 900 KB arguments", [2]int{30, 300}, func(g *growth, n int) func() {
		for range n {
			g.do(http.MethodPost, "/agents/bench/calls", `{"tool":"gone","arguments":{"a":"`+strings.Repeat("x", 900_000)+`"}}`)
		}
		return func() { g.do(http.MethodGet, "/calls?limit=300", "", "next_cursor") }
	}},
	{"5 filters that match none of N calls, 20 times", [2]int{2_000, 20_000}, func(g *growth, n int) func() {
		g.err = g.fill(g.ctx, n, "read", "succeeded")
		return func() {
			for _, filter := range strings.Fields(strings.Repeat("agent=x conversation=x status=failed status=pending error_code=TIMEOUT ", 20)) {
				g.do(http.MethodGet, "/calls?"+filter, "", `"items":[]`)
			}
		}
	}},
	{"deleting one of N tools that 100 agents all have", [2]int{300, 3000}, func(g *growth, n int) func() {
		agents := listOf(100, `{"name":"a#","tools":`+listOf(n, `"t#"`)+`}`)
		g.do(http.MethodPost, "/apply", `{"tools":`+listOf(n, `{"name":"t#","http":{"url":"https://example.com/#"}}`)+`,"agents":`+agents+`}`)
		return func() { g.do(http.MethodDelete, "/tools/t7", "") }
	}},
}

// measureGrowth does each job at its usual size and at ten times that.
func measureGrowth(ctx context.Context, b *bench) error {
	model := new(script)
	upstream := httptest.NewServer(model)
	defer upstream.Close()
	fmt.Printf(growthFormat, "", "N", "time", "CPU", "written", "peak")
	for _, job := range growthJobs {
		for _, size := range job.sizes {
			r, err := b.serve(ctx, setup{config: fmt.Appendf(nil, growthConfig, upstream.URL), upstream: upstream.URL})
			if err != nil {
				return err
			}
			g := &growth{rig: r, model: model, ctx: ctx}
			run := job.prepare(g, size)
			began, cpu, written := time.Now(), r.toolcrib.cpu(), r.toolcrib.written()
			run()
			fmt.Printf(growthFormat, job.name, size, time.Since(began).Round(time.Millisecond), r.toolcrib.cpu()-cpu,
				fmt.Sprint((r.toolcrib.written()-written)>>20, " MB"), fmt.Sprint(r.toolcrib.peakMemory()>>20, " MB"))
			if r.close(); g.err != nil {
				return g.err
			}
		}
	}
	fmt.Println()
	return nil
}
