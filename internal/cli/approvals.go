package cli

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func approvalsCommand() *cli.Command {
	return &cli.Command{
		Name: "approvals", Usage: "list the calls that wait for approval, or decide one", Action: withClient(listApprovals),
		Flags: []cli.Flag{jsonFlag()},
		Commands: []*cli.Command{
			decideCommand("approve", "let a call run", waitFlag(), &cli.BoolFlag{Name: "remember", Usage: "always allow this tool for this user"}),
			decideCommand("deny", "refuse a call"),
		},
	}
}

func listApprovals(ctx context.Context, command *cli.Command, c *client) error {
	var all store.List[tool.Approval]
	for more := true; more; more = all.NextCursor != "" {
		page, err := get[store.List[tool.Approval]](ctx, c, "/approvals?cursor="+url.QueryEscape(all.NextCursor))
		if err != nil {
			return err
		}
		all.Items, all.NextCursor = append(all.Items, page.Items...), page.NextCursor
	}
	switch {
	case command.Bool("json"):
		sayJSON(all)
	case len(all.Items) == 0:
		say("Nothing waits for approval.\n")
	default:
		for _, approval := range all.Items {
			sayApproval(approval)
		}
		c.sayHowToDecide("ID")
	}
	return nil
}

func sayApproval(a tool.Approval) {
	say("%s waits for %s approval until %s\n", a.ID, a.Kind, a.ExpiresAt.Local().Format(time.RFC3339))
	say("  agent: %s, user: %s\n", cmp.Or(a.Agent, "(none)"), cmp.Or(a.User, "(none)"))
	for _, why := range a.Why {
		say("  why: %s\n", oneLine(why))
	}
	say("%s\n\n", indent(a.Prompt))
}

func (c *client) sayHowToDecide(approvalID string) {
	say("Decide at %s, or with:\n  %s approvals approve %s\n  %[2]s approvals deny %[3]s --reason TEXT\n", c.URL, program(), approvalID)
}

func decideCommand(decision, usage string, flags ...cli.Flag) *cli.Command {
	return &cli.Command{
		Name: decision, Usage: usage, ArgsUsage: "ID",
		Flags: append(flags, &cli.StringFlag{Name: "reason", Usage: "a `TEXT` for the record; the model gets it when staff deny"}),
		Action: withClient(func(ctx context.Context, command *cli.Command, c *client) error {
			answer := pipeline.Decision{Decision: decision, Reason: command.String("reason"), Remember: command.Bool("remember")}
			call, err := c.settle(ctx, command, func(query string) (tool.Call, error) {
				return post[tool.Call](ctx, c, decisionPath(command.Args().First())+query, answer)
			})
			if err != nil {
				return err
			}
			if answer.Remember && call.Approval != nil && call.Approval.ID == command.Args().First() && !call.Approval.CanRemember {
				warn("Approved this once: this approval cannot be remembered.\n")
			}
			// A denial fails the call, which is what was asked for.
			if err := c.report(call, command.Bool("json")); decision == "approve" {
				return err
			}
			return nil
		}),
	}
}

func decisionPath(approvalID string) string {
	return "/approvals/" + url.PathEscape(approvalID) + "/decision"
}
