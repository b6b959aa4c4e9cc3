package rest

import (
	"cmp"
	"context"
	"strings"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (a *API) mountShopify() {
	write := needs(access.Write)
	route(a, operation{pattern: "GET /api/v1/shopify", id: "describe_shopify",
		summary: "List the Shopify actions, and what a store's app needs", scopes: needs(access.Read)}, a.describeShopify)
	route(a, operation{pattern: "POST /api/v1/shopify/stores", id: "link_shopify_store",
		summary: "Link a store, as a connection whose app is shopify", scopes: write}, a.linkStore)
	route(a, operation{pattern: "POST /api/v1/shopify/stores/{name}/toolbox", id: "add_shopify_toolbox",
		summary: "Add all of a store's actions as a toolbox", scopes: write}, a.addShopifyToolbox)
}

// ShopifyOffer is what a page needs to link a store and to pick an action.
type ShopifyOffer struct {
	Actions     []ShopifyActionInfo `json:"actions"`
	Scopes      []string            `json:"scopes" doc:"To give the store's app."`
	RedirectURL string              `json:"redirect_url" doc:"To give the store's app, for OAuth."`
}

// ShopifyActionInfo describes an action.
type ShopifyActionInfo struct {
	Action      tool.ShopifyAction `json:"action"`
	Description string             `json:"description"`
	InputSchema jsonvalue.Raw      `json:"input_schema"`
	InPage      bool               `json:"in_page" doc:"The widget answers it, on a storefront only. It needs no store and no auth."`
}

func (a *API) describeShopify(context.Context, *access.Principal, *struct{}) (ShopifyOffer, error) {
	offer := ShopifyOffer{Scopes: strings.Split(catalog.ShopifyScopes, ","), RedirectURL: a.Connections.CallbackURL()}
	for _, action := range tool.ShopifyActions {
		definition := catalog.ShopifyTool(action, "", "").WithDefaults()
		offer.Actions = append(offer.Actions, ShopifyActionInfo{action, definition.Description, definition.InputSchema, action.InPage()})
	}
	return offer, nil
}

// LinkedStore is a store's connection.
type LinkedStore struct {
	Connection string `json:"connection"`
	URL        string `json:"url,omitzero" doc:"With oauth: where the merchant signs in. It works once, within an hour."`
}

func (a *API) linkStore(ctx context.Context, by *access.Principal, in *body[catalog.ShopifyLink]) (linked LinkedStore, err error) {
	caller, err := ForUser{}.caller(a, by)
	if err != nil {
		return linked, err
	}
	_, snapshot, err := a.Catalog.Change(ctx, by.Organisation, by.Name, func(draft *catalog.Draft) (err error) {
		linked.Connection, err = draft.LinkShopify(in.Body)
		return err
	})
	if err == nil && in.Body.OAuth {
		linked.URL, err = a.Connections.Link(ctx, snapshot.Lookup(catalog.Connections, linked.Connection), caller)
	}
	return linked, err
}

// ShopifyToolbox names a store's toolbox and tools.
type ShopifyToolbox struct {
	Toolbox string `json:"toolbox,omitzero" doc:"The connection's name unless set."`
	Prefix  string `json:"prefix,omitzero" doc:"Before each action's name; the toolbox's name and _ unless set."`
}

// AddedToolbox is a toolbox with the tools of a store.
type AddedToolbox struct {
	Toolbox string `json:"toolbox"`
	ToolNames
}

func (a *API) addShopifyToolbox(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body *ShopifyToolbox
}) (added AddedToolbox, err error) {
	asked := cmp.Or(in.Body, new(ShopifyToolbox))
	added.Toolbox = cmp.Or(asked.Toolbox, in.Name)
	_, _, err = a.Catalog.Change(ctx, by.Organisation, by.Name, func(draft *catalog.Draft) (err error) {
		added.Tools, err = draft.AddShopifyToolbox(in.Name, added.Toolbox, cmp.Or(asked.Prefix, strings.ReplaceAll(added.Toolbox, ".", "_")+"_"))
		return err
	})
	return added, err
}
