package extract

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// maxColumns bounds what spans can make of a small page.
const maxColumns = 100

var (
	tableElement = cascadia.MustCompile("table")
	// pageParts show that a table only lays the page out.
	pageParts = cascadia.MustCompile("table, h1, h2")
)

// Tables returns the text of each table of data, as rows of cells.
func (p *Page) Tables() (tables [][][]string) {
	for _, table := range tableElement.MatchAll(p.Root) {
		if holdsData(table) {
			tables = append(tables, grid(table, TextOf))
		}
	}
	return tables
}

func holdsData(table *html.Node) bool {
	return cascadia.Query(table, pageParts) == nil && dom.GetAttributeOr(table, "role", "") != "presentation"
}

// grid repeats a cell in each place that it spans, so that every value stands in its own column.
func grid(table *html.Node, textOf func(*html.Node) string) (rows [][]string) {
	type spanning struct {
		text string
		rows int
	}
	var above [maxColumns]spanning
	for tr := range table.Descendants() {
		if dom.NodeName(tr) != "tr" {
			continue
		}
		var row []string
		carry := func() {
			for ; len(row) < maxColumns && above[len(row)].rows > 0; row = append(row, above[len(row)].text) {
				above[len(row)].rows--
			}
		}
		for _, cell := range dom.AllChildElements(tr) {
			carry()
			text := textOf(cell)
			for i := range min(span(cell, "colspan"), max(maxColumns-len(row), 1)) {
				if len(row) < maxColumns {
					above[len(row)] = spanning{repeated(text), span(cell, "rowspan") - 1}
				}
				if i > 0 {
					text = repeated(text)
				}
				row = append(row, text)
			}
		}
		if carry(); slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			rows = append(rows, row)
		}
	}
	return rows
}

// repeated leaves a long cell to stand once.
func repeated(text string) string {
	if len(text) > 100 {
		return ""
	}
	return text
}

func span(cell *html.Node, attribute string) int {
	n, _ := strconv.Atoi(dom.GetAttributeOr(cell, attribute, ""))
	return min(max(n, 1), maxColumns)
}

func renderTable(ctx converter.Context, w converter.Writer, table *html.Node) converter.RenderStatus {
	if !holdsData(table) {
		return converter.RenderTryNext
	}
	textOf := func(cell *html.Node) string {
		var text strings.Builder
		ctx.RenderChildNodes(ctx, &text, cell)
		return strings.Join(strings.Fields(text.String()), " ")
	}
	var out strings.Builder
	for _, child := range dom.AllChildElements(table) {
		if child.Data == "caption" {
			out.WriteString(textOf(child) + "\n\n")
		}
	}
	writeTable(&out, grid(table, textOf))
	_, _ = w.WriteString("\n\n" + out.String())
	return converter.RenderSuccess
}

// writeTable writes Markdown with the first row as its head.
func writeTable(out *strings.Builder, rows [][]string) {
	for i, row := range rows {
		for _, cell := range row {
			out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		if out.WriteString("|\n"); i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	out.WriteString("\n")
}
