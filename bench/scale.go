package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	fewTools, fewRecords = 1_000, 100_000
	scaleFormat          = "%-30s  %9v  %9v  %7v\n"
)

// measureScale compares a server with one that has ten times the tools and ten times the records.
func measureScale(ctx context.Context, b *bench) error {
	var rigs [2]*rig
	for i, factor := range []int{1, 10} {
		r, err := b.serve(ctx, setup{})
		if err != nil {
			return err
		}
		defer r.close()
		if err := r.grow(ctx, factor*fewTools, factor*fewRecords); err != nil {
			return err
		}
		fmt.Printf("%d tools and %d records: ready in %d ms\n", factor*fewTools, factor*fewRecords, r.toolcrib.startUp.Milliseconds())
		rigs[i] = r
	}
	fmt.Printf(scaleFormat, "", "smaller", "larger", "change")
	// The log comes first, as each call adds a record.
	if err := contrast(ctx, rigs, 1, (*rig).listing); err != nil {
		return err
	}
	return contrast(ctx, rigs, 32, func(r *rig) row { return r.calling("rest", "governed_write") })
}

func (r *rig) listing() row {
	return row{name: "first page of the log", server: r.toolcrib, requestOf: func(int) request {
		return r.api(http.MethodGet, "/api/v1/calls", "", "next_cursor")
	}}
}

// grow gives the agent more tools and the log its records, and starts the server again.
func (r *rig) grow(ctx context.Context, tools, records int) error {
	var definitions, names []string
	for i := range tools {
		names = append(names, fmt.Sprintf(`"tool_%d"`, i))
		definitions = append(definitions,
			fmt.Sprintf(`{"name":%s,"description":"Reads a thing of sort %d.","http":{"url":"%s/things/%[2]d/{id}"}}`, names[i], i, r.upstream.url))
	}
	body := fmt.Sprintf(`{"tools":[%s],"agents":[{"name":"bench","tools":["read","governed_write",%s]}]}`,
		strings.Join(definitions, ","), strings.Join(names, ","))
	if err := r.api(http.MethodPost, "/api/v1/apply", body).send(ctx, http.DefaultClient, new(bytes.Buffer)); err != nil {
		return err
	}
	if err := r.fill(ctx, records, "read", "succeeded"); err != nil {
		return err
	}
	r.toolcrib.stop()
	return r.start(ctx)
}

func contrast(ctx context.Context, rigs [2]*rig, connections int, rowOf func(*rig) row) error {
	rows := []row{rowOf(rigs[0]), rowOf(rigs[1])}
	if err := measure(ctx, rows, connections); err != nil {
		return err
	}
	printChange(rows[0].name+", CPU", rows[0].cpuPerCall(), rows[1].cpuPerCall())
	printChange(rows[0].name+", p50", rows[0].percentile(50), rows[1].percentile(50))
	return nil
}

func printChange(name string, smaller, larger time.Duration) {
	fmt.Printf(scaleFormat, name, microseconds(smaller), microseconds(larger),
		fmt.Sprintf("%+.0f%%", 100*(float64(larger)/float64(smaller)-1)))
}
