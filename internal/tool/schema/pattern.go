package schema

import (
	"regexp"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	matchTimeout = 250 * time.Millisecond
	// restAfterTimeout keeps a list of a thousand such values from costing a thousand timeouts.
	restAfterTimeout = time.Second
)

var patternEscape = regexp.MustCompile(`\\(?:u[0-9A-Fa-f]{4}|\\)`)

// compileLinear also accepts JavaScript's \uXXXX, which is the spelling that JSON Schema prescribes.
func compileLinear(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile(patternEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + escape[2:] + `}`
	}))
}

// compilePattern backtracks only for what Go's own engine lacks, such as a lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := compileLinear(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		// Most patterns are written without JavaScript's u flag, which forbids escapes such as \_.
		if compiled, err = regexp2.Compile(pattern, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	compiled.MatchTimeout = matchTimeout
	return &backtracking{Regexp: compiled}, nil
}

// backtracking refuses a value that it cannot judge in time.
type backtracking struct {
	*regexp2.Regexp
	restsUntil atomic.Int64
}

func (b *backtracking) MatchString(text string) bool {
	if time.Now().UnixMilli() < b.restsUntil.Load() {
		return false
	}
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		b.restsUntil.Store(time.Now().Add(restAfterTimeout).UnixMilli())
	}
	return matched
}

// CheckPattern refuses a pattern that only the backtracking engine could run, if any can.
func CheckPattern(pattern string) error {
	_, err := compileLinear(pattern)
	return err
}
