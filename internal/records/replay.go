package records

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Replay is what other objects would have made of past calls. Limits are no part of it.
type Replay struct {
	Calls     int          `json:"calls" doc:"Those that reached the rules."`
	Changed   int          `json:"changed"`
	Undecided int          `json:"undecided" doc:"Their records lack something that a rule needs."`
	Days      []ReplayDay  `json:"days" doc:"The earliest first, in UTC."`
	Rules     []ReplayRule `json:"by_rule"`
	Items     []Replayed   `json:"items" doc:"The changed and the undecided calls, the latest first."`
}

// ReplayDay counts one day's calls, and the changed ones by what would now happen.
type ReplayDay struct {
	Day       string `json:"day"`
	Calls     int    `json:"calls"`
	Denied    int    `json:"denied"`
	Asked     int    `json:"asked"`
	Allowed   int    `json:"allowed"`
	Undecided int    `json:"undecided"`
}

// ReplayRule counts the calls that changed in the same way under the same rules.
type ReplayRule struct {
	Rules []string    `json:"rules" doc:"Those that match now or, for a call that is now allowed, those that did."`
	After tool.Effect `json:"after" enum:"allow,user_approval,staff_approval,deny"`
	Calls int         `json:"calls"`
}

// Replayed is one call.
type Replayed struct {
	Call      string      `json:"call"`
	Tool      string      `json:"tool"`
	CreatedAt time.Time   `json:"created_at"`
	Before    tool.Effect `json:"before" enum:"allow,user_approval,staff_approval,deny"`
	After     tool.Effect `json:"after,omitzero" enum:"allow,user_approval,staff_approval,deny" doc:"Left out if the call is undecided."`
	Rules     []string    `json:"rules" doc:"Those that would match."`
	Why       string      `json:"why,omitzero" doc:"What the record lacks, or why the call would be refused other than by a rule."`
}

// Progress is how many of the log's matching calls have been read.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// progressEvery is in calls.
const progressEvery = 1000

// Replay decides the matching calls again under a snapshot that need not be stored. It sends nothing.
func (s *Service) Replay(ctx context.Context, next *catalog.Snapshot, f store.CallFilter, report func(Progress) error) (*Replay, error) {
	if _, err := s.ofCalls(next.Organisation, &f); err != nil {
		return nil, err
	}
	total, err := s.store.Log(ctx).CountCalls(next.Organisation, f)
	if err != nil {
		return nil, err
	}
	replay, done := new(Replay), 0
	err = s.store.Log(ctx).EachCall(next.Organisation, f, func(row *store.Call) error {
		if done%progressEvery == 0 {
			if err := cmp.Or(ctx.Err(), report(Progress{done, max(total, done)})); err != nil {
				return err
			}
		}
		done++
		p, err := s.pastOf(row)
		if err == nil && p.decided() != "" {
			replay.add(p, p.replay(next))
		}
		return err
	})
	slices.Reverse(replay.Days)
	slices.SortStableFunc(replay.Rules, func(a, b ReplayRule) int { return b.Calls - a.Calls })
	return replay, err
}

func (p *past) replay(next *catalog.Snapshot) Replayed {
	item := Replayed{Call: p.ID, Tool: next.CalledName(p.ToolRef, p.Tool), CreatedAt: p.CreatedAt, Before: p.decided()}
	attachment := p.attachment(next)
	if attachment == nil || attachment.Unusable != "" {
		item.After, item.Why = tool.Deny, "the agent would not have the tool"
		return item
	}
	situation, err := p.situation(next)
	if err != nil {
		item.Why = "the record lacks the arguments"
		return item
	}
	_, invalid := attachment.Admit(situation.Args, situation.Auth)
	if lacking := p.lacks(attachment, situation.Args); lacking != "" {
		item.Why = "the record lacks " + lacking
		return item
	}
	decision, facts := attachment.Foresee(situation)
	switch {
	case decision.Refusal != nil && decision.Refusal.Code == tool.FactUnavailable && facts.Failed(ErrNotRecorded):
		item.Why = "the record lacks a read that a fact needs"
		return item
	case invalid != nil && !masked(situation.Args) && decision.Refusal == nil:
		decision.Refuse(tool.InvalidArguments.Errorf("its arguments would not be valid"))
	}
	item.After = decision.Effect()
	for _, match := range decision.Matches() {
		item.Rules = append(item.Rules, match.Name)
	}
	if decision.Refusal != nil && len(item.Rules) == 0 {
		item.Why = decision.Refusal.Message
	}
	return item
}

func (r *Replay) add(p *past, item Replayed) {
	if date := item.CreatedAt.UTC().Format(time.DateOnly); len(r.Days) == 0 || r.Days[len(r.Days)-1].Day != date {
		r.Days = append(r.Days, ReplayDay{Day: date})
	}
	day := &r.Days[len(r.Days)-1]
	r.Calls, day.Calls = r.Calls+1, day.Calls+1
	if item.After == item.Before {
		return
	}
	r.Items = append(r.Items, item)
	cause := item.Rules
	switch item.After {
	case "":
		r.Undecided, day.Undecided = r.Undecided+1, day.Undecided+1
		return
	case tool.Deny:
		day.Denied++
	case tool.Allow:
		day.Allowed, cause = day.Allowed+1, nil
		for _, match := range p.Rules {
			cause = append(cause, match.Name)
		}
	default:
		day.Asked++
	}
	i := slices.IndexFunc(r.Rules, func(group ReplayRule) bool { return group.After == item.After && slices.Equal(group.Rules, cause) })
	if i < 0 {
		i, r.Rules = len(r.Rules), append(r.Rules, ReplayRule{Rules: cause, After: item.After})
	}
	r.Changed, r.Rules[i].Calls = r.Changed+1, r.Rules[i].Calls+1
}
