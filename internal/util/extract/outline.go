package extract

import (
	"regexp"
	"slices"
	"strings"
)

// maxHeading keeps a paragraph that is styled as a heading from being repeated on every passage below it.
const maxHeading = 300

// outline gathers text under the headings that it follows.
type outline struct {
	sections []Section
	headings [9]string
	level    int
	text     strings.Builder
}

// heading starts a section at a level from 1 to 9.
func (o *outline) heading(level int, title string) {
	if title = strings.Join(strings.Fields(title), " "); title == "" || len(title) > maxHeading {
		o.text.WriteString(title + "\n\n")
		return
	}
	o.close(level <= o.level)
	clear(o.headings[level-1:])
	o.headings[level-1], o.level = title, level
}

// close ends a section. A heading with nothing below it becomes its own text, so that it can be found.
func (o *outline) close(last bool) {
	text := o.text.String()
	if last && o.level > 0 && strings.TrimSpace(text) == "" {
		text = o.headings[o.level-1]
	}
	path := slices.DeleteFunc(slices.Clone(o.headings[:]), func(title string) bool { return title == "" })
	o.sections = append(o.sections, Section{Heading: strings.Join(path, " > "), Text: text})
	o.text.Reset()
}

func (o *outline) finish() []Section {
	o.close(true)
	return o.sections
}

var (
	hashHeading = regexp.MustCompile(`^ {0,3}(#{1,6})[\t\p{Zs}]+(.*?)(?:[ \t]+#+)?\s*$`)
	underline   = regexp.MustCompile(`^ {0,3}(?:(=+)|-{2,})\s*$`)
	fenceLine   = regexp.MustCompile("^\\s*(```+|~~~+)")
	frontMatter = regexp.MustCompile(`(?s)\A---[ \t]*\n(.*?\n)---[ \t]*\n`)
)

func readMarkdown(text string) []Section {
	var o outline
	if match := frontMatter.FindStringSubmatch(text); match != nil {
		o.text.WriteString(match[1] + "\n")
		text = text[len(match[0]):]
	}
	// held is a line that opens a paragraph, and so may yet be underlined.
	var held, fence string
	opens := true
	for line := range strings.Lines(text) {
		if match := underline.FindStringSubmatch(line); match != nil && held != "" {
			o.heading(2-min(len(match[1]), 1), held)
			held, opens = "", true
			continue
		}
		o.text.WriteString(held)
		blank := strings.TrimSpace(line) == ""
		held = ""
		switch marks, heading := fenceLine.FindStringSubmatch(line), hashHeading.FindStringSubmatch(line); {
		case fence != "":
			if marks != nil && strings.HasPrefix(marks[1], fence) {
				fence = ""
			}
		case marks != nil && !strings.Contains(line[len(marks[0]):], "`"):
			fence = marks[1]
		case heading != nil:
			o.heading(len(heading[1]), heading[2])
			line, blank = "", true
		case opens && !blank:
			held, line = line, ""
		}
		o.text.WriteString(line)
		opens = blank
	}
	o.text.WriteString(held)
	return o.finish()
}
