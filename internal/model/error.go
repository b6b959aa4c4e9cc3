package model

import (
	"cmp"
	"errors"
	"net/http"
	"time"
)

// Refusal is in the message of the error for a request that a model, or its provider's filter, declined.
const Refusal = "the model refused to answer"

// Error is a provider's failure. Its message never holds the key.
type Error struct {
	Message string
	// Status is the HTTP status, if there was one.
	Status int
	// Retryable failures may pass later. The client has already tried again where it could.
	Retryable  bool
	RetryAfter time.Duration
	// Auth means that the key was refused.
	Auth bool
	// ContextOverflow means that a shorter history may pass.
	ContextOverflow bool
	// Unanswered means that the provider worked, but the model gave no whole answer.
	Unanswered bool
}

func (e *Error) Error() string { return e.Message }

// AskedToWait returns how long background work should stand back, or 0 if err is not a rate limit or the like.
func AskedToWait(err error) time.Duration {
	failure, ok := errors.AsType[*Error](err)
	if !ok || !failure.Retryable || failure.RetryAfter == 0 && failure.Status != http.StatusTooManyRequests {
		return 0
	}
	return cmp.Or(failure.RetryAfter, time.Minute)
}
