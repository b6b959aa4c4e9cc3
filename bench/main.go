// Bench takes the measurements that its README reports.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/toolcrib/toolcrib/bench/openapi"
	"github.com/toolcrib/toolcrib/bench/selection"
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/providers"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

var allParts = []string{"rest", "mcp", "worker", "scale", "capacity", "cluster", "growth", "tests", "replay", "airline", "selection"}

var (
	parts       = flag.String("parts", "rest,mcp,scale,capacity,selection", "what to measure, of "+strings.Join(allParts, ", "))
	toolNames   = flag.String("tools", "read,governed_read,governed_write", "which tools to call")
	connections = flag.String("connections", "1,32", "how many callers run at once")
	duration    = flag.Duration("duration", 5*time.Second, "how long each row is measured, in ten rounds after one to warm up")
	binary      = flag.String("binary", "", "the toolcrib binary to measure; built from this module unless given")
	baseline    = flag.String("baseline", "", "another toolcrib binary, whose calls are measured in turns with this one's")
	database    = flag.String("database", "",
		"a postgres:// address, in which each server gets a schema that is dropped afterwards; SQLite unless given")

	airlineFolder   = flag.String("airline", "", "the folder that holds airline.jsonl")
	selectionFolder = flag.String("selection", "", "a folder of labelled sets, each a subfolder with tools.jsonl and queries.jsonl")
	embeddingsURL   = flag.String("embeddings-url", "",
		"an OpenAI-compatible base URL, to measure vector and hybrid selection; its key is read from EMBEDDINGS_API_KEY")
	embeddingsModel = flag.String("embeddings-model", "", "the embedding model at -embeddings-url")

	specs     = flag.String("openapi", "", "measure only the import of a spec, a folder of specs, or those that a .txt file lists")
	specsRoot = flag.String("openapi-root", "", "the folder that the list's paths start from; the list's own unless given")
	prism     = flag.String("prism", "", "the command that runs Prism, to have it check a request of each imported tool")
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	if role := os.Getenv(roleVariable); role != "" {
		return serveAs(role)
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, partsErr := choose("parts", *parts, allParts...)
	tools, toolsErr := choose("tools", *toolNames, "read", "governed_read", "governed_write")
	callers, callersErr := counts(*connections)
	if err := errors.Join(partsErr, toolsErr, callersErr); err != nil {
		return err
	}
	served := slices.DeleteFunc(slices.Clone(chosen), func(part string) bool { return part == "selection" })
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("%q is not a flag; -h lists them", flag.Arg(0))
	case *specs != "":
		return openapi.Run(ctx, os.Stdout, openapi.Options{Specs: *specs, Root: *specsRoot, Prism: strings.Fields(*prism)})
	case slices.Contains(chosen, "airline") != (*airlineFolder != ""):
		return errors.New("-parts airline and -airline FOLDER go together")
	case *duration <= 0:
		return errors.New("-duration must be more than 0")
	case (*embeddingsURL == "") != (*embeddingsModel == ""):
		return errors.New("-embeddings-url and -embeddings-model go together")
	case *selectionFolder == "" && (len(served) == 0 || *embeddingsURL != ""):
		return errors.New("selection needs -selection FOLDER")
	}
	if len(served) > 0 {
		if err := measureServer(ctx, served, tools, callers); err != nil {
			return err
		}
	}
	if *selectionFolder == "" || !slices.Contains(chosen, "selection") {
		return nil
	}
	return measureSelection(ctx)
}

func measureServer(ctx context.Context, parts, tools []string, callers []int) error {
	b := new(bench)
	defer b.close()
	err := b.open(ctx)
	doors := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part != "rest" && part != "mcp" })
	if err == nil && len(doors) > 0 {
		err = measureCalls(ctx, b, doors, tools, callers)
	}
	measures := map[string]func(context.Context, *bench) error{
		"cluster": measureCluster, "growth": measureGrowth,
		"capacity": measureCapacity, "scale": measureScale, "tests": measureTests, "replay": measureReplay, "airline": measureAirline,
		"worker": measureWorker,
	}
	for _, part := range parts {
		if measure := measures[part]; measure != nil && err == nil {
			err = measure(ctx, b)
		}
	}
	return err
}

func choose(name, list string, known ...string) ([]string, error) {
	chosen := strings.Split(list, ",")
	for _, each := range chosen {
		if !slices.Contains(known, each) {
			return nil, fault.At("-"+name, "%q is not one of %s", each, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}

func counts(list string) (numbers []int, err error) {
	for each := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(each)
		if err != nil || n < 1 || n > maxConnections {
			return nil, fault.At("-connections", "%q is not a number from 1 to %d", each, maxConnections)
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func measureSelection(ctx context.Context) error {
	if *embeddingsURL == "" {
		return selection.Run(ctx, os.Stdout, *selectionFolder, nil)
	}
	provider := &model.Provider{
		Type: model.Compatible, BaseURL: *embeddingsURL, APIKey: os.Getenv("EMBEDDINGS_API_KEY"), EmbeddingModel: *embeddingsModel,
	}
	provider.Name = "embeddings"
	if err := provider.Check(); err != nil {
		return fmt.Errorf("-embeddings-url: %w", err)
	}
	return selection.Run(ctx, os.Stdout, *selectionFolder,
		providers.OpenEmbedder(provider, &http.Client{Transport: http.DefaultTransport}).Embed)
}
