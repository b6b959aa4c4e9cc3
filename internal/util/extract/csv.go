package extract

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 50

var separatorLine = regexp.MustCompile(`(?i)\A"?sep=([,;|\t])"?\n`)

// readCSV writes each row as a paragraph in which every value follows its column's name, so that a
// passage makes sense without the header.
func readCSV(text string) (Content, error) {
	separators := []rune{'\t', ';', ',', '|'}
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separators, text = []rune(match[1]), "\n"+text[len(match[0]):]
	}
	layouts := make([]layout, len(separators))
	for i, separator := range separators {
		layouts[i] = layoutOf(text, separator)
	}
	best := slices.MaxFunc(layouts, func(a, b layout) int {
		return cmp.Or(cmp.Compare(len(a.rows), len(b.rows)), cmp.Compare(a.width(), b.width()))
	})
	if best.width() < 2 {
		return Content{Sections: []Section{{Text: text}}}, nil
	}
	text, err := best.write(text)
	return Content{Sections: []Section{{Text: text}}, Warning: best.doubt()}, err
}

func (l layout) write(text string) (string, error) {
	var out strings.Builder
	var header []string
	// unsaid is the header until a row has repeated it.
	var unsaid string
	for reader := newReader(text, l.separator); out.Len() <= maxText; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return out.String() + unsaid, nil
		} else if err != nil {
			return "", err
		}
		if err := checkRow(reader, row, header, l.separator); err != nil {
			return "", err
		}
		switch {
		case header == nil && l.canHead(row):
			header, unsaid = row, strings.Join(row, "\n")
		case filled(row) > 0 && !slices.Equal(row, header):
			writeRow(&out, header, row)
			unsaid = ""
		}
	}
	return "", errTooMuchText
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

// checkRow refuses a row whose values would stand under the wrong names.
func checkRow(reader *csv.Reader, row, header []string, separator rune) error {
	line, _ := reader.FieldPos(0)
	if header != nil && filled(row[min(len(row), len(header)):]) > 0 {
		return fmt.Errorf("line %d has %d values, and the header has %d; put quotes around a value that holds %q",
			line, len(row), len(header), separator)
	}
	// A quote that is never closed takes in the rest of the file, with its last line end.
	if last := row[len(row)-1]; header != nil && len(row) < len(header) && strings.Contains(last, "\n") {
		return fmt.Errorf("line %d opens a quote that is not closed", line)
	}
	return nil
}

// layout is how a file looks when it is split at one separator.
type layout struct {
	separator rune
	// rows are those of the sample that have the commonest number of cells above one.
	rows [][]string
}

func layoutOf(text string, separator rune) layout {
	l, byWidth := layout{separator: separator}, map[int][][]string{}
	reader := newReader(text, separator)
	for seen := 0; seen < sampleRows; {
		row, err := reader.Read()
		if err != nil {
			break
		}
		if filled(row) == 0 {
			continue
		}
		seen, byWidth[len(row)] = seen+1, append(byWidth[len(row)], row)
		if len(row) > 1 && len(byWidth[len(row)]) > len(l.rows) {
			l.rows = byWidth[len(row)]
		}
	}
	return l
}

func (l layout) width() int {
	if len(l.rows) == 0 {
		return 0
	}
	return len(l.rows[0])
}

// canHead tells a header from a title, which has at most half as many values as another row.
func (l layout) canHead(row []string) bool {
	return !slices.ContainsFunc(l.rows, func(other []string) bool { return filled(other) >= 2*filled(row) })
}

// doubt warns of a header that may go on in a second row: one without a digit, above rows that all have some.
func (l layout) doubt() string {
	rows := l.rows[slices.IndexFunc(l.rows, l.canHead):]
	wordy := func(row []string) bool { return !strings.ContainsAny(strings.Join(row, ""), "0123456789") }
	if len(rows) < 4 || !wordy(rows[1]) || !l.canHead(rows[1]) || slices.ContainsFunc(rows[2:], wordy) {
		return ""
	}
	return fmt.Sprintf("the row %.100q was read as values; if it is part of the header, join the two into one row",
		strings.Join(rows[1], string(l.separator)))
}

func filled(row []string) (n int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

func writeRow(out *strings.Builder, header, row []string) {
	for i, cell := range row {
		if cell = strings.Join(strings.Fields(cell), " "); cell == "" {
			continue
		}
		if i < len(header) && strings.TrimSpace(header[i]) != "" {
			out.WriteString(strings.Join(strings.Fields(header[i]), " ") + ": ")
		}
		out.WriteString(cell + "\n")
	}
	out.WriteString("\n")
}
