package behaviour_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func TestNoCallOfAnUnfinishedReplyRuns(t *testing.T) {
	for _, provider := range model.ProviderTypes {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			c := startDesk(t, storetest.SQLite(t), provider)
			for _, unfinished := range []modeltest.Reply{{CutOff: true}, {Truncated: true}, {Refused: true}} {
				for _, calls := range [][]model.Call{nil, uses("ticket 1").Calls} {
					unfinished.Text, unfinished.Calls = "Your refund is 1", calls
					c.replies(unfinished)
					c.say("Refund it.").has("status", "failed").has("error.code", "PROVIDER_ERROR").has("reply", "")
				}
			}
			c.upstream.got("/ticket", 0)
		})
	}
}

func TestARefusedMessageLeavesTheHistory(t *testing.T) {
	t.Parallel()
	c := startDesk(t, storetest.SQLite(t), model.Anthropic)
	c.play(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "Fine.", Refused: strings.Contains(transcript(r), "forbidden")}
	})
	c.say("Hello.").succeeded()
	c.say("Something forbidden.").has("status", "failed").says("refused")
	c.say("Sorry.").succeeded()
	equal(t, transcript(c.lastRequest()), "Hello. | Fine. | Sorry.")
}

func TestReasoningInTagsReachesNoReader(t *testing.T) {
	c := quickDesk(t)
	c.replies(says("<think>The limit is secret.</think>\n\nNo."))
	events, _ := c.stream("POST", "/api/v1/agents/a/runs", `{"message":"May I?"}`, "")
	events.says("No.").omits("secret", "think")
	c.say("May I?").succeeded().has("reply", "No.").has("steps.0.reasoning", "The limit is secret.")
}

func TestAnEmbeddingThatIsRateLimitedIsTriedLater(t *testing.T) {
	c := quick(t, "")
	var asked atomic.Int32
	c.upstream.HandleFunc("/v1/embeddings", func(w http.ResponseWriter, _ *http.Request) {
		// That is more refusals than one attempt waits out.
		if asked.Add(1) <= 4 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		_, _ = fmt.Fprint(w, `{"data":[{"embedding":[1,0]}]}`)
	})
	c.apply(`
tools: [{name: t, http: {url: "${API}"}}]
providers: [{name: p, type: openai_compatible, base_url: "${API}/v1", embedding_model: e}]`).is(200)
	eventually(t, "the embedding", func() bool { return c.get("/api/v1/embeddings").text("items.0.pending") == "0" })
	c.get("/api/v1/tools/t/embeddings").has("items.0.state", "embedded")
}

func TestAnEarlierReplysReasoningGoesBackToItsServer(t *testing.T) {
	c := quickDesk(t)
	c.replies(modeltest.Reply{Reasoning: "They greet me.", Text: "Hello."})
	c.say("Hi.").succeeded()
	c.say("Hi again.").succeeded()
	contains(t, string(c.lastRequest().Body), `{"content":"Hello.","reasoning_content":"They greet me.","role":"assistant"}`)
}
