package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// slack calls the five methods that are needed. A library for all of Slack's would outweigh the rest of this package.
type slack struct {
	*catalog.SlackChannel
	client *http.Client
}

func (s *Service) slack(d *store.Delivery, channel *catalog.SlackChannel) slack {
	return slack{channel, outbound.WithoutRedirects(s.c.Guard.Client(d.Organisation))}
}

// slackReply has what is read of any method's.
type slackReply struct {
	OK         bool   `json:"ok"`
	Error      string `json:"error"`
	Channel    string `json:"channel"`
	TS         string `json:"ts"`
	Team       string `json:"team_id"`
	Enterprise string `json:"enterprise_id"`
	// User is an object from users.info, and a name from auth.test.
	User jsonvalue.Raw `json:"user"`
}

func (sl slack) call(ctx context.Context, method string, form url.Values) (reply slackReply, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(sl.API(), "/")+"/"+method,
		strings.NewReader(form.Encode()))
	if err != nil {
		return reply, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+sl.Token)
	result, failure := outbound.Exchange(sl.client, request, false)
	switch {
	case failure != nil:
		return reply, errors.New(failure.Message)
	case jsonvalue.Load(result.Content, &reply) != nil || !reply.OK:
		return reply, fmt.Errorf("%s was refused: %s", method, reply.Error)
	}
	return reply, nil
}

// say is a message that Slack is to take as it is.
func say(channel, text string) url.Values {
	return url.Values{
		"channel": {channel}, "text": {slackEscapes.Replace(text)},
		"mrkdwn": {"false"}, "parse": {"none"}, "unfurl_links": {"false"}, "unfurl_media": {"false"},
	}
}

// show posts an approval, and then edits the message until it says what the approval does: answers can come at any moment.
func (s *Service) show(ctx context.Context, sl slack, d *store.Delivery, approval *tool.Approval) error {
	if d.Purpose == reminding {
		return s.remindInSlack(ctx, sl, d, approval)
	}
	for {
		form, method := say(sl.Channel, approval.Tool+": "+standing(approval)), "chat.postMessage"
		if d.MessageID != "" {
			form["channel"], form["ts"], method = []string{d.Recipient}, []string{d.MessageID}, "chat.update"
		}
		form.Set("blocks", string(jsonvalue.Encode(s.blocksOf(d, approval))))
		reply, err := sl.call(ctx, method, form)
		if err == nil && d.MessageID == "" {
			d.Recipient, d.MessageID = reply.Channel, reply.TS
			err = s.put(ctx, d)
		}
		if err != nil {
			return err
		}
		said := standing(approval)
		if approval, err = s.c.Records.Approval(d.Organisation, d.Subject, records.Approver); err != nil || standing(approval) == said {
			return err
		}
	}
}

func (s *Service) remindInSlack(ctx context.Context, sl slack, d *store.Delivery, approval *tool.Approval) error {
	earlier, err := s.c.Store.DeliveriesOf(approval.ID)
	if err != nil {
		return err
	}
	form := say(sl.Channel, fmt.Sprintf("Reminder: %s still waits. %s", approval.Tool, standing(approval)))
	if i := slices.IndexFunc(earlier, func(e store.Delivery) bool { return e.ChannelRef == d.ChannelRef && e.MessageID != "" }); i >= 0 {
		form["channel"], form["thread_ts"], form["reply_broadcast"] = []string{earlier[i].Recipient}, []string{earlier[i].MessageID},
			[]string{"true"}
	}
	_, err = sl.call(ctx, "chat.postMessage", form)
	return err
}

// block is one of Block Kit's blocks, or a button.
type block struct {
	Type     string     `json:"type"`
	Text     *plainText `json:"text,omitzero"`
	Elements []block    `json:"elements,omitempty"`
	Action   string     `json:"action_id,omitzero"`
	Value    string     `json:"value,omitzero"`
	Style    string     `json:"style,omitzero"`
	URL      string     `json:"url,omitzero"`
}

// plainText is the only kind that is sent, as Slack finds no mention, link or format in it.
type plainText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func plain(text string) *plainText { return &plainText{Type: "plain_text", Text: text} }

// Slack takes 3,000 characters in a section, and 50 blocks in a message.
const (
	maxSection  = 2900
	maxSections = 4
)

// sectionsOf also reports whether all of a text fitted.
func sectionsOf(text string) (sections []block, whole bool) {
	var piece strings.Builder
	for _, character := range text {
		if piece.Len() >= maxSection {
			if sections = append(sections, block{Type: "section", Text: plain(piece.String())}); len(sections) == maxSections {
				return sections, false
			}
			piece.Reset()
		}
		piece.WriteString(slackEscapes.Replace(string(character)))
	}
	return append(sections, block{Type: "section", Text: plain(piece.String())}), true
}

// blocksOf offers no Approve for what it cannot show whole.
func (s *Service) blocksOf(d *store.Delivery, approval *tool.Approval) []block {
	blocks, showsAll := []block{{Type: "header", Text: plain("Approval of " + approval.Tool)}}, true
	for _, p := range partsOf(approval) {
		sections, whole := sectionsOf(p.heading + ":\n" + p.text)
		blocks, showsAll = append(blocks, sections...), showsAll && whole
	}
	status := standing(approval)
	buttons := []block{
		{Type: "button", Text: plain("Approve"), Action: "approve", Value: d.ID, Style: "primary"},
		{Type: "button", Text: plain("Deny"), Action: "deny", Value: d.ID, Style: "danger"},
		{Type: "button", Text: plain("Open in Toolcrib"), Action: "open", Value: d.ID, URL: PageOf(s.c.PublicURL, d.Organisation, approval.ID)},
	}
	if approval.Status != tool.Open {
		buttons = buttons[2:]
	} else if !showsAll {
		buttons, status = buttons[1:], status+" It is too long to show here, so open it to approve."
	}
	footer, _ := sectionsOf(status)
	return slices.Concat(blocks, []block{{Type: "divider"}}, footer, []block{{Type: "actions", Elements: buttons}})
}
