package fuzz_test

import (
	"archive/zip"
	"bytes"
	"net/http"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func FuzzOpenAPI(f *testing.F) {
	f.Add(`{"swagger":"2.0","host":"a.test","paths":{"/p/{id}":{"post":{"parameters":[{"name":"id","in":"path","type":"string"},
		{"name":"f","in":"formData","type":"array","items":{"type":"integer"}}]}}}}`)
	f.Add(`{openapi: 3.1.0, servers: [{url: "https://a.test"}], components: {schemas: {N: {allOf: [{properties: {n: {$ref: "#/components/schemas/N"}}}]}}},
 paths: {/n: {put: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/N"}}}}}}}}`)
	f.Fuzz(func(t *testing.T, spec string) {
		imported, err := openapi.Convert(t.Context(), []byte(spec), openapi.Options{})
		if err != nil {
			return
		}
		for _, operation := range imported.Operations {
			if made := imported.Tools[operation.Key] != nil; made == (operation.Skipped != "") {
				t.Errorf("%s must be either a tool or skipped with a reason", operation.Key)
			}
		}
	})
}

func FuzzMCPMessage(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"a":"x\r\ny"},
		"result":{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}}`)
	f.Add(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no","data":[1.10]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var message, again protocol.Message
		if jsonvalue.Load([]byte(text), &message) != nil {
			return
		}
		encoded := jsonvalue.Encode(message)
		if err := jsonvalue.Load(encoded, &again); err != nil || !bytes.Equal(jsonvalue.Encode(again), encoded) {
			t.Fatalf("%s does not survive being passed on: %v", encoded, err)
		}
		schema, _ := jsonvalue.Parse(message.Result)
		arguments, _ := jsonvalue.Parse(message.Params)
		header := http.Header{}
		protocol.Mirror(header, schema, arguments)
		for name, values := range header {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
				t.Errorf("the header %q: %q is not valid", name, values)
			}
		}
		if err := protocol.CheckMarks(protocol.Unmarked(message.Result)); err != nil {
			t.Errorf("a mark is left: %v", err)
		}
	})
}

func FuzzDocument(f *testing.F) {
	f.Add(uint8(0), "# Title\n\n| a | b |\n|---|---|\n| 1 | 2 |\n")
	f.Add(uint8(1), `<main><h1>Title</h1><table><tr><td colspan=2><a href="/x">text</a></table></main>`)
	f.Add(uint8(2), "\ufeffname;price\r\n\"a;b\";1\r\n\r\n")
	f.Add(uint8(3), `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:tbl><w:tr><w:tc><w:p><w:r>
		<w:t>text</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></w:document>`)
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		file := extract.File{Name: []string{"a.md", "a.html", "a.csv", "a.docx"}[format%4], Data: []byte(text)}
		if file.Name == "a.docx" {
			var packed bytes.Buffer
			archive := zip.NewWriter(&packed)
			part, _ := archive.CreateHeader(&zip.FileHeader{Name: "word/document.xml"})
			_, _ = part.Write(file.Data)
			_ = archive.Close()
			file.Data = packed.Bytes()
		}
		if file.Format() == extract.PDF {
			return // PDFium reads those
		}
		content, _ := extract.Read(t.Context(), file)
		for _, passage := range extract.Passages(content.Sections) {
			if len(passage.Text) > extract.PassageSize || !utf8.ValidString(passage.Text) {
				t.Errorf("a passage is too long, or not UTF-8: %q", passage.Text)
			}
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("a: &a {x: 1.50, y: [no, \"$${B}\"]}\nb: {<<: *a, z: !!int ${N}}\nc: |\n  text\n")
	f.Add(`{"tools": [{"name": "a", "n": 1e999}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		lookup := func(string) (string, bool) { return "12", true }
		file, err := configfile.Read("a.yaml", []byte(text), lookup)
		if err != nil {
			return
		}
		written, err := configfile.Write(file.JSON(), "yaml")
		if err != nil {
			t.Fatalf("%s cannot be written: %v", file.JSON(), err)
		}
		if again, err := configfile.Read("a.yaml", written, lookup); err != nil || !bytes.Equal(again.JSON(), file.JSON()) {
			t.Errorf("%s was written as\n%s\nwhich reads otherwise: %v", file.JSON(), written, err)
		}
	})
}
