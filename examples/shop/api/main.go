// Api serves the example shop by itself, as the guides' stand-in for an API of your own.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/toolcrib/toolcrib/examples/shop"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8081", "the `address` to listen on")
	token := flag.String("token", "practice-token", "the bearer `token` to ask for")
	flag.Parse()
	log.Printf("The shop is at http://%s, and its token is %s", *listen, *token)
	log.Fatal((&http.Server{Addr: *listen, Handler: shop.New(*token), ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}
