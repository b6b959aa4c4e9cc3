// Package spreadsheet keeps text from running as a formula when a CSV file is opened.
package spreadsheet

import "regexp"

var (
	// formula also looks after the marks at which a spreadsheet of another region starts a cell.
	formula = regexp.MustCompile(`(^\s*|[;\t\r\n]"*)([=+@＝＋－＠-])`)
	number  = regexp.MustCompile(`^[+-]?\d[\d,]*(\.\d+)?%?$`)
)

// Defuse puts an apostrophe before whatever a spreadsheet would run in the row's cells.
func Defuse(row []string) {
	for i, cell := range row {
		if !number.MatchString(cell) {
			row[i] = formula.ReplaceAllString(cell, "$1'$2")
		}
	}
}
