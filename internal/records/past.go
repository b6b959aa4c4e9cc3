package records

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// past is a call from the log, as its rules had it.
type past struct {
	*tool.Call
	evidence Evidence
	// old is true for a record of storage format 8, which has no evidence.
	old bool
}

func (s *Service) pastOf(row *store.Call) (p *past, err error) {
	p = &past{Call: &row.Call, old: row.Decision == ""}
	if len(row.Evidence) > 0 {
		err = seal.Load(s.box, row.ID, row.Evidence, &p.evidence)
	}
	return p, err
}

// decided is empty for a call that never reached the rules, and for one that no policy is about.
func (p *past) decided() tool.Effect {
	if p.Fact || p.Tool == tool.SearchTools || p.Tool == tool.ToolHistory {
		return ""
	}
	if !p.old {
		return p.Decision
	}
	if len(p.Stages) == 0 || p.Stages[0].Decision != "valid" || p.ToolRef != "" {
		return ""
	}
	if p.Stages[len(p.Stages)-1].Name == "rules" && p.Error != nil {
		return tool.Deny
	}
	effect := tool.Allow
	byLimit := p.Approval != nil && len(p.Approval.Why) > 0 &&
		!slices.ContainsFunc(p.Approval.Why, func(why string) bool { return !strings.HasPrefix(why, "Over the limit") })
	for _, stage := range p.Stages {
		if stage.Name == "approval" && !byLimit && effect != tool.StaffApproval {
			who, _, _ := strings.Cut(stage.Decision, " ")
			effect = tool.Effect(who + "_approval")
		}
	}
	return effect
}

// attachment is the call's tool as a snapshot would give it to the same caller, or nil.
func (p *past) attachment(snapshot *catalog.Snapshot) *catalog.Attachment {
	ref := meta.RefOr(p.ToolRef, p.Tool)
	if p.Ref() == "" && p.Step == "" && (p.Channel == tool.ChannelREST || snapshot.ByRef(catalog.Tools, ref) == nil) {
		if workflow, err := snapshot.WorkflowTool(ref); err == nil {
			return catalog.Attach(workflow, catalog.AttachmentSpec{})
		}
	}
	name := snapshot.NameOf(catalog.Tools, ref, "")
	if tool.IsReserved(p.Tool) {
		name = p.Tool
	}
	if frames := slices.Clone(p.evidence.Frames); len(frames) > 0 {
		for i := range frames {
			frames[i].Version = 0
		}
		last := len(frames) - 1
		inStep := &tool.Caller{Agent: p.Ref(), App: p.evidence.App, Frame: frames[last], Outer: frames[:last]}
		if step, err := snapshot.AgentOf(inStep); err == nil {
			return step.Attachment(name)
		}
	}
	agent, err := snapshot.AgentOrNone(p.Ref(), p.evidence.App)
	switch {
	case err != nil:
		return nil
	case agent.Attachment(name) == nil && (p.Step != "" || p.Ref() == "" || p.old && p.Channel == tool.ChannelWidget):
		return agent.ForStep(name)
	}
	return agent.Attachment(name)
}

func (p *past) situation(snapshot *catalog.Snapshot) (s catalog.Situation, err error) {
	s = catalog.Situation{
		Agent: snapshot.NameOf(catalog.Agents, p.AgentRef, p.Agent), Channel: p.Channel, Now: cmp.Or(p.evidence.Now, p.CreatedAt),
		Seen: snapshot.Named(*cmp.Or(p.evidence.Seen, &tool.Seen{})), NewAddress: p.evidence.NewAddress, Read: p.evidence.Reader(snapshot),
	}
	if s.Auth, err = (tool.User{ID: p.User, Claims: p.evidence.Claims}).Auth(); err == nil {
		s.Args, err = jsonvalue.ParseObject(p.Arguments)
	}
	return s, err
}

// lacks names something that an attachment's decision reads and that the record does not have. Facts show only when they are read.
func (p *past) lacks(a *catalog.Attachment, args jsonvalue.Object) string {
	inConversation := !p.old && p.Conversation != ""
	knowsLabels := inConversation || p.evidence.Seen != nil || p.evidence.Counted || !p.old && !p.Safety.IsRead()
	if p.old && p.User != "" && slices.ContainsFunc(a.Claims, func(claim string) bool { return claim != "user_id" }) {
		return "the user's claims"
	}
	for _, policy := range a.Policies {
		for _, e := range policy.Expressions {
			if strings.HasPrefix(e.Path, "output.") || strings.HasPrefix(e.Path, "controls.limits") {
				continue
			}
			claims, anyClaim := e.Members(rule.Auth)
			inputs, anyInput := e.Members(rule.Args)
			switch {
			case p.old && p.User != "" && (anyClaim || slices.ContainsFunc(claims, func(claim string) bool { return claim != "user_id" })):
				return "the user's claims"
			case len(e.Paths(rule.Calls)) > 0 && !inConversation && !p.evidence.Counted, len(e.Paths(rule.Labels)) > 0 && !knowsLabels:
				return "what the conversation had seen"
			case anyInput && masked(args), slices.ContainsFunc(inputs, func(name string) bool { return masked(args[name]) }):
				return "an argument that is a secret"
			}
		}
	}
	return ""
}

func masked(value jsonvalue.Value) bool {
	return bytes.Contains(jsonvalue.Encode(value), []byte(tool.Mask))
}
