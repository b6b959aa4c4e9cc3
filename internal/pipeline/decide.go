package pipeline

import (
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// Decider is who answers an approval.
type Decider struct {
	Organisation, Credential, Name string
	// Staff is true with the approve scope.
	Staff bool
	// Prompted is true when an MCP client's own prompt to its person gave the answer.
	Prompted bool
	// Agent and User are set when the credential is tied to one.
	Agent, User string
}

// Decision is an answer to an approval.
type Decision struct {
	Decision string `json:"decision" enum:"approve,deny"`
	Remember bool   `json:"remember,omitzero" doc:"Always allow this tool for this user."`
	Reason   string `json:"reason,omitzero" doc:"Passed to the model when staff deny."`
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
	}
	for {
		c, approval, err := p.loadApproval(by.Organisation, approvalID)
		if err != nil {
			return "", err
		}
		if err := by.may(c, approval); err != nil {
			return "", err
		}
		switch {
		case approval.Status == outcome:
			return approval.Call, nil
		case approval.Status != tool.Open:
			return "", fault.Conflict.New("this approval is already %s", approval.Status)
		case !time.Now().Before(approval.ExpiresAt):
			err = c.close(approval, tool.Expired, false)
		default:
			approval.DecidedBy, approval.Reason = by.Name, decision.Reason
			err = c.close(approval, outcome, decision.Remember)
		}
		if err != nil && !errors.Is(err, store.ErrSuperseded) {
			return "", err
		}
	}
}

func (by Decider) may(c *call, approval *tool.Approval) error {
	forUser := by.Credential == c.row.Credential || by.User != "" && by.User == approval.User
	staff := by.Staff && by.User == ""
	switch {
	case by.Agent != "" && by.Agent != approval.Agent, by.User != "" && by.User != approval.User:
		return fault.NotFound.New("there is no such approval")
	case c.row.Channel == tool.ChannelMCP && by.Credential == c.row.Credential && !by.Prompted:
		return fault.Forbidden.New("a call made over MCP cannot be decided with the credential that made it, which the model may hold")
	case approval.Kind == tool.ByStaff && !staff:
		return fault.Forbidden.New("staff approval needs the approve scope, and is never the end user's to give")
	case !forUser && !staff:
		return fault.Forbidden.New("only the credential that made the call, its user or staff may decide this approval")
	}
	return nil
}

func (p *Pipeline) loadApproval(organisation, approvalID string) (*call, *tool.Approval, error) {
	approval, err := p.store.Approval(organisation, approvalID)
	if err != nil {
		return nil, nil, err
	}
	c, err := p.load(organisation, approval.Call)
	return c, approval, err
}

// close stores an approval's outcome together with what follows for its call. It returns
// store.ErrSuperseded when someone else was quicker.
func (c *call) close(approval *tool.Approval, outcome tool.ApprovalStatus, remember bool) error {
	if c.row.Status != tool.Pending || c.row.Approval.ID != approval.ID || approval.Status != tool.Open {
		return store.ErrSuperseded
	}
	approval.Status, approval.DecidedAt = outcome, time.Now().UTC().Truncate(time.Millisecond)
	c.row.Approval = approval
	decision := fmt.Sprintf("%s approval %s", approval.Kind, outcome)
	if approval.DecidedBy != "" {
		decision += " by " + approval.DecidedBy
	}
	c.row.Stages = append(c.row.Stages, tool.Stage{
		Name: "decision", Decision: decision, DurationMS: tool.Milliseconds(approval.DecidedAt.Sub(approval.CreatedAt)),
	})
	closeApproval := store.InOrder(func(tx *store.Tx) error { return tx.CloseApproval(c.row.Organisation, approval) }, c.wakeWaiters)
	if outcome != tool.Approved {
		c.row.Error = denial(approval)
		return c.finish(closeApproval)
	}
	c.row.Status, c.row.Content = tool.Running, ""
	c.grant(approval.Kind, approval.Why)
	err := c.save(func(tx *store.Tx) error {
		if err := closeApproval(tx); err != nil || !remember || !approval.CanRemember {
			return err
		}
		return tx.Remember(c.row.Organisation, c.state.ToolID, store.Remembered{
			ID: id.New("remembered"), User: c.row.User, Tool: c.row.Tool, ToolVersion: c.row.ToolVersion, CreatedAt: approval.DecidedAt,
		})
	})
	if err != nil {
		return err
	}
	if _, taken := c.active.LoadOrStore(c.row.ID, true); !taken {
		c.detach(c.resume)
	}
	return nil
}

func denial(approval *tool.Approval) *tool.Error {
	switch {
	case approval.Status == tool.Expired:
		return tool.ApprovalExpired.Errorf("nobody gave %s approval in time, so the call did not run", approval.Kind)
	case approval.Status == tool.Withdrawn:
		return tool.Cancelled.Errorf("the call was cancelled before it ran")
	case approval.Kind == tool.ByUser:
		return tool.ApprovalDenied.Errorf(tool.DeniedByUser)
	case approval.Reason == "":
		return tool.ApprovalDenied.Errorf("%s That user is a member of staff.", tool.DeniedByUser)
	}
	return tool.ApprovalDenied.Errorf("%s That user is a member of staff, whose reason is: %s", tool.DeniedByUser, approval.Reason)
}

// Withdraw cancels a call if it is waiting.
func (p *Pipeline) Withdraw(organisation, callID string) error {
	row, err := p.store.Call(organisation, callID)
	if err != nil || row.Status != tool.Pending {
		return err
	}
	if row.Event != nil {
		return p.giveUp(row.Event.ID, tool.Cancelled.Errorf("the call was cancelled before the page answered"))
	}
	return p.lapse(organisation, row.Approval.ID, tool.Withdrawn)
}

func (p *Pipeline) lapse(organisation, approvalID string, outcome tool.ApprovalStatus) error {
	c, approval, err := p.loadApproval(organisation, approvalID)
	if err == nil {
		err = c.close(approval, outcome, false)
	}
	if errors.Is(err, store.ErrSuperseded) {
		return nil
	}
	return err
}
