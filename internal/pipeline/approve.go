package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// askingOrder puts the user first, so that staff are not asked about a call that the user does not want.
var askingOrder = []tool.Approver{tool.ByUser, tool.ByStaff}

var approvalTimeouts = map[tool.Approver]time.Duration{tool.ByUser: 15 * time.Minute, tool.ByStaff: 24 * time.Hour}

// approve applies the rules and reports whether the call may go on. If not, it has failed or paused.
// It runs again after each approval, so the rules are those in force when the call is sent.
func (c *call) approve() (cleared bool, err error) {
	v := c.judge(c.runRules())
	if v.refusal != nil {
		return false, c.refuse("rules", v.refusal)
	}
	if len(c.tool.Governance.Rules) > 0 {
		c.note("rules", "allowed")
	}
	if c.unanswered(v) == tool.ByNobody {
		return true, nil
	}
	// Nobody should approve a call that a limit then refuses.
	if err := c.foreseeLimits(&v); err != nil {
		return false, err
	}
	return c.settle(v)
}

// unanswered is who must be asked next. An approval does not cover a reason that came up after it.
func (c *call) unanswered(v verdict) tool.Approver {
	for _, who := range askingOrder {
		reasons, asked := v.asks[who]
		known, granted := c.state.Granted[who]
		if asked && (!granted || slices.ContainsFunc(reasons, func(reason string) bool { return !slices.Contains(known, reason) })) {
			return who
		}
	}
	return tool.ByNobody
}

func (c *call) grant(who tool.Approver, reasons []string) {
	if c.state.Granted == nil {
		c.state.Granted = map[tool.Approver][]string{}
	}
	c.state.Granted[who] = append(c.state.Granted[who], reasons...)
}

// settle refuses the call, or pauses it for the first approval that is not given, remembered or skipped.
func (c *call) settle(v verdict) (cleared bool, err error) {
	if v.refusal != nil {
		return false, c.refuse("limits", v.refusal)
	}
	for who := c.unanswered(v); who != tool.ByNobody; who = c.unanswered(v) {
		excuse, err := c.excuse(who)
		if err != nil {
			return false, err
		}
		if excuse == "" {
			return false, c.pause(who, v.asks[who])
		}
		c.grant(who, v.asks[who])
		c.note("approval", fmt.Sprintf("%s approval %s", who, excuse))
	}
	return true, nil
}

// excuse says why an approver need not be asked. It is empty when they must be.
func (c *call) excuse(who tool.Approver) (string, error) {
	caller := c.state.Caller
	if maySkip := caller.Skip.Staff || caller.Skip.User && who == tool.ByUser; maySkip && caller.Skip.Asked {
		return "skipped (skip_approval)", nil
	} else if maySkip && caller.Conversation != "" {
		conversation, err := c.store.Conversation(caller.Scope())
		if err != nil || conversation.SkipApproval {
			return "skipped (skip_approval for the conversation)", err
		}
	}
	if c.canRemember(who) {
		version, err := c.store.RememberedVersion(c.tool.ID, caller.User.ID)
		if err != nil || version == c.tool.Version {
			return "remembered", err
		}
	}
	return "", nil
}

func (c *call) canRemember(who tool.Approver) bool {
	return who == tool.ByUser && c.tool.Controls.RememberApproval && c.tool.Safety != tool.Destructive && c.row.User != ""
}

func (c *call) pause(who tool.Approver, why []string) error {
	shown, err := jsonvalue.ParseObject(c.row.Arguments)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	approval := &tool.Approval{
		ID: id.New("approval"), Kind: who, Status: tool.Open, Prompt: output.YAML(c.tool.Name, shown), Why: why,
		CanRemember: c.canRemember(who), CreatedAt: now, ExpiresAt: now.Add(c.tool.Controls.ApprovalTimeout.Or(approvalTimeouts[who])),
		Call: c.row.ID, Tool: c.row.Tool, Agent: c.row.Agent, User: c.row.User, Conversation: c.row.Conversation,
	}
	c.row.Status, c.row.Approval = tool.Pending, approval
	c.row.Content = fmt.Sprintf("The call has not run. It is waiting for %s approval.", who)
	c.note("approval", fmt.Sprintf("%s approval asked", who))
	return c.save(func(tx *store.Tx) error {
		if err := tx.AddApproval(c.row.Organisation, c.row.Credential, approval); err != nil {
			return err
		}
		return c.announce(tx, catalog.ApprovalOpened, jsonvalue.Encode(approval))
	})
}
