package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	heartbeatEvery = 3 * time.Second
	answerFor      = time.Minute
	maxClaims      = 100
)

// Functions are the functions of one worker.
type Functions struct {
	Worker string
	List   []Function

	declared sync.Map // *Client → true
}

// Function is a tool's own code.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	InputSchema json.RawMessage `json:"input_schema,omitzero"`
	// Destructive has every call approved, unless a builder has set the tool's safety.
	Destructive bool `json:"destructive,omitzero"`
	// Run's result is sent as JSON. The model gets an error's text only if it is a [Declined].
	Run func(context.Context, Job) (any, error) `json:"-"`
}

// Declined is a function's message to the model that it has changed nothing.
type Declined string

func (d Declined) Error() string { return string(d) }

// Job is one call of a function.
type Job struct {
	// ID is the call's, which suits as an idempotency key.
	ID           string          `json:"id"`
	Tool         string          `json:"tool"`
	Arguments    json.RawMessage `json:"arguments"`
	User         *User           `json:"user"`
	Conversation string          `json:"conversation"`
}

type claimed struct {
	Job
	Claim string `json:"claim"`
}

func (f *Functions) path(route string) string { return "/workers/" + url.PathEscape(f.Worker) + route }

func (f *Functions) names() (names []string) {
	for _, function := range f.List {
		names = append(names, function.Name)
	}
	return names
}

// declare describes the functions, if there are any, once for each client.
func (f *Functions) declare(ctx context.Context, c *Client) error {
	if f == nil {
		return nil
	}
	if _, done := f.declared.Load(c); done {
		return nil
	}
	declared, err := post[struct{ Changed []string }](ctx, c, f.path("/functions"), map[string]any{"functions": f.List}, "")
	if err != nil {
		return err
	}
	if f.declared.Store(c, true); len(declared.Changed) > 0 {
		slog.Warn("Toolcrib withholds these tools until a builder accepts their change", "tools", declared.Changed)
	}
	return nil
}

func (f *Functions) run(ctx context.Context, job Job) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	i := slices.IndexFunc(f.List, func(function Function) bool { return function.Name == job.Tool })
	if i < 0 {
		return nil, Declined("this process does not have the function")
	}
	value, err := f.List[i].Run(ctx, job)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// answer runs a job and posts what came of it, even when ctx has ended.
func (f *Functions) answer(ctx context.Context, c *Client, job claimed) error {
	result, err := f.run(ctx, job.Job)
	body := map[string]any{"claim": job.Claim, "result": result}
	if declined, ok := errors.AsType[Declined](err); ok {
		body = map[string]any{"claim": job.Claim, "error": string(declined), "declined": true}
	} else if err != nil {
		slog.Error("a function failed", "function", job.Tool, "call", job.ID, "error", err)
		body = map[string]any{"claim": job.Claim, "error": "the cause is in the worker's log"}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerFor)
	defer cancel()
	for {
		_, err := post[struct{}](ctx, c, f.path("/calls/"+url.PathEscape(job.ID)+"/result"), body, "")
		problem, refused := errors.AsType[*Problem](err)
		switch {
		case mayPass(err) && ctx.Err() == nil:
		case refused && problem.Status == http.StatusConflict:
			slog.Warn("a function's answer came too late, or had already arrived", "function", job.Tool, "call", job.ID)
			return nil
		case refused && body["result"] != nil &&
			(problem.Status == http.StatusRequestEntityTooLarge || problem.Status == http.StatusUnprocessableEntity):
			body = map[string]any{"claim": job.Claim, "error": "it ran, but its result was refused: " + problem.Detail}
		default:
			return err
		}
	}
}

// Serve answers a worker's calls, up to concurrency at once, until ctx ends. It then finishes those that it has.
// It outlasts restarts of the server, and returns an error only when that refuses it.
func (c *Client) Serve(ctx context.Context, functions *Functions, concurrency int) error {
	host, _ := os.Hostname()
	instance, busy := fmt.Sprint(host, ":", os.Getpid()), make(chan struct{}, max(concurrency, 1))
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case busy <- struct{}{}:
			<-busy
		case <-ctx.Done():
			return nil
		}
		jobs, err := functions.claim(ctx, c, instance, min(cap(busy)-len(busy), maxClaims))
		for _, job := range jobs {
			busy <- struct{}{}
			running.Go(func() {
				defer func() { <-busy }()
				functions.serve(context.WithoutCancel(ctx), c, instance, job)
			})
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && !mayPass(err):
			return err
		case err != nil:
			slog.Warn("Toolcrib cannot be reached; the worker keeps trying", "error", err)
		}
	}
}

func (f *Functions) claim(ctx context.Context, c *Client, instance string, room int) ([]claimed, error) {
	if err := f.declare(ctx, c); err != nil {
		return nil, err
	}
	taken, err := post[struct{ Calls []claimed }](ctx, c, f.path("/claim"), map[string]any{
		"max": room, "functions": f.names(), "instance": instance,
	}, "")
	if err != nil {
		return nil, err
	}
	return taken.Calls, nil
}

// serve keeps a job's claim alive. The function's context ends when the claim is lost.
func (f *Functions) serve(ctx context.Context, c *Client, instance string, job claimed) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for sleep(ctx, heartbeatEvery) {
			beat := map[string]string{"claim": job.Claim, "instance": instance}
			if _, err := post[struct{}](ctx, c, f.path("/calls/"+url.PathEscape(job.ID)+"/heartbeat"), beat, ""); err != nil && !mayPass(err) {
				cancel()
			}
		}
	}()
	if err := f.answer(ctx, c, job); err != nil {
		slog.Error("a function's answer could not be delivered", "function", job.Tool, "call", job.ID, "error", err)
	}
}
