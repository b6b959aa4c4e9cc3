package rest

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const problemType = "application/problem+json"

// Problem is a fault of the request itself, per RFC 9457.
type Problem struct {
	Type   string       `json:"type"`
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Detail string       `json:"detail"`
	Errors fault.Fields `json:"errors,omitempty"`
}

func newProblem(status int, detail string, faults fault.Fields) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Errors: faults}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements [huma.StatusError].
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements [huma.ContentTypeFilter].
func (p *Problem) ContentType(string) string { return problemType }

var statuses = map[fault.Kind]int{
	fault.NotFound:        http.StatusNotFound,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.Conflict:        http.StatusConflict,
	fault.Stale:           http.StatusPreconditionFailed,
	fault.Throttled:       http.StatusTooManyRequests,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

// problemOf shows only the errors that were written to be shown; the rest go to the log.
func problemOf(err error) *Problem {
	if faults, ok := errors.AsType[fault.Fields](err); ok {
		return newProblem(http.StatusUnprocessableEntity, faults.Error(), faults)
	}
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		return newProblem(statuses[refusal.Kind], refusal.Message, nil)
	}
	if errors.Is(err, context.Canceled) {
		return newProblem(http.StatusServiceUnavailable, "the request was cut short", nil)
	}
	slog.Error("a request failed", "error", err)
	if errors.Is(err, store.ErrUnavailable) {
		return newProblem(http.StatusServiceUnavailable, store.ErrUnavailable.Error(), nil)
	}
	return newProblem(http.StatusInternalServerError, "something went wrong; the server's log has the cause", nil)
}

// WriteError answers a request outside the described routes with a problem.
func WriteError(w http.ResponseWriter, err error) {
	problem := problemOf(err)
	w.Header().Set("Content-Type", problemType)
	if problem.Status == http.StatusUnauthorized && w.Header().Get("WWW-Authenticate") == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(problem.Status)
	_ = marshal(w, problem)
}

// bodyFaults carries fields through huma, which keeps only the text of a decoding error.
type bodyFaults fault.Fields

func (b bodyFaults) Error() string { return string(jsonvalue.Encode(fault.Fields(b))) }

// requestProblem replaces huma's own errors, which would echo the body, secrets and all.
func requestProblem(status int, detail string, errs ...error) huma.StatusError {
	var faults fault.Fields
	for _, err := range errs {
		found, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		var carried fault.Fields
		if jsonvalue.Load([]byte(found.Message), &carried) == nil {
			faults = append(faults, carried...)
		} else {
			faults.Add(found.Location[strings.IndexByte(found.Location, '.')+1:], "%s", found.Message)
		}
	}
	if len(faults) > 0 {
		detail = faults.Error()
	}
	return newProblem(status, detail, faults)
}
