package cli

import (
	"strings"
	"text/template"

	"github.com/toolcrib/toolcrib/examples/shop"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/server"
)

var greeting = template.Must(template.New("").Parse(`
{{- $customer := printf "TOOLCRIB_URL=%s TOOLCRIB_API_KEY=%s %s" .URL .CustomerKey .Program -}}
Open the dashboard (the link signs you in, once): {{.Link}}
Open the storefront, with the chat widget: http://{{.Shop}}

Get an order as the customer {{.Customer}}, from another terminal:

  {{$customer}} call {{.Agent}} get_order --user {{.Customer}} --arguments '{"order_id":"{{.Order}}"}'

With curl:

  curl -sS {{.URL}}/api/v1/agents/{{.Agent}}/calls -H 'Authorization: Bearer {{.CustomerKey}}' -H 'Content-Type: application/json' -d '{"tool":"get_order","arguments":{"order_id":"{{.Order}}"}}'

From an MCP client (ask it for the order {{.Order}}):

  {"mcpServers":{"shop":{"type":"http","url":"{{.URL}}/mcp/{{.Agent}}","headers":{"Authorization":"Bearer {{.CustomerKey}}"}}}}

A refund is held against the real order. This one has not been delivered, so it is stopped:

  {{$customer}} call {{.Agent}} refund_order --arguments '{"order_id":"{{.Undelivered}}","amount":20}'

A refund over 50 waits for staff, also across a restart. Ask for one, then list it with the admin key:

  {{$customer}} call {{.Agent}} refund_order --arguments '{"order_id":"{{.Order}}","amount":50.01}'
  TOOLCRIB_URL={{.URL}} TOOLCRIB_API_KEY={{.AdminKey}} {{.Program}} approvals

{{if .Model -}}
Chat with the agent ({{.Model.Name}} at {{.Model.Provider}}):

  {{$customer}} chat {{.Agent}}
{{else -}}
To chat with the agent it needs a model. Add a provider in the dashboard, or start the demo with
OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY set, or with --model-url http://localhost:11434/v1.
{{end}}
Toolcrib is ready at {{.URL}}
`))

func (d *demo) greet(s *server.Server, model *catalog.Model) error {
	// A key that the operator chose is not the demo's to print.
	adminKey := `"$TOOLCRIB_ADMIN_KEY"`
	if d.admin.Key == d.state.AdminKey {
		adminKey = d.admin.Key
	}
	var text strings.Builder
	err := greeting.Execute(&text, struct {
		URL, Link, Shop, Program, AdminKey, CustomerKey string
		Agent, Customer, Order, Undelivered             string
		Model                                           *catalog.Model
	}{
		s.URL, s.OwnerLink, d.state.ShopAddress, program(), adminKey, d.state.CustomerKey,
		shop.Agent, shop.Customer, shop.Order, shop.Undelivered, model,
	})
	say("%s", &text)
	return err
}
