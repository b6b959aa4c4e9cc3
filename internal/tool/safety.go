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

// AssumeSafety gives a tool whose builder chose no level that of its type. An assumed level can rise, and never falls.
func (d *Definition) AssumeSafety() {
	if d.Safety != "" && !d.SafetyAssumed {
		return
	}
	given := d.settings().defaults()
	if d.ReadOnly && given.input == "" {
		d.Safety, d.SafetyAssumed = SafeRead, false
		return
	}
	if d.Pin() == nil {
		d.Safety = ""
	}
	d.Safety = d.Safety.AtLeast(given.safety)
	// Nobody has said that such a write is harmless.
	d.SafetyAssumed = given.input == "" && (d.Safety == WriteSafe || d.Pin() != nil)
}

// MayDestroy is false for a read, and for a write that a builder said is not destructive.
func (d *Definition) MayDestroy() bool { return d.Safety == Destructive || d.SafetyAssumed }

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
