package sdkcheck

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// The conversation that each test has twice: through the adapter, and through the SDK.
const (
	system   = "Be brief."
	question = "Where is it?"
	result   = "In the van."
)

var (
	properties = map[string]any{"id": map[string]any{"type": "integer"}}
	schema     = map[string]any{"type": "object", "properties": properties}
	asks       = modeltest.Reply{
		Reasoning: "Look it up.", Text: "One moment.", Calls: []model.Call{{ID: "call_a", Name: "find", Arguments: `{"id":7}`}},
	}
)

type request struct {
	address string
	header  http.Header
	body    any
}

// recorder keeps the latest request.
type recorder struct{ request }

func (r *recorder) RoundTrip(sent *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(sent.Body)
	if err != nil {
		return nil, err
	}
	r.request = request{address: sent.URL.String(), header: sent.Header}
	if err := json.Unmarshal(body, &r.body); err != nil {
		return nil, err
	}
	sent = sent.Clone(sent.Context())
	sent.Body = io.NopCloser(bytes.NewReader(body))
	return http.DefaultTransport.RoundTrip(sent)
}

type pair struct {
	*modeltest.Server
	t            *testing.T
	adapter, sdk recorder
}

func start(t *testing.T, providerType model.ProviderType) *pair {
	return &pair{t: t, Server: modeltest.Start(t, providerType, func(r modeltest.Request) modeltest.Reply {
		if len(r.Messages) == 1 {
			return asks
		}
		return modeltest.Reply{Text: "Here."}
	})}
}

func (p *pair) client() *http.Client { return &http.Client{Transport: &p.sdk} }

// converse has the adapter ask, and then answer the call.
func (p *pair) converse() {
	client := providers.Open(p.Provider("p"), &http.Client{Transport: &p.adapter})
	step := model.Request{
		Model: "m", System: system, MaxTokens: 2000, Reasoning: true, ParallelCalls: true,
		Messages: []model.Message{model.TextMessage(model.RoleUser, question)},
		Tools:    []model.Tool{{Name: "find", Description: "Finds.", Schema: jsonvalue.Encode(schema)}},
	}
	first, err := client.Stream(p.t.Context(), step, nil)
	p.check(err)
	step.Messages = append(step.Messages, first.Message, model.ResultMessage(model.Result{CallID: "call_a", Content: result}))
	_, err = client.Stream(p.t.Context(), step, nil)
	p.check(err)
}

func (p *pair) embed() {
	provider := p.Provider("p")
	provider.EmbeddingModel = "e"
	_, err := providers.OpenEmbedder(provider, &http.Client{Transport: &p.adapter}).Embed(p.t.Context(), []string{question})
	p.check(err)
}

func (p *pair) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// read compares what the SDK made of the stand-in's first reply with what the script said.
func (p *pair) read(text, id, name, arguments string, usage ...int64) {
	p.t.Helper()
	got := fmt.Sprint(text, model.Call{ID: id, Name: name, Arguments: arguments}, usage)
	counts := []int{modeltest.Usage.InputTokens, modeltest.Usage.CachedTokens, modeltest.Usage.OutputTokens}
	if want := fmt.Sprint(asks.Text, asks.Calls[0], counts); got != want {
		p.t.Errorf("the SDK read %s, want %s", got, want)
	}
}

// agree compares the latest requests of the two: their addresses, their bodies and these headers.
func (p *pair) agree(headers ...string) {
	p.t.Helper()
	if p.adapter.address != p.sdk.address || !reflect.DeepEqual(p.adapter.body, p.sdk.body) {
		p.t.Errorf("the adapter sent %s %s\nand the SDK %s %s",
			p.adapter.address, jsonvalue.Encode(p.adapter.body), p.sdk.address, jsonvalue.Encode(p.sdk.body))
	}
	for _, name := range append(headers, "Content-Type") {
		if ours, theirs := p.adapter.header.Get(name), p.sdk.header.Get(name); ours == "" || ours != theirs {
			p.t.Errorf("%s is %q, and %q from the SDK", name, ours, theirs)
		}
	}
}
