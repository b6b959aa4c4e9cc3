package cli

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// longestPoll is within the idle timeouts that proxies come with.
const longestPoll = 30 * time.Second

func callCommand() *cobra.Command {
	command := newCommand("call AGENT TOOL", "call one of an agent's tools", withClient(runCall))
	flags := command.Flags()
	flags.String("arguments", "", "the arguments, as a `JSON` object")
	addActing(flags)
	addWait(flags)
	addJSON(flags)
	return command
}

func runCall(ctx context.Context, in input, c *client) error {
	acting, err := actingOf(in)
	arguments, argumentsErr := objectFlag(in, "arguments")
	if err = cmp.Or(err, argumentsErr); err != nil {
		return err
	}
	request := rest.CallRequest{Acting: acting, Tool: in.Arg(1), Arguments: arguments}
	call, err := c.settle(ctx, in, func(query string) (tool.Call, error) {
		return post[tool.Call](ctx, c, agentPath(in.Arg(0))+"/calls"+query, request)
	})
	if err != nil {
		return err
	}
	return c.report(call, in.on("json"))
}

func addWait(flags *pflag.FlagSet) {
	flags.Duration("wait", 0, "wait this `DURATION` for the call to end, also through approvals (default 30s, or until it needs approval)")
}

// settle sends the request that sets a call going, and then waits for as long as --wait says.
func (c *client) settle(ctx context.Context, in input, start func(query string) (tool.Call, error)) (tool.Call, error) {
	if !in.Changed("wait") {
		return start("")
	}
	deadline := time.Now().Add(in.duration("wait"))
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
