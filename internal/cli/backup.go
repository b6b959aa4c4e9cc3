package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func locationOf(command *cli.Command) store.Location {
	return store.Location{Folder: command.String("data"), Postgres: command.String("database")}
}

func backupCommand() *cli.Command {
	return &cli.Command{
		Name: "backup", ArgsUsage: "FILE", Usage: "copy the database to a new file, also while it is in use",
		Flags: []cli.Flag{dataFlag(defaultData), databaseFlag()},
		Action: func(ctx context.Context, command *cli.Command) error {
			file := command.Args().First()
			if _, err := os.Lstat(file); err == nil {
				return fmt.Errorf("%s exists; give the backup a new name", file)
			}
			if err := store.Backup(ctx, locationOf(command), file); err != nil {
				return err
			}
			say("Wrote %s. It does not hold the master key (TOOLCRIB_MASTER_KEY, or master.key in the data folder), which a restored server needs.\n", file)
			return nil
		},
	}
}

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name: "restore", ArgsUsage: "FILE", Usage: "fill a database from a backup, with its servers stopped",
		Flags: []cli.Flag{
			dataFlag(defaultData), databaseFlag(),
			&cli.BoolFlag{Name: "replace", Usage: "discard what the database holds"},
			&cli.BoolFlag{Name: "resume", Usage: "let unfinished work go on; only for a backup made after the last server stopped"},
		},
		Action: func(ctx context.Context, command *cli.Command) error {
			how := store.Restoring{Replace: command.Bool("replace"), Resume: command.Bool("resume")}
			unfinished, err := store.Restore(ctx, command.Args().First(), locationOf(command), how)
			if errors.Is(err, store.ErrNotEmpty) {
				return fmt.Errorf("%w; restore into an empty one, or add --replace to discard it", err)
			} else if err != nil {
				return err
			}
			say("Restored. Start the server with the master key that the backup was made under.\n")
			sayUnfinished(unfinished, how.Resume)
			return nil
		},
	}
}

func sayUnfinished(work store.Unfinished, resumed bool) {
	switch {
	case len(work.Calls)+len(work.Runs) == 0:
		return
	case resumed:
		say("This work had not finished, and will go on:\n")
	default:
		say("This work had not finished, and was ended. It may have gone on after the backup, so check each:\n")
	}
	for _, call := range work.Calls {
		state := string(call.Status)
		if approval := call.Approval; approval != nil && approval.Call == call.ID && call.Status == tool.Pending {
			state = "waiting for " + approval.ID
		}
		say("  %s  %s/%s  %s\n", call.ID, call.Organisation, oneLine(call.Tool), state)
	}
	for _, run := range work.Runs {
		say("  %s  a turn\n", run)
	}
}
