package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/config"
	"github.com/toolcrib/toolcrib/internal/fault"
	"github.com/toolcrib/toolcrib/internal/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/object"
	"github.com/toolcrib/toolcrib/internal/openapi"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

const (
	downloadTime = 2 * time.Minute
	// toolsAtOnce bounds the memory that writing a large import takes.
	toolsAtOnce = 10
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "make tools from the description of an API",
		Action: func(_ context.Context, command *cli.Command) error {
			return fmt.Errorf("usage: %s openapi FILE_OR_URL [flags]", command.FullName())
		},
		Commands: []*cli.Command{{
			Name: "openapi", Usage: "print a Swagger 2.0 or OpenAPI 3 spec as a config file; needs no server", ArgsUsage: "FILE_OR_URL",
			Action: importOpenAPI, DisableSliceFlagSeparator: true,
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "base-url", Usage: "the `URL` that the tools call, in place of the spec's servers"},
				&cli.StringSliceFlag{Name: "tag", Usage: "take only the operations with this `TAG`"},
				&cli.StringSliceFlag{Name: "method", Usage: "take only the operations with this `METHOD`"},
				&cli.StringSliceFlag{Name: "path", Usage: "take only the paths that start with this `PREFIX`"},
				&cli.StringFlag{Name: "name", Usage: "the `NAME` of the toolbox and the connection; made from the title unless given"},
				&cli.BoolFlag{Name: "no-auth", Usage: "write no connection, and give the tools no auth"},
				&cli.StringFlag{Name: "format", Value: "yaml", Usage: "the `FORMAT`: yaml or json"},
				&cli.StringSliceFlag{Name: "allow-address", Usage: "let references reach an internal `HOST_OR_CIDR[:PORT]`"},
			},
		}},
	}
}

func importOpenAPI(ctx context.Context, command *cli.Command) error {
	format := cmp.Or(command.String("format"), "yaml")
	if err := fault.OneOf(format, "yaml", "json"); err != nil {
		return fault.Under("--format", err)
	}
	source := command.Args().First()
	reader, err := newSpecReader(source, command.StringSlice("allow-address"))
	if err != nil {
		return err
	}
	spec, address, err := reader.spec(ctx)
	if err != nil {
		return err
	}
	imported, err := openapi.Convert(ctx, spec, openapi.Options{
		Source: address, Fetch: reader.reference, Name: command.String("name"), BaseURL: command.String("base-url"),
		Tags: command.StringSlice("tag"), Methods: command.StringSlice("method"), Paths: command.StringSlice("path"),
		Progress: progress("Converted"),
	})
	if fields, ok := errors.AsType[fault.Fields](err); ok {
		return fmt.Errorf("%s: %s", map[string]string{"spec": source, "base_url": "--base-url", "name": "--name"}[fields[0].Path], fields[0].Message)
	} else if err != nil {
		return err
	}
	if len(imported.Operations) == 0 {
		return errors.New("no operation of the spec passes --tag, --method and --path")
	}
	file := newImportedFile(imported, !command.Bool("no-auth"))
	if len(file.tools) > 0 {
		if err := file.write(os.Stdout, format); err != nil {
			return err
		}
	}
	if file.report(imported); len(file.tools) == 0 {
		return exitFailed
	}
	return nil
}

// progress reports work that takes more than a second.
func progress(verb string) func(done, total int) {
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) > time.Second {
			warn("%s %d of %d\n", verb, done, total)
			last = time.Now()
		}
	}
}

// specReader reads a spec and the files that it refers to.
type specReader struct {
	source string
	client *http.Client
}

func newSpecReader(source string, allowed []string) (*specReader, error) {
	if strings.Contains(source, "://") {
		typed, err := outbound.ParseURL(source)
		if err != nil {
			return nil, err
		}
		allowed = append(allowed, net.JoinHostPort(typed.Hostname(), cmp.Or(typed.Port(), map[string]string{"http": "80", "https": "443"}[typed.Scheme])))
	}
	guard, err := outbound.NewGuard(allowed, nil)
	if err != nil {
		return nil, err
	}
	return &specReader{source, guard.Client("default")}, nil
}

// spec also returns the address at which redirects ended.
func (r *specReader) spec(ctx context.Context) (data []byte, address string, err error) {
	switch {
	case openapi.IsURL(r.source):
		return r.download(ctx, r.source)
	case r.source == "-":
		data, err = readSpec(os.Stdin, nil)
		return data, "", err
	}
	data, err = readSpec(os.Open(r.source))
	return data, filepath.Clean(r.source), err
}

// reference reads no file outside the spec's folder, not even through a link.
func (r *specReader) reference(ctx context.Context, address string) (data []byte, err error) {
	if openapi.IsURL(address) {
		data, _, err = r.download(ctx, address)
		return data, err
	}
	folder := filepath.Dir(r.source)
	name, err := filepath.Rel(folder, address)
	if err != nil || !filepath.IsLocal(name) {
		return nil, errors.New("it is outside the spec's folder")
	}
	return readSpec(os.OpenInRoot(folder, name))
}

func (r *specReader) download(ctx context.Context, address string) (data []byte, final string, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	response, err := r.client.Do(request)
	if err != nil {
		return nil, "", err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, "", fmt.Errorf("%s answered with status %d", request.URL.Redacted(), response.StatusCode)
	}
	data, err = readSpec(response.Body, nil)
	return data, response.Request.URL.String(), err
}

// readSpec reads one byte more than the limit, by which the importer tells that it is passed.
func readSpec(source io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(io.LimitReader(source, openapi.MaxBytes+1))
}

// importedFile is a config file in which only the importer's own variables are live.
type importedFile struct {
	head  catalog.Document
	tools []*tool.Definition
	// marker stands before each variable's name until the text has been escaped.
	marker    string
	variables []string
	size      int
}

func newImportedFile(imported *openapi.Import, withAuth bool) *importedFile {
	meta := object.Meta{Name: imported.Name}
	f := &importedFile{head: catalog.Document{Version: 1, Toolboxes: []catalog.Toolbox{{Meta: meta, Description: imported.Title}}}, marker: rand.Text()}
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
	f.head.Connections = []catalog.Connection{{Meta: meta, Hosts: []string{strings.TrimPrefix(tool.Origin(imported.BaseURL), "https://")}, Auth: auth}}
	return f
}

// write splices the tools into the file some at a time.
func (f *importedFile) write(to io.Writer, format string) error {
	head, err := config.Write(jsonvalue.Encode(f.head), format)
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
		text, err := config.Write(jsonvalue.Encode(map[string][]*tool.Definition{"tools": some}), format)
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
	warn("Imported %d of %d operations into the toolbox %s, which calls %s; skipped %d.\n", len(f.tools), total, imported.Name, imported.BaseURL, total-len(f.tools))
	if len(f.variables) > 0 {
		auth := f.head.Connections[0].Auth
		warn("Set %s before you apply the file; the connection %s uses %s.\n", strings.Join(f.variables, " and "), imported.Name, strings.TrimSpace(string(auth.Type)+" "+auth.Name))
		if strings.EqualFold(auth.Name, "Authorization") || auth.Name == "Cookie" {
			warn("The variable is the header's whole value, so include any prefix that the API wants.\n")
		}
		if auth.TokenURL != "" {
			warn("The client secret will be sent to %s.\n", auth.TokenURL)
		}
	} else if imported.Auth == nil {
		warn("The spec declares no auth that tools can use, so they have none.\n")
	}
	if f.size > config.MaxBytes {
		warn("The file is over the %d MB that apply reads; import a part with --tag, --method or --path.\n", config.MaxBytes>>20)
	}
}
