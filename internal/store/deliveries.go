package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Delivery is one message to one recipient.
type Delivery struct {
	ID         string    `json:"id"`
	Channel    string    `json:"channel"`
	ChannelRef meta.Ref  `json:"channel_ref"`
	Purpose    string    `json:"purpose" enum:"approval,reminder,invitation,reset"`
	Subject    string    `json:"subject" doc:"The id of the approval, or of the link."`
	Recipient  string    `json:"recipient,omitzero" doc:"An email address, or a Slack channel."`
	Status     string    `json:"status" enum:"pending,sent,failing,dropped" doc:"It is tried again until it is dropped as too late."`
	Attempts   int       `json:"attempts"`
	Error      string    `json:"error,omitzero" doc:"Why the last attempt failed."`
	At         time.Time `json:"at" doc:"When it was last tried."`
	MessageID  string    `json:"message_id,omitzero" doc:"Slack's."`

	Organisation string `json:"-"`
	// User is whom the approval is of, so that the row is erased with them.
	User string `json:"-"`
	// State is a link's token, sealed, until it has been sent.
	State []byte `json:"-"`
}

// PutDelivery stores a delivery, or how it now stands.
func (t *Tx) PutDelivery(d *Delivery) error {
	return t.exec(`INSERT INTO deliveries (id, organisation, subject, user_id, status, state, record) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET status = $5, state = $6, record = $7`,
		d.ID, d.Organisation, d.Subject, d.User, d.Status, d.State, encode(d))
}

const selectDelivery = `SELECT record, organisation, user_id, state FROM deliveries`

func deliveryColumns(d *Delivery) []any {
	return []any{document[Delivery]{d}, &d.Organisation, &d.User, &d.State}
}

// Delivery returns one of any organisation.
func (r Reader) Delivery(deliveryID string) (*Delivery, error) {
	return one(r, "message", deliveryColumns, selectDelivery+` WHERE id = $1`, deliveryID)
}

// DeliveriesOf lists the messages about an approval.
func (r Reader) DeliveriesOf(approvalID string) ([]Delivery, error) {
	return all(r, deliveryColumns, selectDelivery+` WHERE subject = $1 ORDER BY id`, approvalID)
}

// Deliveries lists an organisation's from the latest, with or without those of links.
func (r Reader) Deliveries(organisation, status string, links bool, page Page) (List[Delivery], error) {
	f := within(organisation).and("status = ?", status)
	if !links {
		f.and("subject LIKE ?", "approval%")
	}
	return newest[Delivery](r, "deliveries", "id", f, page)
}
