// Package spreadsheet keeps text from running as a formula when a CSV file is opened.
package spreadsheet

import (
	"regexp"
	"strings"
)

var number = regexp.MustCompile(`^[+-]?\d[\d,]*(\.\d+)?%?$`)

// Defuse puts an apostrophe before whatever a spreadsheet would run in the row's cells.
func Defuse(row []string) {
	for i, cell := range row {
		if !number.MatchString(cell) {
			row[i] = defused(cell)
		}
	}
}

// defused scans by hand: a regexp would take minutes over the export of a large log.
func defused(cell string) string {
	var out strings.Builder
	copied := 0
	for i, r := range cell {
		switch r {
		case '=', '+', '-', '@', '＝', '＋', '－', '＠':
			if cellStartsAfter(cell[:i]) {
				out.WriteString(cell[copied:i] + "'")
				copied = i
			}
		}
	}
	return out.String() + cell[copied:]
}

// cellStartsAfter also knows the marks at which a spreadsheet of another region starts a cell.
func cellStartsAfter(text string) bool {
	if strings.TrimRight(text, " \t\r\n\f") == "" {
		return true
	}
	text = strings.TrimRight(text, `"`)
	return strings.TrimRight(text, ";\t\r\n") != text
}
