package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// maxMailedPart is in characters. The page has the rest.
const maxMailedPart = 20_000

// mailApproval sends plain text, with the link first and all that others wrote indented below it.
func (s *Service) mailApproval(ctx context.Context, server *catalog.EmailChannel, d *store.Delivery, approval *tool.Approval) error {
	subject := "Approval needed: " + approval.Tool
	if d.Purpose == reminding {
		subject = "Reminder, approval needed: " + approval.Tool
	}
	var body strings.Builder
	fmt.Fprintf(&body, "%s\n\nSign in to approve or deny:\n%s\n", standing(approval), PageOf(s.c.PublicURL, d.Organisation, approval.ID))
	for _, p := range partsOf(approval) {
		text := fmt.Sprintf("%.*s", maxMailedPart, p.text)
		if text != p.text {
			text += "\n[The page has the rest.]"
		}
		fmt.Fprintf(&body, "\n%s:\n    %s\n", p.heading, strings.ReplaceAll(text, "\n", "\n    "))
	}
	return s.mail(ctx, server, d, subject, body.String())
}

// MailLink has an invitation or a password link sent, if the organisation has an email channel, and notes that in the link.
func (s *Service) MailLink(ctx context.Context, link *access.NewLink) error {
	objects, err := s.c.Catalog.Snapshot(link.Organisation)
	if err != nil {
		return err
	}
	channels := slices.Concat(objects.ChannelsOf(""), objects.List(catalog.Channels))
	i := slices.IndexFunc(channels, func(entry *catalog.Entry) bool { return entry.Spec.(*catalog.Channel).Email != nil })
	if link.Emailed = i >= 0; !link.Emailed {
		return nil
	}
	d := &store.Delivery{
		ID: id.New("delivery"), Organisation: link.Organisation, Purpose: link.Purpose, Subject: link.ID, Recipient: link.Email,
	}
	d.State = s.c.Box.Seal(d.ID, []byte(link.Token))
	return s.c.Store.Write(ctx, func(tx *store.Tx) error { return queue(tx, channels[i], d) })
}

func (s *Service) sendLink(ctx context.Context, server *catalog.EmailChannel, d *store.Delivery) error {
	links, err := s.c.Store.LinksTo(d.Organisation, d.Recipient)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(links, func(link store.Link) bool { return link.ID == d.Subject })
	if i < 0 || server == nil || len(d.State) == 0 {
		return errTooLate
	}
	token, err := s.c.Box.Open(d.ID, d.State)
	if err != nil {
		return err
	}
	subject, opening := "Your new Toolcrib password", "Choose a new password here:"
	if d.Purpose == access.Invitation {
		subject, opening = "You are invited to Toolcrib",
			fmt.Sprintf("Join the organisation %s, with the role %s:", d.Organisation, links[i].Role)
	}
	return s.mail(ctx, server, d, subject,
		fmt.Sprintf("%s\n%s/join#%s\n\nThe link works once, until %s.\n", opening, s.c.PublicURL, token, moment(links[i].ExpiresAt)))
}

func (s *Service) mail(ctx context.Context, server *catalog.EmailChannel, d *store.Delivery, subject, body string) error {
	message, own := mail.NewMsg(mail.WithNoDefaultUserAgent()), s.hostName()
	message.Subject(subject)
	message.SetBodyString(mail.TypeTextPlain, body)
	// The same id each time lets a mailbox drop a message that is sent twice.
	message.SetMessageIDWithValue(d.ID + "@" + own)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	client, err := s.mailClient(ctx, d.Organisation, server, own)
	if err := cmp.Or(err, message.From(server.From), message.To(d.Recipient)); err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, message)
}

func (s *Service) hostName() string {
	if public, err := url.Parse(s.c.PublicURL); err == nil && public.Hostname() != "" {
		return public.Hostname()
	}
	return "localhost"
}

// mailClient insists on TLS, but with a server on this machine. Its connection ends with ctx.
func (s *Service) mailClient(ctx context.Context, organisation string, server *catalog.EmailChannel, own string) (*mail.Client, error) {
	host, port, implicitTLS := server.Server()
	number, _ := strconv.Atoi(port)
	policy, auth := mail.TLSMandatory, mail.SMTPAuthAutoDiscover
	if implicitTLS || host == "localhost" || net.ParseIP(host).IsLoopback() {
		// The library looks for a way to sign in only after a STARTTLS of its own.
		policy, auth = mail.NoTLS, mail.SMTPAuthPlain
	}
	options := []mail.Option{
		mail.WithPort(number), mail.WithHELO(own), mail.WithTLSPolicy(policy), mail.WithTLSConfig(s.c.Guard.TLS(host)),
		mail.WithDialContextFunc(func(dialling context.Context, _, _ string) (net.Conn, error) {
			conn, err := s.c.Guard.Dial(dialling, organisation, net.JoinHostPort(host, port))
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			if implicitTLS {
				return tls.Client(conn, s.c.Guard.TLS(host)), nil
			}
			return conn, nil
		}),
	}
	if server.Username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(server.Username), mail.WithPassword(server.Password))
	}
	return mail.NewClient(host, options...)
}
