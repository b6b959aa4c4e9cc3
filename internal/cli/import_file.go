package cli

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// toolsAtOnce bounds the memory that writing a large import takes.
const toolsAtOnce = 10

// importedFile is a config file in which only the importer's own variables are live.
type importedFile struct {
	head  catalog.Document
	tools []*tool.Definition
	// marker stands before each variable's name until the text has been escaped.
	marker    string
	variables []string
	size      int
}

var notInVariable = regexp.MustCompile(`\W+`)

func newImportedFile(imported *openapi.Import, withAuth bool) *importedFile {
	meta := meta.Meta{Name: imported.Name}
	f := &importedFile{
		head: catalog.Document{Version: 1, Toolboxes: []catalog.Toolbox{{Meta: meta, Description: imported.Title}}}, marker: rand.Text(),
	}
	for _, operation := range imported.Operations {
		if definition := imported.Tools[operation.Key]; definition != nil {
			if f.tools = append(f.tools, definition); !withAuth {
				definition.Auth = tool.Auth{}
			}
		}
	}
	if !slices.ContainsFunc(f.tools, func(d *tool.Definition) bool { return d.Auth.Type == tool.AuthConnection }) {
		return f
	}
	variable := func(suffix string) string {
		name := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(imported.Name)) + "_" + suffix
		if name[0] <= '9' {
			name = "_" + name
		}
		f.variables = append(f.variables, name)
		return "_" + f.marker + name + f.marker
	}
	auth := *imported.Auth
	switch auth.Type {
	case tool.AuthBasic:
		auth.Username, auth.Password = variable("USERNAME"), variable("PASSWORD")
	case tool.AuthOAuth2:
		auth.ClientID, auth.ClientSecret = variable("CLIENT_ID"), variable("CLIENT_SECRET")
	default:
		auth = auth.WithSecret("", variable("TOKEN"))
	}
	auth.Also = slices.Clone(auth.Also)
	for i, second := range auth.Also {
		auth.Also[i].Value = variable(strings.ToUpper(notInVariable.ReplaceAllString(second.Name, "_")) + fmt.Sprint("_", i+2))
	}
	f.head.Connections = []catalog.Connection{
		{Meta: meta, Hosts: []string{strings.TrimPrefix(tool.Origin(imported.BaseURL), "https://")}, Auth: auth},
	}
	return f
}

// write splices the tools into the file some at a time.
func (f *importedFile) write(to io.Writer, format string) error {
	head, err := configfile.Write(jsonvalue.Encode(f.head), format)
	if err != nil {
		return err
	}
	for _, name := range f.variables {
		head = bytes.ReplaceAll(head, []byte("_"+f.marker+name+f.marker), []byte("${"+name+"}"))
	}
	opening, separator, closing := "tools:\n", "", ""
	if format == "json" {
		head = append(bytes.TrimSuffix(head, []byte("\n}\n")), ',')
		opening, separator, closing = "\n  \"tools\": [\n", ",\n", "\n  ]\n}\n"
	}
	out := bufio.NewWriter(to)
	put := func(text string) {
		// Both formats hold invisible characters only within double quotes, where an escape means the same.
		n, _ := out.WriteString(visible(text)) // Flush reports a failure.
		f.size += n
	}
	put(string(head) + opening)
	done, tell := 0, progress("Wrote")
	for some := range slices.Chunk(f.tools, toolsAtOnce) {
		text, err := configfile.Write(jsonvalue.Encode(map[string][]*tool.Definition{"tools": some}), format)
		if err != nil {
			return err
		}
		if done > 0 {
			put(separator)
		}
		_, entries, _ := strings.Cut(string(text), opening)
		put(strings.TrimSuffix(entries, closing))
		done += len(some)
		tell(done, len(f.tools))
	}
	put(closing)
	return out.Flush()
}

func (f *importedFile) report(imported *openapi.Import) {
	for _, operation := range imported.Operations {
		if operation.Skipped != "" {
			warn("skipped %s: %s\n", oneLine(operation.Key), oneLine(operation.Skipped))
		}
		for _, warning := range operation.Warnings {
			warn("warning %s: %s\n", oneLine(operation.Key), oneLine(warning))
		}
	}
	total := len(imported.Operations)
	warn("Imported %d of %d operations into the toolbox %s, which calls %s; skipped %d.\n",
		len(f.tools), total, imported.Name, imported.BaseURL, total-len(f.tools))
	if len(f.variables) > 0 {
		auth := f.head.Connections[0].Auth
		warn("Set %s before you apply the file; the connection %s uses %s.\n",
			strings.Join(f.variables, " and "), imported.Name, strings.TrimSpace(string(auth.Type)+" "+auth.Name))
		if strings.EqualFold(auth.Name, "Authorization") || auth.Name == "Cookie" {
			warn("The variable is the header's whole value, so include any prefix that the API wants.\n")
		}
		if auth.TokenURL != "" {
			warn("The client secret will be sent to %s.\n", auth.TokenURL)
		}
	} else if imported.Auth == nil {
		warn("The spec declares no auth that tools can use, so they have none.\n")
	}
	if f.size > configfile.MaxBytes {
		warn("The file is over the %d MB that apply reads; import a part with --tag, --method or --path.\n", configfile.MaxBytes>>20)
	}
}
