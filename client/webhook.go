package client

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Webhook is a notification, or a webhook tool's call, which has Call and User too.
type Webhook struct {
	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      json.RawMessage `json:"data"`
	Call      string          `json:"call"`
	User      *User           `json:"user"`
}

// VerifyWebhook reads a request's body if it was signed with the secret in the last five minutes.
func VerifyWebhook(body []byte, header http.Header, secret string) (*Webhook, error) {
	verifier, err := standardwebhooks.NewWebhookRaw([]byte(secret))
	if strings.HasPrefix(secret, "whsec_") {
		verifier, err = standardwebhooks.NewWebhook(secret)
	}
	if err == nil {
		err = verifier.Verify(body, header)
	}
	if err != nil {
		return nil, err
	}
	hook := new(Webhook)
	return hook, json.Unmarshal(body, hook)
}
