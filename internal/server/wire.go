package server

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/agent"
	"github.com/toolcrib/toolcrib/internal/api"
	"github.com/toolcrib/toolcrib/internal/app"
	"github.com/toolcrib/toolcrib/internal/application"
	"github.com/toolcrib/toolcrib/internal/binding"
	"github.com/toolcrib/toolcrib/internal/connection"
	"github.com/toolcrib/toolcrib/internal/discovery"
	"github.com/toolcrib/toolcrib/internal/kind"
	"github.com/toolcrib/toolcrib/internal/kind/browser"
	"github.com/toolcrib/toolcrib/internal/kind/download"
	"github.com/toolcrib/toolcrib/internal/kind/event"
	"github.com/toolcrib/toolcrib/internal/kind/httpapi"
	"github.com/toolcrib/toolcrib/internal/kind/mcptool"
	"github.com/toolcrib/toolcrib/internal/kind/retriever"
	"github.com/toolcrib/toolcrib/internal/kind/shopify"
	"github.com/toolcrib/toolcrib/internal/kind/webhook"
	"github.com/toolcrib/toolcrib/internal/knowledge"
	"github.com/toolcrib/toolcrib/internal/mcpserver"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/token"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/workflow"
	"github.com/toolcrib/toolcrib/web"
)

// wire joins the kinds of tool, the services and the front doors.
func (s *Server) wire(version string) *http.ServeMux {
	guard, signals := s.catalog.Guard, &s.signals
	embed := func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error) {
		return providers.OpenEmbedder(provider, guard.Client(organisation)).Embed(ctx, texts)
	}
	documents := knowledge.New(s.catalog, embed)
	s.catalog.Compilers = map[tool.Type]kind.Compiler{
		tool.TypeHTTP:      httpapi.Compiler(guard),
		tool.TypeEvent:     event.Compile,
		tool.TypeConnector: httpapi.Compiler(guard),
		tool.TypeMCP:       mcptool.Compiler(s.pool),
		tool.TypeWebhook:   webhook.Compiler(guard),
		tool.TypeRetriever: retriever.Compiler(documents.Retrieve),
		tool.TypeBrowser:   browser.Compiler(guard),
		tool.TypeShopify:   shopify.Compiler(guard),
		tool.TypeDownload:  download.Keep(s.store.KeepFile).Compile,
	}
	connections := connection.New(s.catalog, s.PublicURL)
	s.pipeline = pipeline.New(s.life, s.catalog, connections, signals)
	tools := binding.New(s.catalog, s.pipeline, signals, embed)
	s.runner = agent.New(s.life, s.catalog, s.pipeline, tools, signals, func(organisation string, provider *model.Provider) model.Client {
		return providers.Open(provider, guard.Client(organisation))
	})
	s.catalog.Compilers[tool.TypeWorkflow] = workflow.Engine{Store: s.store, Pipeline: s.pipeline, Runner: s.runner}.Compile
	s.discovery = discovery.New(s.life, s.catalog, connections, s.pool)
	s.pipeline.Discover, tools.Discover = s.discovery.BeforeCall, s.discovery.BeforeBinding
	tokens := &token.Verifier{Guard: guard}
	mux := http.NewServeMux()
	(&api.API{
		Store: s.store, Catalog: s.catalog, Identity: s.Identity, Pipeline: s.pipeline, Binding: tools, Runner: s.runner,
		Knowledge: documents, Connections: connections, Applications: application.New(s.catalog), Apps: app.New(s.catalog, s.pipeline, s.runner, signals, tokens), Discovery: s.discovery,
		PublicURL: s.PublicURL, Version: version, Stopping: s.stopping,
	}).Mount(mux)
	(&mcpserver.Server{
		Store: s.store, Catalog: s.catalog, Identity: s.Identity, Pipeline: s.pipeline, Binding: tools,
		Connections: connections, Resume: s.runner.FollowUp, Tokens: tokens, PublicURL: s.PublicURL, Version: version, Refuse: api.WriteError,
	}).Mount(mux)
	web.Widget(mux)
	mux.Handle("/", web.Dashboard())
	return mux
}
