// Package cli is the command line: the server, and the commands that talk to one.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitFailed     exitStatus = 1
	exitUnfinished exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Run runs a command line and returns its exit status.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	root := rootCommand()
	root.SetArgs(args[1:])
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		warn("%s\n", err)
		return int(exitFailed)
	}
	return 0
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "toolcrib", Short: "A self-hosted tool platform for AI agents", Version: version(),
		Args: cobra.ArbitraryArgs, RunE: unknownCommand, SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	// So that a misspelt command is named, and not one of its flags.
	root.Flags().SetInterspersed(false)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(
		serveCommand(), demoCommand(), applyCommand(), exportCommand(), importCommand(),
		testCommand(), replayCommand(), versionsCommand(), rollbackCommand(),
		toolsCommand(), callCommand(), approvalsCommand(), chatCommand(), mcpCommand(), backupCommand(), restoreCommand(), versionCommand(),
	)
	return root
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return root.Help()
	}
	var names []string
	for _, known := range root.Commands() {
		names = append(names, known.Name())
	}
	return fmt.Errorf("there is no command %q%s", args[0], fault.Suggest(args[0], names))
}

func versionCommand() *cobra.Command {
	return newCommand("version", "print the version", func(context.Context, input) error {
		say("toolcrib %s\n", version())
		return nil
	})
}

const development = "development"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return development
}
