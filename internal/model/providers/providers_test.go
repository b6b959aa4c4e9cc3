package providers_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type (
	reply = modeltest.Reply
	call  = model.Call
)

func each(t *testing.T, test func(*testing.T, model.ProviderType)) {
	for _, providerType := range model.ProviderTypes {
		t.Run(string(providerType), func(t *testing.T) {
			t.Parallel()
			test(t, providerType)
		})
	}
}

func guarded(t *testing.T, allow ...string) *http.Client {
	guard, err := outbound.NewGuard(allow, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(guard.Close)
	return guard.Client("default")
}

// conversation stores its history as JSON after each step, as a restart would find it.
type conversation struct {
	*modeltest.Server
	t        *testing.T
	provider *model.Provider
	request  model.Request
	streamed model.Delta
}

func start(t *testing.T, providerType model.ProviderType, replies ...reply) *conversation {
	return join(t, modeltest.Start(t, providerType, modeltest.Sequence(replies...)))
}

func join(t *testing.T, server *modeltest.Server) *conversation {
	return &conversation{Server: server, t: t, provider: server.Provider("main"), request: model.Request{
		Model: "m-1", System: "Be brief.", ParallelCalls: true, Messages: []model.Message{model.TextMessage(model.RoleUser, "Where is it?")},
		Tools: []model.Tool{
			{Name: "find", Description: "Finds.", Schema: jsonvalue.Raw(`{"type":"object","properties":{"id":{"type":"integer"}}}`)},
		},
	}}
}

func (c *conversation) try(ctx context.Context) (model.Response, error) {
	return providers.Open(c.provider, guarded(c.t, c.Address)).Stream(ctx, c.request, func(delta model.Delta) {
		if delta.Retract {
			c.streamed.Text = ""
		}
		c.streamed = model.Delta{Text: c.streamed.Text + delta.Text, Reasoning: c.streamed.Reasoning + delta.Reasoning}
	})
}

// step answers each call with its position, in reverse order and in separate messages.
func (c *conversation) step() model.Response {
	c.t.Helper()
	response, err := c.try(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	history := append(slices.Clone(c.request.Messages), response.Message)
	for i, call := range slices.Backward(response.Message.Calls()) {
		history = append(history, model.ResultMessage(model.Result{CallID: call.ID, Content: fmt.Sprint("result ", i), IsError: i == 1}))
	}
	if response.Stop != model.StopCalls {
		history = append(history, model.TextMessage(model.RoleUser, "Go on."))
	}
	c.request.Messages = nil
	if err := jsonvalue.Load(jsonvalue.Encode(history), &c.request.Messages); err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c *conversation) failure() *model.Error {
	c.t.Helper()
	_, err := c.try(c.t.Context())
	failure, ok := errors.AsType[*model.Error](err)
	if !ok {
		c.t.Fatalf("got %v, want a provider's error", err)
	}
	return failure
}

func (c *conversation) seen() modeltest.Request { return c.Requests()[len(c.Requests())-1] }

var twoCalls = reply{Reasoning: "Look it up.", Text: "Un moment é.", Calls: []call{
	{ID: "call_a", Name: "find", Arguments: `{"id":1234567890123456789}`}, {ID: "call_b", Name: "find", Arguments: `{"id":2}`},
}}

func TestATurnWithParallelCalls(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, twoCalls, reply{Text: "Here."})
		first := c.step()
		if !reflect.DeepEqual(first.Message.Calls(), twoCalls.Calls) || first.Stop != model.StopCalls || first.Usage != modeltest.Usage ||
			first.Message.Text() != twoCalls.Text || first.Message.Reasoning() != twoCalls.Reasoning ||
			c.streamed != (model.Delta{Text: twoCalls.Text, Reasoning: twoCalls.Reasoning}) {
			t.Fatalf("got %s, streamed %+v", jsonvalue.Encode(first), c.streamed)
		}
		if second := c.step(); second.Message.Text() != "Here." || second.Stop != model.StopEnd {
			t.Errorf("got %+v", second)
		}
		c.step()
		seen := c.seen()
		results := seen.Messages[2].Results()
		if len(seen.Messages) != 5 || seen.System != "Be brief." || !reflect.DeepEqual(seen.Messages[1].Calls(), twoCalls.Calls) ||
			results[0].Content != "result 0" || results[1].CallID != "call_b" ||
			results[1].IsError != (providerType == model.Anthropic || providerType == model.Gemini) {
			t.Errorf("sent %s", seen.Body)
		}
		replayed := map[model.ProviderType]string{
			model.OpenAI: `"phase":"commentary"`, model.Anthropic: `"signature"`, model.Gemini: `"thoughtSignature"`, model.Compatible: `"reasoning_content"`,
		}[providerType]
		if body := string(seen.Body); !strings.Contains(body, replayed) || strings.Contains(body, "skip_thought") {
			t.Errorf("opaque data is missing from %s", body)
		}
	})
}

func TestSettings(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, reply{Text: "Short."})
		c.request.MaxTokens, c.request.Temperature, c.request.ParallelCalls, c.request.CacheKey = 50, new(0.5), false, strings.Repeat("k", 200)
		c.step()
		if seen := c.seen(); seen.MaxTokens != 50 || *seen.Temperature != 0.5 ||
			seen.ParallelCalls != (providerType == model.Gemini) || seen.NoMoreTools {
			t.Errorf("sent %s", seen.Body)
		}
		c.request.NoMoreTools, c.request.Reasoning = true, true
		c.step()
		if seen := c.seen(); !seen.NoMoreTools || len(seen.Tools) != 1 || seen.Reasoning != (providerType != model.Compatible) {
			t.Errorf("sent %s", seen.Body)
		}
		c.request.Tools = nil
		c.step()
	})
}

func TestAwkwardSchemasAreAccepted(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, reply{Text: "Fine."})
		for i, schema := range []string{
			`{"properties":{"sku":{"type":"string"},"barcode":{"type":"string"}},"anyOf":[{"required":["sku"]},{"required":["barcode"]}]}`,
			`{"type":"object","additionalProperties":false,"properties":{"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}},
				"$defs":{"line":{"additionalProperties":false,"properties":{"n":{"const":1},"more":{"$ref":"#/$defs/line"},"tags":{"type":"array"}}}}}`,
			`{"properties":{"` + strings.Repeat("long",
				18) + `":{"type":"string","maxLength":2147483647},"page[size]":{"maximum":9223372036854775807}}}`,
			``,
		} {
			c.request.Tools = append(c.request.Tools, model.Tool{Name: fmt.Sprint("t", i), Schema: jsonvalue.Raw(schema)})
		}
		if c.step(); len(c.seen().Tools) != 5 || !strings.Contains(string(c.seen().Body), "9223372036854775807") {
			t.Errorf("sent %s", c.seen().Body)
		}
	})
}

func TestAConversationMovesBetweenProvidersAndModels(t *testing.T) {
	each(t, func(t *testing.T, from model.ProviderType) {
		for _, to := range model.ProviderTypes {
			before, after := start(t, from, twoCalls), start(t, to, twoCalls)
			before.step()
			after.request.Messages = before.request.Messages
			if got := after.step().Message.Calls(); got[0].ID == "call_a" || after.seen().Messages[1].Reasoning() != "" {
				t.Errorf("to %s: got %v after %s", to, got, after.seen().Body)
			}
			before.request.Model = "m-2"
			before.step()
		}
	})
}

func TestThinkingIsKeptOnlyUnderItsOwnPrefix(t *testing.T) {
	c := start(t, model.Anthropic, twoCalls)
	kept := func(want int) {
		t.Helper()
		if c.step(); strings.Count(string(c.seen().Body), `"signature"`) != want {
			t.Fatalf("want %d thinking blocks in %s", want, c.seen().Body)
		}
	}
	kept(0)
	kept(1)
	c.request.NoMoreTools = true
	kept(2)
	c.request.Messages[5].Parts[0].Result.Content = "shortened"
	kept(2)
	kept(3)
	c.request.Tools = append(c.request.Tools, model.Tool{Name: "another"})
	kept(0)
	kept(1)
	if marks := strings.Count(string(c.seen().Body), "cache_control"); marks != 4 {
		t.Errorf("%d cache marks", marks)
	}
}

func TestASignatureThatIsRefusedIsDropped(t *testing.T) {
	c := start(t, model.Gemini, twoCalls)
	c.step()
	c.request.Messages[1].Parts[2].Opaque = `{"signature":"c3RhbGU="}`
	if c.step(); len(c.Rejections()) != 1 {
		t.Error("the stand-in honoured a stale signature")
	}
}

func TestEveryCutOfAHistoryIsSentPaired(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, twoCalls, twoCalls, reply{Text: "Done."})
		c.step()
		c.step()
		whole, hello := c.request.Messages, []model.Message{model.TextMessage(model.RoleUser, "Hello?")}
		for from := range whole {
			for to := from; to <= len(whole); to++ {
				c.request.Messages = slices.Concat(hello, whole[from:to], hello)
				c.step()
			}
		}
	})
}

func TestMalformedCallsLeaveTheConversationUsable(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, reply{Calls: []call{{ID: "a.b:0", Name: "no such.tool", Arguments: `{"id": 1`}}}, reply{Text: "Sorry."})
		first := c.step().Message
		if providerType == model.Gemini && first.Text() != "Sorry." || providerType != model.Gemini && first.Calls()[0].Arguments != `{"id": 1` {
			t.Errorf("got %s", jsonvalue.Encode(first))
		}
		c.step()
	})
}

func TestCompatibleDepartures(t *testing.T) {
	sets := [][]modeltest.Departure{modeltest.Departures, {modeltest.NoIDs, modeltest.ZeroIndex, modeltest.WholeCalls}}
	for _, departure := range modeltest.Departures {
		sets = append(sets, []modeltest.Departure{departure})
	}
	for _, set := range sets {
		c := join(t, modeltest.Start(t, model.Compatible, modeltest.Sequence(twoCalls, reply{Text: "Here."}), set...))
		got := c.step()
		calls := got.Message.Calls()
		if len(calls) != 2 || calls[0].Arguments != twoCalls.Calls[0].Arguments ||
			calls[1].Arguments != `{"id":2}` || calls[0].ID == calls[1].ID ||
			got.Stop != model.StopCalls || c.streamed.Reasoning != twoCalls.Reasoning {
			t.Errorf("%v: got %s", set, jsonvalue.Encode(got))
		}
		c.step()
	}
}

func TestFailures(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		busy := reply{Overloaded: true, RetryAfter: time.Millisecond}
		if got := start(t, providerType, busy, reply{StreamError: true}, reply{Text: "At last."}).step(); got.Message.Text() != "At last." {
			t.Errorf("after overload: %+v", got)
		}
		for _, f := range []struct {
			reply    reply
			requests int
			want     func(*model.Error) bool
		}{
			{busy, 4, func(e *model.Error) bool {
				return e.Retryable && strings.HasSuffix(e.Message, ": The service is overloaded.")
			}},
			{reply{Overloaded: true, RetryAfter: time.Hour}, 1, func(e *model.Error) bool { return e.RetryAfter == time.Hour }},
			{reply{SpendLimit: true}, 1, func(e *model.Error) bool { return e.Status == http.StatusTooManyRequests }},
			{reply{ContextOverflow: true}, 1, func(e *model.Error) bool { return e.ContextOverflow && !e.Retryable }},
			{reply{Text: "Half", StreamError: true}, 1, func(e *model.Error) bool { return e.Retryable }},
			{reply{Text: "Half", CutOff: true}, 1, func(e *model.Error) bool { return e.Retryable }},
		} {
			c := start(t, providerType, f.reply)
			if got := c.failure(); !f.want(got) || len(c.Requests()) != f.requests {
				t.Errorf("%+v: got %#v after %d requests", f.reply, got, len(c.Requests()))
			}
		}
		c := start(t, providerType, reply{Status: http.StatusBadRequest, Error: "temperature is not supported"}, reply{Text: "Fine."})
		c.request.Temperature = new(1.0)
		if c.step(); c.seen().Temperature != nil {
			t.Error("a refused temperature was sent again")
		}
		c.provider.APIKey = "wrong-key"
		if got := c.failure(); !got.Auth || strings.Contains(got.Message, "wrong-key") {
			t.Errorf("got %#v", got)
		}
		_, err := providers.Open(c.provider, guarded(t)).Stream(t.Context(), c.request, nil)
		if !strings.Contains(fmt.Sprint(err), "OUTBOUND_ADDRESS_REFUSED") {
			t.Errorf("without an allow entry: %v", err)
		}
	})
}

func TestCancelling(t *testing.T) {
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType, reply{Text: "Hm", Stall: true})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := providers.Open(c.provider, guarded(t, c.Address)).Stream(ctx, c.request, func(model.Delta) { cancel() })
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestNothingComesFromTheEnvironment(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL",
		"GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION",
	} {
		t.Setenv(name, "operators-own")
	}
	for _, providerType := range model.ProviderTypes {
		var departures []modeltest.Departure
		if providerType == model.Compatible {
			departures = append(departures, modeltest.Keyless)
		}
		c := join(t, modeltest.Start(t, providerType, modeltest.Sequence(reply{Text: "Hi."}), departures...))
		if c.step(); strings.Contains(fmt.Sprint(c.seen().Header), "operators-own") {
			t.Errorf("%s was sent %v", providerType, c.seen().Header)
		}
	}
}

func TestEmbeddings(t *testing.T) {
	texts := []string{"", strings.Repeat("é", 50_000)}
	for i := range 200 {
		texts = append(texts, fmt.Sprint("tool number ", i))
	}
	each(t, func(t *testing.T, providerType model.ProviderType) {
		c := start(t, providerType)
		if providers.OpenEmbedder(c.provider, guarded(t)) != nil {
			t.Error("there is an embedder without a model")
		}
		if c.provider.EmbeddingModel = "e-1"; providerType == model.Anthropic {
			if c.provider.Check() == nil {
				t.Error("Anthropic was accepted for embeddings")
			}
			return
		}
		vectors, err := providers.OpenEmbedder(c.provider, guarded(t, c.Address)).Embed(t.Context(), texts)
		if err != nil || len(vectors) != len(texts) || len(c.Embedded()) != 3 || !slices.Equal(vectors[150], modeltest.Vector(texts[150])) {
			t.Errorf("got %d vectors in %d batches, %v", len(vectors), len(c.Embedded()), err)
		}
		c.provider.EmbeddingModel = modeltest.MissingModel
		if _, err := providers.OpenEmbedder(c.provider, guarded(t, c.Address)).Embed(t.Context(), texts); !strings.Contains(fmt.Sprint(err),
			"does not exist") {
			t.Errorf("got %v", err)
		}
	})
}
