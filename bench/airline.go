package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

//go:embed airline/policy.yaml
var airlinePolicy []byte

// airlineTime is the present in the data. The server goes by its own clock, so the times of booking move by the difference.
var airlineTime = time.Date(2024, time.May, 15, 15, 0, 0, 0, time.UTC)

// airlineWrite is one line of airline.jsonl.
type airlineWrite struct {
	ID, User, Tool string
	Arguments      json.RawMessage
	Records        map[string]map[string]json.RawMessage
	Breaks         []string
}

// airline serves the records that held at one write, and counts the writes that reach it.
type airline struct {
	current atomic.Pointer[airlineWrite]
	written atomic.Int64
}

func (a *airline) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	record, known := a.current.Load().Records[r.URL.Path]
	switch {
	case r.Method == http.MethodPost:
		a.written.Add(1)
	case !known:
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(record)
}

func (w *airlineWrite) moveToThePresent() {
	const layout = `"2006-01-02T15:04:05"`
	for _, record := range w.Records {
		if booked, err := time.Parse(layout, string(record["created_at"])); err == nil {
			record["created_at"] = json.RawMessage(booked.Add(time.Since(airlineTime)).Format(layout))
		}
	}
}

// measureAirline sends each write through a real server, and holds the rules that matched against the data's.
func measureAirline(ctx context.Context, b *bench) error {
	lines, err := os.ReadFile(filepath.Join(*airlineFolder, "airline.jsonl"))
	if err != nil {
		return err
	}
	api := new(airline)
	upstream := httptest.NewServer(api)
	defer upstream.Close()
	r, err := b.serve(ctx, setup{config: airlinePolicy, upstream: upstream.URL})
	if err != nil {
		return err
	}
	defer r.close()
	var bad, stopped, good, passed int
	for line := range bytes.Lines(lines) {
		write := new(airlineWrite)
		if err := json.Unmarshal(line, write); err != nil {
			return err
		}
		write.moveToThePresent()
		api.current.Store(write)
		body := fmt.Sprintf(`{"tool":%q,"arguments":%s,"user":{"id":%q}}`, write.Tool, write.Arguments, write.User)
		call, err := ask[tool.Call](ctx, r.api(http.MethodPost, "/api/v1/agents/airline/calls", body))
		if err != nil {
			return err
		}
		matched, sent := ruleNames(call), api.written.Swap(0)
		right := slices.Equal(matched, slices.Sorted(slices.Values(write.Breaks)))
		if len(write.Breaks) > 0 {
			right = right && sent == 0 && call.Error != nil && call.Error.Code == tool.PolicyDenied
			bad, stopped = bad+1, stopped+count(right)
		} else {
			right = right && sent == 1 && call.Status == tool.Succeeded
			good, passed = good+1, passed+count(right)
		}
		if !right {
			fmt.Printf("%s breaks [%s] and matched %v: %s\n", write.ID, strings.Join(write.Breaks, " "), matched, call.Content)
		}
	}
	fmt.Printf("%d lines of YAML stopped %d of %d bad writes for exactly the right rules, and sent %d of %d good ones\n\n",
		bytes.Count(airlinePolicy, []byte("\n")), stopped, bad, passed, good)
	return nil
}

func ruleNames(call tool.Call) (names []string) {
	for _, match := range call.Rules {
		names = append(names, match.Name)
	}
	slices.Sort(names)
	return names
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
