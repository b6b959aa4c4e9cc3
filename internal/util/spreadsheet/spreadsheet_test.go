package spreadsheet_test

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/util/spreadsheet"
)

func TestEachSignThatCouldStartACellGetsAnApostrophe(t *testing.T) {
	formula := regexp.MustCompile(`(^\s*|[;\t\r\n]"*)([=+@＝＋－＠-])`)
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("=+-@＝＋－＠;\t\r\n\f \",'é")), 0, 12, -1)
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.SliceOfN(cell, 50, 50).Draw(t, "row")
		defused := slices.Clone(row)
		spreadsheet.Defuse(defused)
		for i, cell := range row {
			if want := formula.ReplaceAllString(cell, "$1'$2"); defused[i] != want {
				t.Fatalf("%q became %q, not %q", cell, defused[i], want)
			}
		}
	})
}
