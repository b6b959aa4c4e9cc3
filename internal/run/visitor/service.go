// Package visitor serves an agent to the visitors of a site: who they are, what they may send and what they see.
package visitor

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/meter"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

const (
	maxMessage = 16_000
	maxEvents  = 200
	// signedInPerHour keeps one account from running up the model's bill.
	signedInPerHour = 600
)

// Service acts for the visitors of apps.
type Service struct {
	catalog  *catalog.Catalog
	store    *store.Store
	pipeline *pipeline.Pipeline
	runner   *agent.Runner
	signals  *wake.Hub
	tokens   *jwt.Verifier
}

// New returns the service.
func New(
	db *store.Store, signals *wake.Hub, objects *catalog.Catalog, calls *pipeline.Pipeline, runner *agent.Runner, tokens *jwt.Verifier,
) *Service {
	return &Service{catalog: objects, store: db, pipeline: calls, runner: runner, signals: signals, tokens: tokens}
}

// WakeFeeds tells a visitor's feed how a write ended, which can be after its turn was stopped.
func WakeFeeds(signals *wake.Hub) pipeline.Observer {
	return func(caller *tool.Caller, call *tool.Call) {
		if caller.Channel == tool.ChannelWidget && call.Status.Finished() {
			signals.Send(caller.Scope())
		}
	}
}

// FollowChanges is a [catalog.Observer] that keeps public keys unique across organisations, and findable without one.
func FollowChanges(tx *store.Tx, next *catalog.Snapshot, edits []catalog.Edit) error {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e catalog.Edit) bool { return e.Kind != string(catalog.Apps) })
	for _, edit := range edits {
		if err := tx.DeleteAppKey(edit.ID()); err != nil {
			return err
		}
	}
	for _, edit := range edits {
		if edit.After == nil {
			continue
		}
		key := edit.After.Spec.(*catalog.App).PublicKey
		if err := tx.AddAppKey(key, edit.ID(), store.AppKey{Organisation: next.Organisation, App: edit.Name}); err != nil {
			return err
		}
	}
	return nil
}

// Published is an app as a page reaches it.
type Published struct {
	*catalog.App
	ID, Organisation string
	Ref, AgentRef    meta.Ref
	Pool             string
}

// Find returns the app of a public key.
func (s *Service) Find(publicKey string) (*Published, error) {
	key, err := s.store.AppByKey(publicKey)
	if err != nil {
		return nil, err
	}
	return s.published(key.Organisation, func(objects *catalog.Snapshot) *catalog.Entry { return objects.Lookup(catalog.Apps, key.App) })
}

func (s *Service) published(organisation string, find func(*catalog.Snapshot) *catalog.Entry) (*Published, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	entry := find(snapshot)
	if entry == nil {
		return nil, fault.NotFound.New("there is no such app")
	}
	app := entry.Spec.(*catalog.App)
	return &Published{app, entry.ID, organisation, entry.Ref, snapshot.RefOf(catalog.Agents, app.Agent), entry.UserPool()}, nil
}

// RotateSecret gives an app a new secret, which ends the old one, and returns it.
func (s *Service) RotateSecret(ctx context.Context, organisation, actor, name string) (string, error) {
	next := seal.NewToken("tcs_")
	_, _, err := s.catalog.Change(ctx, organisation, actor, func(draft *catalog.Draft) error {
		entry, err := draft.Snapshot().Find(catalog.Apps, name)
		if err != nil {
			return err
		}
		app := entry.Copy().(*catalog.App)
		app.Secret = next
		return draft.Put(catalog.Apps, app)
	})
	return next, err
}

// Sent is a message that has been taken.
type Sent struct {
	Run           string   `json:"run"`
	RefusedEvents []string `json:"refused_events" doc:"Those that the page listens for and no tool configures."`
}

// WidgetMessage is all that a page tells the server.
type WidgetMessage struct {
	ID      string   `json:"id,omitzero" doc:"Any name, new for each message. Sent again under it, the message runs only once."`
	Message string   `json:"message"`
	Events  []string `json:"events,omitempty" doc:"The events that the page has responders for."`
}

// Send starts a turn for a visitor's message.
func (s *Service) Send(ctx context.Context, v *Visitor, conversation string, m WidgetMessage) (sent Sent, err error) {
	switch {
	case tool.CheckLabel(m.ID) != nil:
		return sent, fault.Under("id", tool.CheckLabel(m.ID))
	case strings.TrimSpace(m.Message) == "" || len(m.Message) > maxMessage:
		return sent, fault.At("message", "must have 1 to %d bytes", maxMessage)
	case len(m.Events) > maxEvents:
		return sent, fault.At("events", "has more than the limit of %d entries", maxEvents)
	}
	caller, err := v.In(conversation)
	if err != nil {
		return sent, err
	}
	published, err := s.catalog.AgentOf(caller)
	if err != nil {
		return sent, err
	}
	for _, name := range m.Events {
		if published.Asks(name) {
			caller.Listening = append(caller.Listening, name)
		} else {
			sent.RefusedEvents = append(sent.RefusedEvents, name)
		}
	}
	if published.Model == nil {
		return sent, fault.Unavailable.New("this chat has no model yet")
	}
	count := func() error { return s.store.Write(ctx, v.countMessage) }
	if sent.Run, err = s.runner.Start(ctx, caller, agent.Message{Text: m.Message, ID: m.ID, Admit: count}); err == nil {
		s.signals.Send(caller.Scope())
	}
	return sent, err
}

// PastConversation is one that a signed-in visitor can open again.
type PastConversation struct {
	Name        string    `json:"conversation"`
	LastMessage string    `json:"last_message" doc:"Its first 200 characters."`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Conversations lists a signed-in visitor's, from the latest. Anyone else has none: a browser is no person.
func (s *Service) Conversations(v *Visitor, page store.Page) (list store.List[PastConversation], err error) {
	if v.caller.User.ID == "" {
		return list, nil
	}
	entries, err := s.store.ConversationsOf(&v.caller, page)
	list.NextCursor = entries.NextCursor
	for _, entry := range entries.Items {
		// Those with an agent that the app had earlier cannot be opened.
		if caller, _ := v.In(entry.Name); caller.Scope() == entry.ID {
			list.Items = append(list.Items, PastConversation{entry.Name, entry.LastMessage, entry.UpdatedAt})
		}
	}
	return list, err
}

func (v *Visitor) countMessage(tx *store.Tx) error {
	type allowance struct {
		holder string
		most   int
	}
	limits := v.App.Anonymous
	allowances := []allowance{
		{v.caller.Credential, cmp.Or(limits.PerVisitor, 60)},
		{"address " + v.address, cmp.Or(limits.PerAddress, 300)}, {"all", cmp.Or(limits.Total, 3000)},
	}
	if v.caller.User.ID != "" {
		allowances = []allowance{{v.caller.Credential, signedInPerHour}}
	}
	var ids []string
	for _, a := range allowances {
		ids = append(ids, tool.Digest(v.App.ID, a.holder))
	}
	return tx.Count(v.App.Organisation, ids, func(counters []store.Counter) error {
		now := time.Now()
		for i, a := range allowances {
			m := meter.Read(counters[i].Uses, now, time.Hour)
			if wait := m.Wait(tool.One, tool.Amount(a.most)*tool.One); wait > 0 {
				return fault.Throttled.New("too many messages; try again in %s", meta.Duration(wait.Truncate(time.Minute)+time.Minute))
			}
			m.Add(tool.One)
			counters[i].Uses, counters[i].Expires = m.Bytes(), now.Add(time.Hour)
		}
		return nil
	})
}

// Stop cancels the turn under way in a visitor's conversation.
func (s *Service) Stop(v *Visitor, conversation string) error {
	caller, err := v.In(conversation)
	if err != nil {
		return err
	}
	line, err := s.store.Line(caller.Scope())
	if err != nil || len(line) == 0 {
		return err
	}
	return s.runner.Cancel(caller.Organisation, line[0].ID)
}

// Decide answers a user approval of the visitor's own.
func (s *Service) Decide(v *Visitor, approvalID string, decision pipeline.Decision) error {
	decision.Reason = ""
	_, err := s.pipeline.Decide(pipeline.Decider{
		Organisation: v.App.Organisation, Credential: v.caller.Credential, Name: "visitor",
	}, approvalID, decision)
	return err
}

// Answer answers a server's question about one of the visitor's own calls.
func (s *Service) Answer(ctx context.Context, v *Visitor, questionID string, answer tool.QuestionAnswer) error {
	_, err := s.pipeline.AnswerQuestion(ctx, pipeline.Decider{Organisation: v.App.Organisation, Credential: v.caller.Credential},
		questionID, answer)
	return err
}

// Event returns an event of one of the visitor's own conversations.
func (s *Service) Event(v *Visitor, eventID string) (*store.PageEvent, error) {
	event, err := s.store.PageEvent(eventID)
	if err == nil && event.Credential != v.caller.Credential {
		return nil, fault.NotFound.New("there is no such event")
	}
	return event, err
}

// NoResponder ends an event that no page has taken, as the page that is open cannot answer it.
func (s *Service) NoResponder(ctx context.Context, event *store.PageEvent) error {
	if _, err := s.pipeline.Claim(ctx, event); err != nil {
		return err
	}
	return s.pipeline.Fail(event, tool.EventNoResponder.Errorf("the visitor's page no longer listens for the event %q", event.Name))
}

// AnswerFromPage closes an event. A page does not try again, so an answer that is too large fails the event too.
func (s *Service) AnswerFromPage(event *store.PageEvent, answer pipeline.Answer) error {
	err := s.pipeline.Answer(event, "page", answer)
	if fault.TooLarge.Has(err) {
		return cmp.Or(s.pipeline.Fail(event,
			tool.EventTooLarge.Errorf("the page's answer was over the limit of %d bytes", tool.MaxEventPayload)), err)
	}
	return err
}

// AnswerFromServer closes an event for whoever holds its app's secret.
func (s *Service) AnswerFromServer(eventID, authorization string, answer pipeline.Answer) error {
	refusal := fault.Unauthenticated.New("send the secret of this event's app as Authorization: Bearer SECRET")
	event, err := s.store.PageEvent(eventID)
	if err != nil {
		return err
	}
	app, err := s.published(event.Organisation, func(objects *catalog.Snapshot) *catalog.Entry {
		return objects.ByRef(catalog.Apps, meta.RefOr(event.AppRef, event.App))
	})
	if fault.NotFound.Has(err) {
		return refusal
	} else if err != nil {
		return err
	}
	if app.Secret == "" || subtle.ConstantTimeCompare([]byte(jwt.Bearer(authorization)), []byte(app.Secret)) != 1 {
		return refusal
	}
	return s.pipeline.Answer(event, "server", answer)
}
