package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "print every object as a config file, without secrets",
		Flags: []cli.Flag{&cli.StringFlag{Name: "format", Value: "yaml", Usage: "the `FORMAT`: yaml or json"}},
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			document, err := get[jsonvalue.Raw](ctx, c, "/export")
			if err != nil {
				return err
			}
			text, err := configfile.Write(document, command.String("format"))
			if err != nil {
				return err
			}
			// Both formats hold such characters only within double quotes, where an escape means the same.
			_, err = os.Stdout.WriteString(visible(string(text)))
			return err
		}),
	}
}
