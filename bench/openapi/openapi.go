// Package openapi measures the importer on real specs, and has Prism judge the requests of its tools.
package openapi

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	importer "github.com/toolcrib/toolcrib/internal/source/openapi"
)

// standIn replaces every server that a spec names. No request is sent to it.
const standIn = "http://api.invalid"

// Options say what to measure.
type Options struct {
	// Specs is a spec, a folder of specs, or a .txt file with the path of one on each line.
	Specs string
	// Root is the folder that a list's paths start from; the list's own unless set.
	Root string
	// Prism is the command that runs Prism, if requests are to be checked.
	Prism []string
}

// tally counts the operations of one spec, or of all.
type tally struct {
	operations, imported int
	// accepted counts requests with the required inputs, and with all of them.
	accepted [2]int
	took     time.Duration
}

// Run prints a row for each spec, the totals, and the reasons for what failed.
func Run(ctx context.Context, out io.Writer, o Options) error {
	root, names, err := list(o)
	if err != nil {
		return err
	}
	var total tally
	reasons := map[string]int{}
	row := func(name string, t tally) {
		share := func(n int) string { return fmt.Sprintf("%6d %6.2f%%", n, 100*float64(n)/float64(max(t.operations, 1))) }
		line := fmt.Sprintf("%-44s %10d %s %7.2f", name, t.operations, share(t.imported), t.took.Seconds())
		if len(o.Prism) > 0 {
			line += " " + share(t.accepted[0]) + " " + share(t.accepted[1])
		}
		_, _ = fmt.Fprintln(out, line)
	}
	heading := fmt.Sprintf("%-44s %10s %14s %7s", "spec", "operations", "imported", "seconds")
	if len(o.Prism) > 0 {
		heading += fmt.Sprintf(" %14s %14s", "Prism:required", "Prism:all")
	}
	_, _ = fmt.Fprintln(out, heading)
	for _, name := range names {
		t, err := measure(ctx, filepath.Join(root, name), o.Prism, func(reason string) { reasons[name+": "+reason]++ })
		if err != nil {
			return err
		}
		row(name, t)
		total = tally{total.operations + t.operations, total.imported + t.imported, [2]int{
			total.accepted[0] + t.accepted[0], total.accepted[1] + t.accepted[1],
		}, total.took + t.took}
	}
	row(fmt.Sprintf("all %d specs", len(names)), total)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	_, _ = fmt.Fprintf(out, "peak memory taken from the system: %d MB\n\n", memory.Sys>>20)
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		_, _ = fmt.Fprintf(out, "%5d %s\n", reasons[reason], reason)
	}
	return nil
}

func list(o Options) (root string, names []string, err error) {
	switch filepath.Ext(o.Specs) {
	case ".txt":
		data, err := os.ReadFile(o.Specs)
		lines := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
		return cmp.Or(o.Root, filepath.Dir(o.Specs)), lines, err
	case ".json", ".yaml", ".yml":
		return filepath.Dir(o.Specs), []string{filepath.Base(o.Specs)}, nil
	}
	err = fs.WalkDir(os.DirFS(o.Specs), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) {
			names = append(names, name)
		}
		return err
	})
	return o.Specs, names, err
}

func measure(ctx context.Context, path string, prism []string, note func(reason string)) (tally, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return tally{}, err
	}
	start := time.Now()
	imported, err := importer.Convert(ctx, data, importer.Options{BaseURL: standIn})
	if err != nil {
		note("refused whole, so its operations are not counted: " + err.Error())
		return tally{}, ctx.Err()
	}
	t := tally{operations: len(imported.Operations), imported: len(imported.Tools), took: time.Since(start)}
	for _, operation := range imported.Operations {
		if operation.Skipped != "" {
			note("skipped: " + operation.Skipped)
		}
	}
	if len(prism) > 0 {
		if t.accepted, err = judge(ctx, prism, data, imported, note); err != nil {
			note("not judged, and counted as refused: " + err.Error())
		}
	}
	return t, ctx.Err()
}
