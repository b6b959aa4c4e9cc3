// Package mcp is the MCP front door: each agent's tools, prompts and resources over Streamable HTTP.
//
// It speaks the protocol itself, for every method. The SDK's server costs more for each request than the whole call does.
// It also serves 2026-07-28 only without sessions and prompts older clients only with sessions that live in one process,
// and it decodes results into its own types, which drops what it does not know.
package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Server serves /mcp/{agent}.
type Server struct {
	*Builtins
	Access    *access.Service
	Catalog   *catalog.Catalog
	Pipeline  *pipeline.Pipeline
	Selection *selection.Service
	Sync      *mcpsync.Service
	// Store and Signals carry what an older client tells one replica to the one that needs it.
	Store   *store.Store
	Signals *wake.Hub
	// Stopping ends the streams that would hold up a shutdown.
	Stopping context.Context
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
	if err != nil {
		s.Refuse(w, err)
		return
	}
	ex := &exchange{Server: s, caller: caller, http: r, session: r.Header.Get(protocol.SessionHeader)}
	switch ex.out.w = w; {
	case r.Method == http.MethodPost:
		ex.respond(w, r)
	case r.Method == http.MethodGet && ex.session != "":
		ex.stand(r.Context())
	case r.Method == http.MethodDelete && ex.session != "":
		if err := ex.endSession(r.Context()); err != nil {
			s.Refuse(w, err)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Outside a session, this MCP server takes only POST.", http.StatusMethodNotAllowed)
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
	http    *http.Request
	// session is what an older client was given by its handshake, if it sends that.
	session string
	// streams is set if the response may be an event stream.
	streams bool
	out     stream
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
	switch older := !r.newest(); {
	case r.Method == protocol.CallTool:
		result, err := ex.call(ctx, r)
		return result.encode(), err
	case r.Method == "tools/list":
		return ex.listTools(ctx, r)
	case r.Method == "ping" && older:
		return nothing, nil
	case r.Method == "logging/setLevel" && older:
		return nothing, ex.setLevel(ctx, r.Params.Level)
	}
	offer, err := ex.offering(ctx)
	if err != nil {
		return nil, err
	}
	switch older := !r.newest(); {
	case r.Method == "initialize" && older, r.Method == "server/discover" && !older:
		return offer.introduce(r), nil
	case !offer.hasServers:
	case r.Method == "prompts/list":
		return paged("prompts", offer.listPrompts(), r.Params.Cursor)
	case r.Method == protocol.GetPrompt:
		return offer.getPrompt(ctx, r)
	case r.Method == "resources/list":
		return offer.listResources(ctx, r, "resources", false)
	case r.Method == "resources/templates/list":
		return offer.listResources(ctx, r, "resourceTemplates", true)
	case r.Method == protocol.ReadResource:
		return offer.read(ctx, r)
	case r.Method == protocol.Complete:
		return offer.complete(ctx, r)
	case r.Method == "resources/subscribe" && older:
		return nothing, offer.subscribe(ctx, r)
	case r.Method == "resources/unsubscribe" && older:
		return nothing, ex.forget(ctx, subscriptions, r.Params.URI)
	case r.Method == protocol.Listen && !older:
		return offer.listen(ctx, r)
	}
	return nil, protocol.MethodNotFound.Errorf("this agent has no method %.100q", r.Method)
}

var nothing = jsonvalue.Raw(`{}`)
