package client

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// TestMain is also a stdio server that counts its calls.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "serve" {
		os.Exit(m.Run())
	}
	var calls atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "counter"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "count"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(calls.Add(1))}}}, nil, nil
	})
	_ = server.Run(context.Background(), new(mcp.StdioTransport))
}

func counting(t *testing.T, limits allowance) (pool *Pool, as func(owner string) Peer) {
	pool = NewPool(nil, "test")
	pool.programs = limits
	t.Cleanup(pool.Close)
	server := &tool.MCPServer{Command: os.Args[0], Args: []string{"serve"}}
	return pool, func(owner string) Peer { return Peer{Server: server, Owner: owner} }
}

func count(t *testing.T, pool *Pool, peer Peer) string {
	result, failure := pool.Call(t.Context(), peer, Use{MCPItem: tool.MCPItem{Tool: "count"}})
	if failure != nil {
		return string(failure.Code)
	}
	return string(result.Content)
}

func TestEachOwnerHasAProcessWithinTheCap(t *testing.T) {
	pool, as := counting(t, allowance{2, time.Hour})
	got := ""
	for _, owner := range "abacab" {
		got += count(t, pool, as(string(owner)))
	}
	if got != "112131" {
		t.Errorf("the counts were %s; c should have taken the place of b, which had gone unused longest", got)
	}
	for _, owner := range []string{"a", "b"} {
		busy, _, _ := pool.take(as(owner))
		defer pool.release(busy, false)
	}
	if got := count(t, pool, as("c")); got != string(tool.RateLimited) {
		t.Errorf("with all processes busy: %s", got)
	}
}

func TestAnIdleProcessIsEnded(t *testing.T) {
	pool, as := counting(t, allowance{2, time.Millisecond})
	held, _, _ := pool.take(as("a"))
	if got := count(t, pool, as("a")) + count(t, pool, as("a")); got != "12" {
		t.Fatalf("the counts of a process in use were %s", got)
	}
	pool.release(held, false)
	<-held.ended
	if got := count(t, pool, as("a")); got != "1" {
		t.Errorf("the next call counted %s", got)
	}
}
