package server

import (
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	// Streams and waits, which are mostly GETs, are many and cheap, and must not crowd out calls.
	maxGets   = 10_000
	maxOthers = 2_000

	// maxBodyBytes is shared by the bodies that are not small.
	maxBodyBytes = 128 << 20
	smallBody    = 64 << 10
	unsizedBody  = 1 << 20
)

// shedLoad answers 503 at once to what the server has no room for, so that its memory stays bounded.
func (s *Server) shedLoad(next http.Handler) http.Handler {
	gets, others, bodies := semaphore.NewWeighted(maxGets), semaphore.NewWeighted(maxOthers), semaphore.NewWeighted(maxBodyBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slots := others
		if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/claim") || strings.HasSuffix(r.URL.Path, "/resume") {
			slots = gets
		}
		if !slots.TryAcquire(1) {
			s.refuseBusy(w)
			return
		}
		defer slots.Release(1)
		size := min(r.ContentLength, maxBodyBytes/2)
		if size < 0 {
			size = unsizedBody
		}
		if size > smallBody {
			if !bodies.TryAcquire(size) {
				s.refuseBusy(w)
				return
			}
			defer bodies.Release(size)
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) refuseBusy(w http.ResponseWriter) {
	s.metrics.Shed.Inc()
	w.Header().Set("Retry-After", "1")
	rest.WriteError(w, fault.Unavailable.New("the server is at its limit of requests under way; try again shortly"))
}
