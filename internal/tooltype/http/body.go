package http

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"mime"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxBody leaves room for the largest reply to be uploaded again, in a form.
const maxBody = outbound.MaxReply + 1<<20

var errLongBody = fmt.Errorf("the arguments make the body larger than the limit of %d MB", maxBody>>20)

// The body formats.
const (
	formatJSON      = "json"
	formatForm      = "form"
	formatMultipart = "multipart"
	formatText      = "text"
	formatFile      = "file"
)

type body struct {
	format    string
	typeIsSet bool

	document *template.Document
	// fields holds the styles of a form's fields.
	fields map[string]tool.Parameter

	text   template.Template
	escape func(string) string

	// takesUnused bodies are made of the arguments that no template uses.
	takesUnused bool
	// expected is true when the schema has such inputs, so that the upstream gets {} rather than nothing.
	expected bool
}

func (e *executor) compileBody(definition *tool.Definition) error {
	source, b := definition.HTTP.Body, &e.body
	b.format = cmp.Or(definition.HTTP.BodyFormat, formatJSON)
	if err := fault.OneOf(b.format, formatJSON, formatForm, formatMultipart, formatText, formatFile); err != nil {
		return fault.Under("body_format", err)
	}
	var contentType header
	if contentType, b.typeIsSet = e.header("Content-Type"); b.typeIsSet && b.format == formatMultipart {
		return fault.At("headers", "Content-Type cannot be set for a multipart body, as it carries the boundary")
	}
	mediaType, _, _ := mime.ParseMediaType(contentType.value.Text(template.Values{}, nil))
	if b.format == formatJSON && (mediaType == formType || mediaType == "multipart/form-data") {
		return fault.At("body_format", "must be form or multipart when the Content-Type is %s", mediaType)
	}
	if len(source) == 0 || string(source) == "null" {
		return e.compileAbsentBody(definition)
	}
	if e.method == "GET" || e.method == "HEAD" {
		return fault.At("body", "a %s request has no body; set method, or use query", e.method)
	}
	if b.format == formatFile {
		if err := e.compileText(source); err != nil || !b.text.IsPlaceholder() {
			return fault.At("body", `must be one placeholder, such as "{file}", when body_format is file`)
		}
		return nil
	}
	if b.format == formatText {
		err := e.compileText(source)
		// A lone placeholder is the whole document, so there is no structure around it to protect.
		if !b.text.IsPlaceholder() {
			b.escape = escaperFor(mediaType)
		}
		return fault.Under("body", err)
	}
	return fault.Under("body", e.compileDocument(source))
}

func (e *executor) compileAbsentBody(definition *tool.Definition) error {
	b := &e.body
	b.takesUnused = e.method == "POST" || e.method == "PUT" || e.method == "PATCH"
	switch {
	case b.format == formatText, b.format == formatFile:
		return fault.At("body", "is required when body_format is %s", b.format)
	case !b.takesUnused && b.format != formatJSON:
		return fault.At("body_format", "has no effect on a %s request without a body", e.method)
	}
	schema, _ := jsonvalue.ParseObject(definition.InputSchema)
	properties, _ := schema["properties"].(jsonvalue.Object)
	b.expected = b.takesUnused && e.needs.unused(properties) != nil
	return nil
}

func (e *executor) compileText(source jsonvalue.Raw) (err error) {
	var text string
	if jsonvalue.Load(source, &text) != nil {
		return errors.New(`must be text when body_format is text; in YAML a placeholder needs quotes, as in "{name}"`)
	}
	e.body.text, err = template.Parse(text)
	e.needs.add(e.body.text, tool.Declared, "")
	return err
}

func (e *executor) compileDocument(source jsonvalue.Raw) (err error) {
	whole := false
	if text := ""; jsonvalue.Load(source, &text) == nil {
		parsed, err := template.Parse(text)
		if err != nil {
			return err
		}
		// JSON that was pasted as a string means the structure that it spells.
		if whole = parsed.IsPlaceholder(); !whole {
			source = jsonvalue.Raw(strings.TrimSpace(text))
			if _, err := jsonvalue.Parse(source); err != nil {
				return errors.New(
					`must be an object, a list or one placeholder, with each placeholder in quotes as in {"items": "{items}"}; for other text set body_format: text`)
			}
		}
	}
	if e.body.format != formatJSON && !whole && !isObject(source) {
		return fmt.Errorf("must be an object when body_format is %s", e.body.format)
	}
	if e.body.document, err = template.ParseDocument(source); err != nil {
		return err
	}
	e.needs.add(slices.Collect(e.body.document.Parts()), tool.Declared, "")
	return nil
}

func isObject(data jsonvalue.Raw) bool {
	return strings.HasPrefix(strings.TrimSpace(string(data)), "{")
}

const formType = "application/x-www-form-urlencoded"

// escaperFor keeps a value from changing the structure of a text body whose type has one.
func escaperFor(mediaType string) func(string) string {
	switch {
	case strings.HasSuffix(mediaType, "xml"), mediaType == "text/html":
		return html.EscapeString
	case strings.HasSuffix(mediaType, "json"), mediaType == "application/graphql":
		return func(text string) string {
			quoted := jsonvalue.Encode(text)
			return string(quoted[1 : len(quoted)-1])
		}
	case mediaType == formType:
		return outbound.Escape
	}
	return nil
}

func (b *body) render(values template.Values, unused jsonvalue.Object, open opener) (data []byte, contentType string, err error) {
	switch {
	case b.format == formatFile:
		value, _ := b.text.Value(values)
		file, err := open.upload(b.text[0].Text, value)
		return file.Content, file.ContentType, err
	case b.format == formatText:
		data, contentType = []byte(b.text.Text(values, b.escape)), "text/plain; charset=utf-8"
	case b.document != nil:
		data, contentType, err = b.encode(b.document.Render(values), open)
	case unused != nil:
		data, contentType, err = b.encode(jsonvalue.Encode(unused), open)
	case b.expected:
		data, contentType, err = b.encode(jsonvalue.Raw("{}"), open)
	}
	if len(data) > maxBody {
		return nil, "", errLongBody
	}
	return data, contentType, err
}

func (b *body) encode(document jsonvalue.Raw, open opener) (data []byte, contentType string, err error) {
	switch {
	case len(document) == 0:
		return nil, "", nil
	case b.format == formatJSON:
		return document, "application/json", nil
	case document[0] != '{':
		return nil, "", blame(slices.Collect(b.document.Parts())[0], "is sent as a form and must be an object")
	case b.format == formatForm:
		data, err = b.encodeForm(document)
		return data, formType, err
	}
	return b.encodeMultipart(document, open)
}
