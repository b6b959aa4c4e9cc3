package cli

import (
	"context"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func exportCommand() *cobra.Command {
	command := newCommand("export", "print every object as a config file, without secrets", withClient(runExport))
	addFormat(command.Flags())
	command.Flags().Bool("variables", false, "write a variable for each secret, and list their names on standard error")
	return command
}

func addFormat(flags *pflag.FlagSet) { flags.String("format", "yaml", "the `FORMAT`: yaml or json") }

func runExport(ctx context.Context, in input, c *client) error {
	document, err := get[jsonvalue.Raw](ctx, c, "/export?"+queryOf(in, "variables").Encode())
	if err != nil {
		return err
	}
	text, err := configfile.Write(document, in.text("format"))
	if err != nil {
		return err
	}
	if in.on("variables") {
		text = withVariables(text)
	}
	// Both formats hold such characters only within double quotes, where an escape means the same.
	_, err = os.Stdout.WriteString(visible(string(text)))
	return err
}

var secretMarker = regexp.MustCompile(`\[secret:([A-Z0-9_]+)]`)

func withVariables(text []byte) []byte {
	for _, marker := range secretMarker.FindAllSubmatch(text, -1) {
		warn("%s\n", marker[1])
	}
	return secretMarker.ReplaceAll(text, []byte("$${$1}"))
}
