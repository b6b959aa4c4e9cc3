package pipeline

import (
	"context"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tooltype/webhook"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const deliveryTimeout = 20 * time.Second

// notification is the job that tells one subscription of one event.
type notification struct {
	Organisation string `json:"organisation"`
	// User lets the job be erased with the rest of their data.
	User         string    `json:"user"`
	Subscription meta.Ref  `json:"subscription"`
	ID           string    `json:"id"`
	Event        string    `json:"event"`
	At           time.Time `json:"at"`
	// Data is JSON as bytes, since River's jsonb column would reorder keys and refuse a NUL.
	Data []byte `json:"data"`
}

func (notification) Kind() string { return "notification" }

func (c *call) announce(tx *store.Tx, event string, data jsonvalue.Raw) error {
	snapshot, err := c.p.catalog.Snapshot(c.row.Organisation)
	if err != nil {
		return err
	}
	for _, entry := range snapshot.List(catalog.Webhooks) {
		if !entry.Spec.(*catalog.Subscription).Wants(event) {
			continue
		}
		if err := tx.Enqueue(notification{c.row.Organisation, c.row.Person(), entry.Ref, id.New("msg"), event, time.Now(), data}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) deliver(ctx context.Context, n notification) error {
	snapshot, err := p.catalog.Snapshot(n.Organisation)
	if err != nil {
		return err
	}
	entry := snapshot.ByRef(catalog.Webhooks, n.Subscription)
	if entry == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	to := entry.Spec.(*catalog.Subscription)
	_, failure := webhook.Post(ctx, p.guard.Client(n.Organisation), to.URL, to.Secret, n.ID, n.Event, n.At, n.Data)
	if failure == nil || failure.Body.Status == http.StatusGone {
		return nil
	}
	return failure.Code.Errorf("%s", failure.Message)
}
