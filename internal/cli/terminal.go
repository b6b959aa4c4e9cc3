package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// say prints to standard output, and warn to standard error. Neither lets text command the terminal.
func say(format string, args ...any) {
	_, _ = os.Stdout.WriteString(visible(fmt.Sprintf(format, args...)))
}

func warn(format string, args ...any) {
	_, _ = os.Stderr.WriteString(visible(fmt.Sprintf(format, args...)))
}

func sayJSON[T any](value T) { say("%s\n", jsonvalue.Encode(value)) }

// visible spells out the characters that move the cursor, start an escape sequence or reorder a line.
// It spells them as JSON does, so that JSON keeps its meaning.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// oneLine keeps a text from passing for further lines of a list.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    ")
}

var plainWord = regexp.MustCompile(`^[\w./:@=+-]+$`)

// quote makes a text one word for a POSIX shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// program is what to type to run this program again.
func program() string {
	name := os.Args[0]
	if strings.Contains(name, "go-build") && version() == development {
		return "go run ."
	}
	if absolute, err := filepath.Abs(name); err == nil && filepath.Base(name) != name {
		return quote(absolute)
	}
	return quote(name)
}
