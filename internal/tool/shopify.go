package tool

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// ShopifyAction is the one thing that a Shopify tool does.
type ShopifyAction string

// The actions. The visitor's page answers those on the cart.
const (
	SearchProducts ShopifyAction = "search_products"
	GetProduct     ShopifyAction = "get_product"
	GetPolicies    ShopifyAction = "get_policies"
	LookUpOrder    ShopifyAction = "look_up_order"
	ViewCart       ShopifyAction = "view_cart"
	AddToCart      ShopifyAction = "add_to_cart"
	ChangeCart     ShopifyAction = "change_cart"
)

// ShopifyActions lists them all.
var ShopifyActions = []ShopifyAction{SearchProducts, GetProduct, GetPolicies, LookUpOrder, ViewCart, AddToCart, ChangeCart}

// InPage reports whether the action is on the shopper's cart.
func (a ShopifyAction) InPage() bool { return a == ViewCart || a == AddToCart || a == ChangeCart }

// Shopify is the configuration of a tool that acts on a Shopify store.
type Shopify struct {
	Action ShopifyAction `json:"action" enum:"search_products,get_product,get_policies,look_up_order,view_cart,add_to_cart,change_cart"`
	Store  string        `json:"store,omitzero" doc:"Such as acme.myshopify.com. The cart's actions need none."`
}

var (
	storeName  = regexp.MustCompile(`^(?:https?://)?([a-z0-9][a-z0-9-]*)\.myshopify\.com(?:/.*)?$|^([a-z0-9][a-z0-9-]*)$`)
	storeAdmin = regexp.MustCompile(`^(?:https://)?admin\.shopify\.com/store/([a-z0-9][a-z0-9-]*)`)
)

// ShopifyOrigin finds the API's origin from a store's name, domain or admin page. Any other URL is a proxy's.
func ShopifyOrigin(store string) (string, error) {
	store = strings.ToLower(strings.TrimSpace(store))
	for _, pattern := range []*regexp.Regexp{storeName, storeAdmin} {
		if match := pattern.FindStringSubmatch(store); match != nil {
			return "https://" + strings.Join(match[1:], "") + ".myshopify.com", nil
		}
	}
	if !isURL(store) {
		return "", errors.New("must be the store's own myshopify.com domain, such as acme.myshopify.com")
	}
	return Origin(store), nil
}

// DialectShopify is OAuth as Shopify speaks it.
const DialectShopify = "shopify"

// SignedCallback reports whether the query that a sign-in came back with is the provider's own, where it signs one.
func (a *Auth) SignedCallback(query url.Values) bool {
	if a.Dialect != DialectShopify {
		return true
	}
	signed := maps.Clone(query)
	signed.Del("hmac")
	signed.Del("signature")
	mac := hmac.New(sha256.New, []byte(a.ClientSecret))
	mac.Write([]byte(strings.ReplaceAll(signed.Encode(), "+", "%20")))
	_, store, _ := strings.Cut(Origin(a.TokenURL), "://")
	return hmac.Equal([]byte(hex.EncodeToString(mac.Sum(nil))), []byte(query.Get("hmac"))) && query.Get("shop") == store
}

const noInput = `{"type":"object","properties":{}}`

var shopifyDefaults = map[ShopifyAction]defaults{
	SearchProducts: {
		description: "Searches the store's products, and gives their prices, availability and variants.",
		input: `{"type":"object","properties":{"query":{"type":"string","maxLength":200,
			"description":"A few words in the singular, such as: blue kettle. Leave out to list products."}}}`,
		widget: Widget{Icon: "search", Label: "Products", Status: "Searching the store"},
	},
	GetProduct: {
		description: "Gets one product's full description and its variants, with their ids, prices and availability.",
		input: `{"type":"object","properties":{"handle":{"type":"string","minLength":1,"maxLength":255,
			"description":"From a product search, or the last part of the product's address."}},"required":["handle"]}`,
		widget: Widget{Icon: "package", Label: "Product", Status: "Looking at the product"},
	},
	GetPolicies: {
		description: "Gets the store's policies on refunds, shipping, privacy and terms.",
		input: `{"type":"object","properties":{"type":{"type":"string","description":"Leave out for all of them.",
			"enum":["refund_policy","shipping_policy","privacy_policy","terms_of_service","terms_of_sale","subscription_policy","legal_notice","contact_information"]}}}`,
		widget: Widget{Icon: "list", Label: "Policies", Status: "Reading the store's policies"},
	},
	LookUpOrder: {
		description: "Looks up an order's status, items and tracking. A signed-in customer needs no email, and without a number gets their latest orders. " +
			"Anyone else must give both the order number and the email that it was placed with.",
		input: `{"type":"object","properties":{
			"order_number":{"type":"string","maxLength":64,"description":"Such as #1001."},
			"email":{"type":"string","maxLength":254}}}`,
		safety: SensitiveRead,
		widget: Widget{Icon: "package", Label: "Order", Status: "Looking up your order"},
	},
	ViewCart: {
		description: "Shows the lines and the total of the shopper's cart.",
		input:       noInput,
		widget:      Widget{Icon: "cart", Label: "Cart", Status: "Looking at your cart"},
	},
	AddToCart: {
		description: "Adds a product's variant to the shopper's cart. Fewer may be added than asked for: tell the shopper what `added` and `problem` say, and do not try again.",
		input: `{"type":"object","properties":{
			"variant_id":{"type":"string","pattern":"^(gid://shopify/ProductVariant/)?[0-9]{1,20}$","description":"From a product search or a product's details."},
			"quantity":{"type":"integer","minimum":1,"maximum":1000,"description":"1 unless set."}},"required":["variant_id"]}`,
		safety: WriteSafe,
		widget: Widget{Icon: "cart", Label: "Cart", Status: "Adding it to your cart"},
	},
	ChangeCart: {
		description: "Sets the quantity of one line of the shopper's cart; 0 removes it. Tell the shopper if the result has a `problem`.",
		input: `{"type":"object","properties":{
			"line":{"type":"string","minLength":1,"maxLength":200,"description":"The line's key, from the cart."},
			"quantity":{"type":"integer","minimum":0,"maximum":1000}},"required":["line","quantity"]}`,
		safety: WriteSafe,
		widget: Widget{Icon: "cart", Label: "Cart", Status: "Changing your cart"},
	},
}

func (s *Shopify) check(d *Definition) error {
	if s.Action == "" {
		return fault.At("shopify.action", "is required")
	}
	if err := fault.OneOf(s.Action, ShopifyActions...); err != nil || s.Action.InPage() {
		return fault.Under("shopify.action", err)
	}
	var faults fault.Fields
	_, err := ShopifyOrigin(s.Store)
	faults.Nest("shopify.store", err)
	if !d.Auth.IsSet() {
		faults.Add("auth", "is required: the store's connection, or its token as {type: bearer, token: …}")
	}
	return faults.Err()
}

func (s *Shopify) address() (field, url string) {
	if s.Action.InPage() {
		return "", ""
	}
	origin, _ := ShopifyOrigin(s.Store) // check reports a bad one
	return "shopify.store", origin
}

func (*Shopify) secrets() []meta.Secret       { return nil }
func (*Shopify) references() []meta.Reference { return nil }
func (s *Shopify) defaults() defaults         { return shopifyDefaults[s.Action] }

func (s *Shopify) traits() Traits {
	if s.Action.InPage() {
		return Traits{Event: &EventSpec{Name: "shopify." + string(s.Action), Mode: EventWait}}
	}
	return Traits{Public: s.Action != LookUpOrder}
}
