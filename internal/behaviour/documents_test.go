package behaviour_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/toolcrib/toolcrib/internal/util/extract"
)

// pdfOf has a page for each text. trailer holds more of the trailer's entries.
func pdfOf(trailer string, pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids string
	for _, text := range pages {
		stream := "BT /F 12 Tf 72 700 Td (" + text + ") Tj ET"
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(stream), stream))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(pages))
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, trailer, len(file))
}

// zipOf takes names and contents in turn.
func zipOf(parts ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(parts); i += 2 {
		part, _ := archive.Create(parts[i])
		_, _ = io.WriteString(part, parts[i+1])
	}
	_ = archive.Close()
	return file.String()
}

// upload takes the names and values of the form's other fields in turn.
func (c *crib) upload(name, content string, fields ...string) reply {
	c.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", name)
	_, _ = io.WriteString(part, content)
	for i := 0; i < len(fields); i += 2 {
		_ = form.WriteField(fields[i], fields[i+1])
	}
	_ = form.Close()
	return c.with("Content-Type", form.FormDataContentType()).post(helpDocuments+"?wait=60s", body.String())
}

func (c *crib) passagesOf(name string) reply {
	c.t.Helper()
	return c.get(helpDocuments + "/" + name + "/passages").is(200)
}

const handbookDOCX = `<w:document xmlns:w="w"><w:body>
<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Warranty</w:t></w:r></w:p>
<w:p><w:r><w:t>Grinders are covered for </w:t></w:r><w:del><w:r><w:delText>one</w:delText></w:r></w:del><w:ins><w:r><w:t>two</w:t></w:r></w:ins><w:r><w:t> years.</w:t></w:r></w:p>
<w:tbl><w:tr><w:tc><w:p><w:r><w:t>Part</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>Years</w:t></w:r></w:p></w:tc></w:tr>
<w:tr><w:tc><w:p><w:r><w:t>Burrs</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>5</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
</w:body></w:document>`

func TestEachFormatIsFoundWithItsPlace(t *testing.T) {
	slow(t)
	c := quick(t, helpBase)
	styles := `<w:styles xmlns:w="w"><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>`
	for _, f := range []struct{ name, format, content, query, heading, page, text string }{
		{"hours.txt", "text", "# is how we mark it.\nWe open at nine.", "open", "", "", "# is how we mark it.\nWe open at nine."},
		{"returns.md", "markdown", "# Returns\n\nAsk us.\n\nSale items\n---\n\nDiscounted goods are final.\n```\n# no heading\n```",
			"discounted", "Returns > Sale items", "", "Discounted goods are final.\n```\n# no heading\n```"},
		{"gifts.md", "markdown", "#\u00a0Gifts\nWe wrap them.", "wrap", "Gifts", "", "We wrap them."},
		{"care.html", "html", `<nav>Skillet menu</nav><h1>Care</h1><p>Oil the <b>skillet</b> &amp; dry it.<script>skillet()</script>`,
			"skillets", "Care", "", "Oil the **skillet** & dry it."},
		{"manual.PDF", "pdf", pdfOf("", "Unpack the kettle.", "", "Descale it monthly."), "descale", "", "3", "Descale it monthly."},
		{"handbook.docx", "docx", zipOf("word/document.xml", handbookDOCX, "word/styles.xml", styles), "grinder", "Warranty", "",
			"Grinders are covered for two years.\n\n| Part | Years |\n|---|---|\n| Burrs | 5 |"},
		{"form.csv", "csv", "Claims,,\nSerial,Fault,Date\n", "serial", "", "", "Claims\n\nSerial\nFault\nDate"},
		{"rates.csv", "csv", "Country,Fee\nNorway,\"9,50\"\n", "norway", "", "", "Country: Norway\nFee: 9,50"},
	} {
		c.upload(f.name, f.content).succeeded().has("format", f.format).has("progress", "100")
		c.lookUpHelp(f.query).has("passages.#", "1").has("passages.0.source", f.name).has("passages.0.heading", f.heading).
			has("passages.0.page", f.page).has("passages.0.text", f.text).has("passages.0.score", "1")
	}
	c.get(helpDocuments + "/manual.PDF").says("1 of its 3 pages are scanned or blank")
	c.get(helpDocuments+"/rates.csv").has("warning", "")
	c.upload("sizes.csv", "Shirts,Inches\nSize,Chest\nS,36\nM,38\n").succeeded().says(`"Size,Chest" was read as values`)
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	slow(t)
	c := quick(t, helpBase)
	key := "<" + strings.Repeat("ab", 32) + ">"
	for name, f := range map[string]struct{ content, reason string }{
		"scan.pdf":   {pdfOf("", "", ""), "scanned PDF"},
		"locked.pdf": {pdfOf("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", "Secret"), "encrypted PDF"},
		"cut.pdf":    {"%PDF-1.4\n1 0 obj", "damaged PDF"},
		"old.docx":   {"\xd0\xcf\x11\xe0\x00", "old .doc format"},
		"sheet.xlsx": {zipOf("xl/workbook.xml", "<a/>"), "not text, Markdown"},
		"photo.png":  {"\x89PNG\r\n\x1a\n\x00\x00", "not text, Markdown"},
		"latin.txt":  {"caf\xe9 au lait", "with its encoding"},
		"blank.md":   {" \n\n", "no text"},
		"wide.csv":   {"Name,Price\nMug,14\nJug,12\nKettle,1,089\n", "line 4 has 3 values"},
		"wider.csv":  {"Size,Chest\nS,90,too,wide\n", "line 2 has 4 values"},
	} {
		c.upload(name, f.content).is(200).has("status", "failed").says(f.reason).has("passages", "0")
	}
	c.upload("large.txt", strings.Repeat("a", extract.MaxBytes+1)).is(413).says("limit of 50 MB")
	c.upload("empty.txt", "").is(422).says("not empty")
	c.get("/api/v1/knowledge_base_summaries").has("items.0.documents", "10").has("items.0.failed", "10").has("items.0.tools.*", "search_help")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	c := quick(t, helpBase)
	wide := func(text string) (saved string) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			saved += string([]byte{byte(unit), byte(unit >> 8)})
		}
		return saved
	}
	const rows, notes = "Country,Fee\nÖsterreich,5\nNorway,9\n", "# Rückgabe\n\nThirty days.\n"
	for name, forms := range map[string][]string{
		"notes.md": {notes, "\uFEFF" + strings.ReplaceAll(notes, "\n", "\r\n"), wide(notes)},
		"rows.csv": {
			rows, "\uFEFF" + strings.ReplaceAll(rows, "\n", "\r"), wide(strings.ReplaceAll(rows, ",", "\t")),
			"sep=;\n" + strings.ReplaceAll(rows, ",", ";"), ",\n\n" + strings.ReplaceAll(rows, "\n", "\n,\n"),
		},
	} {
		c.upload(name, forms[0]).succeeded()
		clean := c.passagesOf(name).body
		for _, form := range forms[1:] {
			c.upload(name, form).succeeded()
			equal(t, c.passagesOf(name).body, clean)
		}
	}
}

func TestAnUploadCanNameItsEncoding(t *testing.T) {
	c := quick(t, helpBase)
	c.upload("west.csv", "City,Fee\r\nM\xe1laga,5 \x80\r\n", "encoding", "Windows-1252").succeeded()
	c.passagesOf("west.csv").says("Málaga", "5 €")
	c.upload("east.csv", "City,Fee\n\xb1\xb1\xbe\xa9,9\n", "encoding", "gbk").succeeded()
	c.passagesOf("east.csv").says("北京")
	c.upload("odd.csv", "a,b", "encoding", "klingon").is(422).has("errors.0.field", "encoding").says("windows-1252")
}

func TestADOCXKeepsItsLinks(t *testing.T) {
	c := quick(t, helpBase)
	run := func(content string) string { return "<w:r>" + content + "</w:r>" }
	document := `<w:document xmlns:w="w" xmlns:r="r"><w:body><w:p>` + run("<w:t>Use </w:t>") +
		`<w:hyperlink r:id="rId4">` + run("<w:t>the form</w:t>") + `</w:hyperlink>` + run("<w:t> or </w:t>") +
		run(`<w:fldChar w:fldCharType="begin"/>`) + run(`<w:instrText> HYPERLINK "mailto:help@example.com" </w:instrText>`) +
		run(`<w:fldChar w:fldCharType="separate"/>`) + run("<w:t>write</w:t>") + run(`<w:fldChar w:fldCharType="end"/>`) +
		`</w:p></w:body></w:document>`
	links := `<Relationships><Relationship Id="rId4" Target="https://example.com/returns?a=1&amp;b=2"/></Relationships>`
	c.upload("links.docx", zipOf("word/document.xml", document, "word/_rels/document.xml.rels", links)).succeeded()
	c.passagesOf("links.docx").has("items.0.text", "Use [the form](https://example.com/returns?a=1&b=2) or [write](mailto:help@example.com)")
}
