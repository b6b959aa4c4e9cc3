package extract

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPart is the most XML that one part may unpack to.
const maxPart = 200 << 20

var (
	errDamagedDOCX = errors.New("it is a damaged DOCX file")
	bodyPart       = regexp.MustCompile(`^word/document\d*\.xml$`)
	headingStyle   = regexp.MustCompile(`(?i)^heading ?([1-9])$`)
)

func readDOCX(data []byte) ([]Section, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is not a DOCX file that can be opened: it is damaged, has a password, or is in the old .doc format")
	}
	body := slices.IndexFunc(archive.File, func(f *zip.File) bool { return bodyPart.MatchString(f.Name) })
	switch {
	case body < 0:
		return nil, errFormat
	case slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.UncompressedSize64 > maxPart }):
		return nil, fmt.Errorf("a part of it unpacks to more than the limit of %d MB", maxPart>>20)
	}
	w := &wordReader{levels: map[string]int{}}
	for _, name := range []string{"word/styles.xml", archive.File[body].Name, "word/footnotes.xml", "word/endnotes.xml"} {
		part, err := archive.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if w.addresses = addressesOf(archive, name); err != nil || w.read(xml.NewDecoder(part)) != nil {
			return nil, errDamagedDOCX
		}
	}
	return w.finish(), nil
}

// addressesOf maps the ids of a part's links to where they lead.
func addressesOf(archive *zip.Reader, part string) map[string]string {
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if file, err := archive.Open(path.Join(path.Dir(part), "_rels", path.Base(part)+".rels")); err == nil {
		_ = xml.NewDecoder(file).Decode(&links) // the text stands without them
	}
	addresses := map[string]string{}
	for _, link := range links.All {
		addresses[link.ID] = link.Target
	}
	return addresses
}

var linkField = regexp.MustCompile(`^\s*HYPERLINK\s+"([^"]+)"`)

func (w *wordReader) openLink(address string) {
	if address != "" && w.link == "" {
		w.link = address
		w.paragraph.WriteString("[")
	}
}

func (w *wordReader) closeLink() {
	if w.link != "" {
		w.paragraph.WriteString("](" + w.link + ")")
	}
	w.link = ""
}

// wordReader follows WordprocessingML as a stream.
type wordReader struct {
	outline
	// levels maps styles to heading levels. A style's id is in the author's language; its name is not.
	levels map[string]int
	style  string

	paragraph strings.Builder
	asHeading int
	inText    bool
	// link is the address of the one that is open, and field the instruction of a field that may be one.
	addresses   map[string]string
	link, field string
	inField     bool
	notes       bool
	// tables counts the open tables. An inner one's text joins the outer one's cell.
	tables int
	rows   [][]string
	span   int
	merged bool
}

func (w *wordReader) read(decoder *xml.Decoder) error {
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if slices.Contains([]string{"Fallback", "moveFrom", "del", "pPrChange", "tcPrChange", "tabs"}, token.Name.Local) {
				// These repeat text, or hold what was revised away.
				err = decoder.Skip()
			} else {
				w.open(token)
			}
		case xml.EndElement:
			w.end(token.Name.Local)
		case xml.CharData:
			if w.inText {
				w.paragraph.Write(token)
			} else if w.inField && len(w.field) < 4096 {
				w.field += string(token)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return element.Attr[i].Value
	}
	return ""
}

func (w *wordReader) open(element xml.StartElement) {
	value := attribute(element, "val")
	switch element.Name.Local {
	case "style":
		w.style = attribute(element, "styleId")
	case "name":
		if match := headingStyle.FindStringSubmatch(value); match != nil {
			w.asHeading, _ = strconv.Atoi(match[1])
		}
	case "basedOn":
		w.asHeading = max(w.asHeading, w.levels[value])
	case "pStyle":
		w.asHeading = w.levels[value]
	case "outlineLvl":
		// Levels count from 0, and 9 is body text.
		level, _ := strconv.Atoi(value)
		w.asHeading = (min(max(level, 0), 9) + 1) % 10
	case "numPr":
		if w.style == "" && w.asHeading == 0 {
			w.paragraph.WriteString("- ")
		}
	case "t":
		w.inText = true
	case "hyperlink":
		w.openLink(w.addresses[attribute(element, "id")])
	case "instrText":
		w.inField = true
	case "fldChar", "fldSimple":
		w.markField(attribute(element, "fldCharType"), attribute(element, "instr"))
	case "tab":
		w.paragraph.WriteString("\t")
	case "br", "cr", "txbxContent":
		w.paragraph.WriteString("\n")
	case "noBreakHyphen":
		w.paragraph.WriteString("-")
	case "footnoteReference", "endnoteReference":
		w.paragraph.WriteString("[" + attribute(element, "id") + "]")
	case "footnote", "endnote":
		if attribute(element, "type") == "" {
			w.note(attribute(element, "id"))
		}
	case "tbl":
		w.tables++
	default:
		w.openInTable(element.Name.Local, value)
	}
}

// markField follows the older way to write a link: an instruction, and then its text.
func (w *wordReader) markField(mark, instruction string) {
	if match := linkField.FindStringSubmatch(w.field + instruction); match != nil {
		w.openLink(match[1])
	} else if mark == "end" {
		w.closeLink()
	}
	w.field = ""
}

func (w *wordReader) note(id string) {
	if !w.notes {
		w.notes = true
		w.heading(1, "Notes")
	}
	w.paragraph.WriteString("[" + id + "]")
}

func (w *wordReader) openInTable(name, value string) {
	switch {
	case w.tables != 1:
	case name == "tr":
		w.rows = append(w.rows, nil)
	case name == "gridSpan":
		w.span, _ = strconv.Atoi(value)
	case name == "vMerge":
		w.merged = value != "restart"
	}
}

func (w *wordReader) end(name string) {
	if name == "hyperlink" || name == "fldSimple" || name == "p" {
		w.closeLink()
	}
	switch {
	case name == "t", name == "instrText":
		w.inText, w.inField = false, false
	case name == "style":
		w.levels[w.style], w.style, w.asHeading = w.asHeading, "", 0
	case name == "p" && w.tables > 0:
		w.paragraph.WriteString(" ")
		w.asHeading = 0
	case name == "p":
		if w.asHeading > 0 {
			w.heading(w.asHeading, w.paragraph.String())
		} else {
			w.text.WriteString(w.paragraph.String() + "\n\n")
		}
		w.paragraph.Reset()
		w.asHeading = 0
	case name == "tc" && w.tables == 1 && len(w.rows) > 0:
		w.endCell()
	case name == "tbl":
		if w.tables--; w.tables == 0 {
			writeTable(&w.text, w.rows)
			w.rows = nil
		}
	}
}

func (w *wordReader) endCell() {
	last := len(w.rows) - 1
	text, column := strings.Join(strings.Fields(w.paragraph.String()), " "), len(w.rows[last])
	if w.merged && last > 0 && column < len(w.rows[last-1]) {
		text = repeated(w.rows[last-1][column])
	}
	w.rows[last] = append(w.rows[last], text)
	for range min(w.span-1, maxColumns-column) {
		w.rows[last] = append(w.rows[last], repeated(text))
	}
	w.paragraph.Reset()
	w.span, w.merged = 0, false
}
