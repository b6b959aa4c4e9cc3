// Package shop is the small API behind `toolcrib demo`: products, customers' orders and refunds.
// It keeps everything in memory.
package shop

import (
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Config is the config file that turns the shop into tools. It reads SHOP_URL and SHOP_TOKEN.
//
//go:embed toolcrib.yaml
var Config []byte

// ReturnsPolicy is the document for Config's knowledge base.
//
//go:embed returns-policy.md
var ReturnsPolicy string

// The agent that Config defines, and a customer with an order that has been delivered and one that has not.
const (
	Agent       = "support"
	Customer    = "cust_1"
	Order       = "ord_1001"
	Undelivered = "ord_1002"
)

type shop struct {
	mu     sync.Mutex
	orders []*order
	// refunds are those made with an Idempotency-Key, by that key.
	refunds map[string]refund
}

// New returns a shop that wants token as a bearer token.
func New(token string) http.Handler {
	s := &shop{orders: firstOrders(), refunds: map[string]refund{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /products", searchProducts)
	mux.HandleFunc("GET /customers/{customer}/orders", s.listOrders)
	mux.HandleFunc("GET /orders/{order}", s.getOrder)
	mux.HandleFunc("POST /customers/{customer}/orders/{order}/refunds", s.refundOrder)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			refuse(w, http.StatusUnauthorized, "the bearer token is wrong")
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func searchProducts(w http.ResponseWriter, r *http.Request) {
	query := strings.TrimSuffix(strings.ToLower(r.FormValue("q")), "s")
	found := slices.DeleteFunc(slices.Clone(products), func(p product) bool { return !strings.Contains(strings.ToLower(p.Name), query) })
	answer(w, http.StatusOK, map[string][]product{"products": found})
}

func (s *shop) listOrders(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(s.orders), func(o *order) bool { return o.Customer != r.PathValue("customer") })
	answer(w, http.StatusOK, map[string][]*order{"orders": own})
}

func (s *shop) find(id string) *order {
	if i := slices.IndexFunc(s.orders, func(o *order) bool { return o.ID == id }); i >= 0 {
		return s.orders[i]
	}
	return nil
}

func (s *shop) getOrder(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.find(r.PathValue("order")); o != nil {
		answer(w, http.StatusOK, o)
		return
	}
	refuse(w, http.StatusNotFound, "there is no such order")
}

func (s *shop) refundOrder(w http.ResponseWriter, r *http.Request) {
	var asked refund
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<10)).Decode(&asked); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o, key := s.find(r.PathValue("order")), r.Header.Get("Idempotency-Key")
	first, repeated := s.refunds[key]
	switch {
	case o == nil || o.Customer != r.PathValue("customer"):
		refuse(w, http.StatusNotFound, "this customer has no such order")
	case repeated && first == refund{first.ID, o.ID, asked.Amount, asked.Reason}:
		answer(w, http.StatusCreated, first)
	case repeated:
		refuse(w, http.StatusUnprocessableEntity, "this Idempotency-Key was used for another refund")
	case asked.Amount <= 0 || asked.Amount > o.Refundable:
		refuse(w, http.StatusUnprocessableEntity, fmt.Sprintf("the amount must be more than 0 and at most the %s left to refund", o.Refundable))
	default:
		made := refund{"ref_" + strings.ToLower(rand.Text()[:10]), o.ID, asked.Amount, asked.Reason}
		o.Refunds, o.Refunded, o.Refundable = append(o.Refunds, made), o.Refunded+made.Amount, o.Refundable-made.Amount
		if key != "" {
			s.refunds[key] = made
		}
		answer(w, http.StatusCreated, made)
	}
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, reason string) {
	answer(w, status, map[string]string{"error": reason})
}
