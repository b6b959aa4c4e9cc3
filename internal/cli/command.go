package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type action func(context.Context, input) error

// newCommand takes the arguments that use names after the command, and more if it ends in "...".
func newCommand(use, short string, run action) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short}
	command.Flags().SortFlags = false
	command.RunE = func(command *cobra.Command, args []string) error {
		if wanted := strings.Count(use, " "); len(args) < wanted || len(args) > wanted && !strings.HasSuffix(use, "...") {
			return fmt.Errorf("usage: %s; see %s --help", command.UseLine(), command.CommandPath())
		}
		if err := readVariables(command.Flags()); err != nil {
			return err
		}
		return run(command.Context(), input{command.Flags()})
	}
	return command
}

const variable = "variable"

// readFromEnvironment lets the environment stand in for the flags declared so far: TOOLCRIB_LOG_LEVEL for --log-level.
func readFromEnvironment(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TOOLCRIB_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		flag.Annotations, flag.Usage = map[string][]string{variable: {name}}, flag.Usage+" [$"+name+"]"
	})
}

// readVariables passes over an empty one, unless its flag is a text.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, name := range flag.Annotations[variable] {
			if value, set := os.LookupEnv(name); set && !flag.Changed && (value != "" || flag.Value.Type() == "string") {
				if mistake := flags.Set(flag.Name, value); mistake != nil {
					err = fmt.Errorf("%s: %w", name, mistake)
				}
			}
		}
	})
	return err
}

// input is a command's arguments and flags. A flag that the command lacks reads as zero.
type input struct{ *pflag.FlagSet }

func (in input) text(name string) string            { return orZero(in.GetString(name)) }
func (in input) on(name string) bool                { return orZero(in.GetBool(name)) }
func (in input) duration(name string) time.Duration { return orZero(in.GetDuration(name)) }

// each has one item for each time that the flag is given.
func (in input) each(name string) []string { return orZero(in.GetStringArray(name)) }

// list also separates items by commas.
func (in input) list(name string) (items []string) {
	for _, given := range in.each(name) {
		items = append(items, strings.Split(given, ",")...)
	}
	return items
}

func orZero[T any](value T, _ error) T { return value }
