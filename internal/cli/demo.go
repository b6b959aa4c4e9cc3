package cli

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	toolcrib "github.com/toolcrib/toolcrib/client"
	"github.com/toolcrib/toolcrib/examples/shop"
	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func demoCommand() *cobra.Command {
	command := newCommand("demo", "run the server with an example shop and its tools", runDemo)
	flags := command.Flags()
	addServer(flags, filepath.Join(defaultData, "demo"))
	flags.String("model-url", "", "the `URL` of an OpenAI-compatible server, such as http://localhost:11434/v1")
	flags.String("model", "", "the model's `NAME` at its provider")
	readFromEnvironment(flags)
	return command
}

// demo is one start of the demo.
type demo struct {
	state *demoState
	// tools and chat are the shop's configs, and own the user's --config, if any.
	tools, chat, own *configfile.File
	site             *http.ServeMux
	offer            *modelOffer
	admin            *client
	shopMoved        bool
}

func runDemo(ctx context.Context, in input) error {
	options, err := serverOptions(in)
	if err != nil {
		return err
	}
	d := &demo{own: options.Config}
	if d.offer, err = findModel(ctx, in.text("model-url"), in.text("model")); err != nil {
		return err
	}
	if d.state, err = loadDemoState(options.Data); err != nil {
		return err
	}
	shopServer, err := d.openShop()
	if err != nil {
		return err
	}
	defer shopServer.Close()

	options.Demo, options.Config, options.AdminKey = true, nil, cmp.Or(options.AdminKey, d.state.AdminKey)
	if d.state.AppliedTools == "" {
		options.Config = d.tools
	}
	if d.offer != nil && d.offer.address != "" {
		d.state.ModelAddress = d.offer.address
	}
	options.AllowAddresses = append(options.AllowAddresses, d.state.ShopAddress)
	if d.state.ModelAddress != "" {
		options.AllowAddresses = append(options.AllowAddresses, d.state.ModelAddress)
	}
	return serve(ctx, options, func(s *server.Server) error {
		d.admin = &client{toolcrib.New(s.URL, options.AdminKey)}
		return d.furnish(ctx, s)
	})
}

// openShop prefers the shop's last address: a new one changes the tools, which fails their paused calls.
func (d *demo) openShop() (*http.Server, error) {
	const anyPort = "127.0.0.1:0"
	listener, err := net.Listen("tcp", cmp.Or(d.state.ShopAddress, anyPort))
	if err != nil {
		d.shopMoved = true
		if listener, err = net.Listen("tcp", anyPort); err != nil {
			return nil, err
		}
	}
	d.state.ShopAddress = listener.Addr().String()
	variables := map[string]string{
		"SHOP_URL": "http://" + d.state.ShopAddress, "SHOP_TOKEN": d.state.ShopToken, "SHOP_APP_SECRET": d.appSecret(),
	}
	lookup := func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	}
	if d.tools, err = configfile.Read("examples/shop/toolcrib.yaml", shop.Config, lookup); err == nil {
		d.chat, err = configfile.Read("examples/shop/storefront.yaml", shop.StorefrontConfig, lookup)
	}
	if err != nil {
		_ = listener.Close()
		return nil, err
	}
	d.site = http.NewServeMux()
	d.site.Handle("/", shop.New(d.state.ShopToken))
	shopServer := &http.Server{Handler: d.site, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = shopServer.Serve(listener) }()
	return shopServer, nil
}

func (d *demo) appSecret() string { return digest([]byte("app " + d.state.ShopToken)) }

// furnish sets up only what has changed since the last start, so that edits in the dashboard last.
func (d *demo) furnish(ctx context.Context, s *server.Server) error {
	if d.shopMoved {
		warn("The shop's last port is taken. Its tools now use another, so their paused calls will fail.\n")
	}
	if err := d.applyTools(ctx); err != nil {
		return err
	}
	if applied := digest(d.chat.JSON()); d.state.AppliedChat != applied {
		if _, err := d.admin.apply(ctx, d.chat, nil); err != nil {
			return err
		}
		d.state.AppliedChat = applied
	}
	shop.Storefront(d.site, s.PublicURL, d.appSecret())
	if err := d.applyModel(ctx); err != nil {
		return err
	}
	if d.own != nil {
		if _, err := d.admin.apply(ctx, d.own, nil); err != nil {
			return err
		}
	}
	if _, err := s.Identity.Bearer(ctx, "Bearer "+d.state.CustomerKey); err != nil {
		key, err := post[access.NewKey](ctx, d.admin, "/keys", access.KeyRequest{
			Name: "demo customer", Agent: shop.Agent, User: &store.KeyUser{ID: shop.Customer},
		})
		if err != nil {
			return err
		}
		d.state.CustomerKey = key.Secret
	}
	agent, err := d.agent(ctx)
	if err = cmp.Or(err, d.state.save()); err != nil {
		return err
	}
	d.greet(s, agent.Model)
	return nil
}

// agent returns the shop's agent, which has no name if it was deleted.
func (d *demo) agent(ctx context.Context) (catalog.AgentSpec, error) {
	agent, err := get[catalog.AgentSpec](ctx, d.admin, agentPath(shop.Agent))
	if refusedWith(err) == http.StatusNotFound {
		err = nil
	}
	return agent, err
}

func (d *demo) applyTools(ctx context.Context) error {
	agent, err := d.agent(ctx)
	if err != nil || agent.Name != "" && d.state.AppliedTools == digest(d.tools.JSON()) {
		return err
	}
	var document catalog.Document
	if err := jsonvalue.Decode(d.tools.JSON(), &document); err != nil {
		return err
	}
	document.Agents[0].Model = agent.Model
	d.state.AppliedTools = digest(d.tools.JSON())
	if _, err := post[rest.Applied](ctx, d.admin, "/apply", document); err != nil {
		return err
	}
	_, err = post[store.KnowledgeDocument](ctx, d.admin, "/knowledge_bases/help/documents", rest.NewDocument{
		Name: "returns-policy.md", Text: shop.ReturnsPolicy,
	})
	return err
}
