// Package mcp is the MCP front door: each agent's tools over Streamable HTTP.
// It speaks the protocol itself, as the SDK's server costs more for each request than the whole call does.
package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// Server serves /mcp/{agent}.
type Server struct {
	*Builtins
	Access    *access.Service
	Catalog   *catalog.Catalog
	Pipeline  *pipeline.Pipeline
	Selection *selection.Service
	// Box seals the state that a client hands back with its person's answer.
	Box     *seal.Box
	Tokens  *jwt.Verifier
	Version string
	// Refuse answers a request that is turned away before MCP begins.
	Refuse func(http.ResponseWriter, error)
}

var revisions = append([]string{protocol.Newest}, protocol.Older...)

// Mount adds the routes.
func (s *Server) Mount(mux *http.ServeMux) {
	for _, path := range []string{"/mcp/{agent}", "/mcp/{organisation}/{agent}"} {
		mux.HandleFunc("GET "+metadataPath+path, s.describe)
		mux.HandleFunc(path, s.serve)
	}
	// Or else a client that looks for OAuth in other places would be given the dashboard's page.
	mux.Handle("/.well-known/", http.NotFoundHandler())
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	caller, err := s.authenticate(w, r)
	switch {
	case err != nil:
		s.Refuse(w, err)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This MCP server takes only POST: it has no sessions and no standing stream.", http.StatusMethodNotAllowed)
	default:
		(&exchange{Server: s, caller: caller}).respond(w, r)
	}
}

// exchange is one HTTP request.
type exchange struct {
	*Server
	caller *tool.Caller
	// delivering are the finished calls whose answers the response carries.
	delivering []*tool.Call
	// fetched is the call whose outcome a built-in has just fetched.
	fetched *tool.Call
	// stream is the response, if it may be an event stream.
	stream   http.ResponseWriter
	progress *reporter
}

type exchangeKey struct{}

// exchangeOf returns an empty exchange for a built-in that is called from another front door.
func exchangeOf(ctx context.Context) *exchange {
	ex, _ := ctx.Value(exchangeKey{}).(*exchange)
	return cmp.Or(ex, new(exchange))
}

func (ex *exchange) answered(call *tool.Call) {
	if call.Status.Finished() && call.Resendable {
		ex.delivering = append(ex.delivering, call)
	}
}

// delivered runs before the response ends, so that the client's next request cannot be taken for a resend.
func (ex *exchange) delivered(ctx context.Context) {
	for _, call := range ex.delivering {
		if ctx.Err() != nil {
			return
		}
		if err := ex.Pipeline.Delivered(ctx, ex.caller.Organisation, call); err != nil && ctx.Err() == nil {
			slog.Warn("a delivery could not be recorded", "call", call.ID, "error", err)
		}
	}
}

// dispatch returns a request's result. Older clients pass over the members that only the newest revision has.
func (ex *exchange) dispatch(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	switch {
	case r.Method == "tools/call":
		result, err := ex.call(ctx, r)
		return result.encode(), err
	case r.Method == "tools/list":
		result, err := ex.list(ctx, r.Params.Cursor)
		return jsonvalue.Encode(result), err
	case r.Method == "ping" && !r.newest():
		return jsonvalue.Raw(`{}`), nil
	}
	self, capabilities := protocol.Implementation{Name: "toolcrib", Version: cmp.Or(ex.Version, "unknown")}, jsonvalue.Raw(`{"tools":{}}`)
	switch {
	case r.Method == "initialize" && !r.newest():
		agreed := protocol.Older[max(slices.Index(protocol.Older, r.Params.Revision), 0)]
		return jsonvalue.Encode(jsonvalue.Object{"protocolVersion": agreed, "capabilities": capabilities, "serverInfo": self}), nil
	case r.Method == "server/discover" && r.newest():
		return jsonvalue.Encode(jsonvalue.Object{
			"resultType": complete, "supportedVersions": revisions, "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
			"_meta": jsonvalue.Object{"io.modelcontextprotocol/serverInfo": self},
		}), nil
	}
	return nil, protocol.MethodNotFound.Errorf("there is no method %.100q; Toolcrib serves only tools", r.Method)
}
