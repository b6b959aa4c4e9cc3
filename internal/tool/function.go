package tool

import (
	"cmp"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// MaxFunctions is how many functions one worker can have.
const MaxFunctions = 1000

// Function says which function of which worker a tool is.
type Function struct {
	Worker string `json:"worker" doc:"Any name. The processes that serve the function share it."`
	Name   string `json:"name,omitzero" doc:"Its name at the worker; the tool's own unless set."`
	Pin
}

func (f *Function) check(d *Definition) error {
	var faults fault.Fields
	f.Name = cmp.Or(f.Name, d.Name)
	faults.Nest("function.worker", meta.CheckName(f.Worker))
	faults.Nest("function.name", meta.CheckName(f.Name))
	return faults.Err()
}

func (*Function) address() (field, url string) { return "", "" }
func (*Function) secrets() []meta.Secret       { return nil }
func (*Function) references() []meta.Reference { return nil }
func (f *Function) traits() Traits             { return Traits{Function: f} }

// defaults has the results private, as a function knows the user and stands beside the builder's own data.
func (f *Function) defaults() defaults {
	given := f.Pin.defaults()
	given.labels = append(given.labels, Private)
	return given
}

// Local is the functions that a caller runs in its own process.
type Local struct {
	Worker    string   `json:"worker"`
	Functions []string `json:"functions"`
}

// Has reports whether a function, which may be nil, is among them.
func (l *Local) Has(f *Function) bool {
	return l != nil && f != nil && l.Worker == f.Worker && slices.Contains(l.Functions, f.Name)
}

// Job is what a function is told of a call.
type Job struct {
	ID           string        `json:"id" doc:"The call's."`
	Tool         string        `json:"tool" doc:"The function's name."`
	Arguments    jsonvalue.Raw `json:"arguments"`
	User         *User         `json:"user,omitzero" doc:"Without the tool token."`
	Conversation string        `json:"conversation,omitzero"`
}

// ClaimedJob is a job that one process has taken.
type ClaimedJob struct {
	Job
	Claim     string    `json:"claim" doc:"Goes with each heartbeat and with the result."`
	ExpiresAt time.Time `json:"expires_at" doc:"The claim lapses then, unless a heartbeat extends it."`
}

// Told is the user as a function or a webhook's receiver learns of them.
// It is nil for an anonymous one, and when the result is shared and so must depend on nobody.
func (u User) Told(cache Cache) *User {
	if u.ID == "" || cache.Shared && cache.TTL > 0 {
		return nil
	}
	return &User{ID: u.ID, Pool: u.Pool, Claims: u.Claims}
}
