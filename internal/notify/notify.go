// Package notify tells staff of their approvals, in Slack and by email, and sends members their links.
// Each message is a row and a job, so it is retried, outlives a restart, and shows when it fails.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// What a message is for, beside the purposes of links.
const (
	asking    = "approval"
	reminding = "reminder"
)

// How a message stands.
const (
	pending = "pending"
	sent    = "sent"
	failing = "failing"
	dropped = "dropped"
)

const sendTimeout = 30 * time.Second

// Config is what the service is built from.
type Config struct {
	Store     *store.Store
	Box       *seal.Box
	Guard     *outbound.Guard
	Catalog   *catalog.Catalog
	Records   *records.Service
	PublicURL string
}

// Service sends the messages.
type Service struct{ c Config }

// New returns the service, and has it work on its jobs.
func New(c Config) *Service {
	s := &Service{c}
	store.Work(c.Store, s.deliver)
	store.Work(c.Store, s.remind)
	return s
}

// job is about one row. Its organisation and user let it be erased with the rest of their data.
type job struct {
	Organisation string `json:"organisation"`
	User         string `json:"user"`
	ID           string `json:"id"`
}

type delivery struct {
	job
	// Update only brings a message that has been sent up to date.
	Update bool `json:"update"`
}

func (delivery) Kind() string { return "delivery" }

type reminder struct{ job }

func (reminder) Kind() string { return "reminder" }

// Opened adds the messages about a new approval to the change that opens it.
func Opened(tx *store.Tx, objects *catalog.Snapshot, approval *tool.Approval) error {
	if approval.Kind != tool.ByStaff || len(objects.ChannelsOf(approval.GroupRef)) == 0 {
		return nil
	}
	if err := tell(tx, objects, approval, asking); err != nil {
		return err
	}
	return tx.Enqueue(reminder{job{objects.Organisation, approval.Person(), approval.ID}})
}

// Changed has an approval's messages in Slack follow it.
func Changed(tx *store.Tx, approval *tool.Approval) error {
	deliveries, err := tx.DeliveriesOf(approval.ID)
	for _, d := range deliveries {
		if err == nil && d.Purpose == asking && !strings.Contains(d.Recipient, "@") {
			err = tx.Enqueue(delivery{job{d.Organisation, d.User, d.ID}, true})
		}
	}
	return err
}

func tell(tx *store.Tx, objects *catalog.Snapshot, approval *tool.Approval, purpose string) error {
	for _, entry := range objects.ChannelsOf(approval.GroupRef) {
		recipients, err := recipientsOf(tx.Reader, objects, entry.Spec.(*catalog.Channel), approval)
		for i := 0; i < len(recipients) && err == nil; i++ {
			err = queue(tx, entry, &store.Delivery{
				ID: id.New("delivery"), Organisation: objects.Organisation, User: approval.Person(),
				Purpose: purpose, Subject: approval.ID, Recipient: recipients[i],
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recipientsOf has one empty recipient if nobody can be written to, so that this shows as a failure.
func recipientsOf(
	from store.Reader, objects *catalog.Snapshot, channel *catalog.Channel, approval *tool.Approval,
) (recipients []string, _ error) {
	if channel.Slack != nil {
		return []string{channel.Slack.Channel}, nil
	}
	members, err := from.Members(objects.Organisation)
	for _, member := range members {
		caller := approval.User == member.ID || strings.EqualFold(approval.User, member.Email)
		if !caller && !slices.Contains(approval.ApprovedBy, member.Email) && access.PrincipalOf(objects, member).MayApprove(approval) {
			recipients = append(recipients, member.Email)
		}
	}
	if recipients == nil {
		return []string{""}, err
	}
	return recipients, err
}

func queue(tx *store.Tx, channel *catalog.Entry, d *store.Delivery) error {
	d.Channel, d.ChannelRef, d.Status, d.At = channel.Name(), channel.Ref, pending, now()
	if err := tx.PutDelivery(d); err != nil {
		return err
	}
	return tx.Enqueue(delivery{job: job{d.Organisation, d.User, d.ID}})
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// remind tells everyone once more when a quarter of an approval's time is left.
func (s *Service) remind(ctx context.Context, r reminder) error {
	approval, err := s.c.Records.Approval(r.Organisation, r.ID, records.Staff)
	if fault.NotFound.Has(err) || err == nil && approval.Status != tool.Open {
		return nil
	}
	objects, objectsErr := s.c.Catalog.Snapshot(r.Organisation)
	if err = cmp.Or(err, objectsErr); err != nil {
		return err
	}
	if wait := time.Until(approval.ExpiresAt) - approval.ExpiresAt.Sub(approval.CreatedAt)/4; wait > 0 {
		return store.Later(wait)
	}
	return s.c.Store.Write(ctx, func(tx *store.Tx) error {
		earlier, err := tx.DeliveriesOf(approval.ID)
		if err != nil || slices.ContainsFunc(earlier, func(d store.Delivery) bool { return d.Purpose == reminding }) {
			return err
		}
		return tell(tx, objects, approval, reminding)
	})
}

// errTooLate means that a message would no longer be of use.
var errTooLate = errors.New("too late")

func (s *Service) deliver(ctx context.Context, j delivery) error {
	d, err := s.c.Store.Delivery(j.ID)
	switch {
	case fault.NotFound.Has(err):
		return nil
	case err != nil:
		return err
	case d.MessageID == "" && (j.Update || d.Status == sent):
		return nil
	}
	channel, err := s.channelOf(d)
	if err == nil {
		sending, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		err = s.send(sending, channel, d)
	}
	switch d.At = now(); {
	case errors.Is(err, errTooLate), fault.NotFound.Has(err):
		d.Status, d.State, err = dropped, nil, nil
	case err != nil:
		d.Status, d.Attempts, d.Error = failing, d.Attempts+1, shown(err, channel)
		err = errors.New(d.Error)
	default:
		d.Status, d.Attempts, d.Error, d.State = sent, d.Attempts+1, "", nil
	}
	return errors.Join(err, s.put(ctx, d))
}

// put goes ahead during a shutdown, or what has just been sent would be sent again.
func (s *Service) put(ctx context.Context, d *store.Delivery) error {
	return s.c.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.PutDelivery(d) })
}

func (s *Service) channelOf(d *store.Delivery) (*catalog.Channel, error) {
	objects, err := s.c.Catalog.Latest(d.Organisation)
	if err != nil {
		return nil, err
	}
	entry := objects.ByRef(catalog.Channels, d.ChannelRef)
	if entry == nil {
		return nil, fault.NotFound.New("the channel has been deleted")
	}
	return entry.Spec.(*catalog.Channel), nil
}

func (s *Service) send(ctx context.Context, channel *catalog.Channel, d *store.Delivery) error {
	if d.Purpose != asking && d.Purpose != reminding {
		return s.sendLink(ctx, channel.Email, d)
	}
	approval, err := s.c.Records.Approval(d.Organisation, d.Subject, records.Approver)
	switch {
	case err != nil:
		return err
	case approval.Status != tool.Open && d.MessageID == "":
		return errTooLate
	case channel.Slack != nil:
		return s.show(ctx, s.slack(d, channel.Slack), d, approval)
	case d.Recipient == "":
		return errors.New("no member may give this approval; check the group's members and their roles")
	}
	objects, err := s.c.Catalog.Snapshot(d.Organisation)
	if err != nil {
		return err
	}
	if asked, err := recipientsOf(s.c.Store.Reader, objects, channel, approval); err != nil || !slices.Contains(asked, d.Recipient) {
		return cmp.Or(err, errTooLate)
	}
	return s.mailApproval(ctx, channel.Email, d, approval)
}

// shown is a failure without the secrets that a server may have said back.
func shown(err error, channel *catalog.Channel) string {
	secrets := meta.SecretValues(cmp.Or(channel, new(catalog.Channel)).Secrets())
	text := redact.Secrets(tool.Result{Content: []byte(err.Error())}, secrets).Content
	return strings.ToValidUTF8(fmt.Sprintf("%.300s", text), "")
}

// Deliveries lists an organisation's messages. Those of links are for admins.
func (s *Service) Deliveries(by *access.Principal, status string, page store.Page) (list store.List[store.Delivery], _ error) {
	objects, err := s.c.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return list, err
	}
	list, err = s.c.Store.Deliveries(by.Organisation, status, by.Can(access.Admin), page)
	for i, d := range list.Items {
		list.Items[i].Channel = objects.NameOf(catalog.Channels, d.ChannelRef, d.Channel)
	}
	return list, err
}
