package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/records"
)

const (
	testCases     = 1_000
	replayedCalls = 100_000
)

// refundPolicy has a rule that reads a fact. Its parameters are the upstream and the share of the total that needs staff.
const refundPolicy = `{"tools":[
	{"name":"get_order","http":{"url":"%[1]s/orders/{order_id}"}},
	{"name":"refund","http":{"method":"POST","url":"%[1]s/orders/{order_id}"},
		"input_schema":{"type":"object","properties":{"amount":{"type":"number"}}},
		"controls":{"facts":[{"name":"order","tool":"get_order","inputs":{"order_id":"args.order_id"}}],"rules":[
			{"name":"over","when":"args.amount > facts.order.total","then":"deny"},
			{"name":"large","when":"args.amount > facts.order.total * %[2]v","then":"staff_approval"}]}}],
	"agents":[{"name":"bench","tools":["refund"]}],"tests":[%[3]s]}`

// measureTests times the whole command, from its start to its exit.
func measureTests(ctx context.Context, b *bench) error {
	for _, n := range []int{testCases, 10 * testCases} {
		cases := make([]string, n)
		for i := range cases {
			cases[i] = fmt.Sprintf(`{"name":"case_%d","agent":"bench","tool":"refund","user":{"id":"u"},"expect":%q,`+
				`"arguments":{"order_id":"o%[1]d","amount":%[3]d},`+
				`"reads":[{"tool":"get_order","arguments":{"order_id":"o%[1]d"},"result":{"total":100}}]}`,
				i, []string{"allow", "staff_approval", "deny"}[i%3], []int{10, 60, 110}[i%3])
		}
		file := filepath.Join(b.folder, "tests.json")
		if err := os.WriteFile(file, fmt.Appendf(nil, refundPolicy, "https://example.com", 0.5, strings.Join(cases, ",\n")), 0o600); err != nil {
			return err
		}
		began := time.Now()
		output, err := exec.CommandContext(ctx, b.program, "test", file).CombinedOutput()
		if err != nil {
			return fmt.Errorf("toolcrib test: %w\n%s", err, output)
		}
		fmt.Printf("toolcrib test took %d ms: %s", time.Since(began).Milliseconds(), output)
	}
	fmt.Println()
	return nil
}

// measureReplay replays calls that each read a fact, under a rule that changes them all.
func measureReplay(ctx context.Context, b *bench) error {
	r, err := b.serve(ctx, setup{config: fmt.Appendf(nil, refundPolicy, b.upstream.url, 0.5, "")})
	if err != nil {
		return err
	}
	defer r.close()
	if err := r.fill(ctx, replayedCalls, "refund", "succeeded"); err != nil {
		return err
	}
	// A new process, so that its peak of memory is the replay's.
	r.toolcrib.stop()
	if err := r.start(ctx); err != nil {
		return err
	}
	began := time.Now()
	stricter := fmt.Sprintf(refundPolicy, b.upstream.url, 0.05, "")
	replay, err := ask[records.Replay](ctx, r.api(http.MethodPost, "/api/v1/replay?since=2000-01-01T00:00:00Z", stricter))
	if err == nil {
		fmt.Printf("replayed %d calls in %.1f s, with %d MB at most: %d changed, %d undecided\n\n",
			replay.Calls, time.Since(began).Seconds(), r.toolcrib.peakMemory()>>20, replay.Changed, replay.Undecided)
	}
	return err
}
