package cli

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func approvalsCommand() *cobra.Command {
	command := newCommand("approvals", "list the calls that wait for approval, or decide one", withClient(listApprovals))
	addJSON(command.PersistentFlags())
	approve := decideCommand("approve", "let a call run")
	addWait(approve.Flags())
	approve.Flags().Bool("remember", false, "always allow this tool for this user")
	command.AddCommand(approve, decideCommand("deny", "refuse a call"))
	return command
}

func listApprovals(ctx context.Context, in input, c *client) error {
	var all store.List[tool.Approval]
	for more := true; more; more = all.NextCursor != "" {
		page, err := get[store.List[tool.Approval]](ctx, c, "/approvals?cursor="+url.QueryEscape(all.NextCursor))
		if err != nil {
			return err
		}
		all.Items, all.NextCursor = append(all.Items, page.Items...), page.NextCursor
	}
	switch {
	case in.on("json"):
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

func decideCommand(decision, short string) *cobra.Command {
	command := newCommand(decision+" ID", short, withClient(func(ctx context.Context, in input, c *client) error {
		return c.decide(ctx, in, decision)
	}))
	command.Flags().String("reason", "", "a `TEXT` for the record; the model gets it when staff deny")
	return command
}

func (c *client) decide(ctx context.Context, in input, decision string) error {
	answer := pipeline.Decision{Decision: decision, Reason: in.text("reason"), Remember: in.on("remember")}
	call, err := c.settle(ctx, in, func(query string) (tool.Call, error) {
		return post[tool.Call](ctx, c, decisionPath(in.Arg(0))+query, answer)
	})
	if err != nil {
		return err
	}
	if answer.Remember && call.Approval != nil && call.Approval.ID == in.Arg(0) && !call.Approval.CanRemember {
		warn("Approved this once: this approval cannot be remembered.\n")
	}
	// A denial fails the call, which is what was asked for.
	if err := c.report(call, in.on("json")); decision == "approve" {
		return err
	}
	return nil
}

func decisionPath(approvalID string) string {
	return "/approvals/" + url.PathEscape(approvalID) + "/decision"
}
