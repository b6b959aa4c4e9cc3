// Package cli is the command line: the server, and the commands that talk to one.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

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
	root := &cli.Command{
		Name: "toolcrib", Usage: "a self-hosted tool platform for AI agents", Version: version(), Action: unknownCommand,
		Commands: []*cli.Command{
			serveCommand(), demoCommand(), applyCommand(), exportCommand(), importCommand(),
			testCommand(), replayCommand(), versionsCommand(), rollbackCommand(),
			toolsCommand(), callCommand(), approvalsCommand(), chatCommand(), mcpCommand(), backupCommand(), restoreCommand(), versionCommand(),
		},
	}
	explainUsage(root)
	err := root.Run(ctx, args)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		warn("%s\n", err)
		return int(exitFailed)
	}
	return 0
}

func unknownCommand(_ context.Context, command *cli.Command) error {
	if !command.Args().Present() {
		return cli.ShowRootCommandHelp(command)
	}
	var names []string
	for _, known := range command.Commands {
		names = append(names, known.Name)
	}
	return fmt.Errorf("there is no command %q%s", command.Args().First(), fault.Suggest(command.Args().First(), names))
}

// explainUsage makes each command refuse a wrong flag or number of arguments in one line on standard error.
func explainUsage(command *cli.Command) {
	command.OnUsageError = func(_ context.Context, command *cli.Command, err error, _ bool) error {
		return fmt.Errorf("%w; see %s --help", err, command.FullName())
	}
	for _, sub := range command.Commands {
		action := sub.Action
		sub.Action = func(ctx context.Context, sub *cli.Command) error {
			if wanted := len(strings.Fields(sub.ArgsUsage)); sub.NArg() < wanted || sub.NArg() > wanted && !strings.HasSuffix(sub.ArgsUsage, "...") {
				return fmt.Errorf("usage: %s [flags]; see %s --help", strings.TrimSpace(sub.FullName()+" "+sub.ArgsUsage), sub.FullName())
			}
			return action(ctx, sub)
		}
		// Otherwise an agent or a file named help could not be given.
		sub.HideHelpCommand = true
		explainUsage(sub)
	}
}

func versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "print the version", Action: func(context.Context, *cli.Command) error {
		say("toolcrib %s\n", version())
		return nil
	}}
}

const development = "development"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return development
}
