package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	toolcrib "github.com/toolcrib/toolcrib/client"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func applyCommand() *cobra.Command {
	command := newCommand("apply FILE", "apply a config file, all of it or nothing; - is standard input", withClient(runApply))
	flags := command.Flags()
	flags.Bool("dry-run", false, "print the difference and change nothing")
	flags.Bool("prune", false, "delete the objects that the file's lists lack")
	flags.Bool("delete-data", false, "let --prune delete documents and users' connected accounts")
	addForce(flags)
	addJSON(flags)
	return command
}

func runApply(ctx context.Context, in input, c *client) error {
	file, err := readConfig(in.Arg(0))
	if err != nil {
		return err
	}
	applied, err := c.apply(ctx, file, queryOf(in, "dry-run", "prune", "delete-data", "force"))
	switch {
	case err != nil:
	case in.on("json"):
		sayJSON(applied)
	default:
		sayChanges(applied.Changes, in.on("dry-run"))
		if applied.Withdraws > 0 {
			say("Open approvals that it would withdraw: %d.\n", applied.Withdraws)
		}
		sayFailures(applied.BrokenTests)
	}
	if len(applied.BrokenTests) > 0 && !in.on("force") {
		return exitFailed
	}
	return err
}

func readConfig(name string) (*configfile.File, error) {
	name, data, err := readInput(name)
	if err != nil {
		return nil, err
	}
	return configfile.Read(name, data, os.LookupEnv)
}

// readInput also returns what messages call the file.
func readInput(name string) (_ string, _ []byte, err error) {
	source := os.Stdin
	if name == "-" {
		name = "stdin"
	} else if source, err = os.Open(name); err != nil {
		return "", nil, err
	}
	defer func() { _ = source.Close() }()
	// One byte more lets config.Read tell that the file is too large.
	data, err := io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	return name, data, err
}

func (c *client) apply(ctx context.Context, file *configfile.File, query url.Values) (rest.Applied, error) {
	applied, err := send[rest.Applied](ctx, c, http.MethodPost, "/apply?"+query.Encode(), file.JSON())
	return applied, locate(file, err)
}

// locate gives the mistakes that the server found their lines in the file.
func locate(file *configfile.File, err error) error {
	if problem, ok := errors.AsType[*toolcrib.Problem](err); ok && len(problem.Errors) > 0 {
		var faults fault.Fields
		for _, mistake := range problem.Errors {
			faults.Add(mistake.Field, "%s", mistake.Message)
		}
		return file.Locate(faults)
	}
	return err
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
		sayDifferences(change.Differences)
	}
	summary := "%d created, %d updated, %d deleted.\n"
	if dryRun {
		summary = "Dry run: %d to create, %d to update, %d to delete.\n"
	}
	say(summary, counts[store.Created], counts[store.Updated], counts[store.Deleted])
}

func sayDifferences(differences []store.Difference) {
	for _, d := range differences {
		say("    %s: %s -> %s\n", oneLine(d.Field), cmp.Or(string(d.Before), "(not set)"), cmp.Or(string(d.After), "(not set)"))
	}
}
