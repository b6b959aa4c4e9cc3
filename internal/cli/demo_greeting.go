package cli

import (
	"fmt"
	"os"

	"github.com/toolcrib/toolcrib/examples/shop"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/server"
)

const greeting = `Open the dashboard (the link signs you in, once): $link
Open the storefront, with the chat widget: http://$shop

Get an order as the customer $customer, from another terminal:

  $asCustomer call $agent get_order --user $customer --arguments '{"order_id":"$order"}'

With curl:

  curl -sS $url/api/v1/agents/$agent/calls -H 'Authorization: Bearer $key' -H 'Content-Type: application/json' -d '{"tool":"get_order","arguments":{"order_id":"$order"}}'

From an MCP client (ask it for the order $order):

  {"mcpServers":{"shop":{"type":"http","url":"$url/mcp/$agent","headers":{"Authorization":"Bearer $key"}}}}

A refund is held against the real order. This one has not been delivered, so it is stopped:

  $asCustomer call $agent refund_order --arguments '{"order_id":"$undelivered","amount":20}'

A refund over 50 waits for staff, also across a restart. Ask for one, then list it with the admin key:

  $asCustomer call $agent refund_order --arguments '{"order_id":"$order","amount":50.01}'
  $asAdmin approvals

$chat

Toolcrib is ready at $url
`

const noModel = `To chat with the agent it needs a model. Add a provider in the dashboard, or start the demo with
OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY set, or with --model-url http://localhost:11434/v1.`

func (d *demo) greet(s *server.Server, model *catalog.Model) {
	// A key that the operator chose is not the demo's to print.
	adminKey := `"$TOOLCRIB_ADMIN_KEY"`
	if d.admin.Key == d.state.AdminKey {
		adminKey = d.admin.Key
	}
	as := func(key string) string {
		return fmt.Sprintf("TOOLCRIB_URL=%s TOOLCRIB_API_KEY=%s %s", s.URL, key, program())
	}
	words := map[string]string{
		"url": s.URL, "link": s.OwnerLink, "shop": d.state.ShopAddress, "key": d.state.CustomerKey,
		"asCustomer": as(d.state.CustomerKey), "asAdmin": as(adminKey), "chat": noModel,
		"agent": shop.Agent, "customer": shop.Customer, "order": shop.Order, "undelivered": shop.Undelivered,
	}
	if model != nil {
		words["chat"] = fmt.Sprintf("Chat with the agent (%s at %s):\n\n  %s chat %s", model.Name, model.Provider, words["asCustomer"], shop.Agent)
	}
	say("%s", os.Expand(greeting, func(name string) string { return words[name] }))
}
