package shopify

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
)

type orderNode struct {
	Name        string `json:"name"`
	Number      int    `json:"number"`
	Email       string `json:"email"`
	CreatedAt   string `json:"createdAt"`
	CancelledAt string `json:"cancelledAt"`
	Payment     string `json:"displayFinancialStatus"`
	Fulfilment  string `json:"displayFulfillmentStatus"`
	StatusURL   string `json:"statusPageUrl"`
	Total       struct {
		Money struct {
			Amount   string `json:"amount"`
			Currency string `json:"currencyCode"`
		} `json:"presentmentMoney"`
	} `json:"currentTotalPriceSet"`
	Items     connection[item] `json:"lineItems"`
	Shipments []struct {
		Tracking []tracking `json:"trackingInfo"`
	} `json:"fulfillments"`
}

type item struct {
	Name     string `json:"name"`
	Quantity int    `json:"quantity"`
}

type tracking struct {
	Company string `json:"company,omitzero"`
	Number  string `json:"number,omitzero"`
	URL     string `json:"url,omitzero"`
}

type order struct {
	Number      string     `json:"order_number"`
	PlacedAt    string     `json:"placed_at"`
	CancelledAt string     `json:"cancelled_at,omitzero"`
	Payment     string     `json:"payment_status,omitzero"`
	Fulfilment  string     `json:"fulfillment_status"`
	StatusURL   string     `json:"status_url"`
	Total       string     `json:"total"`
	Currency    string     `json:"currency"`
	Items       []item     `json:"items"`
	MoreItems   bool       `json:"more_items,omitzero"`
	Tracking    []tracking `json:"tracking"`
}

func (n orderNode) order() order {
	o := order{
		n.Name, n.CreatedAt, n.CancelledAt, strings.ToLower(n.Payment), strings.ToLower(n.Fulfilment), n.StatusURL,
		n.Total.Money.Amount, n.Total.Money.Currency, n.Items.Nodes, n.Items.PageInfo.More, nil,
	}
	for _, shipment := range n.Shipments {
		o.Tracking = append(o.Tracking, shipment.Tracking...)
	}
	return o
}

type orderData struct {
	Orders connection[orderNode] `json:"orders"`
}

type orders struct {
	Orders []order `json:"orders"`
	Note   string  `json:"note,omitzero"`
}

// noOrder is the same for a wrong email and a missing order, so that nobody learns which orders exist.
const noOrder = "No order matches. Ask the customer to check the number and the email. Orders older than 60 days may not be visible."

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func bare(number string) string { return strings.TrimPrefix(strings.TrimSpace(number), "#") }

func lookUpOrder(invocation tool.Invocation) (map[string]string, presenter, error) {
	number, _ := invocation.Arguments["order_number"].(string)
	given, _ := invocation.Arguments["email"].(string)
	own, _ := invocation.Auth["email"].(string)
	if verified := invocation.Auth["email_verified"]; verified == false || verified == "false" {
		own = ""
	}
	// An email that is only typed in proves nothing without the order's number.
	if number = bare(number); number == "" {
		given = ""
	}
	var emails, terms []string
	for _, email := range []string{own, given} {
		if email = strings.ToLower(strings.TrimSpace(email)); email != "" {
			emails, terms = append(emails, email), append(terms, `email:"`+quoting.Replace(email)+`"`)
		}
	}
	if len(emails) == 0 {
		return nil, nil, errors.New("no customer is signed in, so ask for both order_number and email")
	}
	query := "(" + strings.Join(terms, " OR ") + ")"
	if number != "" {
		query += ` AND name:"` + quoting.Replace(number) + `"`
	}
	// Shopify's search matches loosely, so only this comparison decides.
	return map[string]string{"query": query}, presenting(func(data orderData) (found orders) {
		for _, node := range data.Orders.Nodes {
			numbered := number == "" || strings.EqualFold(bare(node.Name), number) || strconv.Itoa(node.Number) == number
			if numbered && slices.Contains(emails, strings.ToLower(node.Email)) {
				found.Orders = append(found.Orders, node.order())
			}
		}
		if len(found.Orders) == 0 {
			found.Note = noOrder
		} else if number == "" && data.Orders.PageInfo.More {
			found.Note = "These are only the latest orders. An earlier one is found by its number."
		}
		return found
	}), nil
}
