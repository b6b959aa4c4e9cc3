// Package web serves the dashboard and the widget, whose builds are committed so that building the server needs only Go.
package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed dashboard/dist widget/dist widget/toolcrib.d.ts
var build embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// file is one built file. It is compressed when first asked for, which keeps the server's start quick.
type file struct {
	mediaType, digest string
	plain             []byte
	gzipped           func() []byte
}

// Dashboard serves the built files, and the app itself at every other path outside /assets/.
func Dashboard() http.Handler {
	files := load("dashboard/dist")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		found, isFile := files[r.URL.Path]
		switch {
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "the dashboard only answers GET; the API is under /api/v1", http.StatusMethodNotAllowed)
		case isFile:
			found.serve(w, r)
		// A client that probes for metadata must not take the app for an answer.
		case strings.HasPrefix(r.URL.Path, "/assets/"), strings.HasPrefix(r.URL.Path, "/.well-known/"):
			http.NotFound(w, r)
		default:
			files["/index.html"].serve(w, r)
		}
	})
}

// Widget serves the script that sites embed at /widget.js, and its types at /widget.d.ts.
func Widget(mux *http.ServeMux) {
	files := load("widget")
	types := files["/toolcrib.d.ts"]
	types.mediaType = "text/plain; charset=utf-8"
	for path, found := range map[string]file{"/widget.js": files["/dist/widget.js"], "/widget.d.ts": types} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
			found.serve(w, r)
		})
	}
}

func load(folder string) map[string]file {
	files := map[string]file{}
	err := fs.WalkDir(build, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		plain, err := build.ReadFile(name)
		files[strings.TrimPrefix(name, folder)] = file{
			mediaType: mime.TypeByExtension(path.Ext(name)), digest: fmt.Sprintf("%.12x", sha256.Sum256(plain)),
			plain: plain, gzipped: sync.OnceValue(func() []byte { return compress(plain) }),
		}
		return err
	})
	if err != nil {
		panic(err)
	}
	return files
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return packed.Bytes()
}

// serve has the browser revalidate each time, because a file keeps its name from one release to the next.
func (f file) serve(w http.ResponseWriter, r *http.Request) {
	content, tag := f.plain, f.digest
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		content, tag = f.gzipped(), tag+"-gzip"
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Type", f.mediaType)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("Vary", "Accept-Encoding")
	w.Header().Set("ETag", `"`+tag+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
