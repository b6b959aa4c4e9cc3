package shop

import (
	"embed"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// StorefrontConfig is the config file of the storefront's chat. It reads SHOP_URL and SHOP_APP_SECRET.
//
//go:embed storefront.yaml
var StorefrontConfig []byte

//go:embed storefront
var storefrontFiles embed.FS

// Storefront is the shop's site with the chat widget, at which Customer is always signed in.
// It adds its routes to mux. toolcrib is the server's address, and secret that of the app in StorefrontConfig.
func Storefront(mux *http.ServeMux, toolcrib, secret string) {
	mux.Handle("GET /storefront/", http.FileServerFS(storefrontFiles))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_ = page(toolcrib).Render(w)
	})
	// A real site signs this for whoever its own session says is there.
	mux.HandleFunc("GET /storefront/token", func(w http.ResponseWriter, _ *http.Request) {
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
			Subject: Customer, ExpiresAt: jwt.NewNumericDate(time.Now().Add(15 * time.Minute)),
		}).SignedString([]byte(secret))
		if err != nil {
			refuse(w, http.StatusInternalServerError, err.Error())
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		answer(w, http.StatusOK, map[string]string{"token": token})
	})
}
