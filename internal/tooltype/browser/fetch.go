package browser

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
)

// maxOtherLinks caps the links from outside a page's text, such as those of its menus.
const maxOtherLinks = 100

var anchors = cascadia.MustCompile(`a[href^="http"]`)

func fetch(ctx context.Context, file extract.File) (_ tool.Result, err error) {
	var text string
	switch file.Format() {
	case extract.HTML:
		text, err = readPage(file)
	case extract.PDF, extract.DOCX:
		text, err = readFile(ctx, file)
	default:
		text, err = file.Text()
	}
	return tool.Result{Content: fmt.Appendf(nil, "URL: %s\n%s", file.URL, text)}, err
}

func readPage(file extract.File) (string, error) {
	page, err := parse(file)
	if err != nil {
		return "", err
	}
	type link struct{ text, address string }
	var links []link
	seen := map[string]bool{file.URL.String(): true}
	for _, anchor := range anchors.MatchAll(page.Root) {
		address, _, _ := strings.Cut(dom.GetAttributeOr(anchor, "href", ""), "#")
		if text := extract.TextOf(anchor); text != "" && !seen[address] && len(links) < 10*maxOtherLinks {
			links, seen[address] = append(links, link{text, address}), true
		}
	}
	markdown, err := page.Markdown()
	var others []string
	for _, l := range links {
		if len(others) < maxOtherLinks && !strings.Contains(markdown, "("+l.address+")") {
			others = append(others, fmt.Sprintf("- [%.200s](%s)", l.text, l.address))
		}
	}
	text := fmt.Sprintf("Title: %s\n\n%s", page.Title, cmp.Or(markdown, "The page has no text. It may need its scripts to run."))
	if len(others) > 0 {
		text += "\n\n## Other links\n\n" + strings.Join(others, "\n")
	}
	return text, err
}

func readFile(ctx context.Context, file extract.File) (string, error) {
	content, err := extract.Read(ctx, file)
	var text strings.Builder
	if content.Warning != "" {
		fmt.Fprintf(&text, "Warning: %s\n", content.Warning)
	}
	for _, section := range content.Sections {
		if section.Page > 0 {
			section.Heading = fmt.Sprint("Page ", section.Page)
		}
		if section.Heading != "" {
			fmt.Fprintf(&text, "\n## %s\n", section.Heading)
		}
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(section.Text))
	}
	return text.String(), err
}
