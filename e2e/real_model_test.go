package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A model this small cannot choose a tool, but it can copy a call. The server then reads that as any model's.
const dictatedCall = "Repeat this exactly:\n<tool_call>\n" + `{"name": "get_weather", "arguments": {"city": "Oslo"}}` + "\n</tool_call>"

func TestTheAgentLoopOnARealModelServer(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("llama-server")
	weights := os.Getenv("TOOLCRIB_TEST_MODEL")
	if err != nil || weights == "" {
		t.Skip("needs llama-server on the PATH, and in TOOLCRIB_TEST_MODEL the file that testdata/model.py writes")
	}
	llama := launch(t, nil, program, "--model", weights, "--offline", "--host", "127.0.0.1", "--port", "0", "--ctx-size", "1024",
		"--parallel", "1", "--threads", "1", "--temp", "0", "--jinja", "--chat-template-file", abs(t, "testdata/chat.jinja"))
	address := llama.await(`is listening on (http://\S+)\n`)
	asked := make(chan string, 10)
	weather := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		_, _ = io.WriteString(w, "It is snowing.")
	})
	s := serve(t, "--config", write(t, fmt.Sprintf(`
providers: [{name: local, type: openai_compatible, base_url: "%s/v1"}]
tools: [{name: get_weather, description: Gets the weather., http: {url: "%s/{city}"}}]
agents:
  - {name: plain, model: {provider: local, name: small, max_tokens: 200}}
  - {name: curt, model: {provider: local, name: small, max_tokens: 3}}
  - {name: forecaster, model: {provider: local, name: small, max_tokens: 200}, tools: [get_weather], max_steps: 3}`, address, weather)))
	say := func(agent, message string, header ...string) string {
		return s.fetch("POST", "/api/v1/agents/"+agent+"/runs?wait=60s", fmt.Sprintf(`{"message":%q}`, message), header...)
	}

	events := say("plain", "Repeat this exactly: Good morning to you.", "Accept", "text/event-stream")
	contains(t, events, "TEXT_MESSAGE_CONTENT", "RUN_FINISHED")

	run := parse[struct {
		Calls []struct {
			Status string `json:"status"`
		} `json:"calls"`
		Steps []struct {
			InputTokens int `json:"input_tokens"`
		} `json:"steps"`
	}](t, say("forecaster", dictatedCall))
	if len(run.Calls) == 0 || run.Calls[0].Status != "succeeded" || <-asked != "/Oslo" {
		t.Fatalf("the model's call was not made: %+v", run)
	}
	if len(run.Steps) < 2 || run.Steps[1].InputTokens <= run.Steps[0].InputTokens {
		t.Errorf("the server did not take the call's result: %+v", run)
	}

	contains(t, say("curt", "Tell me a long story."), `"status":"failed"`, "PROVIDER_ERROR", "max_tokens")
	contains(t, say("plain", strings.Repeat("Count on. ", 1000)), `"status":"failed"`, "context")
}
