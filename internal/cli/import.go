package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "make tools from the description of an API, or from an MCP client's servers",
		Action: func(_ context.Context, command *cli.Command) error {
			return fmt.Errorf("usage: %s openapi|postman|graphql|mcp FILE_OR_URL [flags]", command.FullName())
		},
		Commands: []*cli.Command{
			specCommand(specimport.OpenAPI, "a Swagger 2.0 or OpenAPI 3 spec"),
			specCommand(specimport.Postman, "a Postman collection"),
			specCommand(specimport.GraphQL, "a GraphQL schema, or that of an endpoint,"),
			importMCPCommand(),
		},
	}
}

func specCommand(format specimport.Format, what string) *cli.Command {
	return &cli.Command{
		Name: string(format), Usage: "print " + what + " as a config file; needs no server", ArgsUsage: "FILE_OR_URL",
		Action: importSpec, DisableSliceFlagSeparator: true,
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
	}
}

func importSpec(ctx context.Context, command *cli.Command) error {
	format := cmp.Or(command.String("format"), "yaml")
	if err := fault.OneOf(format, "yaml", "json"); err != nil {
		return fault.Under("--format", err)
	}
	source := command.Args().First()
	reader, err := newSpecReader(specimport.Format(command.Name), source, command.StringSlice("allow-address"))
	if err != nil {
		return err
	}
	spec, address, err := reader.spec(ctx)
	if err != nil {
		return err
	}
	imported, err := reader.format.Convert(ctx, spec, openapi.Options{
		Source: address, Fetch: reader.reference, Name: command.String("name"), BaseURL: command.String("base-url"),
		Tags: command.StringSlice("tag"), Methods: command.StringSlice("method"), Paths: command.StringSlice("path"),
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
