package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"
)

// Session is one user's conversation with an agent. Set its fields before its first use.
type Session struct {
	*Client
	Agent        string
	User         User
	Conversation string
	// Functions, if set, run in this process when the session calls them. The key needs the work scope.
	Functions *Functions
}

// Session returns one. Without a conversation, a call's id cannot tell a repeat from a new call, and is not used.
func (c *Client) Session(agent string, user User, conversation string) *Session {
	return &Session{Client: c, Agent: agent, User: user, Conversation: conversation}
}

func (s *Session) path(route string) string { return "/agents/" + url.PathEscape(s.Agent) + route }

func (s *Session) body(members map[string]any) map[string]any {
	members["user"], members["conversation"] = s.User, s.Conversation
	return members
}

// Bind selects the tools for a user's message. With none it keeps what is bound, with what search_tools has added.
func (s *Session) Bind(ctx context.Context, message string) (*Binding, error) {
	if err := s.Functions.declare(ctx, s.Client); err != nil {
		return nil, err
	}
	return post[Binding](ctx, s.Client, s.path("/bind"), s.body(map[string]any{"message": message, "current": message == ""}), "")
}

// ToolCall is what a model asked for.
type ToolCall struct {
	// ID is the model's own. With it, the same call made again in the conversation returns the first.
	ID, Tool string
	// Arguments is the model's JSON text, which need not be valid.
	Arguments string
}

func (s *Session) callBody(ctx context.Context, call ToolCall) (map[string]any, error) {
	body := s.body(map[string]any{"tool": call.Tool, "arguments": call.Arguments})
	if s.Functions != nil {
		body["local"] = map[string]any{"worker": s.Functions.Worker, "functions": s.Functions.names()}
	}
	return body, s.Functions.declare(ctx, s.Client)
}

// key has the arguments in it too, as some models number their calls from the start in every turn.
func (s *Session) key(call ToolCall) string {
	if call.ID == "" || s.Conversation == "" {
		return rand.Text()
	}
	arguments := []byte(call.Arguments)
	if value := any(nil); json.Unmarshal(arguments, &value) == nil {
		arguments, _ = json.Marshal(value)
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", s.Conversation, call.ID, call.Tool, arguments)))
}

// Check says what would be decided of a call. It reads the rules' facts, and sends nothing else.
func (s *Session) Check(ctx context.Context, call ToolCall) (*Check, error) {
	body, err := s.callBody(ctx, call)
	if err != nil {
		return nil, err
	}
	return post[Check](ctx, s.Client, s.path("/calls/check"), body, "")
}

// attended is a call as its caller is given it.
type attended struct {
	Call
	Local bool      `json:"local"`
	Work  []claimed `json:"work"`
}

// Call makes a call, and returns when it has ended or waits for an approval.
func (s *Session) Call(ctx context.Context, call ToolCall) (*Call, error) {
	body, err := s.callBody(ctx, call)
	if err != nil {
		return nil, err
	}
	made, err := post[attended](ctx, s.Client, s.path("/calls"), body, s.key(call))
	if err != nil {
		return nil, err
	}
	return s.settle(ctx, made, false)
}

// Wait returns one of the session's calls when it has ended, through approvals and restarts of the server.
func (s *Session) Wait(ctx context.Context, callID string) (*Call, error) {
	return s.settle(ctx, &attended{Call: Call{ID: callID, Status: Running}}, true)
}

var errNeedsFunctions = errors.New("the call needs the functions that it was made with; set the session's Functions")

func (s *Session) settle(ctx context.Context, call *attended, patient bool) (*Call, error) {
	for {
		var group sync.WaitGroup
		failures := make([]error, len(call.Work))
		for i, job := range call.Work {
			group.Go(func() { failures[i] = s.Functions.answer(ctx, s.Client, job) })
		}
		group.Wait()
		switch err := errors.Join(failures...); {
		case err != nil:
			return nil, err
		case call.Held && call.Local && s.Functions == nil:
			return nil, errNeedsFunctions
		case call.Finished(), call.Status == Pending && !call.Held && !patient:
			return &call.Call, nil
		}
		body := map[string]any{"work": s.Functions != nil}
		if call.Question != nil && call.Question.Status == "open" {
			body["waiting_for"] = call.Question.ID
		} else if call.Approval != nil {
			body["waiting_for"] = call.Approval.ID
		}
		next, err := post[attended](ctx, s.Client, "/calls/"+url.PathEscape(call.ID)+"/resume", body, "")
		switch {
		case err == nil:
			call = next
		case !patient || !mayPass(err) || !sleep(ctx, time.Second):
			return nil, err
		default:
			call.Work = nil
		}
	}
}

// Decide answers an approval, and returns its call as it stands when that has ended or paused, or after 30 seconds.
// Staff approvals need a key with the approve scope.
func (c *Client) Decide(ctx context.Context, approvalID string, d Decision) (*Call, error) {
	body := map[string]any{"decision": map[bool]string{true: "approve", false: "deny"}[d.Approve], "remember": d.Remember, "reason": d.Reason}
	return post[Call](ctx, c, "/approvals/"+url.PathEscape(approvalID)+"/decision", body, "")
}

// Answer passes on the user's answer to a question, or declines it if content is nil. It returns as [Client.Decide] does.
func (c *Client) Answer(ctx context.Context, questionID string, content map[string]any) (*Call, error) {
	body := map[string]any{"action": "accept", "content": content}
	if content == nil {
		body = map[string]any{"action": "decline"}
	}
	return post[Call](ctx, c, "/questions/"+url.PathEscape(questionID)+"/answer", body, "")
}

// Cancel ends a call that waits, or a workflow.
func (c *Client) Cancel(ctx context.Context, callID string) (*Call, error) {
	return post[Call](ctx, c, "/calls/"+url.PathEscape(callID)+"/cancel", struct{}{}, "")
}

// ConfirmConnection takes the code that the user's connecting ended with, and returns the connection's name.
func (s *Session) ConfirmConnection(ctx context.Context, code string) (string, error) {
	connected, err := post[Connect](ctx, s.Client, "/connections/confirm", map[string]any{"code": code, "user": s.User}, "")
	if err != nil {
		return "", err
	}
	return connected.Connection, nil
}
