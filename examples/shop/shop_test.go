package shop_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/examples/shop"
)

func TestRefunds(t *testing.T) {
	const refunds = "POST /customers/cust_1/orders/ord_1004/refunds"
	handler := shop.New("token")
	for i, step := range []struct {
		request, token, key, body string
		status                    int
		want                      string
	}{
		{refunds, "wrong", "", `{"amount":1}`, http.StatusUnauthorized, "token"},
		{refunds, "token", "a", `{"amount":10.5}`, http.StatusCreated, `"amount":10.50`},
		{refunds, "token", "a", `{"amount":10.5}`, http.StatusCreated, `"amount":10.50`},
		{refunds, "token", "a", `{"amount":11}`, http.StatusUnprocessableEntity, "another refund"},
		{refunds, "token", "b", `{"amount":18.51}`, http.StatusUnprocessableEntity, "18.50 left"},
		{refunds, "token", "b", `{"amount":0.001}`, http.StatusBadRequest, "two decimals"},
		{"POST /customers/cust_2/orders/ord_1004/refunds", "token", "b", `{"amount":1}`, http.StatusNotFound, "no such order"},
		{"GET /orders/ord_1004", "token", "", "", http.StatusOK, `"refunded":10.50`},
	} {
		method, path, _ := strings.Cut(step.request, " ")
		request, response := httptest.NewRequest(method, path, strings.NewReader(step.body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+step.token)
		request.Header.Set("Idempotency-Key", step.key)
		if handler.ServeHTTP(response, request); response.Code != step.status || !strings.Contains(response.Body.String(), step.want) {
			t.Errorf("step %d: got %d %s, want %d with %s", i, response.Code, response.Body, step.status, step.want)
		}
	}
}
