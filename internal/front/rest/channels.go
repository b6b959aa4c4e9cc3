package rest

import (
	"context"
	"io"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// maxSlackAction has room for the message, which Slack sends back with each press.
const maxSlackAction = 1 << 20

func (a *API) mountChannels(mux *http.ServeMux) {
	route(a, operation{
		pattern: "GET /api/v1/deliveries", id: "list_deliveries", summary: "List the messages sent to Slack and by email, latest first",
		scopes: needs(access.Read),
	}, a.listDeliveries)
	mux.HandleFunc("POST /slack/actions", func(w http.ResponseWriter, r *http.Request) {
		if err := a.hearSlack(w, r); err != nil {
			WriteError(w, err)
		}
	})
}

func (a *API) listDeliveries(_ context.Context, by *access.Principal, in *struct {
	Paging
	Status string `query:"status" enum:"pending,sent,failing,dropped"`
}) (store.List[store.Delivery], error) {
	return a.Notify.Deliveries(by, in.Status, in.page())
}

func (a *API) hearSlack(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSlackAction))
	if err != nil {
		return fault.TooLarge.New("the body is larger than the limit of 1 MB")
	}
	return a.Notify.HearSlack(r.Context(), r.Header, body, func(by *access.Principal, approvalID, answer string) error {
		_, err := a.answer(by, approvalID, pipeline.Decision{Decision: answer})
		if fault.NotFound.Has(err) {
			return fault.Forbidden.New("this approval is not for one of your groups")
		}
		return err
	})
}
