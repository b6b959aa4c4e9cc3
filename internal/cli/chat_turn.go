package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	reconnectDelay = 500 * time.Millisecond
	reconnectFor   = 2 * time.Minute
	maxEvent       = 64 << 20
)

// turnFailure ends a turn and leaves the conversation usable.
type turnFailure struct{ error }

var errCancelled = turnFailure{errors.New("[Cancelled]")}

func isTurnFailure(err error) bool {
	return errors.As(err, new(turnFailure))
}

// turn shows one run's events.
type turn struct {
	*chat
	path      string
	lastEvent string
	// waiting is what the run was paused for when its stream last ended.
	waiting  []agent.Interrupt
	answered map[string]bool
	midLine  bool
	ended    bool
	failure  error
	// abandoned is set when the input ends at a question.
	abandoned bool
}

// follow reads the run's stream to its end, again from the last event after each pause or break.
func (t *turn) follow(ctx context.Context) error {
	var lostAt time.Time
	for !t.ended && !t.abandoned && ctx.Err() == nil {
		before := t.lastEvent
		err := t.answerAll(ctx)
		if err == nil && !t.abandoned {
			err = t.read(ctx)
		}
		if status := refusedWith(err); status != 0 && status < http.StatusInternalServerError {
			return err
		}
		switch {
		case err == nil || ctx.Err() != nil:
			lostAt = time.Time{}
		case lostAt.IsZero():
			lostAt = time.Now()
			t.note("Connection lost; reconnecting")
		case time.Since(lostAt) > reconnectFor:
			return err
		}
		if t.lastEvent == before {
			select {
			case <-time.After(reconnectDelay):
			case <-ctx.Done():
			}
		}
	}
	t.endLine()
	return t.failure
}

// read returns an error only when it cannot connect; a stream that breaks is simply opened again.
func (t *turn) read(ctx context.Context) error {
	response, err := t.open(ctx, http.MethodGet, t.path+"/events?after="+url.QueryEscape(cmp.Or(t.lastEvent, "0")), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	t.showAll(response.Body)
	return nil
}

func (t *turn) showAll(stream io.Reader) {
	for sent, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		var event agent.Event
		if err == nil && jsonvalue.Load([]byte(sent.Data), &event) == nil {
			t.lastEvent, t.waiting = cmp.Or(sent.LastEventID, t.lastEvent), nil
			t.show(event)
		}
	}
}

func (t *turn) show(event agent.Event) {
	switch event.Type {
	case agent.TextContent:
		say("%s", event.Delta)
		t.midLine = !strings.HasSuffix(event.Delta, "\n")
	case agent.TextEnd:
		t.endLine()
	case agent.Custom:
		t.showCustom(event)
	case agent.RunError:
		t.ended, t.failure = true, turnFailure{errors.New(string(event.Code) + ": " + event.Message)}
	case agent.RunFinished:
		outcome := cmp.Or(event.Outcome, new(agent.Outcome))
		t.waiting, t.ended = outcome.Interrupts, outcome.Type != "interrupt"
		if outcome.Type == "cancelled" {
			t.failure = errCancelled
		}
	}
}

func (t *turn) showCustom(event agent.Event) {
	var status struct {
		Text string `json:"text"`
		Tool string `json:"tool"`
	}
	switch {
	case event.Name == agent.DiscardEvent:
		t.note("That message was cut off, and is not part of the reply")
	case event.Name == agent.StatusEvent && jsonvalue.Load(event.Value, &status) == nil:
		t.note(strings.TrimPrefix(status.Tool+": "+status.Text, ": "))
	}
}

func (t *turn) note(text string) {
	t.endLine()
	warn("[%s]\n", oneLine(text))
}

func (t *turn) endLine() {
	if t.midLine {
		say("\n")
		t.midLine = false
	}
}

func (t *turn) answerAll(ctx context.Context) error {
	for _, question := range t.waiting {
		if t.answered[question.ID] || t.abandoned {
			continue
		}
		t.endLine()
		warn("%s\n", indent(question.Message))
		if question.Metadata.Kind == tool.ByStaff {
			t.note("Waiting for staff to decide " + question.ID)
		} else if asked := question.Metadata.Question; asked != nil {
			if err := t.answerServer(ctx, asked); err != nil {
				return err
			}
		} else if err := t.answer(ctx, question); err != nil {
			return err
		}
		t.answered[question.ID] = true
	}
	return nil
}

func (t *turn) answer(ctx context.Context, question agent.Interrupt) error {
	decision, ok := t.askDecision(ctx, question.Metadata.CanRemember)
	if t.abandoned = !ok; !ok {
		return nil
	}
	_, err := post[tool.Call](ctx, t.client, decisionPath(question.ID)+"?wait=0s", decision)
	if refusedWith(err) == http.StatusConflict {
		t.note(err.Error())
		return nil
	}
	return err
}

// answerServer takes the answer to an MCP server's question as a line of JSON.
func (t *turn) answerServer(ctx context.Context, asked *tool.ServerQuestion) error {
	t.note(asked.Server + " asks for " + asked.URL + string(asked.Schema))
	for {
		line, ok := t.ask(ctx, "Your answer as JSON, [y]es, or [n]o: ")
		if t.abandoned = !ok; !ok {
			return nil
		}
		answer := tool.QuestionAnswer{Action: tool.Accept}
		switch _, err := jsonvalue.ParseObject([]byte(line)); {
		case strings.HasPrefix(strings.ToLower(line), "n"):
			answer.Action = tool.Decline
		case strings.HasPrefix(strings.ToLower(line), "y"):
		case err != nil || line == "":
			continue
		default:
			answer.Content = jsonvalue.Raw(line)
		}
		_, err := post[tool.Call](ctx, t.client, "/questions/"+asked.ID+"/answer?wait=0s", answer)
		if status := refusedWith(err); status != http.StatusConflict && status != http.StatusUnprocessableEntity {
			return err
		}
		if t.note(err.Error()); refusedWith(err) == http.StatusConflict {
			return nil
		}
	}
}

func (t *turn) askDecision(ctx context.Context, canRemember bool) (pipeline.Decision, bool) {
	prompt := "Allow this? [y]es, [n]o: "
	if canRemember {
		prompt = "Allow this? [y]es, [n]o, [a]lways: "
	}
	for {
		line, ok := t.ask(ctx, prompt)
		switch line = strings.ToLower(line); {
		case !ok:
			return pipeline.Decision{}, false
		case line == "y" || line == "yes":
			return pipeline.Decision{Decision: "approve"}, true
		case line == "n" || line == "no":
			return pipeline.Decision{Decision: "deny"}, true
		case canRemember && (line == "a" || line == "always"):
			return pipeline.Decision{Decision: "approve", Remember: true}, true
		}
	}
}
