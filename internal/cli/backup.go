package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func addLocation(flags *pflag.FlagSet) {
	addData(flags, defaultData)
	addDatabase(flags)
	readFromEnvironment(flags)
}

func locationOf(in input) store.Location {
	return store.Location{Folder: in.text("data"), Postgres: in.text("database")}
}

func backupCommand() *cobra.Command {
	command := newCommand("backup FILE", "copy the database to a new file, also while it is in use", runBackup)
	addLocation(command.Flags())
	return command
}

func runBackup(ctx context.Context, in input) error {
	file := in.Arg(0)
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists; give the backup a new name", file)
	}
	if err := store.Backup(ctx, locationOf(in), file); err != nil {
		return err
	}
	say("Wrote %s. It does not hold the master key (TOOLCRIB_MASTER_KEY, or master.key in the data folder), which a restored server needs.\n", file)
	return nil
}

func restoreCommand() *cobra.Command {
	command := newCommand("restore FILE", "fill a database from a backup, with its servers stopped", runRestore)
	flags := command.Flags()
	addLocation(flags)
	flags.Bool("replace", false, "discard what the database holds")
	flags.Bool("resume", false, "let unfinished work go on; only for a backup made after the last server stopped")
	return command
}

func runRestore(ctx context.Context, in input) error {
	how := store.Restoring{Replace: in.on("replace"), Resume: in.on("resume")}
	unfinished, err := store.Restore(ctx, in.Arg(0), locationOf(in), how)
	if errors.Is(err, store.ErrNotEmpty) {
		return fmt.Errorf("%w; restore into an empty one, or add --replace to discard it", err)
	} else if err != nil {
		return err
	}
	say("Restored. Start the server with the master key that the backup was made under.\n")
	sayUnfinished(unfinished, how.Resume)
	return nil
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
