package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// A session of the older revisions lives on no replica. Its id says how its client can prompt, and what the client
// says later is kept as notes, which only the same credential and user can reach.

// The kinds of note, and how long one is kept.
const (
	levels        = "level"
	subscriptions = "subscription"
	answers       = "answer"

	noteLifetime = 30 * 24 * time.Hour
)

func newSession(client *protocol.Capabilities) string {
	forms, links := client.Prompts()
	return rand.Text() + map[bool]string{true: ".form"}[forms] + map[bool]string{true: ".url"}[links]
}

// prompts reports whether the client of a request can show its user a form, and a link.
func (ex *exchange) prompts(r *request) (forms, links bool) {
	if r.newest() {
		return r.Params.Meta.Capabilities.Prompts()
	}
	return ex.streams && strings.Contains(ex.session, ".form"), ex.streams && strings.Contains(ex.session, ".url")
}

// topic names some of the session's notes, and is signalled when they change.
func (ex *exchange) topic(kind string) string {
	return "mcp:" + tool.Digest(ex.caller.Scope(), ex.caller.Credential, kind, ex.session)
}

func (ex *exchange) noteID(kind, name string) string { return tool.Digest(ex.topic(kind), name) }

func (ex *exchange) note(ctx context.Context, kind, name string, value jsonvalue.Raw, lifetime time.Duration) error {
	note := store.Note{ID: ex.noteID(kind, name)}
	note.State = ex.Box.Seal(note.ID, value)
	defer ex.Signals.Send(ex.topic(subscriptions)) // which the standing stream watches
	return ex.Store.Write(ctx, func(tx *store.Tx) error { return tx.PutNote(ex.caller, ex.topic(kind), note, time.Now().Add(lifetime)) })
}

func (ex *exchange) forget(ctx context.Context, kind, name string) error {
	defer ex.Signals.Send(ex.topic(subscriptions))
	return ex.Store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteNotes(ex.noteID(kind, name)) })
}

func notes[T any](ex *exchange, kind string) ([]T, error) {
	stored, err := ex.Store.Notes(ex.topic(kind))
	values := make([]T, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		err = seal.Load(ex.Box, stored[i].ID, stored[i].State, &values[i])
	}
	return values, err
}

func (ex *exchange) endSession(ctx context.Context) error {
	defer ex.Signals.Send(ex.topic(subscriptions))
	return ex.Store.Write(ctx, store.InOrder(
		func(tx *store.Tx) error { return tx.DeleteNotes(ex.topic(levels)) },
		func(tx *store.Tx) error { return tx.DeleteNotes(ex.topic(subscriptions)) },
	))
}

func (ex *exchange) setLevel(ctx context.Context, level string) error {
	if !slices.Contains(protocol.LogLevels, level) {
		return protocol.InvalidParams.Errorf("the level must be one of %s", strings.Join(protocol.LogLevels, ", "))
	}
	return ex.note(ctx, levels, "", jsonvalue.Encode(level), noteLifetime)
}

// level is the least that the client wants to have logged. It is empty when that is unknown.
func (ex *exchange) level() string {
	if set, _ := notes[string](ex, levels); len(set) > 0 {
		return set[0]
	}
	return ""
}

// prompt asks an older client in the response's stream. Its answer is a request of its own, which any replica may get.
// There is none if the call moves on meanwhile, as when someone decides it in the dashboard.
func (ex *exchange) prompt(
	ctx context.Context, callID string, params protocol.Elicitation, stillOpen func() bool,
) (answer *tool.QuestionAnswer) {
	name := rand.Text()
	id := jsonvalue.Encode(stateText.EncodeToString(ex.Box.Seal(ex.topic(answers), jsonvalue.Encode([2]string{callID, name}))))
	if params.URL != "" {
		params.ID = name
	}
	dismissal := &tool.QuestionAnswer{Action: tool.Dismiss}
	if !ex.out.send(id, protocol.Elicit, jsonvalue.Encode(params)) {
		return dismissal
	}
	waiting, cancel := context.WithTimeout(ctx, stateLifetime)
	defer cancel()
	defer context.AfterFunc(ex.Stopping, cancel)()
	_ = ex.Signals.Watch(waiting, callID, func() (bool, error) {
		ex.out.keepAlive()
		if given, err := notes[tool.QuestionAnswer](ex, answers+name); err == nil && len(given) > 0 {
			answer = &given[0]
		}
		return answer != nil || !stillOpen(), nil
	})
	if answer != nil {
		_ = ex.forget(ctx, answers+name, "") // or else it expires
		return answer
	}
	if ex.out.send(nil, protocol.Cancelled, fmt.Appendf(nil, `{"requestId":%s}`, id)); waiting.Err() != nil {
		return dismissal
	}
	return nil
}

// takeResponse passes a client's answer to the replica that asked. It ignores one to anything that was not asked in this session.
func (ex *exchange) takeResponse(ctx context.Context, r *request) error {
	var id string
	var asked [2]string
	_ = jsonvalue.Load(r.ID, &id)
	if sealed, _ := stateText.DecodeString(id); seal.Load(ex.Box, ex.topic(answers), sealed, &asked) != nil {
		return nil
	}
	answer := tool.QuestionAnswer{Action: tool.Dismiss}
	_ = jsonvalue.Load(r.Result, &answer) // an error is a dismissal
	defer ex.Signals.Send(asked[0])
	return ex.note(ctx, answers+asked[1], "", jsonvalue.Encode(answer), time.Minute)
}
