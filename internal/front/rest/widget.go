package rest

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/visitor"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	widgetPath    = "/api/app/widget/{key}"
	visitorHeader = "Toolcrib-Visitor"
	// maxWidgetBody leaves room to name an answer that is over its own limit.
	maxWidgetBody = 256 << 10
)

func (a *API) mountWidget(mux *http.ServeMux) {
	op := func(method, path, id, summary string) operation {
		return operation{pattern: method + " " + widgetPath + path, id: id, summary: summary, admit: a.admitVisitor, maxBody: maxWidgetBody}
	}
	settings := op("GET", "", "get_widget", "Get a widget's appearance")
	settings.admit = a.admitPage
	route(a, settings, a.widgetSettings)
	route(a, op("GET", "/conversations", "list_widget_conversations", "List a signed-in visitor's conversations"), a.listVisitorConversations)
	route(a, op("POST", "/conversations/{conversation}/messages", "send_widget_message", "Send a visitor's message"), a.sendMessage)
	feed := op("GET", "/conversations/{conversation}/feed", "follow_widget", "Stream a visitor's conversation")
	feed.replies = []reply{a.describe(eventStream, reflect.TypeFor[visitor.Item]())}
	register(a, feed, a.followConversation)
	action(a, op("POST", "/conversations/{conversation}/stop", "stop_widget_turn", "Cancel the turn under way"), a.stopTurn)
	file := op("GET", "/conversations/{conversation}/files/{id}", "download_as_visitor", "Download a document that the agent made")
	file.replies = fileReplies
	register(a, file, a.downloadAsVisitor)
	action(a, op("POST", "/approvals/{id}", "decide_as_visitor", "Approve or deny as the visitor"), a.decideAsVisitor)
	action(a, op("POST", "/questions/{id}", "answer_as_visitor", "Answer an MCP server's question as the visitor"), a.answerAsVisitor)
	route(a, op("POST", "/events/{id}/claim", "claim_event", "Take an event, which only one page can"), a.claimEvent)
	action(a, op("POST", "/events/{id}/answer", "answer_event_from_page", "Answer an event"), a.answerFromPage)
	action(a, op("POST", "/events/{id}/no_responder", "decline_event", "Say that the page cannot answer an event"), a.declineEvent)
	route(a, op("POST", "/connections/confirm", "confirm_as_visitor",
		"Confirm the code that the visitor's connecting ended with"), a.confirmAsVisitor)

	preflight := func(w http.ResponseWriter, r *http.Request) {
		if err := a.admitPage(&visit{request: r, response: w}); err != nil {
			WriteError(w, err)
			return
		}
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, "+visitorHeader)
		w.Header().Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	}
	mux.HandleFunc("OPTIONS "+widgetPath, preflight)
	mux.HandleFunc("OPTIONS "+widgetPath+"/", preflight)
}

// admitPage lets in the app's own sites, and the dashboard's preview. No cookie counts here.
func (a *API) admitPage(v *visit) (err error) {
	if err := checkAddressText(v.request); err != nil {
		return err
	}
	if v.app, err = a.Visitors.Find(v.request.PathValue("key")); err != nil {
		return err
	}
	v.response.Header().Set("Vary", "Origin")
	origin := v.request.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	parsed, err := url.Parse(origin)
	if own := err == nil && parsed.Host == v.request.Host || origin == a.PublicURL; !own && !slices.Contains(v.app.Origins, origin) {
		return fault.Forbidden.New("%.200s is not among this app's origins", origin)
	}
	v.response.Header().Set("Access-Control-Allow-Origin", origin)
	return nil
}

func (a *API) admitVisitor(v *visit) (err error) {
	if err := a.admitPage(v); err != nil {
		return err
	}
	header := v.request.Header
	v.visitor, err = a.Visitors.Identify(v.request.Context(), v.app, header.Get("Authorization"), header.Get(visitorHeader), v.address())
	return err
}

// OfApp is the path of a widget's routes. A visitor sends an identity token as a bearer token, or else Toolcrib-Visitor.
type OfApp struct {
	Key string `path:"key" doc:"The app's public key."`
}

// OfConversation is the path of a visitor's conversation.
type OfConversation struct {
	OfApp
	Conversation string `path:"conversation" doc:"Any name; it is scoped to the visitor."`
}

// OfVisitor is the path of a visitor's approval or event.
type OfVisitor struct {
	OfApp
	Identified
}

// WidgetSettings is what a widget needs before anyone has written.
type WidgetSettings struct {
	catalog.Appearance
	SignInRequired bool `json:"sign_in_required"`
}

func (a *API) widgetSettings(ctx context.Context, _ *access.Principal, _ *OfApp) (WidgetSettings, error) {
	published := visitOf(ctx).app
	return WidgetSettings{published.Appearance, published.Anonymous.Refused}, nil
}

func (a *API) listVisitorConversations(ctx context.Context, _ *access.Principal, in *struct {
	OfApp
	Paging
}) (store.List[visitor.PastConversation], error) {
	return a.Visitors.Conversations(visitOf(ctx).visitor, in.page())
}

func (a *API) sendMessage(ctx context.Context, _ *access.Principal, in *struct {
	OfConversation
	Body visitor.WidgetMessage
}) (visitor.Sent, error) {
	return a.Visitors.Send(ctx, visitOf(ctx).visitor, in.Conversation, in.Body)
}

func (a *API) followConversation(ctx context.Context, _ *access.Principal, in *struct {
	OfConversation
	After string `query:"after" doc:"The id of the last item seen."`
}) (*huma.StreamResponse, error) {
	v := visitOf(ctx).visitor
	caller, err := v.In(in.Conversation)
	return a.stream(ctx, func(ctx context.Context, send func([]sse) error) error {
		return a.Visitors.Follow(ctx, v, caller, in.After, func(entries []visitor.Entry) error {
			messages := make([]sse, len(entries))
			for i, entry := range entries {
				messages[i] = sse{entry.Cursor, string(jsonvalue.Encode(entry.Item))}
			}
			return send(messages)
		})
	}), err
}

func (a *API) stopTurn(ctx context.Context, _ *access.Principal, in *OfConversation) error {
	return a.Visitors.Stop(visitOf(ctx).visitor, in.Conversation)
}

func (a *API) decideAsVisitor(ctx context.Context, _ *access.Principal, in *struct {
	OfVisitor
	Body pipeline.Decision
}) error {
	return a.Visitors.Decide(visitOf(ctx).visitor, in.ID, in.Body)
}

func (a *API) answerAsVisitor(ctx context.Context, _ *access.Principal, in *struct {
	OfVisitor
	Body tool.QuestionAnswer
}) error {
	return a.Visitors.Answer(ctx, visitOf(ctx).visitor, in.ID, in.Body)
}

// withEvent acts on one of the visitor's own events.
func (a *API) withEvent(ctx context.Context, eventID string, act func(*store.PageEvent) error) error {
	event, err := a.Visitors.Event(visitOf(ctx).visitor, eventID)
	if err != nil {
		return err
	}
	return act(event)
}

// Claimed is what the responder gets.
type Claimed struct {
	Input jsonvalue.Raw `json:"input"`
}

func (a *API) claimEvent(ctx context.Context, _ *access.Principal, in *OfVisitor) (*Claimed, error) {
	claimed := new(Claimed)
	return claimed, a.withEvent(ctx, in.ID, func(event *store.PageEvent) (err error) {
		claimed.Input, err = a.Pipeline.Claim(ctx, event)
		return err
	})
}

func (a *API) answerFromPage(ctx context.Context, _ *access.Principal, in *struct {
	OfVisitor
	Body pipeline.Answer
}) error {
	return a.withEvent(ctx, in.ID, func(event *store.PageEvent) error { return a.Visitors.AnswerFromPage(event, in.Body) })
}

func (a *API) declineEvent(ctx context.Context, _ *access.Principal, in *OfVisitor) error {
	return a.withEvent(ctx, in.ID, func(event *store.PageEvent) error { return a.Visitors.NoResponder(ctx, event) })
}
