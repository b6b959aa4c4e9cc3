package notify

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxSkew is Slack's own advice against a request that is played again.
const maxSkew = 5 * time.Minute

// click is what Slack sends when someone presses a button.
type click struct {
	User struct {
		ID string `json:"id"`
	} `json:"user"`
	Actions []struct {
		ID string `json:"action_id"`
		// Value is the id of the message's delivery.
		Value string `json:"value"`
	} `json:"actions"`
}

type slackUser struct {
	Team    string `json:"team_id"`
	Deleted bool   `json:"deleted"`
	Bot     bool   `json:"is_bot"`
	Profile struct {
		Email string `json:"email"`
	} `json:"profile"`
	Grid struct {
		Enterprise string `json:"enterprise_id"`
	} `json:"enterprise_user"`
}

// Decide gives a member's answer, approve or deny, to an approval.
type Decide func(by *access.Principal, approvalID, answer string) error

var errNotSlack = fault.Unauthenticated.New("this is not signed by Slack for one of Toolcrib's messages, or is over five minutes old")

// HearSlack acts on a press of a button. Whoever may not decide is told so in Slack, and that is no error.
func (s *Service) HearSlack(ctx context.Context, header http.Header, body []byte, decide Decide) error {
	var c click
	form, err := url.ParseQuery(string(body))
	if err != nil || jsonvalue.Load([]byte(form.Get("payload")), &c) != nil || len(c.Actions) != 1 ||
		tool.CheckLabel(c.Actions[0].Value) != nil {
		return errNotSlack
	}
	// Nothing in the request is believed yet: the message only says whose secret must have signed it.
	var channel *catalog.Channel
	d, err := s.c.Store.Delivery(c.Actions[0].Value)
	if err == nil {
		channel, err = s.channelOf(d)
	}
	if fault.NotFound.Has(err) || err == nil && (channel.Slack == nil || !signed(channel.Slack.SigningSecret, header, body)) {
		return errNotSlack
	} else if err != nil || c.Actions[0].ID == "open" {
		return err
	}
	// Slack hangs up after three seconds, and the answer must count all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	sl := s.slack(d, channel.Slack)
	by, err := s.memberIn(ctx, sl, d.Organisation, c.User.ID)
	if err == nil {
		err = decide(by, d.Subject, c.Actions[0].ID)
	}
	if err == nil {
		return nil
	}
	why := "it could not be checked just now, so try again or open it in Toolcrib"
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		why = refusal.Message
	} else {
		slog.Warn("an answer in Slack could not be taken", "organisation", d.Organisation, "error", shown(err, channel))
	}
	refusal := say(d.Recipient, "Your answer did not count: "+why+".")
	refusal.Set("user", c.User.ID)
	if _, err := sl.call(ctx, "chat.postEphemeral", refusal); err != nil {
		return errors.New(shown(err, channel))
	}
	return nil
}

func signed(secret string, header http.Header, body []byte) bool {
	stamp := header.Get("X-Slack-Request-Timestamp")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	return err == nil && time.Since(time.Unix(seconds, 0)).Abs() <= maxSkew &&
		hmac.Equal(fmt.Appendf(nil, "v0=%x", mac.Sum(nil)), []byte(header.Get("X-Slack-Signature")))
}

// memberIn goes by the email address in Slack. In a shared channel, another workspace's word on one is not taken.
func (s *Service) memberIn(ctx context.Context, sl slack, organisation, userID string) (*access.Principal, error) {
	app, appErr := sl.call(ctx, "auth.test", nil)
	found, err := sl.call(ctx, "users.info", url.Values{"user": {userID}})
	var user slackUser
	if err := cmp.Or(appErr, err, jsonvalue.Load(found.User, &user)); err != nil {
		return nil, err
	}
	if user.Deleted || user.Bot || user.Team != app.Team && (app.Enterprise == "" || user.Grid.Enterprise != app.Enterprise) {
		return nil, fault.Forbidden.New("you are not of this workspace")
	}
	objects, objectsErr := s.c.Catalog.Snapshot(organisation)
	members, err := s.c.Store.Members(organisation)
	if err := cmp.Or(objectsErr, err); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(members, func(m store.Member) bool { return m.Email == catalog.NormalEmail(user.Profile.Email) })
	switch {
	case user.Profile.Email == "":
		return nil, fault.Forbidden.New("Slack gives no email address for you; the app needs the scope users:read.email")
	case i < 0:
		return nil, fault.Forbidden.New("no member of Toolcrib has your email address, %s", user.Profile.Email)
	}
	by := access.PrincipalOf(objects, members[i])
	if !by.Can(access.Approve, access.ApproveGroup) {
		return nil, fault.Forbidden.New("your role in Toolcrib, %s, does not approve", members[i].Role)
	}
	return by, nil
}
