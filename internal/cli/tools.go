package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func toolsCommand() *cli.Command {
	return &cli.Command{
		Name: "tools", Usage: "list the tools that an agent's model gets, and those withheld", ArgsUsage: "AGENT",
		Flags: actingFlags(jsonFlag(), &cli.StringFlag{Name: "message", Usage: "select tools for this `TEXT`"}),
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			acting, err := actingOf(command)
			if err != nil {
				return err
			}
			bound, err := post[rest.Bound](ctx, c, agentPath(command.Args().First())+"/bind", rest.BindRequest{
				Acting: acting, Message: command.String("message"),
			})
			if err != nil {
				return err
			}
			if command.Bool("json") {
				sayJSON(bound)
				return nil
			}
			return sayTools(bound)
		}),
	}
}

func sayTools(bound rest.Bound) error {
	var rows [][2]string
	for _, declaration := range bound.Tools {
		var t catalog.Declaration
		if err := jsonvalue.Load(declaration, &t); err != nil {
			return err
		}
		rows = append(rows, [2]string{t.Name, t.Description})
	}
	for _, name := range bound.Unbound {
		rows = append(rows, [2]string{name, "(not selected; search_tools binds it)"})
	}
	for _, withheld := range bound.Withheld {
		rows = append(rows, [2]string{withheld.Name, "(withheld: " + withheld.Reason + ")"})
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	for _, row := range rows {
		say("%-*s  %s\n", width, row[0], oneLine(row[1]))
	}
	if bound.Warning != "" {
		warn("Warning: %s\n", bound.Warning)
	}
	return nil
}
