package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/store"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "apply a config file, all of it or nothing; - is standard input", ArgsUsage: "FILE",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "print the difference and change nothing"},
			&cli.BoolFlag{Name: "prune", Usage: "delete the objects that the file's lists lack"},
			&cli.BoolFlag{Name: "delete-data", Usage: "let --prune delete documents and users' connected accounts"},
			jsonFlag(),
		},
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			file, err := readConfig(command.Args().First())
			if err != nil {
				return err
			}
			pruning := catalog.Pruning{Prune: command.Bool("prune"), DeleteData: command.Bool("delete-data")}
			applied, err := c.apply(ctx, file, command.Bool("dry-run"), pruning)
			switch {
			case err != nil:
			case command.Bool("json"):
				sayJSON(applied)
			default:
				sayChanges(applied.Changes, command.Bool("dry-run"))
				if applied.Withdraws > 0 {
					say("Open approvals that it would withdraw: %d.\n", applied.Withdraws)
				}
			}
			return err
		}),
	}
}

func readConfig(name string) (file *configfile.File, err error) {
	source := os.Stdin
	if name == "-" {
		name = "stdin"
	} else if source, err = os.Open(name); err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	// One byte more lets config.Read tell that the file is too large.
	data, err := io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return configfile.Read(name, data, os.LookupEnv)
}

func (c *client) apply(ctx context.Context, file *configfile.File, dryRun bool, pruning catalog.Pruning) (rest.Applied, error) {
	path := fmt.Sprintf("/apply?dry_run=%t&prune=%t&delete_data=%t", dryRun, pruning.Prune, pruning.DeleteData)
	applied, err := send[rest.Applied](ctx, c, http.MethodPost, path, file.JSON())
	if problem, ok := errors.AsType[*rest.Problem](err); ok && len(problem.Errors) > 0 {
		err = file.Locate(problem.Errors)
	}
	return applied, err
}

func sayChanges(changes []store.Change, dryRun bool) {
	if len(changes) == 0 {
		say("No changes.\n")
		return
	}
	signs, counts := map[store.Action]string{store.Created: "+", store.Updated: "~", store.Deleted: "-"}, map[store.Action]int{}
	for _, change := range changes {
		counts[change.Action]++
		say("%s %s/%s\n", signs[change.Action], change.Kind, change.Name)
		if change.Loses != "" {
			say("    with %s\n", change.Loses)
		}
		for _, d := range change.Differences {
			say("    %s: %s -> %s\n", oneLine(d.Field), cmp.Or(string(d.Before), "(not set)"), cmp.Or(string(d.After), "(not set)"))
		}
	}
	summary := "%d created, %d updated, %d deleted.\n"
	if dryRun {
		summary = "Dry run: %d to create, %d to update, %d to delete.\n"
	}
	say(summary, counts[store.Created], counts[store.Updated], counts[store.Deleted])
}
