package rest

import (
	"crypto/rand"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
)

// mountConnectPages adds the pages that a person passes while connecting an account.
func (a *API) mountConnectPages(mux *http.ServeMux) {
	page := func(pattern string, next func(*http.Request) (connection.Step, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
			step, err := next(r)
			showStep(w, r, step, err)
		})
	}
	page("GET /connect/{token}", func(r *http.Request) (connection.Step, error) { return a.Connections.Open(r.PathValue("token")) })
	page("POST /connect/{token}", func(r *http.Request) (connection.Step, error) {
		return a.Connections.Enter(r.Context(), r.PathValue("token"), r.PostFormValue("username"), r.PostFormValue("secret"))
	})
	page("GET /connect/callback", func(r *http.Request) (connection.Step, error) {
		return a.Connections.Return(r.Context(), r.URL.Query())
	})
	mux.HandleFunc("GET /client-metadata.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = marshal(w, a.Connections.Client())
	})
}

func showStep(w http.ResponseWriter, r *http.Request, step connection.Step, err error) {
	header, nonce := w.Header(), rand.Text()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	if err == nil && step.Redirect != "" {
		http.Redirect(w, r, step.Redirect, http.StatusSeeOther)
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy",
		"default-src 'none'; img-src data:; frame-ancestors 'none'; script-src 'nonce-"+nonce+"'; style-src 'nonce-"+nonce+"'")
	view := stepView(step, nonce)
	if err != nil {
		problem := problemOf(err)
		view = problemView(problem.Detail)
		w.WriteHeader(problem.Status)
	}
	_ = connectPage(view, nonce).Render(w)
}
