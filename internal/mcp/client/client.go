// Package client lists and calls the tools of MCP servers, of revision 2026-07-28 and the older ones.
// It is not built on the SDK's client, which sends some calls again by itself, rounds the numbers in
// schemas, and does not say whether a failed call had left.
package client

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxMessage = 10 << 20

type message = protocol.Message

// answerTo replies to a server's own request. Toolcrib declares no capability, so only a ping is known.
func answerTo(request message) message {
	if request.Method == "ping" {
		return message{Version: "2.0", ID: request.ID, Result: jsonvalue.Raw(`{}`)}
	}
	return protocol.MethodNotFound.Errorf("method not found").Answering(request.ID)
}

// wire carries one message and, if that is a request, brings back the response.
type wire interface {
	carry(ctx context.Context, sent message, how handling) (message, *tool.Failure)
}

// handling is how a message is to be carried.
type handling struct {
	header   http.Header
	write    bool
	progress func(tool.Progress)
}

// progressIn reads a notification of progress. Its token is the id of the request that it is about.
func progressIn(received message) (progress protocol.Progress, ok bool) {
	ok = received.Method == protocol.ProgressMethod && jsonvalue.Load(received.Params, &progress) == nil
	return progress, ok
}

// session is what has been agreed with a server, and whatever state the server keeps for it.
type session struct {
	pool     *Pool
	wire     wire
	revision string
}

type call struct {
	method string
	params jsonvalue.Object
	handling
}

// request makes a call. One that the server turns away unread, as after a restart, is made once more in a new session.
func (p *Pool) request(ctx context.Context, peer Peer, c call) (jsonvalue.Raw, *tool.Failure) {
	for again := true; ; again = false {
		s, known, failure := p.take(ctx, peer)
		if failure != nil {
			return nil, failure
		}
		if failure := s.await(ctx); failure != nil {
			p.release(s, false)
			return nil, failure
		}
		result, failure := s.session.request(ctx, c)
		spoilt := failure != nil && turnedAway(failure) && ctx.Err() == nil
		if p.release(s, spoilt); !spoilt || !again || !known {
			return result, failure
		}
	}
}

func turnedAway(failure *tool.Failure) bool {
	status := failure.Body.Status
	return failure.Delivery == tool.Unsent || failure.Delivery == tool.Rejected && (status == http.StatusBadRequest || status == http.StatusNotFound)
}

// negotiate finds the newest revision that the server speaks. The question for that has until probe ends.
func (s *session) negotiate(ctx, probe context.Context) *tool.Failure {
	result, failure := s.request(probe, call{method: "server/discover"})
	if failure != nil && invitesNewest(failure) {
		result, failure = s.request(probe, call{method: "server/discover"})
	}
	var discovered struct {
		Revisions []string `json:"supportedVersions"`
	}
	switch {
	case failure == nil && jsonvalue.Load(result, &discovered) == nil && slices.Contains(discovered.Revisions, protocol.Newest):
		return nil
	case failure != nil && (failure.Delivery == tool.Unsent || ctx.Err() != nil || failure.Body.Status == http.StatusUnauthorized):
		return failure
	}
	s.revision = ""
	result, failure = s.request(ctx, call{method: "initialize", params: jsonvalue.Object{
		"protocolVersion": protocol.Older[0], "capabilities": jsonvalue.Object{}, "clientInfo": s.pool.info,
	}})
	if failure != nil {
		return failure
	}
	var agreed struct {
		Revision string `json:"protocolVersion"`
	}
	if jsonvalue.Load(result, &agreed) != nil || !slices.Contains(protocol.Older, agreed.Revision) {
		return malformed("it speaks no revision of MCP that Toolcrib does")
	}
	s.revision = agreed.Revision
	return s.notify(ctx, "notifications/initialized", nil)
}

// invitesNewest reports whether a server refused a revision but lists the newest, as one may in the middle of an upgrade.
func invitesNewest(failure *tool.Failure) bool {
	var answer message
	var data struct {
		Supported []string `json:"supported"`
	}
	return jsonvalue.Load(failure.Body.Content, &answer) == nil && answer.Error != nil && answer.Error.Code == protocol.UnsupportedRevision &&
		jsonvalue.Load(answer.Error.Data, &data) == nil && slices.Contains(data.Supported, protocol.Newest)
}

func (s *session) request(ctx context.Context, c call) (jsonvalue.Raw, *tool.Failure) {
	sent := message{Version: "2.0", ID: jsonvalue.Encode(s.pool.serial.Add(1)), Method: c.method}
	params, meta, header := jsonvalue.Object{}, new(protocol.Meta), s.header()
	maps.Copy(params, c.params)
	if c.progress != nil {
		params["_meta"], meta.ProgressToken = meta, sent.ID
	}
	if s.revision == protocol.Newest {
		params["_meta"], meta.Revision, meta.Capabilities, meta.Client = meta, protocol.Newest, &protocol.Capabilities{}, &s.pool.info
		header.Set(protocol.MethodHeader, c.method)
		maps.Copy(header, c.header)
	}
	sent.Params, c.header = jsonvalue.Encode(params), header
	response, failure := s.wire.carry(ctx, sent, c.handling)
	if _, overHTTP := s.wire.(*httpWire); ctx.Err() != nil && c.method == "tools/call" && (s.revision != protocol.Newest || !overHTTP) {
		go s.cancel(context.WithoutCancel(ctx), sent.ID)
	}
	if failure != nil || response.Error == nil {
		return response.Result, failure
	}
	failure = &tool.Failure{Code: tool.UpstreamError, Message: "the MCP server refused the request", Body: tool.Result{Content: []byte(response.Error.Message)}, Delivery: tool.Answered}
	if slices.Contains([]protocol.Code{protocol.InvalidRequest, protocol.MethodNotFound, protocol.InvalidParams}, response.Error.Code) {
		failure.Delivery = tool.Rejected
	}
	return nil, failure
}

// cancel tells a server for which a closed stream does not mean that.
func (s *session) cancel(ctx context.Context, requestID jsonvalue.Raw) {
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	_ = s.notify(ctx, "notifications/cancelled", jsonvalue.Encode(jsonvalue.Object{"requestId": requestID}))
}

func (s *session) notify(ctx context.Context, method string, params jsonvalue.Raw) *tool.Failure {
	_, failure := s.wire.carry(ctx, message{Version: "2.0", Method: method, Params: params}, handling{header: s.header()})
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
