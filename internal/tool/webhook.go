package tool

import "github.com/toolcrib/toolcrib/internal/util/meta"

// Webhook is where a webhook tool posts its arguments.
type Webhook struct {
	URL    string `json:"url"`
	Event  string `json:"event,omitzero" doc:"The payload's type; the tool's name unless set."`
	Secret string `json:"secret,omitzero" doc:"Write-only."`
}

func (*Webhook) check(*Definition) error { return nil }

func (w *Webhook) address() (field, url string) { return "webhook.url", w.URL }

func (w *Webhook) secrets() []meta.Secret {
	origin := Origin(w.URL)
	return []meta.Secret{{Path: "webhook.secret", Value: &w.Secret, Destination: origin}, meta.InHookURL("webhook.url", origin, &w.URL)}
}

func (*Webhook) references() []meta.Reference { return nil }
func (*Webhook) defaults() defaults           { return defaults{safety: WriteSafe} }
func (*Webhook) traits() Traits               { return Traits{} }
