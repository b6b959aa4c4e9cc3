package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// shopifyApp marks the connections that are Shopify stores.
const shopifyApp = "shopify"

// ShopifyScopes are what the actions need. Shopify wants them separated by commas.
const ShopifyScopes = "read_products,read_orders,read_legal_policies"

// ShopifyLink says how to reach a store: with a token, or with an app's client id and secret.
type ShopifyLink struct {
	Name         string `json:"name,omitzero" doc:"The connection's; shopify unless set."`
	Store        string `json:"store" doc:"Such as acme.myshopify.com."`
	Token        string `json:"token,omitzero" doc:"An existing Admin API token."`
	ClientID     string `json:"client_id,omitzero"`
	ClientSecret string `json:"client_secret,omitzero"`
	OAuth        bool   `json:"oauth,omitzero" doc:"The merchant signs in. Needed when the app and the store are in different Shopify organisations."`
}

func (l ShopifyLink) auth(origin string) (tool.Auth, error) {
	token, clientID, secret := strings.TrimSpace(l.Token), strings.TrimSpace(l.ClientID), strings.TrimSpace(l.ClientSecret)
	switch {
	case token != "" && clientID+secret == "" && !l.OAuth:
		return tool.Auth{Type: tool.AuthHeader, Name: "X-Shopify-Access-Token", Value: token}, nil
	case token != "" || clientID == "" || secret == "":
		return tool.Auth{}, fault.At("client_id", "give either client_id with client_secret, or a token alone")
	}
	auth := tool.Auth{
		Type: tool.AuthOAuth2, Dialect: tool.DialectShopify, TokenURL: origin + "/admin/oauth/access_token",
		ClientID: clientID, ClientSecret: secret, SecretInBody: true,
	}
	if l.OAuth {
		auth.AuthorizeURL, auth.Scopes = origin+"/admin/oauth/authorize", []string{ShopifyScopes}
	}
	return auth, nil
}

// LinkShopify saves a store as a connection, and returns its name. Linking again replaces the credentials.
func (d *Draft) LinkShopify(link ShopifyLink) (string, error) {
	name := cmp.Or(link.Name, shopifyApp)
	origin, err := tool.ShopifyOrigin(link.Store)
	if err != nil {
		return "", fault.Under("store", err)
	}
	auth, err := link.auth(origin)
	if err != nil {
		return "", err
	}
	if previous := d.next.Lookup(Connections, name); previous != nil &&
		!slices.Equal(previous.Spec.(*Connection).Origins(), []string{origin}) {
		return "", fault.Conflict.New("another connection is named %q; give this store a name of its own", name)
	}
	return name, d.Put(Connections, &Connection{Meta: meta.Meta{Name: name}, App: shopifyApp, Hosts: []string{origin}, Auth: auth})
}

// ShopifyTool is an action as a tool of a linked store.
func ShopifyTool(action tool.ShopifyAction, connection, origin string) *tool.Definition {
	definition := &tool.Definition{Meta: meta.Meta{Name: string(action)}, Shopify: &tool.Shopify{Action: action}}
	if !action.InPage() {
		definition.Shopify.Store, definition.Auth = origin, tool.Auth{Type: tool.AuthConnection, Name: connection}
	}
	if action == tool.LookUpOrder {
		// Order numbers run in sequence, so guessing must be slow.
		definition.Controls.Limits = []tool.Limit{{Allowance: tool.Allowance{Per: "user", Max: 20 * tool.One, Window: meta.Duration(time.Hour)}}}
	}
	return definition
}

// AddShopifyToolbox adds a tool for each action of a linked store, and returns their names. Those that are there already stay as they are.
func (d *Draft) AddShopifyToolbox(connection, toolbox, prefix string) (names []string, _ error) {
	entry, err := d.next.Find(Connections, connection)
	if err != nil {
		return nil, err
	}
	store := entry.Spec.(*Connection)
	if store.App != shopifyApp {
		return nil, fault.Conflict.New("the connection %q is not a Shopify store", connection)
	}
	for _, action := range tool.ShopifyActions {
		definition := ShopifyTool(action, connection, store.Origins()[0])
		definition.Name, definition.Toolbox = prefix+definition.Name, toolbox
		names = append(names, definition.Name)
		if existing := d.next.Lookup(Tools, definition.Name); existing == nil {
			err = d.Put(Tools, definition)
		} else if own := existing.Spec.(*tool.Definition); own.Shopify == nil ||
			own.Shopify.Action != action || own.Auth.Name != definition.Auth.Name {
			err = fault.Conflict.New("another tool is named %q; choose another prefix", definition.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}
