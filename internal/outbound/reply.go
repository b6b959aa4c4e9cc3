package outbound

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// MaxReply is the most bytes that a reply may have once it is decoded.
const MaxReply = 10 << 20

var errTooLarge = tool.ResultTooLarge.Errorf("the reply is larger than the limit of %d MB; ask for less", MaxReply>>20)

// readReply gives the status even when it fails.
func readReply(ctx context.Context, response *http.Response) (tool.Result, error) {
	result := tool.Result{Status: response.StatusCode}
	if response.Body == http.NoBody {
		return result, nil
	}
	in := &intake{ctx: ctx}
	defer in.done()
	data, err := in.readAll(response.Body, response.ContentLength)
	if err != nil || len(data) == 0 {
		return result, err
	}
	if data, err = in.decompress(data, response.Header["Content-Encoding"]); err != nil {
		return result, err
	}
	mediaType, label := contentType(response.Header.Get("Content-Type"))
	text, err := toUTF8(data, cmp.Or(label, ownCharset(data)))
	if err != nil {
		return result, err
	}
	switch {
	case looksLikeJSON(text, mediaType) && utf8.Valid(text) && (*jsontext.Value)(&text).Compact() == nil:
		result.JSON = true
	case strings.HasSuffix(mediaType, "json") && response.StatusCode != http.StatusPartialContent && endsEarly(text):
		// Without a length or chunks, a connection that breaks looks like the end of the body.
		if response.ContentLength < 0 && len(response.TransferEncoding) == 0 {
			return result, io.ErrUnexpectedEOF
		}
		text, result.Notes = bytes.ToValidUTF8(text, []byte("\uFFFD")), []string{"This JSON is cut off, so it is not the whole answer."}
	case isBinary(text, mediaType):
		text = fmt.Appendf(nil, "The reply is binary (%.100s, %d bytes) and is not shown.", cmp.Or(mediaType, "unknown type"), len(data))
		result.Media = []tool.Media{{Name: fileName(response), MIMEType: cmp.Or(mediaType, http.DetectContentType(data)), Data: data}}
	default:
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
		result.JSON = looksLikeJSON(text, mediaType) && (*jsontext.Value)(&text).Compact() == nil
	}
	if len(text) > MaxReply {
		return tool.Result{Status: response.StatusCode}, errTooLarge
	}
	result.Content = text
	return result, nil
}

// fileName is not taken from the address, which may hold a claim or a bound input.
func fileName(response *http.Response) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	return parameters["filename"]
}

func contentType(header string) (mediaType, label string) {
	switch header {
	case "application/json", "application/json; charset=utf-8":
		return "application/json", ""
	}
	mediaType, parameters, _ := mime.ParseMediaType(header)
	return mediaType, parameters["charset"]
}

var declaration = regexp.MustCompile(`(?i)^\s*<(?:\?xml[^>]*\sencoding|(?s:.*?)\bmeta[^>]*\bcharset)\s*=\s*["']?([\w.:-]+)`)

// ownCharset is the one that XML names in its prolog, or HTML in a meta element. Valid UTF-8 has been converted already.
func ownCharset(data []byte) string {
	match := declaration.FindSubmatch(data[:min(len(data), 1024)])
	if match == nil || utf8.Valid(data) {
		return ""
	}
	return string(match[1])
}

// endsEarly tells JSON that was cut off from text that never was JSON.
func endsEarly(text []byte) bool {
	_, err := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
	return looksLikeJSON(text, "") && errors.Is(err, io.ErrUnexpectedEOF)
}

// toUTF8 decodes by the byte order mark or else the declared charset, and otherwise changes nothing.
func toUTF8(data []byte, label string) ([]byte, error) {
	declared := encoding.Nop
	if label != "" {
		if known, name := charset.Lookup(label); known != nil && name != "utf-8" {
			declared = known
		}
	}
	if declared == encoding.Nop && (len(data) == 0 || data[0] < utf8.RuneSelf) {
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), data)
	if err != nil {
		return nil, tool.UpstreamError.Errorf("the reply is not in the charset that it declares")
	}
	return text, nil
}

// looksLikeJSON takes an object or an array under any type, but a bare 42 only when it is declared.
func looksLikeJSON(text []byte, mediaType string) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[' || strings.HasSuffix(mediaType, "json"))
}

var binaryTypes = []string{"image/", "audio/", "video/", "font/", "application/pdf", "application/zip"}

func isBinary(text []byte, mediaType string) bool {
	switch {
	case bytes.IndexByte(text, 0) >= 0, bytes.HasPrefix(text, []byte("%PDF-")):
		return true
	case strings.HasPrefix(mediaType, "text/"), strings.HasSuffix(mediaType, "json"), strings.HasSuffix(mediaType, "xml"):
		return false
	}
	return !utf8.Valid(text) || slices.ContainsFunc(binaryTypes, func(prefix string) bool { return strings.HasPrefix(mediaType, prefix) })
}
