package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func toolsCommand() *cobra.Command {
	command := newCommand("tools AGENT", "list the tools that an agent's model gets, and those withheld", withClient(listTools))
	flags := command.Flags()
	flags.String("message", "", "select tools for this `TEXT`")
	addActing(flags)
	addJSON(flags)
	return command
}

func listTools(ctx context.Context, in input, c *client) error {
	acting, err := actingOf(in)
	if err != nil {
		return err
	}
	bound, err := post[rest.Bound](ctx, c, agentPath(in.Arg(0))+"/bind", rest.BindRequest{
		Acting: acting, Message: in.text("message"),
	})
	if err != nil {
		return err
	}
	if in.on("json") {
		sayJSON(bound)
		return nil
	}
	return sayTools(bound)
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
