package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	sse "github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxListed is how many calls a replay prints; --json has them all.
const maxListed = 20

var replayFilters = []string{"agent", "tool", "user", "conversation", "channel"}

func replayCommand() *cobra.Command {
	command := newCommand("replay FILE", "show what a config file would have made of past calls, without applying it", withClient(runReplay))
	flags := command.Flags()
	flags.Duration("since", 7*24*time.Hour, "how far back to go")
	for _, filter := range replayFilters {
		flags.String(filter, "", "only the calls of this "+filter)
	}
	flags.Bool("prune", false, "as for apply")
	addJSON(flags)
	return command
}

func runReplay(ctx context.Context, in input, c *client) error {
	file, err := readConfig(in.Arg(0))
	if err != nil {
		return err
	}
	query := queryOf(in, append([]string{"prune"}, replayFilters...)...)
	query.Set("since", time.Now().Add(-in.duration("since")).UTC().Format(time.RFC3339))
	replay, err := c.replay(ctx, file, query)
	switch {
	case err != nil:
	case in.on("json"):
		sayJSON(replay)
	default:
		sayReplay(replay)
	}
	return err
}

func (c *client) replay(ctx context.Context, file *configfile.File, query url.Values) (*records.Replay, error) {
	response, err := c.open(ctx, http.MethodPost, "/replay?"+query.Encode(), file.JSON())
	if err != nil {
		return nil, locate(file, err)
	}
	defer response.Body.Close()
	said := time.Now()
	for sent, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxReply}) {
		var event rest.ReplayEvent
		if err == nil {
			err = jsonvalue.Load([]byte(sent.Data), &event)
		}
		if err != nil || event.Result != nil {
			return event.Result, err
		}
		if time.Since(said) > time.Second {
			warn("%d of %d calls\n", event.Progress.Done, event.Progress.Total)
			said = time.Now()
		}
	}
	return nil, errors.New("the server stopped before the replay ended")
}

func sayReplay(replay *records.Replay) {
	for _, item := range replay.Items[:min(len(replay.Items), maxListed)] {
		say("%s  %s  %s -> %s  %s\n", item.Call, oneLine(item.Tool), item.Before, cmp.Or(item.After, "undecided"),
			oneLine(cmp.Or(item.Why, strings.Join(item.Rules, ", "))))
	}
	if more := len(replay.Items) - maxListed; more > 0 {
		say("and %d more, which --json lists\n", more)
	}
	for _, group := range replay.Rules {
		say("%d to %s: %s\n", group.Calls, group.After, oneLine(cmp.Or(strings.Join(group.Rules, ", "), "no rule")))
	}
	say("%d calls: %d changed, %d undecided. Limits are not replayed.\n", replay.Calls, replay.Changed, replay.Undecided)
}
