package cli

import (
	"context"
	"os"
	"regexp"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", Usage: "print every object as a config file, without secrets",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Value: "yaml", Usage: "the `FORMAT`: yaml or json"},
			&cli.BoolFlag{Name: "variables", Usage: "write a variable for each secret, and list their names on standard error"},
		},
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			document, err := get[jsonvalue.Raw](ctx, c, "/export?"+queryOf(command, "variables").Encode())
			if err != nil {
				return err
			}
			text, err := configfile.Write(document, command.String("format"))
			if err != nil {
				return err
			}
			if command.Bool("variables") {
				text = withVariables(text)
			}
			// Both formats hold such characters only within double quotes, where an escape means the same.
			_, err = os.Stdout.WriteString(visible(string(text)))
			return err
		}),
	}
}

var secretMarker = regexp.MustCompile(`\[secret:([A-Z0-9_]+)]`)

func withVariables(text []byte) []byte {
	for _, marker := range secretMarker.FindAllSubmatch(text, -1) {
		warn("%s\n", marker[1])
	}
	return secretMarker.ReplaceAll(text, []byte("$${$1}"))
}
