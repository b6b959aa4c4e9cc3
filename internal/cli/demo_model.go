package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// demoProviderPrefix tells the demo's providers from those that were added in the dashboard.
const demoProviderPrefix = "demo-"

var vendors = []struct {
	variable string
	provider model.ProviderType
	model    string
}{
	{"OPENAI_API_KEY", model.OpenAI, "gpt-5.4-mini"},
	{"ANTHROPIC_API_KEY", model.Anthropic, "claude-sonnet-5-5"},
	{"GEMINI_API_KEY", model.Gemini, "gemini-3.8-flash"},
	{"GOOGLE_API_KEY", model.Gemini, "gemini-3.8-flash"},
}

// modelOffer is a model that the flags or the environment make available.
type modelOffer struct {
	Provider model.Provider
	Model    string
	// address is the host and port of --model-url.
	address string
}

func newOffer(providerType model.ProviderType, key, name string) *modelOffer {
	return &modelOffer{Model: name, Provider: model.Provider{
		Meta: meta.Meta{Name: demoProviderPrefix + string(providerType)}, Type: providerType, APIKey: strings.TrimSpace(key),
	}}
}

// findModel returns nil when there is none.
func findModel(ctx context.Context, address, name string) (*modelOffer, error) {
	if address != "" {
		return compatibleModel(ctx, strings.TrimRight(address, "/"), name)
	}
	for _, vendor := range vendors {
		if key := os.Getenv(vendor.variable); key != "" {
			return newOffer(vendor.provider, key, cmp.Or(name, vendor.model)), nil
		}
	}
	if name != "" {
		return nil, errors.New("--model needs --model-url, OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY")
	}
	return nil, nil
}

// compatibleModel takes its own key, so that a vendor's never goes to another host.
func compatibleModel(ctx context.Context, address, name string) (*modelOffer, error) {
	parsed, err := parseBaseURL("--model-url", address)
	if err != nil {
		return nil, err
	}
	offer := newOffer(model.Compatible, os.Getenv("TOOLCRIB_MODEL_KEY"), name)
	offer.Provider.BaseURL = address
	offer.address = net.JoinHostPort(parsed.Hostname(), outbound.PortOf(parsed))
	if name == "" {
		if offer.Model, err = firstModel(ctx, &offer.Provider); err != nil {
			return nil, fmt.Errorf("list the models at --model-url, which usually ends in /v1: %w; or name one with --model", err)
		}
	}
	return offer, nil
}

func firstModel(ctx context.Context, provider *model.Provider) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, provider.BaseURL+"/models", nil)
	if err != nil {
		return "", err
	}
	if provider.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+provider.APIKey)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return "", err
	}
	list, err := decode[struct {
		Data []struct {
			ID string `json:"id"`
		} `json:"data"`
	}](response)
	if err != nil || len(list.Data) == 0 {
		return "", fmt.Errorf("it answered %s, with no models", response.Status)
	}
	return list.Data[0].ID, nil
}

// applyModel gives the agent the offered model, unless a person has chosen one since it was offered,
// or it is only a key that happens to be in the environment.
func (d *demo) applyModel(ctx context.Context) error {
	agent, err := d.agent(ctx)
	if err != nil || d.offer == nil {
		return err
	}
	offered := digest(jsonvalue.Encode(d.offer))
	if agent.Model != nil && (offered == d.state.AppliedModel ||
		d.offer.address == "" && !strings.HasPrefix(agent.Model.Provider, demoProviderPrefix)) {
		return nil
	}
	agent.Model, d.state.AppliedModel = &catalog.Model{Provider: d.offer.Provider.Name, Name: d.offer.Model}, offered
	_, err = post[rest.Applied](ctx, d.admin, "/apply", catalog.Document{
		Providers: []model.Provider{d.offer.Provider}, Agents: []catalog.AgentSpec{agent},
	})
	return err
}
