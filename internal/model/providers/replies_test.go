package providers_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// verbatim is a server whose answers are written out by the test. It also returns what it has been sent.
func verbatim(t *testing.T, providerType model.ProviderType, answer func(body string) (int, string)) (*conversation, func() []string) {
	var (
		mu     sync.Mutex
		bodies []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		bodies = append(bodies, string(body))
		status, text := answer(string(body))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(server.Close)
	c := start(t, providerType)
	c.Address, c.provider.BaseURL = server.Listener.Addr().String(), server.URL
	return c, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(bodies)
	}
}

func always(stream string) func(string) (int, string) {
	return func(string) (int, string) { return http.StatusOK, stream }
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func says(text string) string { return delta(`"content":` + string(jsonvalue.Encode(text))) }

func calls(id string) string {
	return delta(`"tool_calls":[{"index":0,"id":"` + id + `","function":{"name":"find","arguments":""}}]`)
}

func ends(reason string) string { return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` }

func TestAnUnfinishedReplyIsAnError(t *testing.T) {
	half, named := says("Your refund is 1"), calls("c1")
	block := `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c1","name":"find","input":{}}}`
	stopped := func(reason string) string {
		return events(block, `{"type":"message_delta","delta":{"stop_reason":`+reason+`}}`, `{"type":"message_stop"}`)
	}
	item := `{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c1","name":"find","arguments":""}}`
	added := `{"type":"response.output_item.added"}`
	filtered := `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`
	candidate := func(reason string) string {
		return events(`{"candidates":[{"content":{"parts":[{"text":"So"},{"functionCall":{"name":"find"}}]},"finishReason":"` + reason + `"}]}`)
	}
	for i, c := range []struct {
		providerType model.ProviderType
		stream, want string
	}{
		{model.Compatible, events(half), "ended before it was complete"},
		{model.Compatible, events(half, named, "[DONE]"), "ended before it was complete"},
		{model.Compatible, events(half, named, ends("error")), "broken off (error)"},
		{model.Compatible, events(half, ends("abort")), "broken off (abort)"},
		{model.Compatible, events(named, ends("content_filter")), model.Refusal},
		{model.Compatible, events(delta(`"refusal":"I cannot."`), ends("stop")), model.Refusal + " (I cannot.)"},
		{model.Compatible, events(half, ends("length")), "raise model.max_tokens"},
		{model.Compatible, events(named, ends("length")), "raise model.max_tokens"},
		{model.Compatible, events(half, ends("tool_calls")), "none arrived"},
		{model.Compatible, events(says("<think>Hm"), ends("stop")), "no answer"},
		{model.Compatible, events(half, `{"choices":[{"error":{"message":"Gone"},"finish_reason":"stop"}]}`), "Gone"},
		{model.Compatible, `{"error":{"message":"No such model"}}`, "No such model"},
		{model.Compatible, `<html>`, "base_url"},
		{model.Compatible, events(says(`Sure. <tool_call>{"name":"find"}</tool_call>`), ends("stop")), "--tool-call-parser"},
		{model.Compatible, events(says(`{"name": "find", `), says(`"parameters": {}}`), ends("stop")), "--jinja"},
		{model.Anthropic, stopped(`"refusal"`), model.Refusal},
		{model.Anthropic, stopped(`"max_tokens"`), "too long"},
		{model.Anthropic, stopped(`null`), "ended before it was complete"},
		{model.OpenAI, events(added, item, filtered), model.Refusal},
		{model.OpenAI, events(added, item, `{"type":"response.completed","response":{"status":"cancelled"}}`), "broken off (cancelled)"},
		{model.OpenAI, events(added, item, added, `{"type":"response.completed"}`), "ended before it was complete"},
		{model.Gemini, candidate("SAFETY"), model.Refusal},
		{model.Gemini, candidate("OTHER"), "broken off (OTHER)"},
		{model.Gemini, candidate("CONTINUATION"), "too long"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			talk, _ := verbatim(t, c.providerType, always(c.stream))
			if got := talk.failure(); !strings.Contains(got.Message, c.want) || strings.HasPrefix(talk.streamed.Text, "{") {
				t.Errorf("got %q after showing %q, want %q", got.Message, talk.streamed.Text, c.want)
			}
		})
	}
}

func TestReasoningInTagsIsNoPartOfTheReplyHoweverItIsCut(t *testing.T) {
	for written, want := range map[string]model.Delta{
		"<think>a < b</think>\n\nYes.":         {Text: "Yes.", Reasoning: "a < b"},
		"\n<think>a</think><think>b</think>{}": {Text: "{}", Reasoning: "ab"},
		"[THINK]a[/THINK]Yes.":                 {Text: "Yes.", Reasoning: "a"},
		"Hm.\n</think>\n\nYes.":                {Text: "Yes.", Reasoning: "Hm.\n"},
		"Write <think>\n</think>\nor <":        {Text: "Write <think>\n</think>\nor <"},
		"Use `<tool_call>` to find.":           {Text: "Use `<tool_call>` to find."},
		`{"name":"Ada","parameters":1}`:        {Text: `{"name":"Ada","parameters":1}`},
	} {
		for size := 1; size <= len(written); size++ {
			var chunks []string
			for piece := range slices.Chunk([]byte(written), size) {
				chunks = append(chunks, says(string(piece)))
			}
			c, _ := verbatim(t, model.Compatible, always(events(append(chunks, ends("stop"))...)))
			if got := c.step().Message; got.Text() != want.Text || got.Reasoning() != want.Reasoning || c.streamed != want {
				t.Fatalf("%q in pieces of %d: got %s, streamed %+v", written, size, jsonvalue.Encode(got), c.streamed)
			}
		}
	}
}

func TestARefusedSettingIsRewordedOrLeftOut(t *testing.T) {
	anthropicAnswer := events(`{"type":"content_block_start","content_block":{"type":"text","text":"Hi"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)
	for _, c := range []struct {
		providerType model.ProviderType
		reasoning    bool
		// refusals maps what a body may not hold to the server's words.
		refusals map[string]string
		want     string
	}{
		{model.Anthropic, false, map[string]string{`temperature`: "temperature: Extra inputs are not permitted"}, `"max_tokens":4000`},
		{model.Anthropic, true, nil, `"display":"summarized"`},
		{model.Anthropic, true, map[string]string{`adaptive`: "adaptive thinking is not supported on this model"}, `"budget_tokens":2000`},
		{model.Anthropic, true, map[string]string{`"thinking"`: "This model does not support thinking."}, `"temperature"`},
		{model.Compatible, false, map[string]string{
			`"max_tokens"`: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
			`temperature`:  "Unsupported value: 'temperature' does not support 0.5 with this model.",
		}, `"max_completion_tokens":4000`},
		{model.Compatible, false, map[string]string{
			`stream_options`:                    "body.stream_options: Extra inputs are not permitted",
			`id":"(\w{0,8}|\w{10,}|\w*_\w*)"`:   "Tool call id was call_a but must be a-z, A-Z, 0-9, with a length of 9.",
			`"role":"tool"[^{]*\{[^{]*"user"\}`: "Unexpected role 'user' after role 'tool'",
		}, `"role":"user"}],`},
	} {
		talk, sent := verbatim(t, c.providerType, func(body string) (int, string) {
			for pattern, words := range c.refusals {
				if regexp.MustCompile(pattern).MatchString(body) {
					return http.StatusBadRequest, string(jsonvalue.Encode(jsonvalue.Object{"error": jsonvalue.Object{"message": words}}))
				}
			}
			if c.providerType == model.Anthropic {
				return http.StatusOK, anthropicAnswer
			}
			return http.StatusOK, events(says("Hi"), ends("stop"))
		})
		talk.request.Temperature, talk.request.MaxTokens, talk.request.Reasoning = new(0.5), 4000, c.reasoning
		talk.request.Messages = append(talk.request.Messages,
			model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Type: model.PartCall, Call: &call{ID: "call_a", Name: "find"}}}},
			model.TextMessage(model.RoleUser, "Answer now."))
		if talk.step(); !strings.Contains(sent()[len(sent())-1], c.want) {
			t.Errorf("%v: no %s in %s", c.refusals, c.want, sent())
		}
	}
	talk, sent := verbatim(t, model.Compatible, func(string) (int, string) { return http.StatusBadRequest, "No." })
	if _ = talk.failure(); len(sent()) != 1 {
		t.Errorf("a request that could not be mended was sent %d times", len(sent()))
	}
}

func TestWhatAServerNeedsBackIsSentBack(t *testing.T) {
	detail := func(members string) string { return delta(`"reasoning_details":[{"index":0,` + members + `}]`) }
	for stream, want := range map[string]string{
		events(delta(`"reasoning_content":"Hm"`), says("Hi"), ends("stop")): `{"content":"Hi","reasoning_content":"Hm","role":"assistant"}`,
		events(detail(`"type":"reasoning.text","text":"H"`), detail(`"type":"reasoning.text","text":"m"`),
			detail(`"type":"reasoning.text","signature":"s"`), detail(`"type":"reasoning.encrypted","data":"d"`), calls("c1"), ends("tool_calls"),
		): `[{"index":0,"signature":"s","text":"Hm","type":"reasoning.text"},{"data":"d","index":0,"type":"reasoning.encrypted"}]`,
		events(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"Hi"}]`),
			ends("stop"),
		): `{"content":"Hi","role":"assistant"}`,
		events(calls("functions.find:0"), ends("tool_calls")): `"tool_call_id":"functions.find:1"`,
	} {
		c, sent := verbatim(t, model.Compatible, always(stream))
		c.step()
		c.step()
		if c.step(); !strings.Contains(sent()[2], want) {
			t.Errorf("no %s in %s", want, sent()[2])
		}
	}
}

func TestAGatewaysErrorsAreRead(t *testing.T) {
	c, _ := verbatim(t, model.Compatible, func(string) (int, string) {
		return http.StatusBadRequest, `{"error":{"message":"Provider returned error",
			"metadata":{"raw":"{\"error\":\"This model's maximum prompt length is 9\"}"}}}`
	})
	if got := c.failure(); !got.ContextOverflow || !strings.HasSuffix(got.Message, "error: This model's maximum prompt length is 9") {
		t.Errorf("got %#v", got)
	}
	streams := []string{events(`{"error":{"code":502,"message":"Upstream gone"}}`), events(says("Hi"), ends("stop"))}
	c, _ = verbatim(t, model.Compatible, func(string) (status int, stream string) {
		stream, streams = streams[0], streams[1:]
		return http.StatusOK, stream
	})
	if got := c.step().Message.Text(); got != "Hi" {
		t.Errorf("got %q", got)
	}
}

func TestABatchOfEmbeddingsIsSplitUntilItIsTaken(t *testing.T) {
	c, _ := verbatim(t, model.Compatible, func(body string) (int, string) {
		count := strings.Count(body, "text")
		if count > 32 {
			return http.StatusRequestEntityTooLarge, `{"message":"batch size > maximum allowed batch size 32"}`
		}
		return http.StatusOK, `{"data":[` + strings.Repeat(`{"embedding":[1]},`, count-1) + `{"embedding":[1]}]}`
	})
	c.provider.EmbeddingModel = "e-1"
	vectors, err := providers.OpenEmbedder(c.provider, guarded(t, c.Address)).Embed(t.Context(), slices.Repeat([]string{"text"}, 150))
	if err != nil || len(vectors) != 150 {
		t.Errorf("got %d vectors, %v", len(vectors), err)
	}
}

func TestARateLimitSaysHowLongToWait(t *testing.T) {
	c := join(t, modeltest.Start(t, model.OpenAI, modeltest.Sequence(reply{Status: http.StatusTooManyRequests, RetryAfter: time.Minute})))
	if wait := model.AskedToWait(c.failure()); wait != time.Minute {
		t.Errorf("got %s", wait)
	}
}
