package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/notify"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// askingOrder puts the user first, so that staff are not asked about a call that the user does not want.
var askingOrder = []tool.Approver{tool.ByUser, tool.ByStaff}

var verdicts = map[tool.Effect]string{
	tool.Allow: "allowed", tool.UserApproval: "needs the user's approval", tool.StaffApproval: "needs staff approval",
}

var approvalTimeouts = map[tool.Approver]time.Duration{tool.ByUser: 15 * time.Minute, tool.ByStaff: 24 * time.Hour}

// approve applies the rules and reports whether the call may go on. If not, it has failed or paused.
// It runs again after each approval, so the rules and the facts are those that hold when the call is sent.
func (c *call) approve(ctx context.Context) (cleared bool, err error) {
	decision, err := c.judge(ctx)
	if err != nil {
		return false, err
	}
	if decision.Refusal != nil {
		return false, c.refuse("rules", decision.Refusal)
	}
	if len(decision.Rules) > 0 {
		c.note("rules", verdicts[decision.Effect()])
	}
	if c.unanswered(decision) == tool.ByNobody && !c.state.Hold {
		return true, nil
	}
	// Nobody should approve a call that a limit then refuses.
	if err := c.foreseeLimits(&decision); err != nil {
		return false, err
	}
	if cleared, err = c.settle(decision); cleared && c.state.Hold {
		return false, c.hold(nil)
	}
	return cleared, err
}

// coverOf is what an approval grants for a reason. It holds who was asked, so that asking more people asks again.
func (c *call) coverOf(ask policy.Ask) string {
	if !ask.By.Named() {
		return ask.Key
	}
	return fmt.Sprint(ask.Key, " by ", ask.By.Needed(), " of ", c.snapshot.RefOf(catalog.Groups, ask.By.Group))
}

func (c *call) coversOf(asks []policy.Ask) (covers []string) {
	for _, ask := range asks {
		covers = append(covers, c.coverOf(ask))
	}
	return covers
}

// covers reports whether an approval has shown a reason. Those of storage format 8 knew reasons by their words.
func (c *call) covers(ask policy.Ask) bool {
	shown, granted := c.state.Granted[ask.Who]
	cover := c.coverOf(ask)
	return granted && (cover == "" || slices.Contains(shown, cover) || !ask.By.Named() && slices.Contains(shown, ask.Why))
}

// asksOf lists what the user or staff are asked, each with its approvers.
func (c *call) asksOf(decision policy.Decision, who tool.Approver) []policy.Ask {
	return policy.Address(decision.Of(who), c.tool.Policies)
}

// unanswered is who must be asked next. An approval does not cover a reason that came up after it.
func (c *call) unanswered(decision policy.Decision) tool.Approver {
	for _, who := range askingOrder {
		if slices.ContainsFunc(c.asksOf(decision, who), func(ask policy.Ask) bool { return !c.covers(ask) }) {
			return who
		}
	}
	return tool.ByNobody
}

// nextRound picks the approvers of the next approval, and the reasons that they can answer. Groups take turns.
func (c *call) nextRound(asks []policy.Ask) (by tool.Approvers, answered []policy.Ask) {
	for _, ask := range asks {
		if !c.covers(ask) && (by.Group == "" && ask.By.Group != "" || by.Group == ask.By.Group && ask.By.Count > by.Count) {
			by = ask.By
		}
	}
	return by, slices.DeleteFunc(asks, func(ask policy.Ask) bool {
		return ask.By.Group != "" && ask.By.Group != by.Group || ask.By.Needed() > by.Needed()
	})
}

func keysOf(asks []policy.Ask) (keys []string) {
	for _, ask := range asks {
		keys = append(keys, ask.Key)
	}
	return keys
}

func (c *call) grant(who tool.Approver, keys []string) {
	if c.state.Granted == nil {
		c.state.Granted = map[tool.Approver][]string{}
	}
	c.state.Granted[who] = append(c.state.Granted[who], keys...)
}

// settle refuses the call, or pauses it for the first approval that is not given, remembered or skipped.
func (c *call) settle(decision policy.Decision) (cleared bool, err error) {
	if decision.Refusal != nil {
		return false, c.refuse("limits", decision.Refusal)
	}
	for who := c.unanswered(decision); who != tool.ByNobody; who = c.unanswered(decision) {
		by, asks := c.nextRound(c.asksOf(decision, who))
		waived, err := c.waiver(who, asks)
		if err != nil {
			return false, err
		}
		if waived == "" {
			return false, c.askApproval(who, by, asks, decision.Used)
		}
		c.grant(who, c.coversOf(asks))
		c.note("approval", fmt.Sprintf("%s approval %s", who, waived))
	}
	return true, nil
}

// waiver says why an approver need not be asked. It is empty when they must be.
func (c *call) waiver(who tool.Approver, asks []policy.Ask) (string, error) {
	if slices.ContainsFunc(asks, func(ask policy.Ask) bool { return ask.By.Named() }) {
		return "", nil
	}
	caller := c.state.Caller
	if maySkip := caller.Skip.Staff || caller.Skip.User && who == tool.ByUser; maySkip && caller.Skip.Asked {
		return "skipped (skip_approval)", nil
	} else if maySkip && caller.Conversation != "" {
		conversation, err := c.p.store.Conversation(caller.Scope())
		if err != nil || conversation.SkipApproval {
			return "skipped (skip_approval for the conversation)", err
		}
	}
	if c.canRemember(who, asks) {
		version, err := c.p.store.RememberedVersion(c.tool.ID, caller.User.Person())
		if err != nil || version == c.tool.Version {
			return "remembered", err
		}
	}
	return "", nil
}

// SkipApprovals switches the skipping of prompts for the caller's whole conversation.
func (p *Pipeline) SkipApprovals(ctx context.Context, caller *tool.Caller, skip bool) error {
	if _, err := p.catalog.AgentOf(caller); err != nil {
		return err
	}
	return p.store.Write(ctx, func(tx *store.Tx) error { return tx.SetSkipApproval(caller, skip) })
}

func (c *call) canRemember(who tool.Approver, asks []policy.Ask) bool {
	return who == tool.ByUser && c.tool.Controls.RememberApproval && c.tool.Safety != tool.Destructive && c.row.User != "" &&
		!slices.Contains(keysOf(asks), policy.AfterUntrusted)
}

func (c *call) askApproval(who tool.Approver, by tool.Approvers, asks []policy.Ask, used map[string]jsonvalue.Raw) error {
	shown, err := jsonvalue.ParseObject(c.row.Arguments)
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	approval := &tool.Approval{
		ID: id.New("approval"), Kind: who, Status: tool.Open, Prompt: output.YAML(c.tool.Name, shown), Why: policy.Reasons(asks),
		CanRemember: c.canRemember(who, asks), CreatedAt: now, ExpiresAt: now.Add(c.tool.Controls.ApprovalTimeout.Or(approvalTimeouts[who])),
		Call: c.row.ID, Tool: c.row.Tool, ToolRef: c.row.ToolRef, Party: c.row.Party, Conversation: c.row.Conversation,
		Approvers: by, GroupRef: c.snapshot.RefOf(catalog.Groups, by.Group),
	}
	if c.row.Run != "" {
		approval.ConversationID = c.state.Caller.Memory().Scope
	}
	// An end user is shown nothing but the prompt, and must know why they are asked.
	if i := slices.Index(keysOf(asks), policy.AfterUntrusted); i >= 0 {
		approval.Prompt = "# " + asks[i].Why + ".\n" + approval.Prompt
	}
	if len(used) > 0 {
		if c.evidence.Shown == nil {
			c.evidence.Shown = map[string]map[string]jsonvalue.Raw{}
		}
		c.evidence.Shown[approval.ID] = used
	}
	c.row.Approval, c.state.Asked, c.state.Sends, c.state.Hold = approval, c.coversOf(asks), c.sends(), false
	c.note("approval", fmt.Sprintf("%s approval asked", who))
	wait := store.Wait{ID: approval.ID, Kind: store.ForApproval, Deadline: approval.ExpiresAt}
	return c.pause(fmt.Sprintf("The call has not run. It is waiting for %s approval.", who), func(tx *store.Tx) error {
		if err := tx.AddApproval(c.row.Organisation, c.row.Credential, approval); err != nil {
			return err
		}
		return cmp.Or(c.announce(tx, catalog.ApprovalOpened, jsonvalue.Encode(approval)), notify.Opened(tx, c.snapshot, approval))
	}, wait)
}
