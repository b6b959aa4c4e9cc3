package server

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/auth/oauth"
	"github.com/toolcrib/toolcrib/internal/auth/sso"
	"github.com/toolcrib/toolcrib/internal/catalog"
	mcpfront "github.com/toolcrib/toolcrib/internal/front/mcp"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/notify"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/run/visitor"
	"github.com/toolcrib/toolcrib/internal/run/workflow"
	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/browser"
	"github.com/toolcrib/toolcrib/internal/tooltype/download"
	"github.com/toolcrib/toolcrib/internal/tooltype/event"
	"github.com/toolcrib/toolcrib/internal/tooltype/function"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	mcptool "github.com/toolcrib/toolcrib/internal/tooltype/mcp"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/tooltype/shopify"
	"github.com/toolcrib/toolcrib/internal/tooltype/webhook"
	"github.com/toolcrib/toolcrib/web"
)

// wire builds every service from those above it. Nothing is set on one afterwards: where a lower layer
// must reach a higher one, it stores a row and sends a signal.
func (s *Server) wire(options Options) (_ *http.ServeMux, err error) {
	db, box, guard, signals := s.store, s.box, s.guard, &s.signals
	embed := func(ctx context.Context, organisation string, provider *model.Provider, texts []string) ([][]float32, error) {
		return providers.OpenEmbedder(provider, guard.Client(organisation)).Embed(ctx, texts)
	}
	connect := func(organisation string, provider *model.Provider) model.Client {
		return providers.Open(provider, guard.Client(organisation))
	}
	tokens, turns, searcher := &jwt.Verifier{Guard: guard}, agent.NewTurns(db, box, signals), knowledge.NewSearcher(db, embed)

	s.catalog = catalog.New(catalog.Config{
		Store: db, Box: box, Guard: guard, Signals: signals,
		Types: toolTypes(guard, s.pool, turns, searcher, db.KeepFile),
		Observers: []catalog.Observer{
			access.FollowChanges, connection.FollowChanges, searcher.FollowChanges, selection.FollowChanges, visitor.FollowChanges,
		},
	})
	if s.Identity, err = access.New(db, s.catalog, options.AdminKey); err != nil {
		return nil, err
	}
	log := records.New(db, box, s.catalog, signals)
	connections := connection.New(db, box, guard, signals, s.catalog, s.PublicURL)
	s.mcpSync = mcpsync.New(s.life, db, guard, s.catalog, connections, s.pool)

	history := log.HistoryTool()
	tools := selection.New(selection.Config{
		Store: db, Signals: signals, Catalog: s.catalog, Embed: embed, Discover: s.mcpSync.BeforeBinding, History: history,
	})
	mcpBuiltins := &mcpfront.Builtins{Records: log, Connections: connections, PublicURL: s.PublicURL}
	s.pipeline = pipeline.New(s.life, pipeline.Config{
		Store: db, Box: box, Guard: guard, Signals: signals, Catalog: s.catalog, Records: log, Connections: connections,
		Builtins:  append(mcpBuiltins.Tools(), history, tools.SearchTool()),
		Gate:      tools.Gate,
		Discover:  s.mcpSync.BeforeCall,
		Await:     s.mcpSync.Await,
		Observers: []pipeline.Observer{s.metrics.Call, tools.Learn, visitor.WakeFeeds(signals)},
	})
	s.runner = agent.New(s.life, agent.Config{
		Turns: turns, Catalog: s.catalog, Pipeline: s.pipeline, Selection: tools, Connect: connect, Finished: s.metrics.Run,
	})

	mux := http.NewServeMux()
	authorization := &oauth.Server{Access: s.Identity, Guard: guard, PublicURL: s.PublicURL}
	authorization.Mount(mux)
	(&rest.API{
		Access: s.Identity, Catalog: s.catalog, Records: log, Pipeline: s.pipeline, Selection: tools, Runner: s.runner,
		Connections: connections, MCPSync: s.mcpSync, Imports: specimport.New(db, guard, s.catalog),
		Knowledge: knowledge.New(searcher, guard, s.catalog), Visitors: visitor.New(db, signals, s.catalog, s.pipeline, s.runner, tokens),
		Notify: notify.New(notify.Config{Store: db, Box: box, Guard: guard, Catalog: s.catalog, Records: log, PublicURL: s.PublicURL}),
		OAuth:  authorization, SSO: &sso.Service{Access: s.Identity, Guard: guard, Box: box, PublicURL: s.PublicURL},
		Registry:  mcpimport.Registry{Guard: guard, URL: options.MCPRegistry},
		PublicURL: s.PublicURL, Version: options.Version, Stopping: s.stopping,
	}).Mount(mux)
	(&mcpfront.Server{
		Builtins: mcpBuiltins, Access: s.Identity, Catalog: s.catalog, Pipeline: s.pipeline, Selection: tools,
		Sync: s.mcpSync, Store: db, Signals: signals, Stopping: s.stopping,
		Box: box, Tokens: tokens, Version: options.Version, Refuse: rest.WriteError,
	}).Mount(mux)
	web.Widget(mux)
	mux.Handle("/", web.Dashboard())
	return mux, nil
}

// toolTypes has a line for each type of tool. Compiling one does no I/O.
func toolTypes(
	guard *outbound.Guard, pool *mcpclient.Pool, turns *agent.Turns, searcher *knowledge.Searcher, keep download.Keep,
) map[tool.Type]tool.Compiler {
	return map[tool.Type]tool.Compiler{
		tool.TypeHTTP:      httptool.Compiler(guard),
		tool.TypeFunction:  function.Compile,
		tool.TypeEvent:     event.Compile,
		tool.TypeConnector: httptool.Compiler(guard),
		tool.TypeMCP:       mcptool.Compiler(pool),
		tool.TypeWebhook:   webhook.Compiler(guard),
		tool.TypeWorkflow:  workflow.Compiler(turns),
		tool.TypeRetriever: retriever.Compiler(searcher.Retrieve),
		tool.TypeBrowser:   browser.Compiler(guard),
		tool.TypeShopify:   shopify.Compiler(guard),
		tool.TypeDownload:  keep.Compile,
	}
}

// Offline compiles config files with no server behind them, so that their tests can be run.
func Offline(documents ...*catalog.Document) (*catalog.Snapshot, error) {
	guard, err := outbound.NewGuard(nil, &outbound.Options{})
	if err != nil {
		return nil, err
	}
	return catalog.Offline(toolTypes(guard, nil, nil, nil, nil), documents...)
}
