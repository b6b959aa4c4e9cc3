package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const (
	arguments   = `{"order_id":"ord_1001","amount":25}`
	mcpRevision = "2026-07-28"
	rowFormat   = "%-20s  %11v  %9v  %7v  %8v  %9v  %9v\n"
)

func measureCalls(ctx context.Context, b *bench, doors, tools []string, callers []int) error {
	r, err := b.serve(ctx, setup{})
	if err != nil {
		return err
	}
	defer r.close()
	rigs := []*rig{r}
	if *baseline != "" {
		before, err := b.serve(ctx, setup{binary: *baseline})
		if err != nil {
			return err
		}
		defer before.close()
		rigs = append(rigs, before)
	}
	fmt.Printf(rowFormat, "", "connections", "CPU/call", "x proxy", "calls/s", "p50", "p99")
	for _, connections := range callers {
		if err := compare(ctx, rigs, doors, tools, connections); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

// compare has a row for each door, tool and server. A second server is the baseline.
func compare(ctx context.Context, rigs []*rig, doors, tools []string, connections int) error {
	rows := []row{{name: "proxy", server: rigs[0].proxy, requestOf: rigs[0].proxied}}
	for _, door := range doors {
		for _, tool := range tools {
			for _, r := range rigs {
				rows = append(rows, r.calling(door, tool))
			}
		}
	}
	if err := measure(ctx, rows, connections); err != nil {
		return err
	}
	for i, each := range rows {
		if len(rigs) > 1 && i > 0 && i%2 == 0 {
			each.name = fmt.Sprintf("  %.2f of baseline", float64(rows[i-1].cpuPerCall())/float64(each.cpuPerCall()))
		}
		printRow(each, rows[0], connections)
	}
	return nil
}

// calling has each connection call as a user of its own.
func (r *rig) calling(door, tool string) row {
	return row{name: door + " " + tool, server: r.toolcrib, requestOf: func(connection int) request {
		return r.call(door, tool, fmt.Sprint("user_", connection))
	}}
}

func (r *rig) header() http.Header {
	return http.Header{
		"Authorization": {"Bearer " + r.key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
}

// proxied is what a caller would send to the upstream without Toolcrib.
func (r *rig) proxied(int) request {
	return request{method: http.MethodGet, url: r.proxy.url + "/orders/ord_1001?amount=25", header: r.header(), want: []string{lastSKU}}
}

func (r *rig) call(door, tool, user string) request {
	call := request{method: http.MethodPost, header: r.header(), want: []string{lastSKU}}
	if tool != "read" {
		call.want, call.refuse = append(call.want, "[email]"), []string{"@example.com"}
	}
	if door == "rest" {
		call.url, call.want = r.toolcrib.url+"/api/v1/agents/bench/calls", append(call.want, `"status":"succeeded"`)
		call.body = fmt.Sprintf(`{"tool":%q,"arguments":%s,"user":{"id":%q}}`, tool, arguments, user)
		return call
	}
	call.url, call.refuse = r.toolcrib.url+"/mcp/bench", append(call.refuse, `"isError":true`)
	call.body = fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,`+
		`"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, tool, arguments, mcpRevision)
	for name, value := range map[string]string{
		"MCP-Protocol-Version": mcpRevision, "Mcp-Method": "tools/call", "Mcp-Name": tool, "Toolcrib-User": user,
	} {
		call.header.Set(name, value)
	}
	return call
}

func printRow(s, proxy row, connections int) {
	cpu, ratio := "-", "-"
	if s.cpu > 0 && proxy.cpu > 0 {
		cpu, ratio = microseconds(s.cpuPerCall()), fmt.Sprintf("%.1f", float64(s.cpuPerCall())/float64(proxy.cpuPerCall()))
	}
	fmt.Printf(rowFormat, s.name, connections, cpu, ratio, int(s.perSecond()), microseconds(s.percentile(50)), microseconds(s.percentile(99)))
}

func microseconds(d time.Duration) string { return fmt.Sprint(d.Microseconds(), " µs") }
