package configfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,255}$`)

// fill replaces each ${NAME} once; what a variable holds is never looked at again.
func fill(value string, lookup func(name, before string) (string, bool)) (string, error) {
	if !strings.Contains(value, "${") {
		return value, nil
	}
	var filled strings.Builder
	for filled.Len() <= MaxBytes {
		before, after, found := strings.Cut(value, "${")
		if filled.WriteString(before); !found {
			return filled.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			filled.WriteByte('{')
			value = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed || !variableName.MatchString(name) {
			return "", errors.New("a variable is written ${NAME}, with no default; write $${ for a literal ${")
		}
		content, set := lookup(name, filled.String())
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set; set it, or write $${ for a literal ${", name)
		}
		if !utf8.ValidString(content) {
			return "", fmt.Errorf("the environment variable %s is not UTF-8", name)
		}
		filled.WriteString(content)
		value = rest
	}
	return "", fmt.Errorf("is larger than the limit of %d MB once its variables are filled in", MaxBytes>>20)
}

// escape is the inverse of fill.
func escape(value string) string { return strings.ReplaceAll(value, "${", "$${") }
