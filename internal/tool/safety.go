package tool

import "slices"

// Safety says how much harm a call can do, and so which controls it may use.
type Safety string

// The safety levels, from least to most harmful.
const (
	SafeRead       Safety = "safe_read"
	SensitiveRead  Safety = "sensitive_read"
	WriteSafe      Safety = "write_safe"
	WriteSensitive Safety = "write_sensitive"
	Destructive    Safety = "destructive"
)

var levels = []Safety{SafeRead, SensitiveRead, WriteSafe, WriteSensitive, Destructive}

// AtLeast is the more harmful of two levels.
func (s Safety) AtLeast(floor Safety) Safety {
	return levels[max(0, slices.Index(levels, s), slices.Index(levels, floor))]
}

// IsRead reports whether a call changes nothing.
func (s Safety) IsRead() bool { return s == SafeRead || s == SensitiveRead }

func (d *Definition) defaultSafety() Safety {
	if p, ok := d.preset(); ok {
		return p.safety.AtLeast(SafeRead)
	}
	switch {
	case d.ReadOnly, d.Workflow != nil:
		return SafeRead
	case d.HTTP == nil:
		return WriteSafe
	case d.HTTP.Method == "GET", d.HTTP.Method == "HEAD":
		return SafeRead
	case d.HTTP.Method == "DELETE":
		return Destructive
	}
	return WriteSafe
}

// Approver is who must agree to every call, whatever the rules say.
func (d *Definition) Approver() Approver {
	switch {
	case d.Controls.Approval != "":
		return d.Controls.Approval
	case d.Safety == WriteSensitive, d.Safety == Destructive:
		return ByUser
	}
	return ByNobody
}
