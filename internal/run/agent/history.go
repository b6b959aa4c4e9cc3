package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	maxEarlierTurns      = 100
	defaultHistoryTokens = 60_000
	// bytesPerToken errs low, as JSON and most scripts take more tokens than English does.
	bytesPerToken = 3
	// shortResult is how much of an earlier turn's result is sent again.
	shortResult = 2000

	closingOrder = "No more tools can be used in this turn. Answer the user now, as well as you can with what you have, " +
		"and say what you could not do."
)

// history returns the messages for the next step, within about the given tokens. It is cut only
// between turns or between steps, so no call is parted from its result; the user's message and the
// latest step always stay.
func (t *turn) history(tokens int, closing bool) []model.Message {
	room := tokens*bytesPerToken - len(t.row.Message)
	fits := func(messages []model.Message) bool {
		room -= size(messages)
		return room >= 0
	}
	var steps []model.Message
	images := album{turn: t}
	if closing {
		steps = append(steps, model.TextMessage(model.RoleUser, closingOrder))
	}
	for i, step := range slices.Backward(t.row.Steps) {
		exchange := []model.Message{t.row.Transcript[i], results(step, func(call tool.StepCall) string { return call.Result })}
		if step.Closing {
			exchange = slices.Insert(exchange, 0, model.TextMessage(model.RoleUser, closingOrder))
		}
		if !fits(exchange) && i < len(t.row.Steps)-1 {
			break
		}
		images.addTo(exchange[len(exchange)-1], step)
		steps = append(exchange, steps...)
	}
	messages := append([]model.Message{model.TextMessage(model.RoleUser, t.row.Message)}, steps...)
	for _, run := range t.earlier {
		retold := retell(run, nil)
		if run.ID == t.lastWithCalls.ID {
			retold = retell(run, t.lastWithCalls.Transcript)
		}
		if reply := t.reasonedReply(run); reply != nil {
			retold[len(retold)-1] = *reply
		}
		if !fits(retold) {
			break
		}
		messages = append(retold, messages...)
	}
	return messages
}

// reasonedReply is a finished turn's reply as the model wrote it, or nil where its text will do.
// Some compatible servers demand the reasoning of every reply back.
func (t *turn) reasonedReply(run tool.Run) *model.Message {
	provider := t.agent.Snapshot.Lookup(catalog.Providers, t.agent.Model.Provider).Spec.(*model.Provider)
	if provider.Type != model.Compatible || run.Error != nil || len(run.Steps) == 0 {
		return nil
	}
	if last := run.Steps[len(run.Steps)-1]; last.Reasoning == "" || last.Model != t.agent.Model.Name || last.Closing {
		return nil
	}
	if t.reasoned[run.ID] == nil {
		whole, err := t.store.Run(t.row.Organisation, run.ID)
		if err != nil || len(whole.Transcript) == 0 {
			return nil
		}
		t.reasoned[run.ID] = new(whole.Transcript[len(whole.Transcript)-1])
	}
	return t.reasoned[run.ID]
}

// recall loads the conversation's finished turns.
func (t *turn) recall() (err error) {
	if t.earlier, err = t.store.EndedRuns(t.row.ConversationID, maxEarlierTurns); err != nil {
		return err
	}
	t.lastWithCalls, t.reasoned = new(store.Run), map[string]*model.Message{}
	if i := slices.IndexFunc(t.earlier, func(run tool.Run) bool { return len(run.Steps) > 0 && len(run.Steps[0].Calls) > 0 }); i >= 0 {
		t.lastWithCalls, err = t.store.Run(t.row.Organisation, t.earlier[i].ID)
	}
	return err
}

// retell turns a finished turn into messages. Its calls are told only if its transcript is given.
func retell(run tool.Run, transcript []model.Message) []model.Message {
	if run.Error != nil && strings.Contains(run.Error.Message, model.Refusal) {
		return withoutRefused(run)
	}
	messages := []model.Message{model.TextMessage(model.RoleUser, run.Message)}
	for i, asked := range transcript {
		if step := run.Steps[i]; len(step.Calls) > 0 {
			messages = append(messages, asked, results(step, shortened))
		}
	}
	return append(messages, model.TextMessage(model.RoleAssistant, cmp.Or(run.Reply, "(This turn ended without a reply.)")))
}

// withoutRefused leaves out what a model refused, or it would refuse each later turn too. What was done is still told.
func withoutRefused(run tool.Run) []model.Message {
	used := toolsUsed(run.Steps)
	if len(used) == 0 {
		return nil
	}
	return []model.Message{
		model.TextMessage(model.RoleUser, "(This message is left out.)"),
		model.TextMessage(model.RoleAssistant, "(This turn called "+strings.Join(used, ", ")+", and ended without a reply.)"),
	}
}

func results(step tool.Step, content func(tool.StepCall) string) model.Message {
	answers := make([]model.Result, len(step.Calls))
	for i, call := range step.Calls {
		answers[i] = model.Result{CallID: call.ID, Content: content(call), IsError: call.Code != ""}
	}
	return model.ResultMessage(answers...)
}

func shortened(call tool.StepCall) string {
	if utf8.RuneCountInString(call.Result) <= shortResult {
		return call.Result
	}
	content := []byte(call.Result)
	preview := output.Preview(tool.Result{Content: content, JSON: json.Valid(content)}, shortResult)
	if call.Handle == "" {
		return preview + "\n[Shortened.]"
	}
	return fmt.Sprintf("%s\n[Shortened. tool_history reads the rest with the handle %s.]", preview, call.Handle)
}

func size(messages []model.Message) (bytes int) {
	for _, message := range messages {
		for _, part := range message.Parts {
			bytes += len(part.Text)
			if part.Call != nil {
				bytes += len(part.Call.Name) + len(part.Call.Arguments)
			}
			if part.Result != nil {
				bytes += len(part.Result.Content)
			}
		}
	}
	return bytes
}
