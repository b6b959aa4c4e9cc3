package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/client"
)

// functionTools have the controls of the governed HTTP tools.
const functionTools = `
  - {name: function_read, function: {worker: bench}, read_only: true, input_schema: *input, controls: *controls, output: *output}
  - {name: function_write, function: {worker: bench}, input_schema: *input, controls: *controls, output: *output}
agents:
  - {name: bench, tools: [governed_read, governed_write, function_read, function_write]}`

// measureWorker holds a function against an HTTP tool that gives the same answer, one call at a time.
func measureWorker(ctx context.Context, b *bench) error {
	tools, _, _ := bytes.Cut(config, []byte("agents:"))
	r, err := b.serve(ctx, setup{config: []byte(string(tools) + functionTools)})
	if err != nil {
		return err
	}
	defer r.close()
	reply := json.RawMessage(order())
	answer := func(context.Context, client.Job) (any, error) { return reply, nil }
	functions := &client.Functions{
		Worker: "bench", List: []client.Function{{Name: "function_read", Run: answer}, {Name: "function_write", Run: answer}},
	}
	working, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- client.New(r.toolcrib.url, r.key).Serve(working, functions, 8) }()

	var rows []row
	for _, tool := range []string{"governed_read", "function_read", "governed_write", "function_write"} {
		rows = append(rows, r.calling("rest", tool))
	}
	err = measure(ctx, rows, 1)
	stop()
	if err = errors.Join(err, <-ended); err != nil {
		return err
	}
	for i, kind := range []string{"read", "write"} {
		direct, worker := rows[2*i], rows[2*i+1]
		fmt.Printf("a %s: p50 %s over HTTP and %s at a worker, which adds %s; p99 %s at a worker\n", kind, microseconds(direct.percentile(50)),
			microseconds(worker.percentile(50)), microseconds(worker.percentile(50)-direct.percentile(50)), microseconds(worker.percentile(99)))
	}
	fmt.Println()
	return nil
}
