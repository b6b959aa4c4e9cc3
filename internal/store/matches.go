package store

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Matched counts the calls of a tool that the same rules matched, and whose approvals ended alike.
type Matched struct {
	Tool    meta.Ref
	Rules   []tool.Match
	Verdict tool.ApprovalStatus
	Calls   int
}

// Matches counts the matching calls that some rule matched.
func (r Reader) Matches(organisation string, f CallFilter) ([]Matched, error) {
	where := f.within(organisation)
	return all(r, func(m *Matched) []any { return []any{&m.Tool, document[[]tool.Match]{&m.Rules}, &m.Verdict, &m.Calls} },
		`SELECT tool, matches, verdict, count(*) FROM calls`+where.where()+` AND matches <> '' GROUP BY 1, 2, 3`, where.args...)
}

// CountCalls counts the matching calls.
func (r Reader) CountCalls(organisation string, f CallFilter) (int, error) {
	where := f.within(organisation)
	return orZero(r, scalar[int], `SELECT count(*) FROM calls`+where.where(), where.args...)
}

// UnresolvedCalls counts them for each organisation.
func (r Reader) UnresolvedCalls() (map[string]int, error) {
	return r.countEach(`calls WHERE organisation = name AND unresolved = 1`)
}

// EachCall visits the matching calls with their evidence, the latest first. It holds one in memory at
// a time, and reads them in short pages, as a long read would keep SQLite's log from being emptied.
func (r Reader) EachCall(organisation string, f CallFilter, visit func(*Call) error) error {
	const page = 500
	for cursor, seen := "", page; seen == page; {
		where := f.within(organisation).and("id < ?", cursor)
		seen = 0
		err := each(r, func(c *Call) []any { return []any{document[tool.Call]{&c.Call}, &c.Evidence} }, func(c *Call) error {
			cursor, seen = c.ID, seen+1
			return visit(c)
		}, fmt.Sprint(`SELECT record, evidence FROM calls`, where.where(), ` ORDER BY id DESC LIMIT `, page), where.args...)
		if err != nil {
			return err
		}
	}
	return nil
}
