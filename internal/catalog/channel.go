package catalog

import (
	"cmp"
	"net"
	"net/mail"
	"net/url"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Channel is where staff are told of their approvals.
type Channel struct {
	meta.Meta
	Group string        `json:"group,omitzero" doc:"Whose approvals it gets. Without one it gets those that no group's channel does."`
	Slack *SlackChannel `json:"slack,omitzero"`
	Email *EmailChannel `json:"email,omitzero"`
}

// SlackChannel is a Slack app, and where it posts.
type SlackChannel struct {
	Token         string `json:"token,omitzero" doc:"The bot's token. Write-only."`
	SigningSecret string `json:"signing_secret,omitzero" doc:"Write-only."`
	Channel       string `json:"channel" doc:"Its id, such as C0123456789."`
	APIURL        string `json:"api_url,omitzero" doc:"https://slack.com/api unless set."`
}

// API is where its methods are.
func (s *SlackChannel) API() string { return cmp.Or(s.APIURL, "https://slack.com/api") }

// EmailChannel is a mail server.
type EmailChannel struct {
	SMTPURL  string `json:"smtp_url" doc:"smtps://HOST for TLS on port 465, or smtp://HOST for STARTTLS on 587. Either can name a port."`
	Username string `json:"username,omitzero"`
	Password string `json:"password,omitzero" doc:"Write-only."`
	From     string `json:"from"`
}

var smtpPorts = map[string]string{"smtp": "587", "smtps": "465"}

// Server is the host and the port, and whether TLS comes before the first word. The host is empty if the URL is not one.
func (e *EmailChannel) Server() (host, port string, implicitTLS bool) {
	u, err := url.Parse(e.SMTPURL)
	if err != nil || smtpPorts[u.Scheme] == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return "", "", false
	}
	return u.Hostname(), cmp.Or(u.Port(), smtpPorts[u.Scheme]), u.Scheme == "smtps"
}

// Secrets implements [meta.Spec].
func (c *Channel) Secrets() (secrets []meta.Secret) {
	if c.Slack != nil {
		origin := tool.Origin(c.Slack.API())
		secrets = append(secrets, meta.Secret{Path: "slack.token", Value: &c.Slack.Token, Destination: origin},
			meta.Secret{Path: "slack.signing_secret", Value: &c.Slack.SigningSecret, Destination: origin})
	}
	if c.Email != nil && (c.Email.Username != "" || c.Email.Password != "") {
		secrets = append(secrets, meta.Secret{Path: "email.password", Value: &c.Email.Password, Destination: tool.Origin(c.Email.SMTPURL)})
	}
	return secrets
}

// Addresses lists where requests go. The guard judges a host and a port, whatever the protocol.
func (c *Channel) Addresses() map[string]string {
	if c.Slack != nil {
		return map[string]string{"slack.api_url": c.Slack.API()}
	}
	host, port, _ := c.Email.Server()
	return map[string]string{"email.smtp_url": "http://" + net.JoinHostPort(host, port)}
}

// Check implements [meta.Spec].
func (c *Channel) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(c.Name))
	switch {
	case (c.Slack == nil) == (c.Email == nil):
		faults.Add("", "needs either slack or email")
	case c.Email != nil:
		faults.Nest("email", c.Email.check())
	case c.Slack.Channel == "":
		faults.Add("slack.channel", "is required: the channel's id, such as C0123456789")
	}
	return faults.Err()
}

func (e *EmailChannel) check() error {
	var faults fault.Fields
	if host, _, _ := e.Server(); host == "" {
		faults.Add("smtp_url", "must be smtps://HOST or smtp://HOST, with any port; the username and password have fields of their own")
	}
	if _, err := mail.ParseAddress(e.From); err != nil {
		faults.Add("from", "must be an email address, with or without a name")
	}
	if e.Password != "" && e.Username == "" {
		faults.Add("username", "is required beside a password")
	}
	return faults.Err()
}

// ChannelsOf lists the channels that get the approvals of a group, or those of no group if the ref is empty.
func (s *Snapshot) ChannelsOf(group meta.Ref) []*Entry {
	byGroup := map[string][]*Entry{}
	for _, entry := range s.List(Channels) {
		name := entry.Spec.(*Channel).Group
		byGroup[name] = append(byGroup[name], entry)
	}
	if own := byGroup[s.NameOf(Groups, group, "")]; len(own) > 0 {
		return own
	}
	return byGroup[""]
}
