package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// roleVariable makes this program the upstream, or a proxy for the URL that it holds.
	roleVariable   = "TOOLCRIB_BENCH_ROLE"
	upstreamRole   = "upstream"
	maxConnections = 512
	// lastSKU is near the end of the upstream's reply, and so in every successful answer.
	lastSKU = "SKU-0008"
)

func serveAs(role string) error {
	handler := upstream()
	if role != upstreamRole {
		target, err := url.Parse(role)
		if err != nil {
			return err
		}
		handler = proxy(target)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("%shttp://%s\n", readyMark, listener.Addr())
	return (&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}

// order has 1,024 bytes, and holds three email addresses.
func order() []byte {
	var lines []string
	for i := range 9 {
		lines = append(lines, fmt.Sprintf(`{"sku":"SKU-%04d","name":"Stoneware mug, pattern %[1]d","quantity":2,"price":14.50}`, i))
	}
	head := `{"id":"ord_1001","status":"shipped","placed_at":"2026-11-03T09:30:00Z","total":261.00,"email":"customer@example.com",` +
		`"billing_email":"billing@example.com","note":"Questions go to support@example.com","lines":[` +
		strings.Join(lines, ",") + `],"gift_message":"`
	return []byte(head + strings.Repeat("Many happy returns. ", 50)[:1024-len(head)-2] + `"}`)
}

// upstream answers everything with the order.
func upstream() http.Handler {
	reply := order()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply)
	})
}

// proxy pools its connections and its buffers, so that it is a baseline that is hard to beat.
func proxy(target *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: maxConnections},
		BufferPool: &buffers{sync.Pool{New: func() any { return new(buffer) }}},
	}
}

type (
	buffer  = [32 << 10]byte
	buffers struct{ pool sync.Pool }
)

func (b *buffers) Get() []byte     { return b.pool.Get().(*buffer)[:] }
func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
