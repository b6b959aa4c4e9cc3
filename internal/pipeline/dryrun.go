package pipeline

import (
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// DryRun is what a call would do. Nothing is sent, counted or recorded.
type DryRun struct {
	Request   *tool.Preview   `json:"request,omitzero" doc:"With secrets masked."`
	Rules     []RuleOutcome   `json:"rules"`
	Approvals []tool.Approver `json:"approvals" doc:"Who would be asked, in order."`
	Error     *tool.Error     `json:"error,omitzero" doc:"Why the call would be refused."`
}

// DryRun says what a request would do.
func (p *Pipeline) DryRun(request Request) (*DryRun, error) {
	c := p.begin(request)
	refusal, err := c.find()
	if err != nil {
		return nil, err
	}
	dry := &DryRun{Rules: []RuleOutcome{}, Approvals: []tool.Approver{}}
	if dry.Error, err = c.accept(request.Arguments, refusal); dry.Error != nil || err != nil {
		return dry, err
	}
	preview := c.scrub(tool.Result{Content: jsonvalue.Encode(c.request.Preview()), JSON: true})
	if err := jsonvalue.Load(preview.Content, &dry.Request); err != nil {
		return nil, err
	}
	dry.Rules = c.runRules()
	v := c.judge(dry.Rules)
	if err := c.foreseeLimits(&v); err != nil {
		return nil, err
	}
	for _, who := range askingOrder {
		if _, asked := v.asks[who]; asked && v.refusal == nil {
			dry.Approvals = append(dry.Approvals, who)
		}
	}
	dry.Error = v.refusal
	return dry, nil
}
