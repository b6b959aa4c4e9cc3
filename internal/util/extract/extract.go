// Package extract reads text, Markdown, HTML, PDF, DOCX and CSV files, and cuts them into passages.
package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

// Limits of a file, and of the text in it.
const (
	MaxBytes = 50 << 20
	maxText  = 100 << 20
)

var errTooMuchText = fmt.Errorf("it holds more than the limit of %d MB of text", maxText>>20)

// Format is a kind of file.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	HTML     Format = "html"
	PDF      Format = "pdf"
	DOCX     Format = "docx"
	CSV      Format = "csv"
)

// File is a document as it arrived. All but Data may be empty.
type File struct {
	Name        string
	ContentType string
	// URL is what its links are relative to.
	URL  *url.URL
	Data []byte
}

var (
	byExtension = map[string]Format{
		".txt": Text, ".md": Markdown, ".markdown": Markdown, ".html": HTML, ".htm": HTML, ".xhtml": HTML,
		".pdf": PDF, ".docx": DOCX, ".csv": CSV, ".tsv": CSV,
	}
	byMediaType = map[string]Format{
		"text/html": HTML, "application/xhtml+xml": HTML, "text/markdown": Markdown, "text/csv": CSV, "text/tab-separated-values": CSV,
	}
)

// Format goes by the first bytes where they are certain, then by the declared type, then by the name.
func (f File) Format() Format {
	declared, _, _ := mime.ParseMediaType(f.ContentType)
	named := byExtension[strings.ToLower(path.Ext(f.Name))]
	switch sniffed := http.DetectContentType(f.Data); {
	case sniffed == "application/pdf":
		return PDF
	case sniffed == "application/zip":
		return DOCX
	case byMediaType[declared] != "":
		return byMediaType[declared]
	case named != "":
		return named
	case strings.HasPrefix(sniffed, "text/html") && declared != "text/plain":
		return HTML
	}
	return Markdown
}

// ContentType joins an upload's name to its declared type, so that the format outlasts a change of name.
// The name wins, as browsers declare a CSV file to be whatever opens it.
func ContentType(name, declared string) string {
	mediaType, parameters, _ := mime.ParseMediaType(declared)
	named := map[Format]string{HTML: "text/html", Markdown: "text/markdown", CSV: "text/csv"}[byExtension[strings.ToLower(path.Ext(name))]]
	return mime.FormatMediaType(cmp.Or(named, mediaType), parameters)
}

// WithEncoding gives a content type the charset that its uploader has named, if they have.
func WithEncoding(contentType, label string) (string, error) {
	if label == "" {
		return contentType, nil
	}
	known, name := charset.Lookup(label)
	if known == nil {
		return "", fmt.Errorf("%.40q is not a known encoding, such as windows-1252, gbk or shift_jis", label)
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return mime.FormatMediaType(cmp.Or(mediaType, "application/octet-stream"), map[string]string{"charset": name}), nil
}

var errFormat = errors.New("it is not text, Markdown, HTML, PDF, DOCX or CSV")

// Text decodes by the byte order mark or the declared charset. Without one it must be UTF-8, but
// that a page is read as a browser would.
func (f File) Text() (string, error) {
	from, _, certain := charset.DetermineEncoding(f.Data, f.ContentType)
	if !certain && (utf8.Valid(f.Data) || f.Format() != HTML) {
		from = encoding.Nop
	}
	text, err := from.NewDecoder().Bytes(f.Data)
	switch {
	case err != nil || bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(text, []byte(`{\rtf`)):
		return "", fmt.Errorf("%w; if it is text, save it as plain UTF-8", errFormat)
	case !utf8.Valid(text):
		return "", errors.New(
			"its text is not UTF-8, and nothing says what else it is; upload it again with its encoding, such as windows-1252 or gbk")
	}
	return lineEnds.Replace(strings.TrimLeft(string(text), "\uFEFF")), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Section is a stretch of text under one heading or on one page.
type Section struct {
	// Heading is the path of headings, such as "Returns > Sale items".
	Heading string
	Page    int
	Text    string
}

// Content is what was read from a file.
type Content struct {
	Sections []Section
	// Warning names what could not be read, or may have been misread.
	Warning string
}

// Read returns a file's text. Its error tells the file's owner what is wrong with it.
func Read(ctx context.Context, f File) (content Content, err error) {
	switch format := f.Format(); format {
	case PDF:
		content, err = readPDF(ctx, f.Data)
	case DOCX:
		content.Sections, err = readDOCX(f.Data)
	default:
		content, err = f.readText(format)
	}
	content.Sections = slices.DeleteFunc(content.Sections, func(s Section) bool { return strings.TrimSpace(s.Text) == "" })
	if err == nil && len(content.Sections) == 0 {
		err = errors.New("it has no text")
	}
	return content, err
}

func (f File) readText(format Format) (Content, error) {
	text, err := f.Text()
	if err != nil {
		return Content{}, err
	}
	switch format {
	case Text:
		return Content{Sections: []Section{{Text: text}}}, nil
	case CSV:
		return readCSV(text)
	case HTML:
		page, err := ParsePage(text, f.URL)
		if err != nil {
			return Content{}, err
		}
		if text, err = page.Markdown(); err != nil {
			return Content{}, err
		}
	}
	return Content{Sections: readMarkdown(text)}, nil
}
