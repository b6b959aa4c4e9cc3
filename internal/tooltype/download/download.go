// Package download makes the documents that an agent hands to the person in its conversation.
package download

import (
	"context"
	"encoding/csv"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/spreadsheet"
)

// Keep stores a file for the caller's conversation.
type Keep func(context.Context, *tool.Caller, *tool.File) error

// Compile is the type's [tool.Compiler].
func (k Keep) Compile(string, *tool.Definition) (tool.Executor, error) { return k, nil }

// Needs implements [tool.Executor].
func (Keep) Needs() tool.Needs { return tool.Needs{} }

const (
	// byteOrderMark is what tells a spreadsheet that a file is UTF-8.
	byteOrderMark = "\uFEFF"
	// inertPage comes first in a page, so that no script of the model's runs and nothing is loaded when it is opened.
	inertPage = `<!doctype html><meta charset="utf-8">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'">` +
		"\n"
)

var (
	notInName = regexp.MustCompile(`[^\pL\pM\pN _.()-]+`)
	// refresh is the one way left in which a page could act by itself.
	refresh = regexp.MustCompile(`(?i)<meta\b`)
)

// Prepare implements [tool.Executor].
func (k Keep) Prepare(invocation tool.Invocation) (_ tool.Request, err error) {
	name, _ := invocation.Arguments["name"].(string)
	content, _ := invocation.Arguments["content"].(string)
	extension, mediaType := ".md", "text/markdown"
	switch invocation.Arguments["format"] {
	case "html":
		extension, mediaType, content = ".html", "text/html", inertPage+refresh.ReplaceAllString(content, "<wbr")
	case "csv":
		extension, mediaType = ".csv", "text/csv"
		if content, err = inertCSV(content); err != nil {
			return nil, fmt.Errorf("content is not valid CSV: %w", err)
		}
	}
	if name = strings.Trim(notInName.ReplaceAllString(strings.TrimSuffix(name, extension), "-"), " .-"); name == "" {
		name = "document"
	}
	file := &tool.File{ID: id.New("file"), Name: name + extension, ContentType: mediaType + "; charset=utf-8", Content: []byte(content)}
	return request{k, invocation.Caller, file}, nil
}

// inertCSV puts an apostrophe before whatever a spreadsheet would run as a formula.
func inertCSV(content string) (string, error) {
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(content, byteOrderMark)))
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, true
	rows, err := reader.ReadAll()
	if err != nil {
		return "", err
	}
	for _, row := range rows {
		spreadsheet.Defuse(row)
	}
	var out strings.Builder
	writer := csv.NewWriter(&out)
	writer.UseCRLF = true
	err = writer.WriteAll(rows)
	return byteOrderMark + out.String(), err
}

type request struct {
	keep   Keep
	caller *tool.Caller
	file   *tool.File
}

func (r request) Preview() tool.Preview { return tool.Preview{Method: "CREATE", URL: r.file.Name} }

func (r request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	if err := r.keep(ctx, r.caller, r.file); err != nil {
		slog.Error("a document could not be stored", "error", err)
		return tool.Result{}, &tool.Failure{Code: tool.UpstreamError, Message: "the document could not be stored just now", Delivery: tool.Unsent}
	}
	return tool.Result{Content: jsonvalue.Encode(r.file), JSON: true}, nil
}
