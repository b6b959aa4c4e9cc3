package store

import (
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Usage sums up a group of calls.
type Usage struct {
	Group     string      `json:"group" doc:"The tool, agent, user, run or error code, or the start of the hour or day in UTC."`
	Calls     int64       `json:"calls"`
	Errors    int64       `json:"errors"`
	CacheHits int64       `json:"cache_hits"`
	Cost      tool.Amount `json:"cost"`
	MeanMS    float64     `json:"mean_ms" doc:"Without the time spent waiting for approval."`
	MaxMS     float64     `json:"max_ms"`
}

const maxGroups = 1000

var (
	usageColumns = map[string]string{"tool": "tool", "agent": "agent", "user": "user_id", "run": "run", "error_code": "error_code"}
	usagePeriods = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
)

// Usage totals the matching calls for each tool, agent, user, run or error code, costliest first,
// or for each minute, hour or day, latest first.
func (r Reader) Usage(organisation string, f CallFilter, by string) ([]Usage, error) {
	group, order := usageColumns[by], "5 DESC, 2 DESC, 1"
	period, overTime := usagePeriods[by]
	if overTime {
		group, order = fmt.Sprintf("created_at / %d", period.Microseconds()), "1 DESC"
	}
	if group == "" {
		return nil, fault.At("by", "%q is not a way to group calls", by)
	}
	where := f.within(organisation)
	groups, err := all(r, func(u *Usage) []any {
		return []any{&u.Group, &u.Calls, &u.Errors, &u.CacheHits, &u.Cost, &u.MeanMS, &u.MaxMS}
	}, fmt.Sprintf(`SELECT %s, count(*), count(*) FILTER (WHERE status = 'failed'), sum(cached), sum(cost),
			avg(duration) / 1000.0, max(duration) / 1000.0
		FROM calls%s GROUP BY 1 ORDER BY %s LIMIT %d`, group, where.where(), order, maxGroups), where.args...)
	for i := 0; overTime && err == nil && i < len(groups); i++ {
		var periods int64
		_, err = fmt.Sscan(groups[i].Group, &periods)
		groups[i].Group = time.UnixMicro(periods * period.Microseconds()).UTC().Format(time.RFC3339)
	}
	return groups, err
}

// Add joins another group to this one.
func (u *Usage) Add(other Usage) {
	u.MeanMS = (u.MeanMS*float64(u.Calls) + other.MeanMS*float64(other.Calls)) / float64(u.Calls+other.Calls)
	u.Calls, u.Errors, u.CacheHits = u.Calls+other.Calls, u.Errors+other.Errors, u.CacheHits+other.CacheHits
	u.Cost, u.MaxMS = u.Cost+other.Cost, max(u.MaxMS, other.MaxMS)
}
