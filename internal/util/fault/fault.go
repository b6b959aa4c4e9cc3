// Package fault describes what is wrong with a request, in words that are safe to show its sender.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
)

// Field is a mistake at one place in a document. Path reads like http.query[0].name.
type Field struct {
	Path    string `json:"field"`
	Message string `json:"message"`
}

// Fields is every mistake found in a document.
type Fields []Field

// At returns one mistake as an error.
func At(path, format string, args ...any) error {
	return Fields{{Path: path, Message: fmt.Sprintf(format, args...)}}
}

// Add notes a mistake.
func (f *Fields) Add(path, format string, args ...any) {
	*f = append(*f, Field{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Nest notes the mistakes of a part found at path. A nil err notes nothing.
func (f *Fields) Nest(path string, err error) {
	if err == nil {
		return
	}
	inner, ok := errors.AsType[Fields](err)
	if !ok {
		inner = Fields{{Message: err.Error()}}
	}
	for _, field := range inner {
		*f = append(*f, Field{Path: Join(path, field.Path), Message: field.Message})
	}
}

// Err is nil when there is no mistake.
func (f Fields) Err() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

func (f Fields) Error() string {
	lines := make([]string, len(f))
	for i, field := range f {
		lines[i] = strings.TrimPrefix(field.Path+": "+field.Message, ": ")
	}
	return strings.Join(lines, "; ")
}

// Under places err's mistakes below path.
func Under(path string, err error) error {
	var fields Fields
	fields.Nest(path, err)
	return fields.Err()
}

// Join appends a key, an index or a longer path to a path.
func Join(parent, child string) string {
	if parent == "" || child == "" || child[0] == '[' {
		return parent + child
	}
	return parent + "." + child
}

// Index is the path of a list's element.
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// Kind sorts refusals by what the sender can do about them.
type Kind int

// The kinds of refusal.
const (
	NotFound Kind = iota + 1
	Unauthenticated
	Forbidden
	Conflict
	Stale
	Throttled
	TooLarge
	Unavailable
)

// Refusal is a well-formed request that cannot be granted.
type Refusal struct {
	Kind    Kind
	Message string
}

// New returns a refusal of this kind.
func (k Kind) New(format string, args ...any) error {
	return &Refusal{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// Has reports whether err is a refusal of this kind.
func (k Kind) Has(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Kind == k
}

func (r *Refusal) Error() string { return r.Message }

// Contain runs work, and returns a panic in it as an error. Stored work is taken up again at each
// start, so a bug that one call meets must not end the server.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
