package shop

import (
	"fmt"
	"math/big"
)

// money is in cents, and is written in JSON as a decimal.
type money int64

func (m money) String() string { return fmt.Sprintf("%d.%02d", m/100, m%100) }

func (m money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

func (m *money) UnmarshalJSON(data []byte) error {
	amount, ok := new(big.Rat).SetString(string(data))
	if !ok || !amount.Mul(amount, big.NewRat(100, 1)).IsInt() || !amount.Num().IsInt64() {
		return fmt.Errorf("%.40s is not an amount with at most two decimals", data)
	}
	*m = money(amount.Num().Int64())
	return nil
}

type product struct {
	SKU     string `json:"sku"`
	Name    string `json:"name"`
	Price   money  `json:"price"`
	InStock int    `json:"in_stock"`
}

type line struct {
	SKU      string `json:"sku"`
	Name     string `json:"name"`
	Quantity int    `json:"quantity"`
	Price    money  `json:"price"`
}

type order struct {
	ID       string   `json:"id"`
	Customer string   `json:"customer_id"`
	Email    string   `json:"email"`
	Status   string   `json:"status"`
	PlacedOn string   `json:"placed_on"`
	Lines    []line   `json:"lines"`
	Total    money    `json:"total"`
	Refunded money    `json:"refunded"`
	Currency string   `json:"currency"`
	Refunds  []refund `json:"refunds"`

	Refundable money `json:"refundable"`
}

type refund struct {
	ID     string `json:"id"`
	Order  string `json:"order_id"`
	Amount money  `json:"amount"`
	Reason string `json:"reason,omitempty"`
}

var (
	kettle  = product{"KET-1", "Gooseneck kettle", 8900, 14}
	grinder = product{"GRI-1", "Burr coffee grinder", 14900, 6}
	mug     = product{"MUG-1", "Stoneware mug", 1450, 120}
	skillet = product{"SKI-1", "Cast iron skillet", 6400, 0}
	knife   = product{"KNI-1", "Chef's knife", 11800, 9}
	board   = product{"BOA-1", "Oak chopping board", 4200, 31}

	products = []product{kettle, grinder, mug, skillet, knife, board}
)

func (p product) times(quantity int) line { return line{p.SKU, p.Name, quantity, p.Price} }

// firstOrders lists the latest first.
func firstOrders() []*order {
	return []*order{
		newOrder("ord_1005", "cust_3", "paid", "2026-11-30", board.times(1)),
		newOrder("ord_1004", "cust_1", "paid", "2026-11-28", mug.times(2)),
		newOrder("ord_1003", "cust_2", "shipped", "2026-11-24", skillet.times(1), mug.times(1)),
		newOrder("ord_1002", "cust_1", "shipped", "2026-11-21", knife.times(1), board.times(1)),
		newOrder("ord_1001", "cust_1", "delivered", "2026-11-03", kettle.times(1), grinder.times(1), mug.times(4)),
	}
}

func newOrder(id, customer, status, placedOn string, lines ...line) *order {
	o := &order{
		ID: id, Customer: customer, Email: customer + "@example.com", Status: status, PlacedOn: placedOn,
		Lines: lines, Currency: "EUR", Refunds: []refund{},
	}
	for _, l := range lines {
		o.Total += l.Price * money(l.Quantity)
	}
	o.Refundable = o.Total
	return o
}
