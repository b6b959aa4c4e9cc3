package rest

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// maxUpload leaves room for a form's framing, and for some escapes in JSON.
	maxUpload     = extract.MaxBytes + 4<<20
	uploadTimeout = 10 * time.Minute
)

// NewDocument is text, or the URL of a page or a file.
type NewDocument struct {
	Name string `json:"name,omitzero" doc:"Shown as the source; the URL unless set. Its extension gives the text's format, which is otherwise Markdown."`
	Text string `json:"text,omitzero"`
	URL  string `json:"url,omitzero"`
}

func readAddition(v *visit) (addition knowledge.Addition, err error) {
	if v.request.ContentLength > maxUpload {
		return addition, knowledge.ErrTooLarge
	}
	control := http.NewResponseController(v.response)
	_ = control.SetReadDeadline(time.Now().Add(uploadTimeout))
	defer func() { _ = control.SetReadDeadline(time.Time{}) }()
	v.request.Body = http.MaxBytesReader(v.response, v.request.Body, maxUpload)
	if form, notForm := v.request.MultipartReader(); notForm == nil {
		addition, err = readForm(form)
	} else {
		addition, err = readNewDocument(v.request.Body)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return addition, knowledge.ErrTooLarge
	}
	return addition, fault.Under("", err)
}

func readNewDocument(body io.Reader) (addition knowledge.Addition, err error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return addition, err
	}
	var given NewDocument
	err = jsonvalue.Decode(data, &given)
	addition.Name, addition.URL, addition.Content = given.Name, given.URL, []byte(given.Text)
	return addition, err
}

func readForm(form *multipart.Reader) (addition knowledge.Addition, _ error) {
	for name, encoding := "", ""; ; {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			addition.Name = cmp.Or(name, addition.Name)
			addition.ContentType, err = extract.WithEncoding(addition.ContentType, encoding)
			return addition, fault.Under("encoding", err)
		} else if err != nil {
			return addition, err
		}
		data, err := io.ReadAll(part)
		switch {
		case err != nil:
			return addition, err
		case part.FormName() == "name":
			name = string(data)
		case part.FormName() == "encoding":
			encoding = strings.TrimSpace(string(data))
		case part.FileName() == "" && part.FormName() != "file":
			return addition, fault.At(part.FormName(), "is not a field of this form, which takes file, name and encoding")
		case addition.Content != nil:
			return addition, fault.At("file", "send one file in each request")
		default:
			addition.Name, addition.Content = part.FileName(), data
			addition.ContentType = extract.ContentType(part.FileName(), strings.ToValidUTF8(part.Header.Get("Content-Type"), ""))
		}
	}
}
