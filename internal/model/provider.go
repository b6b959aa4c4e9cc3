package model

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// ProviderType names a wire format.
type ProviderType string

// The provider types.
const (
	OpenAI     ProviderType = "openai"
	Anthropic  ProviderType = "anthropic"
	Gemini     ProviderType = "gemini"
	Compatible ProviderType = "openai_compatible"
)

// ProviderTypes lists every provider type.
var ProviderTypes = []ProviderType{OpenAI, Anthropic, Gemini, Compatible}

var traits = map[ProviderType]struct {
	address, format string
	maxTools        int
}{
	OpenAI:     {"https://api.openai.com/v1", toolformat.OpenAIResponses, 0},
	Anthropic:  {"https://api.anthropic.com", toolformat.Anthropic, 0},
	Gemini:     {"https://generativelanguage.googleapis.com", toolformat.Gemini, 512},
	Compatible: {"", toolformat.OpenAI, 128},
}

// Provider is an organisation's account with a model service.
type Provider struct {
	meta.Meta
	Type           ProviderType `json:"type" enum:"openai,anthropic,gemini,openai_compatible"`
	BaseURL        string       `json:"base_url,omitzero" doc:"Required for openai_compatible; otherwise the vendor's own unless set."`
	APIKey         string       `json:"api_key,omitzero" doc:"Write-only. Optional for openai_compatible."`
	EmbeddingModel string       `json:"embedding_model,omitzero" doc:"Makes this an embedding provider."`
}

// Address is the base URL in effect.
func (p *Provider) Address() string {
	return strings.TrimRight(cmp.Or(p.BaseURL, traits[p.Type].address), "/")
}

// Format is the [toolformat] in which the provider is sent tools.
func (p *Provider) Format() string { return traits[p.Type].format }

// MaxTools is the most tools that one request may list, or 0 when no limit is known.
func (p *Provider) MaxTools() int { return traits[p.Type].maxTools }

// Secrets implements [meta.Spec].
func (p *Provider) Secrets() []meta.Secret {
	return []meta.Secret{{Path: "api_key", Value: &p.APIKey, Destination: tool.Origin(p.Address()), Optional: p.Type == Compatible}}
}

// Addresses lists where requests go, unless that is the vendor's own address.
func (p *Provider) Addresses() map[string]string {
	if p.BaseURL == "" {
		return nil
	}
	return map[string]string{"base_url": p.BaseURL}
}

// Check implements [meta.Spec]. The address is for the outbound guard to judge.
func (p *Provider) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(p.Name))
	if p.Type == "" {
		faults.Add("type", "is required: openai, anthropic, gemini or openai_compatible")
	}
	faults.Nest("type", fault.OneOf(p.Type, ProviderTypes...))
	switch base, err := url.Parse(p.BaseURL); {
	case p.BaseURL == "" && p.Type == Compatible:
		faults.Add("base_url", "is required for type %s, such as http://localhost:11434/v1", p.Type)
	case p.BaseURL == "":
	case err != nil || base.Host == "":
		faults.Add("base_url", "must be a URL that starts with http:// or https://")
	case base.User != nil || strings.ContainsAny(p.BaseURL, "?#"):
		faults.Add("base_url", "cannot hold a user name, a query or a fragment; the key goes in api_key")
	}
	if strings.ContainsFunc(p.APIKey, unicode.IsControl) {
		faults.Add("api_key", "contains a line break or another control character")
	}
	if p.Type == Anthropic && p.EmbeddingModel != "" {
		faults.Add("embedding_model", "Anthropic has no embeddings; add another provider for them")
	}
	return faults.Err()
}
