package sdkcheck

import (
	"slices"
	"testing"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (p *pair) gemini() *genai.Models {
	client, err := genai.NewClient(p.t.Context(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: modeltest.Key, HTTPClient: p.client(),
		HTTPOptions: genai.HTTPOptions{BaseURL: p.BaseURL, APIVersion: "v1beta"},
	})
	p.check(err)
	return client.Models
}

func TestGemini(t *testing.T) {
	p := start(t, model.Gemini)
	config := &genai.GenerateContentConfig{
		SystemInstruction: &genai.Content{Parts: []*genai.Part{{Text: system}}},
		MaxOutputTokens:   2000, ThinkingConfig: &genai.ThinkingConfig{IncludeThoughts: true},
		Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{
			{Name: "find", Description: "Finds.", ParametersJsonSchema: schema},
		}}},
	}
	contents := genai.Text(question)
	var (
		text  string
		call  *genai.Part
		usage *genai.GenerateContentResponseUsageMetadata
	)
	step := func() {
		for chunk, err := range p.gemini().GenerateContentStream(t.Context(), "m", contents, config) {
			p.check(err)
			if part := chunk.Candidates[0].Content.Parts[0]; part.FunctionCall != nil {
				call = part
			} else if !part.Thought {
				text += part.Text
			}
			usage = chunk.UsageMetadata
		}
	}
	step()
	p.read(text, call.FunctionCall.ID, call.FunctionCall.Name, string(jsonvalue.Encode(call.FunctionCall.Args)),
		int64(usage.PromptTokenCount), int64(usage.CachedContentTokenCount), int64(usage.CandidatesTokenCount+usage.ThoughtsTokenCount))
	answer := &genai.FunctionResponse{ID: call.FunctionCall.ID, Name: "find", Response: map[string]any{"output": result}}
	contents = append(contents, genai.NewContentFromParts([]*genai.Part{{Text: text}, call}, genai.RoleModel),
		genai.NewContentFromParts([]*genai.Part{{FunctionResponse: answer}}, genai.RoleUser))
	step()
	p.converse()
	// The SDK gives the instruction a role, which the API ignores.
	delete(p.sdk.body.(map[string]any)["systemInstruction"].(map[string]any), "role")
	p.agree("X-Goog-Api-Key")
}

func TestGeminiEmbeddings(t *testing.T) {
	p := start(t, model.Gemini)
	reply, err := p.gemini().EmbedContent(t.Context(), "e", genai.Text(question), nil)
	if p.check(err); !slices.Equal(reply.Embeddings[0].Values, modeltest.Vector(question)) {
		t.Errorf("the SDK read %v", reply.Embeddings[0])
	}
	p.embed()
	p.agree("X-Goog-Api-Key")
}
