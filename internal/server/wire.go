package server

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	mcpfront "github.com/toolcrib/toolcrib/internal/front/mcp"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/run/visitor"
	"github.com/toolcrib/toolcrib/internal/run/workflow"
	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/browser"
	"github.com/toolcrib/toolcrib/internal/tooltype/download"
	"github.com/toolcrib/toolcrib/internal/tooltype/event"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	mcptool "github.com/toolcrib/toolcrib/internal/tooltype/mcp"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/tooltype/shopify"
	"github.com/toolcrib/toolcrib/internal/tooltype/webhook"
	"github.com/toolcrib/toolcrib/web"
)

// wire joins the kinds of tool, the services and the front doors.
func (s *Server) wire(version string) *http.ServeMux {
	guard, signals := s.catalog.Guard, &s.signals
	embed := func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error) {
		return providers.OpenEmbedder(provider, guard.Client(organisation)).Embed(ctx, texts)
	}
	documents := knowledge.New(s.catalog, embed)
	s.catalog.Compilers = map[tool.Type]tool.Compiler{
		tool.TypeHTTP:      httptool.Compiler(guard),
		tool.TypeEvent:     event.Compile,
		tool.TypeConnector: httptool.Compiler(guard),
		tool.TypeMCP:       mcptool.Compiler(s.pool),
		tool.TypeWebhook:   webhook.Compiler(guard),
		tool.TypeRetriever: retriever.Compiler(documents.Retrieve),
		tool.TypeBrowser:   browser.Compiler(guard),
		tool.TypeShopify:   shopify.Compiler(guard),
		tool.TypeDownload:  download.Keep(s.store.KeepFile).Compile,
	}
	connections := connection.New(s.catalog, s.PublicURL)
	s.pipeline = pipeline.New(s.life, s.catalog, connections, signals)
	tools := selection.New(s.catalog, s.pipeline, signals, embed)
	s.runner = agent.New(s.life, s.catalog, s.pipeline, tools, signals, func(organisation string, provider *model.Provider) model.Client {
		return providers.Open(provider, guard.Client(organisation))
	})
	s.catalog.Compilers[tool.TypeWorkflow] = workflow.Engine{Store: s.store, Pipeline: s.pipeline, Runner: s.runner}.Compile
	s.discovery = mcpsync.New(s.life, s.catalog, connections, s.pool)
	s.pipeline.Discover, tools.Discover = s.discovery.BeforeCall, s.discovery.BeforeBinding
	tokens := &jwt.Verifier{Guard: guard}
	mux := http.NewServeMux()
	(&rest.API{
		Store: s.store, Catalog: s.catalog, Identity: s.Identity, Pipeline: s.pipeline, Binding: tools, Runner: s.runner,
		Knowledge: documents, Connections: connections, Applications: specimport.New(s.catalog), Apps: visitor.New(s.catalog, s.pipeline, s.runner, signals, tokens), Discovery: s.discovery,
		PublicURL: s.PublicURL, Version: version, Stopping: s.stopping,
	}).Mount(mux)
	(&mcpfront.Server{
		Store: s.store, Catalog: s.catalog, Identity: s.Identity, Pipeline: s.pipeline, Binding: tools,
		Connections: connections, Resume: s.runner.FollowUp, Tokens: tokens, PublicURL: s.PublicURL, Version: version, Refuse: rest.WriteError,
	}).Mount(mux)
	web.Widget(mux)
	mux.Handle("/", web.Dashboard())
	return mux
}
