package cli

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// longestPoll is within the idle timeouts that proxies come with.
const longestPoll = 30 * time.Second

func callCommand() *cli.Command {
	return &cli.Command{
		Name: "call", Usage: "call one of an agent's tools", ArgsUsage: "AGENT TOOL",
		Flags: actingFlags(jsonFlag(), waitFlag(), &cli.StringFlag{Name: "arguments", Usage: "the arguments, as a `JSON` object"}),
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			acting, err := actingOf(command)
			arguments, argumentsErr := objectFlag(command, "arguments")
			if err = cmp.Or(err, argumentsErr); err != nil {
				return err
			}
			request := rest.CallRequest{Acting: acting, Tool: command.Args().Get(1), Arguments: arguments}
			call, err := c.settle(ctx, command, func(query string) (tool.Call, error) {
				return post[tool.Call](ctx, c, agentPath(command.Args().First())+"/calls"+query, request)
			})
			if err != nil {
				return err
			}
			return c.report(call, command.Bool("json"))
		}),
	}
}

func waitFlag() cli.Flag {
	return &cli.DurationFlag{
		Name: "wait", Usage: "wait this `DURATION` for the call to end, also through approvals", DefaultText: "30s, or until it needs approval",
	}
}

// settle sends the request that sets a call going, and then waits for as long as --wait says.
func (c *client) settle(ctx context.Context, command *cli.Command, start func(query string) (tool.Call, error)) (tool.Call, error) {
	if !command.IsSet("wait") {
		return start("")
	}
	deadline := time.Now().Add(command.Duration("wait"))
	query := func() string {
		return "?wait=" + min(max(time.Until(deadline), 0), longestPoll).Round(time.Millisecond).String()
	}
	call, err := start(query())
	for announced := ""; err == nil && !call.Status.Finished() && time.Now().Before(deadline); {
		if call.Status == tool.Pending && call.Approval != nil && call.Approval.ID != announced {
			announced = call.Approval.ID
			warn("Waiting for %s approval %s.\n", call.Approval.Kind, announced)
		}
		call, err = get[tool.Call](ctx, c, "/calls/"+url.PathEscape(call.ID)+query())
	}
	return call, err
}

// report prints what a model would receive, and returns the call's exit status.
func (c *client) report(call tool.Call, asJSON bool) error {
	switch {
	case asJSON:
		sayJSON(call)
	case call.Status.Finished():
		say("%s\n", call.Content)
	case call.Held:
		say("The call %s runs when the program that made it resumes it.\n", call.ID)
	case call.OpenQuestion() != nil:
		say("The MCP server %s asks: %s\nAnswer at %s/calls/%s\n", call.Question.Server, oneLine(call.Question.Message), c.URL, call.ID)
	case call.Status == tool.Pending && call.Approval != nil:
		sayApproval(*call.Approval)
		c.sayHowToDecide(call.Approval.ID)
		if call.Approval.Kind == tool.ByStaff {
			say("Staff approval needs a key with the approve scope.\n")
		}
	default:
		say("The call %s is still running. Its outcome will be at %s/api/v1/calls/%[1]s\n", call.ID, c.URL)
	}
	switch call.Status {
	case tool.Succeeded:
		return nil
	case tool.Failed:
		return exitFailed
	}
	return exitUnfinished
}
