package cli

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// objectPath takes the kind as a config file names its list, such as tools.
func objectPath(command *cli.Command) string {
	return "/" + url.PathEscape(command.Args().Get(0)) + "/" + url.PathEscape(command.Args().Get(1))
}

func versionsCommand() *cli.Command {
	return &cli.Command{
		Name: "versions", Usage: "list an object's versions; KIND is a list of the config file, such as tools", ArgsUsage: "KIND NAME",
		Flags: []cli.Flag{jsonFlag()},
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			versions, err := get[store.List[store.Change]](ctx, c, objectPath(command)+"/versions?limit=1000")
			if err == nil && command.Bool("json") {
				sayJSON(versions)
				return nil
			}
			for _, version := range versions.Items {
				say("%d  %s  %s by %s\n", version.Version, version.At.Format(time.RFC3339), version.Action, oneLine(version.Actor))
				sayDifferences(version.Differences)
			}
			return err
		}),
	}
}

func rollbackCommand() *cli.Command {
	return &cli.Command{
		Name: "rollback", Usage: "make an earlier version of an object its newest",
		ArgsUsage: "KIND NAME VERSION", Flags: []cli.Flag{forceFlag()},
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			version := command.Args().Get(2)
			path := objectPath(command) + "/versions/" + url.PathEscape(version) + "/restore?" + queryOf(command, "force").Encode()
			restored, err := send[meta.Meta](ctx, c, http.MethodPost, path, nil)
			if err == nil {
				say("%s is as it was at version %s, and is now at version %d.\n", restored.Name, version, restored.Version)
			}
			return err
		}),
	}
}
