package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func (a *API) mountApps() {
	write := needs(access.Write)
	route(a, operation{pattern: "POST /api/v1/apps/{name}/secret", id: "rotate_app_secret",
		summary: "Give an app a new secret, which ends the old one", scopes: write}, a.rotateSecret)
	route(a, operation{
		pattern: "GET /api/v1/events", id: "list_events", summary: "List the events put to pages, latest first", scopes: needs(access.Read),
	}, a.listEvents)
	action(a, operation{
		pattern: "POST /api/v1/events/{id}/answer", id: "answer_test_event", summary: "Answer the event of a test", scopes: write,
	}, a.answerTestEvent)
	route(a, operation{pattern: "POST /api/app/server/events/{id}", id: "answer_event",
		summary: "Answer an event, with the app's secret as bearer", maxBody: maxWidgetBody}, a.answerFromServer)
}

// AppSecret is an app's new secret.
type AppSecret struct {
	Secret string `json:"secret" doc:"Shown only now."`
}

func (a *API) rotateSecret(ctx context.Context, by *access.Principal, in *Named) (AppSecret, error) {
	secret, err := a.Visitors.RotateSecret(ctx, by.Organisation, by.Name, in.Name)
	return AppSecret{secret}, err
}

func (a *API) listEvents(_ context.Context, by *access.Principal, in *struct {
	Paging
	ConversationID string `query:"conversation_id"`
	Status         string `query:"status" enum:"open,answered,failed"`
}) (store.List[tool.PageEvent], error) {
	return a.Records.Events(by.Organisation, in.ConversationID, in.Status, in.page())
}

// Answering is an answer to one event.
type Answering struct {
	Identified
	Body pipeline.Answer
}

func (a *API) answerTestEvent(_ context.Context, by *access.Principal, in *Answering) error {
	event, err := a.Records.Event(by.Organisation, in.ID)
	switch {
	case err != nil:
		return err
	case event.App != "":
		return fault.Forbidden.New("only the visitor's page or the app's server may answer this event")
	}
	return a.Pipeline.Answer(event, by.Name, in.Body)
}

// Accepted says that an answer was the first, and in time.
type Accepted struct {
	ID string `json:"id"`
}

func (a *API) answerFromServer(ctx context.Context, _ *access.Principal, in *Answering) (Accepted, error) {
	return Accepted{in.ID}, a.Visitors.AnswerFromServer(in.ID, visitOf(ctx).request.Header.Get("Authorization"), in.Body)
}
