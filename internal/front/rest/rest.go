// Package rest is the REST front door: each route decodes, calls one service and encodes.
package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/auth/oauth"
	"github.com/toolcrib/toolcrib/internal/auth/sso"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/notify"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/run/visitor"
	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// API holds the services behind the routes.
type API struct {
	Access      *access.Service
	Catalog     *catalog.Catalog
	Records     *records.Service
	Pipeline    *pipeline.Pipeline
	Selection   *selection.Service
	Connections *connection.Service
	Imports     *specimport.Service
	MCPSync     *mcpsync.Service
	Registry    mcpimport.Registry
	Knowledge   *knowledge.Service
	Visitors    *visitor.Service
	Runner      *agent.Runner
	Notify      *notify.Service
	OAuth       *oauth.Server
	SSO         *sso.Service

	// PublicURL is where people and clients reach the server.
	PublicURL string
	Version   string
	// Stopping ends when the server shuts down, which cuts waits and streams short.
	Stopping context.Context

	huma huma.API
}

// Mount adds the routes, and their description at /openapi.json.
func (a *API) Mount(mux *http.ServeMux) {
	registry := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	registry.RegisterTypeAlias(reflect.TypeFor[meta.Duration](), reflect.TypeFor[string]())
	registry.RegisterTypeAlias(reflect.TypeFor[tool.Amount](), reflect.TypeFor[float64]())
	format := huma.Format{Marshal: marshal, Unmarshal: unmarshal}
	a.huma = humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Toolcrib", Version: a.Version},
			Components: &huma.Components{Schemas: registry, SecuritySchemes: map[string]*huma.SecurityScheme{
				"key": {Type: "http", Scheme: "bearer", Description: "An API key. A route lists the scopes of which it needs one."},
			}},
		},
		OpenAPIPath:   "/openapi",
		DefaultFormat: "application/json",
		// curl -d labels JSON as a form unless told otherwise.
		Formats: map[string]huma.Format{"application/json": format, "json": format, "application/x-www-form-urlencoded": format},
	})
	a.mountObjects()
	a.mountTools()
	a.mountConfig()
	a.mountBinding()
	a.mountCalls()
	a.mountWorkers()
	a.mountLog()
	a.mountPolicies()
	a.mountApprovals()
	a.mountRuns()
	a.mountApps()
	a.mountWidget(mux)
	a.mountConnections()
	a.mountConnectPages(mux)
	a.mountApplications()
	a.mountMCPServers()
	a.mountKnowledge()
	a.mountShopify()
	a.mountFiles()
	a.mountAccess()
	a.mountSession()
	a.mountSSO(mux)
	a.mountSelf()
	a.mountChannels(mux)
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, fault.NotFound.New("there is no route %s %.200s; /openapi.json lists them", r.Method, r.URL.Path))
	})
}

func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = requestProblem
}

func marshal(w io.Writer, value any) error {
	if call, ok := value.(*pipeline.Attended); ok && call.JSON != "" {
		_, err := fmt.Fprintln(w, call.JSON)
		return err
	}
	_, err := w.Write(append(jsonvalue.Encode(value), '\n'))
	return err
}

func unmarshal(data []byte, into any) error {
	err := jsonvalue.Decode(data, into)
	// A duplicate among a call's arguments is the model's mistake, which the pipeline reports to it.
	if faults, ok := errors.AsType[fault.Fields](err); ok &&
		faults[0].Message == "duplicate key" && strings.Contains(faults[0].Path, "arguments") {
		if _, isCall := into.(interface{ holdsArguments() }); isCall {
			err = jsonvalue.Decode(data, into, jsontext.AllowDuplicateNames(true))
		}
	}
	if faults, ok := errors.AsType[fault.Fields](err); ok {
		return bodyFaults(faults)
	}
	return err
}

// operation describes a route.
type operation struct {
	// pattern is a method and a path, such as "GET /api/v1/tools".
	pattern, id, summary string
	// scopes are those of which the principal needs one; nil makes the route public.
	scopes []string
	// admit takes the place of scopes on the routes for visitors.
	admit func(*visit) error
	// ofObjects marks a reply that changes only with the organisation's objects, and so can be answered with 304.
	ofObjects bool
	// status is 200 unless set.
	status  int
	maxBody int64
	// replies describe what a handler that encodes for itself answers with.
	replies []reply
}

type reply struct {
	contentType string
	schema      *huma.Schema
}

func (a *API) describe(contentType string, t reflect.Type) reply {
	return reply{contentType, a.huma.OpenAPI().Components.Schemas.Schema(t, true, "")}
}

const defaultMaxBody = 4 << 20

func needs(scopes ...string) []string { return scopes }

// forHuma is no part of register, which Go compiles again for each route.
func (a *API) forHuma(op operation) huma.Operation {
	method, path, _ := strings.Cut(op.pattern, " ")
	described := huma.Operation{
		Method: method, Path: path, OperationID: op.id, Summary: op.summary, DefaultStatus: op.status,
		Tags:         []string{strings.Split(path, "/")[3]},
		MaxBodyBytes: cmp.Or(op.maxBody, defaultMaxBody), BodyReadTimeout: time.Minute,
		// The services validate, so that a file and a request get the same messages.
		SkipValidateBody: true,
		Middlewares:      huma.Middlewares{a.admit(op)},
	}
	for _, scope := range op.scopes {
		described.Security = append(described.Security, map[string][]string{"key": {scope}})
	}
	if len(op.replies) > 0 {
		content := map[string]*huma.MediaType{}
		for _, r := range op.replies {
			content[r.contentType] = &huma.MediaType{Schema: r.schema}
		}
		described.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	}
	return described
}

// register adds a route whose handler chooses its own status, headers or encoding.
func register[I, O any](a *API, op operation, handle func(context.Context, *access.Principal, *I) (*O, error)) {
	huma.Register(a.huma, a.forHuma(op), func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, visitOf(ctx).principal, in)
		if err != nil {
			return nil, problemOf(err)
		}
		return out, nil
	})
}

type body[T any] struct{ Body T }

// route adds a route that answers with JSON.
func route[I, O any](a *API, op operation, handle func(context.Context, *access.Principal, *I) (O, error)) {
	register(a, op, func(ctx context.Context, by *access.Principal, in *I) (*body[O], error) {
		out, err := handle(ctx, by, in)
		return &body[O]{out}, err
	})
}

// action adds a route that answers 204.
func action[I any](a *API, op operation, handle func(context.Context, *access.Principal, *I) error) {
	register(a, op, func(ctx context.Context, by *access.Principal, in *I) (*struct{}, error) {
		return nil, handle(ctx, by, in)
	})
}

// Paging is the query of a list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor"`
}

func (p Paging) page() store.Page { return store.Page{Limit: p.Limit, Cursor: p.Cursor} }

// Named is the path of one object.
type Named struct {
	Name string `path:"name"`
}

// Identified is the path of one record.
type Identified struct {
	ID string `path:"id"`
}

// Waiting is the query of a request that can wait for work to end.
type Waiting struct {
	Wait string `query:"wait" doc:"How long to wait, up to 10m."`
}

const (
	defaultWait = 30 * time.Second
	maxWait     = 10 * time.Minute
)

func (w Waiting) wait(fallback time.Duration) (time.Duration, error) {
	if w.Wait == "" {
		return fallback, nil
	}
	wait, err := time.ParseDuration(w.Wait)
	if err != nil || wait < 0 || wait > maxWait {
		return 0, fault.At("wait", "must be a duration from 0s to 10m, such as 30s")
	}
	return wait, nil
}

// untilStopping returns a context that also ends when the server shuts down.
func (a *API) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(a.Stopping, cancel)
	return ctx, func() { stop(); cancel() }
}

// progress answers 200 for finished work and 202 for the rest.
type progress[T any] struct {
	Status int
	Body   T
}

func progressOf[T any](finished bool, work T) *progress[T] {
	if finished {
		return &progress[T]{http.StatusOK, work}
	}
	return &progress[T]{http.StatusAccepted, work}
}
