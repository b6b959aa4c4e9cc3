package extract

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PassageSize is the most bytes of a section that one passage takes.
const PassageSize = 1200

// breaks are where a passage may end, from the best place to the worst.
var breaks = []string{"\n\n", ".\n", "|\n", ". ", "。", "\n", " "}

var tableHead = regexp.MustCompile(`(?m)^\|.{1,400}\n\|[-:| ]{1,400}\n`)

// Passages cuts sections into pieces that end with a paragraph where they can. A table's head is
// repeated in each piece of it.
func Passages(sections []Section) (passages []Section) {
	for _, section := range sections {
		head := ""
		for rest := tidy(section.Text); rest != ""; {
			end := cut(rest)
			section.Text = head + strings.TrimSpace(rest[:end])
			passages = append(passages, section)
			head = ""
			if strings.HasSuffix(rest[:end], "|\n") && strings.HasPrefix(rest[end:], "|") {
				head = tableHead.FindString(section.Text[max(strings.LastIndex(section.Text, "\n\n"), 0):])
			}
			rest = strings.TrimSpace(rest[end:])
		}
	}
	return passages
}

// tidy drops control characters, the space at the ends of lines, and all but one of a run of empty lines.
func tidy(text string) string {
	var tidied strings.Builder
	blank := false
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(strings.Map(printable, line), unicode.IsSpace)
		if line != "" || !blank {
			tidied.WriteString(line + "\n")
		}
		blank = line == ""
	}
	return strings.TrimSpace(tidied.String())
}

func printable(r rune) rune {
	const softHyphen = '\u00AD'
	switch {
	case r == softHyphen:
		return -1
	case r == '\u00A0', r != '\t' && unicode.IsControl(r):
		return ' '
	}
	return r
}

func cut(text string) int {
	if len(text) <= PassageSize {
		return len(text)
	}
	for _, mark := range breaks {
		if at := strings.LastIndex(text[:PassageSize], mark); at > PassageSize/4 {
			return at + len(mark)
		}
	}
	end := PassageSize
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
