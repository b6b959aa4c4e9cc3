package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// A call whose MCP server asks a question is pending like any other, but that server waits with the request open.
// So the replica that sent it holds on, and takes the answer from the wait's row, where any replica can put it.
const (
	questionTime = 10 * time.Minute
	// pickUpTime is how long that replica has for this before it counts as gone.
	pickUpTime   = 15 * time.Second
	maxQuestion  = 64 << 10
	maxQuestions = 20
)

var dismissed = tool.QuestionAnswer{Action: tool.Dismiss}

// fitToShow is a question after the tool's output controls, or nil if it may not be put.
func (c *call) fitToShow(ctx context.Context, question tool.ServerQuestion) *tool.ServerQuestion {
	link, err := url.Parse(question.URL)
	if question.Schema == nil && (err != nil || link.Host == "" || link.Scheme != "https" && link.Scheme != "http") {
		return nil
	}
	said := c.tool.Masked(c.scrub(tool.Result{Content: jsonvalue.Encode(question), JSON: true}))
	shown := new(tool.ServerQuestion)
	blocks := func(shaping catalog.Shaping) bool {
		return c.guard(ctx, shaping, tool.Result{Content: said, JSON: true}) != nil
	}
	if len(said) > maxQuestion || jsonvalue.Load(said, shown) != nil || slices.ContainsFunc(c.tool.Shapings, blocks) {
		return nil
	}
	shown.ID, shown.Status, shown.Server = id.New("question"), tool.QuestionOpen, question.Server
	shown.ExpiresAt = time.Now().UTC().Truncate(time.Millisecond).Add(questionTime)
	return shown
}

// askUser pauses the call for its server's question.
func (c *call) askUser(ctx context.Context, asking *tool.Asking) error {
	if c.questions++; c.questions > maxQuestions {
		asking.Drop()
		return c.concludeFailure(ctx, &tool.Failure{Code: tool.UpstreamError,
			Message: fmt.Sprintf("the server asked more than %d questions", maxQuestions)})
	}
	question := c.fitToShow(ctx, asking.Question)
	if question == nil {
		c.warn("a question of the server's was dismissed, as it is blocked, too long, or leads to no web page")
		return c.goOnWith(ctx, asking, dismissed)
	}
	c.row.Question, c.state.SentAt, c.unwatched = question, time.Now(), false
	c.row.Status, c.row.Content = tool.Pending, "The call has not finished. It is waiting for the user to answer a question of its server's."
	c.note("execute", "the server asked the user a question")
	err := c.save(store.InOrder(c.checkWanted,
		c.open(store.Wait{ID: question.ID, Kind: store.ForQuestion, Deadline: question.ExpiresAt.Add(pickUpTime)})))
	if _, unwanted := errors.AsType[*tool.Error](err); unwanted {
		c.row.Question, c.row.Status = nil, tool.Running
		return c.goOnWith(ctx, asking, dismissed)
	} else if err != nil {
		asking.Drop()
		return err
	}
	holder := *c // the caller is handed c's own row
	holder.row.Stages, holder.row.Warnings, holder.row.Question = slices.Clone(c.row.Stages), slices.Clone(c.row.Warnings), new(*question)
	go holder.awaitAnswer(asking)
	return nil
}

// awaitAnswer goes on with the answer, or without one when its time is up or the server has stopped waiting.
func (c *call) awaitAnswer(asking *tool.Asking) {
	question, answer, wanted := c.row.Question, dismissed, true
	waiting, stop := context.WithDeadline(c.p.life, question.ExpiresAt)
	defer stop()
	go func() {
		select {
		case <-asking.Over:
			stop()
		case <-waiting.Done():
		}
	}()
	_ = c.p.signals.Watch(waiting, question.ID, func() (bool, error) {
		_, sealed, err := c.p.store.Question(question.ID)
		wanted = !fault.NotFound.Has(err) // through any other error, the database may be back in time
		return !wanted || len(sealed) > 0 && seal.Load(c.p.box, question.ID, sealed, &answer) == nil, nil
	})
	// The goroutine that paused the call may not have let go of it yet.
	for wanted = wanted && c.p.life.Err() == nil; wanted; wanted = sleep(c.p.life, 5*time.Millisecond) {
		if _, taken := c.p.active.LoadOrStore(c.row.ID, true); !taken {
			c.detach(func() error { return c.takeAnswer(asking, answer) })
			return
		}
	}
	asking.Drop()
}

func (c *call) takeAnswer(asking *tool.Asking, answer tool.QuestionAnswer) error {
	c.row.Status, c.row.Content, c.row.Question.Status = tool.Running, "", answer.Action
	c.note("question", answer.Action)
	if err := c.save(c.answer(c.row.Question.ID, nil)); err != nil {
		asking.Drop()
		return err
	}
	return c.goOnWith(c.p.life, asking, answer)
}

// goOnWith gives the server its answer, and the whole timeout again.
func (c *call) goOnWith(ctx context.Context, asking *tool.Asking, answer tool.QuestionAnswer) error {
	attempt, cancel := context.WithTimeout(ctx, c.tool.Controls.Timeout.Or(tool.DefaultTimeout))
	result, failure := asking.Resume(attempt, answer)
	if cancel(); result.Asking != nil {
		return c.askUser(ctx, result.Asking)
	}
	if failure == nil {
		failure = c.failInside(result)
	}
	if failure != nil {
		c.note("execute", fmt.Sprintf("%s: %s", failure.Code, c.sanitise(failure.Message)))
		failure.Body = c.scrub(failure.Body)
		return c.conclude(ctx, &outcome{failure: failure})
	}
	c.note("execute", describeStatus(result.Status))
	return c.conclude(ctx, &outcome{result: c.scrub(result)})
}

// giveUpQuestion ends a call that was cancelled, or whose replica is gone.
func (p *Pipeline) giveUpQuestion(w store.Wait, why *tool.Error) error {
	c, err := p.load(w.Organisation, w.Call)
	if err != nil || c.row.OpenQuestion() == nil || c.row.Question.ID != w.ID {
		return err
	}
	const gone = "the server stopped while the call waited for the user's answer"
	switch {
	case why != nil && c.state.Write:
		c.row.Error = why.Code.Errorf("the call was cancelled at its server's question. What it did before it asked stands")
	case why != nil:
		c.row.Error = why.Code.Errorf("the call was cancelled at its server's question")
	case c.state.Write:
		c.row.Error = unknownOutcome(gone)
	default:
		c.row.Error = tool.UpstreamUnreachable.Errorf(gone)
	}
	c.row.Question.Status = tool.Dismiss
	defer p.signals.Send(w.ID)
	return c.finish(c.answer(w.ID, nil))
}

var errQuestionOver = fault.Conflict.New("this question is over: it has been answered, or its call has gone on")

// AnswerQuestion gives a server's question its answer. It returns the call's id once that has gone on.
func (p *Pipeline) AnswerQuestion(ctx context.Context, by Decider, questionID string, answer tool.QuestionAnswer) (string, error) {
	wait, _, err := p.store.Question(questionID)
	if fault.NotFound.Has(err) || err == nil && wait.Organisation != by.Organisation {
		return "", errQuestionOver
	} else if err != nil {
		return "", err
	}
	row, err := p.store.Call(by.Organisation, wait.Call)
	if err != nil {
		return "", err
	}
	if err := by.mayAnswer(row); err != nil {
		return "", err
	}
	question := row.OpenQuestion()
	if question == nil || question.ID != questionID {
		return "", errQuestionOver
	}
	// An MCP client could not be told of a mistake, so its answer is left to the server to judge.
	if answer, err = completeAnswer(question, answer, !by.Prompted); err != nil {
		return "", err
	}
	sealed := p.box.Seal(questionID, jsonvalue.Encode(answer))
	err = p.store.Write(ctx, func(tx *store.Tx) error { return tx.AnswerQuestion(questionID, sealed, time.Now().Add(pickUpTime)) })
	if errors.Is(err, store.ErrSuperseded) {
		return "", errQuestionOver
	} else if err != nil {
		return "", err
	}
	p.signals.Send(questionID)
	return row.ID, p.signals.Watch(ctx, row.ID, func() (bool, error) {
		_, _, err := p.store.Question(questionID)
		return err != nil, nil
	})
}

func (by Decider) mayAnswer(call *store.Call) error {
	own := by.Credential == call.Credential
	forUser := own || by.Person != "" && by.Person == call.Person()
	staff := by.Principal != nil && by.Principal.Can(access.Approve) && by.Principal.User == nil
	switch {
	case by.Agent != "" && by.Agent != call.Ref(), !forUser && !staff:
		return fault.NotFound.New("there is no such question")
	case own && call.Channel == tool.ChannelMCP && !by.Prompted:
		return fault.Forbidden.New(
			"a question about a call made over MCP cannot be answered with the credential that made it, which the model may hold")
	}
	return nil
}

// completeAnswer gives the fields that were left out their defaults.
func completeAnswer(question *tool.ServerQuestion, answer tool.QuestionAnswer, strict bool) (tool.QuestionAnswer, error) {
	switch {
	case !slices.Contains([]string{tool.Accept, tool.Decline, tool.Dismiss}, answer.Action):
		return answer, fault.At("action", "must be accept, decline or cancel")
	case answer.Action != tool.Accept || question.Schema == nil:
		return tool.QuestionAnswer{Action: answer.Action}, nil
	case len(answer.Content) > maxQuestion:
		return answer, fault.At("content", "is larger than the limit of %d KB", maxQuestion>>10)
	}
	content, err := jsonvalue.ParseObject(answer.Content)
	if err != nil {
		return answer, fault.Under("content", err)
	}
	var form struct {
		Fields map[string]struct {
			Default jsonvalue.Raw `json:"default"`
		} `json:"properties"`
	}
	_ = jsonvalue.Load(question.Schema, &form) // a form that cannot be read has no defaults
	for name, field := range form.Fields {
		if value, _ := jsonvalue.Parse(field.Default); content[name] == nil && value != nil {
			content[name], answer.Content = value, nil
		}
	}
	if len(content) == 0 || answer.Content == nil {
		answer.Content = jsonvalue.Encode(content)
	}
	if compiled, err := schema.ForOutput(question.Schema); err == nil && strict {
		return answer, fault.Under("content", compiled.Validate(content))
	}
	return answer, nil
}
