package pipeline

import (
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Undecided is the decision of a dry run that cannot read the facts.
const Undecided tool.Effect = "unknown"

// DryRun is what a call would do. Its facts are read, and nothing else is sent, counted or recorded.
type DryRun struct {
	Request   *tool.Preview        `json:"request,omitzero" doc:"With secrets masked."`
	Facts     []policy.Fact        `json:"facts,omitempty"`
	Rules     []policy.RuleOutcome `json:"rules"`
	Decision  tool.Effect          `json:"decision" enum:"allow,user_approval,staff_approval,deny"`
	Reasons   []string             `json:"reasons" doc:"Why the call would be refused, or why someone would be asked."`
	Approvals []tool.Approver      `json:"approvals" doc:"Who would be asked, in order."`
	Error     *tool.Error          `json:"error,omitzero" doc:"Why the call would be refused."`
}

// DryRun says what a request would do.
func (p *Pipeline) DryRun(ctx context.Context, request Request) (*DryRun, error) {
	c, err := p.begin(request)
	if err != nil {
		return nil, err
	}
	refusal, err := c.find()
	if err != nil {
		return nil, err
	}
	dry := &DryRun{Decision: tool.Deny}
	if dry.Error, err = c.accept(request.Arguments, refusal); err != nil {
		return nil, err
	}
	if dry.Error == nil {
		err = c.foresee(ctx, dry)
	}
	if dry.Error != nil {
		dry.Reasons = []string{dry.Error.Message}
	}
	return dry, err
}

func (c *call) foresee(ctx context.Context, dry *DryRun) error {
	preview := c.scrub(tool.Result{Content: jsonvalue.Encode(c.request.Preview()), JSON: true})
	if err := jsonvalue.Load(preview.Content, &dry.Request); err != nil {
		return err
	}
	if c.factsNeedCaller(c.tool) {
		dry.Decision, dry.Reasons = Undecided, []string{"its rules read one of the caller's own functions, which runs only for a real call"}
		return nil
	}
	c.row.ID = "" // there will be no record for the facts' reads to point at
	decision, err := c.judge(ctx)
	if err == nil && c.seen == nil && !c.tool.Safety.IsRead() {
		err = c.readSeen()
		decision = c.decide()
	}
	if err == nil && decision.Refusal == nil {
		err = c.foreseeLimits(&decision)
	}
	dry.Facts, dry.Rules, dry.Error = c.facts.List(c.tool.Policies), decision.Rules, decision.Refusal
	for _, who := range askingOrder {
		asks := c.asksOf(decision, who)
		if len(asks) == 0 || decision.Refusal != nil || err != nil {
			continue
		}
		var waived string
		if waived, err = c.waiver(who, asks); waived == "" {
			dry.Approvals = append(dry.Approvals, who)
		} else {
			decision.Asks = slices.DeleteFunc(decision.Asks, func(ask policy.Ask) bool { return ask.Who == who })
		}
	}
	dry.Decision, dry.Reasons = decision.Effect(), policy.Reasons(decision.Asks)
	return err
}
