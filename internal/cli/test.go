package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func testCommand() *cobra.Command {
	command := newCommand("test FILE...", "run the tests of config files, with no server, network or secrets", runTests)
	command.Flags().Bool("json", false, "print the results as JSON")
	return command
}

func runTests(_ context.Context, in input) error {
	snapshot, err := compileFiles(in.Args())
	if err != nil {
		return err
	}
	report := snapshot.RunTests()
	if in.on("json") {
		sayJSON(report)
	} else {
		sayReport(report)
	}
	switch {
	case len(report.Results) == 0:
		return errors.New("there are no tests; list them under tests")
	case report.Failed > 0:
		return exitFailed
	}
	return nil
}

func compileFiles(names []string) (*catalog.Snapshot, error) {
	files, documents := make([]*configfile.File, len(names)), make([]*catalog.Document, len(names))
	for i, name := range names {
		name, data, err := readInput(name)
		if err == nil {
			files[i], err = configfile.ReadLeniently(name, data, os.LookupEnv, catalog.Unset)
		}
		if err != nil {
			return nil, err
		}
		documents[i] = new(catalog.Document)
		if err := jsonvalue.Decode(files[i].JSON(), documents[i]); err != nil {
			return nil, files[i].Locate(err)
		}
	}
	snapshot, err := server.Offline(documents...)
	faults, located := errors.AsType[fault.Fields](err)
	if !located {
		return snapshot, err
	}
	var all []error
	for i, file := range files {
		var own fault.Fields
		for _, field := range faults {
			if path, ok := strings.CutPrefix(field.Path, fault.Index("", i)+"."); ok {
				own.Add(path, "%s", field.Message)
			}
		}
		all = append(all, file.Locate(own.Err()))
	}
	return nil, cmp.Or(errors.Join(all...), err)
}

func sayReport(report catalog.TestReport) {
	sayFailures(report.Results)
	if len(report.Places) > 0 {
		say("Rules that no test fires:\n")
	}
	for _, place := range report.Places {
		say("  %s: %s\n", strings.Trim(place.Agent+"/"+place.Tool, "/"), oneLine(place.Rule))
	}
	say("%d passed, %d failed.\n", report.Passed, report.Failed)
}

func sayFailures(results []catalog.TestResult) {
	for _, result := range results {
		if result.Passed {
			continue
		}
		say("FAIL %s: %s\n", result.Name, oneLine(result.Problem))
		say("    expected: %s\n    actual:   %s\n", result.Expect, cmp.Or(result.Decision, "no decision"))
		if len(result.Rules) > 0 {
			say("    matched:  %s\n", oneLine(strings.Join(result.Rules, ", ")))
		}
		for _, reason := range result.Reasons {
			say("    reason:   %s\n", oneLine(reason))
		}
		for _, fact := range result.Facts {
			say("    facts.%s = %s\n", fact.Name, oneLine(cmp.Or(string(fact.Value), fact.Error, "(skipped)")))
		}
	}
}
