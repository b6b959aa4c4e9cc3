// Package webhook posts {type, timestamp, data}, and for a tool {call, user} too, signed per Standard Webhooks.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Compiler returns the compiler of webhook tools.
func Compiler(guard *outbound.Guard) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		hook := definition.Webhook
		target, err := newRequest(guard.Client(organisation), hook.URL)
		var faults fault.Fields
		faults.Nest("webhook.url", err)
		faults.Nest("webhook.secret", CheckSecret(hook.Secret))
		faults.Nest("controls.idempotency_header", outbound.CheckHeader(definition.Controls.IdempotencyHeader))
		if len(faults) > 0 {
			return nil, faults
		}
		e := &executor{target: target, secret: hook.Secret, event: cmp.Or(hook.Event, definition.Name), cache: definition.Controls.Cache}
		if !definition.Safety.IsRead() {
			e.idempotencyHeader = definition.Controls.IdempotencyHeader
		}
		return e, nil
	}
}

// CheckSecret refuses a whsec_ secret whose key cannot be read. Any other text is its own key.
func CheckSecret(secret string) error {
	if _, err := newSigner(secret); err != nil && secret != "" {
		return errors.New("what follows whsec_ must be a key in standard base64")
	}
	return nil
}

func newSigner(secret string) (*standardwebhooks.Webhook, error) {
	if strings.HasPrefix(secret, "whsec_") {
		return standardwebhooks.NewWebhook(secret)
	}
	return standardwebhooks.NewWebhookRaw([]byte(secret))
}

// Post makes one attempt to deliver an event. Give every attempt the same id and time.
func Post(
	ctx context.Context, client *http.Client, url, secret, id, eventType string, at time.Time, data jsonvalue.Raw,
) (tool.Result, *tool.Failure) {
	target, err := newRequest(client, url)
	if err != nil {
		refusal, ok := errors.AsType[*tool.Error](err)
		if !ok {
			refusal = tool.OutboundAddressRefused.Errorf("the URL %v", err)
		}
		return tool.Result{}, &tool.Failure{Code: refusal.Code, Message: refusal.Message, Delivery: tool.Unsent}
	}
	return (&delivery{target: target, secret: secret, id: id, event: eventType, at: at, data: data}).Send(ctx)
}

func newRequest(client *http.Client, address string) (outbound.Request, error) {
	if strings.ContainsAny(address, "{}") {
		return outbound.Request{}, errors.New("cannot hold a placeholder; the arguments travel in the payload's data")
	}
	parsed, err := outbound.ParseURL(address)
	if err != nil {
		return outbound.Request{}, err
	}
	if parsed.User != nil {
		return outbound.Request{}, outbound.ErrUserinfo
	}
	return outbound.Request{
		Client: outbound.WithoutRedirects(client), Method: http.MethodPost, URL: *parsed, Headers: jsonContent, Write: true,
	}, nil
}

var jsonContent = []tool.Header{{Name: "Content-Type", Value: "application/json"}}

type executor struct {
	target            outbound.Request
	secret            string
	event             string
	idempotencyHeader string
	cache             tool.Cache
}

func (*executor) Needs() tool.Needs { return tool.Needs{} }

func (e *executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	d := &delivery{
		target: e.target, secret: e.secret, id: invocation.CallID, event: e.event, at: time.Now(),
		data: jsonvalue.Encode(invocation.Arguments), ofCall: true, user: invocation.Caller.User.Told(e.cache),
	}
	if d.user != nil {
		d.user.Claims = nil // the receiver may be a third party
	}
	d.target.Credential = invocation.Credential
	if e.idempotencyHeader != "" {
		d.target.Headers = slices.Concat(jsonContent, []tool.Header{{Name: e.idempotencyHeader, Value: d.id}})
	}
	return d, nil
}

type delivery struct {
	target outbound.Request
	secret string
	id     string
	event  string
	at     time.Time
	data   jsonvalue.Raw
	// ofCall is true when id is a call's.
	ofCall bool
	user   *tool.User
}

func (d *delivery) payload(id, timestamp string) []byte {
	if !d.ofCall {
		id = ""
	}
	return jsonvalue.Encode(struct {
		Type      string        `json:"type"`
		Timestamp string        `json:"timestamp"`
		Data      jsonvalue.Raw `json:"data"`
		Call      string        `json:"call,omitzero"`
		User      *tool.User    `json:"user,omitzero"`
	}{d.event, timestamp, d.data, id, d.user})
}

func (d *delivery) request(body []byte, id, timestamp, signature string) *outbound.Request {
	request := d.target
	request.Body = body
	request.Headers = slices.Concat(request.Headers, []tool.Header{
		{Name: standardwebhooks.HeaderWebhookID, Value: id},
		{Name: standardwebhooks.HeaderWebhookTimestamp, Value: timestamp},
		{Name: standardwebhooks.HeaderWebhookSignature, Value: signature},
	})
	return &request
}

// Preview leaves out what differs between equal calls, so that it can serve as a cache key.
func (d *delivery) Preview() tool.Preview {
	return d.request(d.payload("[call id]", "[time]"), "[call id]", "[time]", "v1,"+tool.Mask).Preview()
}

func (d *delivery) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	body, now := d.payload(d.id, d.at.UTC().Format(time.RFC3339)), time.Now()
	signature, err := sign(d.secret, d.id, now, body)
	if err != nil {
		return tool.Result{}, &tool.Failure{Code: tool.ToolWithheld, Message: "the webhook has no usable signing secret", Delivery: tool.Unsent}
	}
	return d.request(body, d.id, strconv.FormatInt(now.Unix(), 10), signature).Send(ctx)
}

func sign(secret, id string, at time.Time, body []byte) (string, error) {
	signer, err := newSigner(secret)
	if err != nil {
		return "", err
	}
	return signer.Sign(id, at, body)
}
