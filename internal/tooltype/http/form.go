package http

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// pairs is URL-encoded text. It has a limit because a long name is repeated for each of many items.
type pairs struct {
	text    []byte
	limit   int
	tooLong error
}

var keepBrackets = strings.NewReplacer("%5B", "[", "%5D", "]")

func (p *pairs) separate() {
	if len(p.text) > 0 {
		p.text = append(p.text, '&')
	}
}

func (p *pairs) add(name, value string) error { return p.addEscaped(name, outbound.Escape(value)) }

func (p *pairs) addEscaped(name, value string) error {
	if name = outbound.Escape(name); strings.Contains(name, "%") {
		name = keepBrackets.Replace(name)
	}
	p.separate()
	p.text = append(append(append(p.text, name...), '='), value...)
	if len(p.text) > p.limit {
		return p.tooLong
	}
	return nil
}

// flatten calls add for each scalar of a JSON value, in order, under a name in bracket style:
// price[max], tags[] and lines[0][sku]. Nulls are left out.
func flatten(name string, value jsonvalue.Raw, add func(name, text string) error) error {
	f := flattener{decoder: jsontext.NewDecoder(bytes.NewBuffer(value)), add: add}
	return f.value([]byte(name))
}

type flattener struct {
	decoder *jsontext.Decoder
	add     func(name, text string) error
}

func (f flattener) value(name []byte) error {
	token, err := f.decoder.ReadToken()
	container := token.Kind()
	switch {
	case err != nil, container == 'n':
		return err
	case container != '{' && container != '[':
		return f.add(string(name), token.String())
	}
	for i := 0; ; i++ {
		key := ""
		switch next := f.decoder.PeekKind(); {
		case next == '}', next == ']':
			_, err := f.decoder.ReadToken()
			return err
		case container == '{':
			if token, err = f.decoder.ReadToken(); err != nil {
				return err
			}
			key = token.String()
		case next == '{', next == '[':
			key = strconv.Itoa(i)
		}
		// Growing the shared prefix here lets every member reuse its memory.
		shared := len(name)
		name = append(append(append(name, '['), key...), ']')
		if err := f.value(name); err != nil {
			return err
		}
		name = name[:shared]
	}
}

// eachField calls add for each pair of a form, with the style of the field that it comes from.
func (b *body) eachField(object jsonvalue.Raw, add func(style, name, text string) error) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		name := key.String()
		value, _ := decoder.ReadValue() // The body was rendered as valid JSON.
		field, styled := b.fields[name]
		addStyled := func(name, text string) error { return add(field.Style, name, text) }
		if styled {
			err = writeField(field, jsonvalue.Raw(value), addStyled)
		} else {
			err = flatten(name, jsonvalue.Raw(value), addStyled)
		}
	}
	return err
}

func (b *body) encodeForm(object jsonvalue.Raw) ([]byte, error) {
	out := pairs{limit: maxBody, tooLong: errLongBody}
	err := b.eachField(object, func(_, name, text string) error { return out.add(name, text) })
	return out.text, err
}

func (b *body) encodeMultipart(object jsonvalue.Raw, open opener) (data []byte, contentType string, err error) {
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	// A digest cannot occur in its own input, and gives equal requests equal bytes.
	digest := sha256.Sum256(object)
	if err := writer.SetBoundary(hex.EncodeToString(digest[:20])); err != nil {
		return nil, "", err
	}
	err = b.eachField(object, func(style, name, text string) error {
		if strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("the key %.80q cannot hold a line break or another control character", name)
		}
		if out.Len() > maxBody {
			return errLongBody
		}
		if style == styleFile {
			return open.writeFile(writer, name, text)
		}
		return writePart(writer, style, name, text)
	})
	if err != nil {
		return nil, "", err
	}
	err = writer.Close()
	return out.Bytes(), writer.FormDataContentType(), err
}

var escapeQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func writePart(writer *multipart.Writer, style, name, text string) (err error) {
	var part io.Writer
	switch style {
	case styleJSON:
		part, err = writer.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {`form-data; name="` + escapeQuotes.Replace(name) + `"`}, "Content-Type": {"application/json"},
		})
	default:
		part, err = writer.CreateFormField(name)
	}
	if err == nil {
		_, err = io.WriteString(part, text)
	}
	return err
}
