package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import", Short: "make tools from the description of an API, or from an MCP client's servers",
		RunE: func(command *cobra.Command, _ []string) error {
			return fmt.Errorf("usage: %s openapi|postman|graphql|mcp FILE_OR_URL [flags]", command.CommandPath())
		},
	}
	command.AddCommand(
		specCommand(specimport.OpenAPI, "a Swagger 2.0 or OpenAPI 3 spec"),
		specCommand(specimport.Postman, "a Postman collection"),
		specCommand(specimport.GraphQL, "a GraphQL schema, or that of an endpoint,"),
		importMCPCommand(),
	)
	return command
}

func specCommand(kind specimport.Format, what string) *cobra.Command {
	command := newCommand(string(kind)+" FILE_OR_URL", "print "+what+" as a config file; needs no server",
		func(ctx context.Context, in input) error { return importSpec(ctx, in, kind) })
	flags := command.Flags()
	flags.String("base-url", "", "the `URL` that the tools call, in place of the spec's servers")
	flags.StringArray("tag", nil, "take only the operations with this `TAG`")
	flags.StringArray("method", nil, "take only the operations with this `METHOD`")
	flags.StringArray("path", nil, "take only the paths that start with this `PREFIX`")
	flags.String("name", "", "the `NAME` of the toolbox and the connection; made from the title unless given")
	flags.Bool("no-auth", false, "write no connection, and give the tools no auth")
	flags.StringArray("allow-address", nil, "let references reach an internal `HOST_OR_CIDR[:PORT]`")
	addFormat(flags)
	return command
}

func importSpec(ctx context.Context, in input, kind specimport.Format) error {
	format := cmp.Or(in.text("format"), "yaml")
	if err := fault.OneOf(format, "yaml", "json"); err != nil {
		return fault.Under("--format", err)
	}
	source := in.Arg(0)
	reader, err := newSpecReader(kind, source, in.each("allow-address"))
	if err != nil {
		return err
	}
	spec, address, err := reader.spec(ctx)
	if err != nil {
		return err
	}
	imported, err := reader.format.Convert(ctx, spec, openapi.Options{
		Source: address, Fetch: reader.reference, Name: in.text("name"), BaseURL: in.text("base-url"),
		Tags: in.each("tag"), Methods: in.each("method"), Paths: in.each("path"),
		Progress: progress("Converted"),
	})
	if fields, ok := errors.AsType[fault.Fields](err); ok {
		return fmt.Errorf("%s: %s",
			map[string]string{"spec": source, "base_url": "--base-url", "name": "--name"}[fields[0].Path], fields[0].Message)
	} else if err != nil {
		return err
	}
	if len(imported.Operations) == 0 {
		return errors.New("no operation of the spec passes --tag, --method and --path")
	}
	file := newImportedFile(imported, !in.on("no-auth"))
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
