package model

import "time"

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
}

func (e *Error) Error() string { return e.Message }
