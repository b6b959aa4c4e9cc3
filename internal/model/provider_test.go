package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
)

func TestProviderCheck(t *testing.T) {
	for provider, want := range map[*model.Provider]string{
		{Type: model.OpenAI}:     "<nil>",
		{}:                       "type: is required",
		{Type: "antropic"}:       `did you mean "anthropic"`,
		{Type: model.Compatible}: "base_url: is required",
		{Type: model.Compatible, BaseURL: "localhost:11434"}:       "base_url: must be a URL",
		{Type: model.Gemini, BaseURL: "https://example.com?key=k"}: "the key goes in api_key",
		{Type: model.OpenAI, APIKey: "k\n"}:                        "api_key",
	} {
		provider.Name = "main"
		if err := provider.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", provider, err, want)
		}
	}
}

func TestTheKeyIsTiedToTheOrigin(t *testing.T) {
	for provider, want := range map[*model.Provider]string{
		{Type: model.OpenAI}: "https://api.openai.com",
		{Type: model.Compatible, BaseURL: "http://llm.example:8000/v1/"}: "http://llm.example:8000",
	} {
		if secret := provider.Secrets()[0]; secret.Destination != want || secret.Optional != (provider.Type == model.Compatible) {
			t.Errorf("got %+v", secret)
		}
	}
}
