package cli

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// objectPath takes the kind as a config file names its list, such as tools.
func objectPath(in input) string {
	return "/" + url.PathEscape(in.Arg(0)) + "/" + url.PathEscape(in.Arg(1))
}

func versionsCommand() *cobra.Command {
	command := newCommand("versions KIND NAME", "list an object's versions; KIND is a list of the config file, such as tools",
		withClient(listVersions))
	addJSON(command.Flags())
	return command
}

func listVersions(ctx context.Context, in input, c *client) error {
	versions, err := get[store.List[store.Change]](ctx, c, objectPath(in)+"/versions?limit=1000")
	if err == nil && in.on("json") {
		sayJSON(versions)
		return nil
	}
	for _, version := range versions.Items {
		say("%d  %s  %s by %s\n", version.Version, version.At.Format(time.RFC3339), version.Action, oneLine(version.Actor))
		sayDifferences(version.Differences)
	}
	return err
}

func rollbackCommand() *cobra.Command {
	command := newCommand("rollback KIND NAME VERSION", "make an earlier version of an object its newest", withClient(rollBack))
	addForce(command.Flags())
	return command
}

func rollBack(ctx context.Context, in input, c *client) error {
	version := in.Arg(2)
	path := objectPath(in) + "/versions/" + url.PathEscape(version) + "/restore?" + queryOf(in, "force").Encode()
	restored, err := send[meta.Meta](ctx, c, http.MethodPost, path, nil)
	if err == nil {
		say("%s is as it was at version %s, and is now at version %d.\n", restored.Name, version, restored.Version)
	}
	return err
}
