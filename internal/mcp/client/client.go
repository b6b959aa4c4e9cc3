// Package client uses the tools, prompts and resources of MCP servers, of revision 2026-07-28 and the older ones.
// It is not built on the SDK's client, which sends some calls again by itself, rounds the numbers in
// schemas, and does not say whether a failed call had left.
package client

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxMessage = 10 << 20

type message = protocol.Message

// wire carries messages to one server. What comes back unasked goes to the session's switchboard.
type wire interface {
	// carry brings back the response, if the message is a request.
	carry(ctx context.Context, sent message, on *line) (message, *tool.Failure)
	// broken is closed when the wire has ended by itself. It is nil for one that cannot.
	broken() <-chan struct{}
	// hangUp follows the end of the session's life, and returns when the server has been let go.
	hangUp(http.Header)
}

// handling is how a request is to be carried, and who hears what the server says about it.
type handling struct {
	header http.Header
	write  bool
	owner  string
	tool.Asides
	// token marks the reports of progress.
	token jsonvalue.Raw
	// ask returns when the user has answered.
	ask func(tool.ServerQuestion) tool.QuestionAnswer
	// listening is told when the server has taken a subscription.
	listening func()
}

// session is what has been agreed with a server, and whatever state the server keeps for it.
type session struct {
	pool *Pool
	// life ends with the session.
	life     context.Context
	board    switchboard
	wire     wire
	revision string
	server   introduction

	logging sync.Once
	// taskTools says of each tool that has been listed whether it runs only as a task.
	taskTools sync.Map
}

type call struct {
	method string
	params jsonvalue.Object
	handling
}

// using runs work in the peer's session. If the server turns that away unread, as after a restart, it runs once more in a new one.
func (p *Pool) using(ctx context.Context, peer Peer, work func(*session) *tool.Failure) *tool.Failure {
	for again := true; ; again = false {
		s, known, failure := p.take(peer)
		if failure != nil {
			return failure
		}
		if failure := s.await(ctx); failure != nil {
			p.release(s, false)
			return failure
		}
		failure = work(s.session)
		spoilt := failure != nil && turnedAway(failure) && ctx.Err() == nil
		if p.release(s, spoilt); !spoilt || !again || !known {
			return failure
		}
	}
}

func turnedAway(failure *tool.Failure) bool {
	status := failure.Body.Status
	return failure.Delivery == tool.Unsent ||
		failure.Delivery == tool.Rejected && (status == http.StatusBadRequest || status == http.StatusNotFound)
}

// offered is what Toolcrib tells servers that it can do. It lends them neither a model nor roots.
var offered = protocol.Capabilities{
	Elicitation: &protocol.Prompting{Form: &struct{}{}, URL: &struct{}{}},
	Extensions:  jsonvalue.Raw(`{"io.modelcontextprotocol/tasks":{}}`),
}

// exchange returns the response to a request, which may be an error.
func (s *session) exchange(ctx context.Context, c call) (message, *tool.Failure) {
	sent := message{Version: "2.0", ID: jsonvalue.Encode(s.pool.serial.Add(1)), Method: c.method}
	params, meta, header := jsonvalue.Object{}, &protocol.Meta{ProgressToken: c.token}, s.header()
	if maps.Copy(params, c.params); c.token != nil {
		params["_meta"] = meta
	}
	if s.revision == protocol.Newest {
		params["_meta"], meta.Revision, meta.Capabilities, meta.Client = meta, protocol.Newest, &offered, &s.pool.info
		header.Set(protocol.MethodHeader, c.method)
		if maps.Copy(header, c.header); c.Log != nil {
			meta.LogLevel = protocol.LogLevels[0]
		}
	}
	sent.Params, c.header = jsonvalue.Encode(params), header
	on := s.board.open(sent.ID, c.handling)
	defer s.board.close(on)
	response, failure := s.wire.carry(ctx, sent, on)
	_, overHTTP := s.wire.(*httpWire)
	if ctx.Err() != nil && (c.owner != "" || c.listening != nil) && (s.revision != protocol.Newest || !overHTTP) {
		go s.cancel(sent.ID)
	}
	return response, failure
}

func (s *session) request(ctx context.Context, c call) (jsonvalue.Raw, *tool.Failure) {
	response, failure := s.exchange(ctx, c)
	if failure == nil && response.Error != nil {
		return nil, refusal(response.Error)
	}
	return response.Result, failure
}

var refusals = []protocol.Code{
	protocol.InvalidRequest, protocol.MethodNotFound, protocol.InvalidParams, protocol.ResourceNotFound, protocol.LinkRequired,
}

func refusal(err *protocol.Error) *tool.Failure {
	failure := &tool.Failure{Code: tool.UpstreamError, Message: "the MCP server refused the request", Delivery: tool.Answered}
	if failure.Body.Content = []byte(err.Message); slices.Contains(refusals, err.Code) {
		failure.Delivery = tool.Rejected
	}
	return failure
}

// farewell bounds a message whose answer nobody waits for.
const farewell = 5 * time.Second

// cancel tells a server for which a closed stream does not mean that.
func (s *session) cancel(requestID jsonvalue.Raw) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(s.life), farewell)
	defer stop()
	_ = s.send(ctx, message{Method: protocol.Cancelled, Params: jsonvalue.Encode(jsonvalue.Object{"requestId": requestID})})
}

// send carries a notification or a response.
func (s *session) send(ctx context.Context, sent message) *tool.Failure {
	sent.Version = "2.0"
	_, failure := s.wire.carry(ctx, sent, &line{handling: handling{header: s.header()}})
	return failure
}

func (s *session) header() http.Header {
	header := http.Header{}
	if s.revision != "" {
		header.Set(protocol.RevisionHeader, s.revision)
	}
	return header
}

// malformed is an answer that does not say what came of the request.
func malformed(why string) *tool.Failure {
	return &tool.Failure{Code: tool.UpstreamError, Message: "the MCP server's answer is of no use: " + why, Delivery: tool.Unknown}
}

func present(value jsonvalue.Raw) jsonvalue.Raw {
	if string(value) == "null" {
		return nil
	}
	return value
}
