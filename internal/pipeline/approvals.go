package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/notify"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Decider is who answers an approval.
type Decider struct {
	Organisation, Credential, Name string
	// Principal is nil for an end user, in the widget or in their MCP client.
	Principal *access.Principal
	// IsUser is true for a member in person whom the call was made for.
	IsUser bool
	// Prompted is true when an MCP client's own prompt to its person gave the answer.
	Prompted bool
	// Asides are that client's, which is still there to hear how the call goes on.
	Asides tool.Asides
	// Agent and Person are set when the credential is tied to one.
	Agent  meta.Ref
	Person string
}

// Decision is an answer to an approval.
type Decision struct {
	Decision string `json:"decision" enum:"approve,deny"`
	Remember bool   `json:"remember,omitzero" doc:"Always allow this tool for this user."`
	Reason   string `json:"reason,omitzero" doc:"Passed to the model when staff deny."`
	Note     string `json:"note,omitzero" doc:"For staff alone: never passed to the model or the end user."`
}

const maxReason = 2000

// Decide answers an approval and returns the id of its call, which goes on by itself.
// The same answer given again changes nothing.
func (p *Pipeline) Decide(by Decider, approvalID string, decision Decision) (string, error) {
	outcome := map[string]tool.ApprovalStatus{"approve": tool.Approved, "deny": tool.Denied}[decision.Decision]
	switch {
	case outcome == "":
		return "", fault.At("decision", "must be approve or deny")
	case len(decision.Reason) > maxReason:
		return "", fault.At("reason", "is longer than the limit of %d bytes", maxReason)
	case len(decision.Note) > maxReason:
		return "", fault.At("note", "is longer than the limit of %d bytes", maxReason)
	case by.Principal == nil || !by.Principal.Can(access.Approve, access.ApproveGroup):
		decision.Note = ""
	}
	for {
		c, approval, err := p.loadApproval(by.Organisation, approvalID)
		if err != nil {
			return "", err
		}
		if err := by.may(c, approval, outcome); err != nil {
			return "", err
		}
		switch {
		// Whoever answers after an edit has withdrawn the approval gets the call, which says so.
		case approval.Status == outcome, approval.Status == tool.Withdrawn && c.row.Error != nil && c.row.Error.Code == tool.ToolChanged:
			return approval.Call, nil
		case approval.Status != tool.Open:
			return "", fault.Conflict.New("this approval is already %s", approval.Status)
		case !time.Now().Before(approval.ExpiresAt):
			err = c.closeApproval(approval, expired(approval))
		case outcome == tool.Approved && slices.Contains(approval.ApprovedBy, by.Name):
			return approval.Call, nil
		default:
			if c.state.Caller != nil {
				c.state.Caller.Asides = by.Asides
			}
			err = c.hear(approval, by.Name, outcome, decision)
		}
		if err != nil && !errors.Is(err, store.ErrSuperseded) {
			return "", err
		}
	}
}

// hear acts on one person's answer. A denial ends the call, and so does the last of the approvals that it needs.
func (c *call) hear(approval *tool.Approval, name string, outcome tool.ApprovalStatus, decision Decision) error {
	approval.Note = strings.TrimSpace(approval.Note + "\n" + decision.Note)
	if outcome == tool.Approved && approval.Approvers.Named() {
		if approval.ApprovedBy = append(approval.ApprovedBy, name); len(approval.ApprovedBy) < approval.Approvers.Needed() {
			return c.keepWaiting(approval)
		}
		name = strings.Join(approval.ApprovedBy, ", ")
	}
	if approval.DecidedBy, approval.Reason = name, decision.Reason; outcome == tool.Approved {
		return c.goOn(approval, decision.Remember)
	}
	return c.closeApproval(approval, denial(approval))
}

// keepWaiting stores who has approved so far. The call's fence keeps two answers at one moment from losing either.
func (c *call) keepWaiting(approval *tool.Approval) error {
	if !c.waitsFor(approval) {
		return store.ErrSuperseded
	}
	return c.save(c.keep(approval))
}

func (by Decider) may(c *call, approval *tool.Approval, outcome tool.ApprovalStatus) error {
	forUser := by.IsUser || by.Credential == c.row.Credential || by.Person != "" && by.Person == approval.Person()
	staff := by.Principal != nil && by.Principal.MayApprove(approval)
	switch {
	case by.Agent != "" && by.Agent != approval.Ref(), by.Person != "" && !forUser && !staff:
		return fault.NotFound.New("there is no such approval")
	case c.row.Channel == tool.ChannelMCP && by.Credential == c.row.Credential && !by.Prompted:
		return fault.Forbidden.New("a call made over MCP cannot be decided with the credential that made it, which the model may hold")
	case approval.Approvers.Group != "" && !staff:
		return fault.Forbidden.New("only an approver in the group %s may decide this, in person", approval.Approvers.Group)
	case approval.Approvers.Named() && !staff:
		return fault.Forbidden.New("this needs %d different approvers, in person", approval.Approvers.Count)
	case approval.Kind == tool.ByStaff && !staff:
		return fault.Forbidden.New("staff approval needs the approve scope, and is never the end user's to give")
	case approval.Kind == tool.ByStaff && outcome == tool.Approved && by.isCaller(c, approval, forUser):
		return fault.Forbidden.New("this is your own call, so someone else must approve it")
	case !forUser && !staff:
		return fault.Forbidden.New("only the credential that made the call, its user or staff may decide this approval")
	}
	return nil
}

// isCaller reports whether a member is behind a call. A key is nobody, and a test whose approval they could skip is theirs to pass.
func (by Decider) isCaller(c *call, approval *tool.Approval, forUser bool) bool {
	account := by.Principal.Account
	if account == nil || c.row.Channel == tool.ChannelTest && !approval.Approvers.Named() && by.Principal.Can(access.SkipApproval) {
		return false
	}
	var claimed string
	if c.state.Caller != nil {
		claimed, _ = c.state.Caller.Auth["email"].(string)
	}
	return forUser || strings.EqualFold(c.row.User, account.Email) || strings.EqualFold(claimed, account.Email)
}

// loadApproval reads the approval again after the call, so that the call's fence guards both.
func (p *Pipeline) loadApproval(organisation, approvalID string) (*call, *tool.Approval, error) {
	approval, err := p.store.Approval(organisation, approvalID)
	if err != nil {
		return nil, nil, err
	}
	c, err := p.load(organisation, approval.Call)
	if err != nil {
		return nil, nil, err
	}
	approval, err = p.records.Approval(organisation, approvalID, records.Staff)
	return c, approval, err
}

func (c *call) waitsFor(approval *tool.Approval) bool {
	return c.row.Status == tool.Pending && c.row.Approval.ID == approval.ID && approval.Status == tool.Open
}

// keep notes an approval in its call, and returns the change that stores it and brings its messages up to date.
func (c *call) keep(approval *tool.Approval) func(*store.Tx) error {
	approval.Member = ""
	told := *approval
	c.row.Approval, told.Note = &told, ""
	return store.InOrder(
		func(tx *store.Tx) error { return tx.CloseApproval(c.row.Organisation, approval) },
		func(tx *store.Tx) error { return notify.Changed(tx, approval) })
}

// recordAnswer notes an approval's outcome in its call, and returns the change that stores it: nil if someone else was quicker.
func (c *call) recordAnswer(approval *tool.Approval, outcome tool.ApprovalStatus) func(*store.Tx) error {
	if !c.waitsFor(approval) {
		return nil
	}
	approval.Status, approval.DecidedAt = outcome, time.Now().UTC().Truncate(time.Millisecond)
	decision := fmt.Sprintf("%s approval %s", approval.Kind, outcome)
	if approval.DecidedBy != "" {
		decision += " by " + approval.DecidedBy
	}
	c.row.Stages = append(c.row.Stages, tool.Stage{
		Name: "decision", Decision: decision, DurationMS: tool.Milliseconds(approval.DecidedAt.Sub(approval.CreatedAt)),
	})
	return c.answer(approval.ID, c.keep(approval))
}

// closeApproval ends a call that did not get its approval.
func (c *call) closeApproval(approval *tool.Approval, why *tool.Error) error {
	outcome := map[tool.Code]tool.ApprovalStatus{tool.ApprovalDenied: tool.Denied, tool.ApprovalExpired: tool.Expired}[why.Code]
	answer := c.recordAnswer(approval, cmp.Or(outcome, tool.Withdrawn))
	if answer == nil {
		return store.ErrSuperseded
	}
	c.row.Error = why
	return c.finish(answer)
}

// goOn lets an approved call run, in the background. One that needs its caller's functions waits for them, who may be gone for hours.
func (c *call) goOn(approval *tool.Approval, remember bool) error {
	answer := c.recordAnswer(approval, tool.Approved)
	if answer == nil {
		return store.ErrSuperseded
	}
	c.grant(approval.Kind, c.state.Asked)
	answer = store.InOrder(answer, func(tx *store.Tx) error {
		if !remember || !approval.CanRemember {
			return nil
		}
		return tx.Remember(c.row.Organisation, c.state.ToolID, store.Remembered{
			ID: id.New("remembered"), User: c.row.User, UserPool: c.row.UserPool, Tool: c.row.Tool, ToolVersion: c.row.ToolVersion,
			CreatedAt: approval.DecidedAt,
		})
	})
	if c.row.Local {
		return c.hold(answer)
	}
	c.row.Status, c.row.Content = tool.Running, ""
	if err := c.save(answer); err != nil {
		return err
	}
	c.resumeInBackground()
	return nil
}

// resumeInBackground leaves a call to the sweep if a goroutine still has it.
func (c *call) resumeInBackground() {
	if _, taken := c.p.active.LoadOrStore(c.row.ID, true); !taken {
		c.detach(c.resume)
	}
}

func expired(approval *tool.Approval) *tool.Error {
	return tool.ApprovalExpired.Errorf("nobody gave %s approval in time, so the call did not run", approval.Kind)
}

func denial(approval *tool.Approval) *tool.Error {
	switch {
	case approval.Kind == tool.ByUser:
		return tool.ApprovalDenied.Errorf(tool.DeniedByUser)
	case approval.Reason == "":
		return tool.ApprovalDenied.Errorf("%s That user is a member of staff.", tool.DeniedByUser)
	}
	return tool.ApprovalDenied.Errorf("%s That user is a member of staff, whose reason is: %s", tool.DeniedByUser, approval.Reason)
}

func (p *Pipeline) giveUpApproval(w store.Wait, why *tool.Error) error {
	c, approval, err := p.loadApproval(w.Organisation, w.ID)
	if err != nil {
		return err
	}
	return c.closeApproval(approval, cmp.Or(why, expired(approval)))
}
