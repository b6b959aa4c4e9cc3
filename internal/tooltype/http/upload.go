package http

import (
	"cmp"
	"encoding/base64"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// opener is [tool.Invocation.OpenFile].
type opener func(id string) (*tool.File, error)

var fileID = regexp.MustCompile(`^file_[a-z0-9]{26}$`)

// upload reads an input that is a file: text, the id of a kept file, or an object with a name and a type beside its content.
func (open opener) upload(input string, value jsonvalue.Value) (file tool.File, err error) {
	given, isObject := value.(jsonvalue.Object)
	if text := template.Text(value); !isObject && fileID.MatchString(text) {
		given = jsonvalue.Object{"file": text}
	} else if !isObject && value != nil {
		given = jsonvalue.Object{"text": text}
	}
	member := func(key string) string {
		text, _ := given[key].(string)
		return text
	}
	// Models fill the members that they do not use with empty text.
	sources := slices.DeleteFunc([]string{"file", "text", "base64"}, func(key string) bool { return member(key) == "" })
	switch {
	case len(sources) > 1:
		return file, fault.At(input, "can have only one of text, base64 and file")
	case member("file") != "" && open != nil:
		kept, err := open(member("file"))
		if err != nil {
			return file, err
		}
		file = *kept
	case member("text") != "":
		file.Content = []byte(member("text"))
	case member("base64") != "":
		if file.Content, err = base64.StdEncoding.DecodeString(member("base64")); err != nil {
			return file, fault.At(input+".base64", "is not base64")
		}
	case value != nil && given["text"] != "" && given["base64"] != "":
		return file, fault.At(input, "needs text, base64, or in file the id of a file from an earlier result")
	}
	file.Name = cmp.Or(member("name"), file.Name, input)
	file.ContentType = cmp.Or(member("content_type"), file.ContentType, mime.TypeByExtension(path.Ext(file.Name)), "application/octet-stream")
	if _, _, err := mime.ParseMediaType(file.ContentType); err != nil ||
		breaksLine(file.Name+file.ContentType) || strings.ContainsAny(file.Name, `/\`) {
		return file, fault.At(input, "needs a name without a folder or a line break, and a content_type such as image/png")
	}
	return file, nil
}

func (open opener) writeFile(writer *multipart.Writer, field, encoded string) error {
	value, _ := jsonvalue.Parse([]byte(encoded)) // the body was rendered as valid JSON
	file, err := open.upload(field, value)
	if err != nil {
		return err
	}
	part, err := writer.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(field, file.Name)}, "Content-Type": {file.ContentType},
	})
	if err == nil {
		_, err = part.Write(file.Content)
	}
	return err
}
