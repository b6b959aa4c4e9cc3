package client

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// StartTimeout is how long a server has for its handshake, and a program for starting.
	StartTimeout = time.Minute
	// probeTimeout is for older programs that ignore a request they do not know.
	probeTimeout = 10 * time.Second
)

// introduction is what a server says of itself, in either kind of handshake.
type introduction struct {
	Revisions    []string                 `json:"supportedVersions"`
	Revision     string                   `json:"protocolVersion"`
	Instructions string                   `json:"instructions"`
	Capabilities map[string]jsonvalue.Raw `json:"capabilities"`
}

func (s *session) has(capability string) bool {
	return present(s.server.Capabilities[capability]) != nil
}

// connect finds the transport and the newest revision that a remote server speaks.
func (s *session) connect(ctx context.Context, peer Peer) *tool.Failure {
	remote := &httpWire{client: s.pool.guard.Client(peer.Organisation), peer: peer, headers: peer.Headers(), board: &s.board}
	s.wire = remote
	newest, failure := s.discover(ctx)
	if newest || failure != nil && (failure.Delivery == tool.Unsent || ctx.Err() != nil || failure.Body.Status == http.StatusUnauthorized) {
		return failure
	}
	failure = s.initialize(ctx)
	refusals := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if failure == nil || !slices.Contains(refusals, failure.Body.Status) {
		return failure
	}
	older := remote.overSSE(ctx, s.life)
	if older == nil {
		return failure
	}
	s.wire = older
	return s.initialize(ctx)
}

// start runs a program. Some older ones exit at a first request that they do not know, so they are started again and not asked.
func (s *session) start(ctx context.Context, peer Peer) *tool.Failure {
	key := peer.Server.Name + peer.Server.UpdatedAt.String()
	if _, brittle := s.pool.brittle.Load(key); !brittle {
		s.wire = launch(s.life, peer.Server, &s.board)
		if failure := s.probe(ctx); failure == nil || ctx.Err() != nil || !isClosed(s.wire.broken()) {
			return failure
		}
	}
	s.wire = launch(s.life, peer.Server, &s.board)
	failure := s.initialize(ctx)
	if failure == nil {
		s.pool.brittle.Store(key, true)
	} else {
		s.pool.brittle.Delete(key)
	}
	return failure
}

func (s *session) probe(ctx context.Context) *tool.Failure {
	brief, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if newest, _ := s.discover(brief); newest {
		return nil
	}
	silent, failure := brief.Err() != nil, s.initialize(ctx)
	if failure != nil && silent {
		// It was only slow to start, and speaks nothing but the newest revision.
		if newest, _ := s.discover(ctx); newest {
			return nil
		}
	}
	return failure
}

func (s *session) discover(ctx context.Context) (newest bool, _ *tool.Failure) {
	s.revision = protocol.Newest
	result, failure := s.request(ctx, call{method: "server/discover"})
	if failure != nil && invitesNewest(failure) {
		result, failure = s.request(ctx, call{method: "server/discover"})
	}
	return failure == nil && jsonvalue.Load(result, &s.server) == nil && slices.Contains(s.server.Revisions, protocol.Newest), failure
}

func (s *session) initialize(ctx context.Context) *tool.Failure {
	s.revision, s.server = "", introduction{}
	result, failure := s.request(ctx, call{method: "initialize", params: jsonvalue.Object{
		"protocolVersion": protocol.Older[0], "capabilities": protocol.Capabilities{Elicitation: offered.Elicitation}, "clientInfo": s.pool.info,
	}})
	if failure != nil {
		return failure
	}
	if jsonvalue.Load(result, &s.server) != nil || !slices.Contains(protocol.Older, s.server.Revision) {
		return malformed("it speaks no revision of MCP that Toolcrib does")
	}
	s.revision = s.server.Revision
	return s.send(ctx, message{Method: "notifications/initialized"})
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

// attend makes sure that an older server can reach Toolcrib outside a response, and that it logs if anyone is to hear that.
func (s *session) attend(ctx context.Context, logs bool) {
	if s.revision == protocol.Newest {
		return
	}
	if remote, overHTTP := s.wire.(*httpWire); overHTTP {
		remote.stand(s.life, s.header())
	}
	if logs && s.has("logging") {
		// The session may serve clients that want different levels, so the choice among them is made later.
		s.logging.Do(func() {
			_, _ = s.request(ctx, call{method: "logging/setLevel", params: jsonvalue.Object{"level": protocol.LogLevels[0]}})
		})
	}
}
