package meta

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Duration is written as a Go duration string, such as 200ms or 24h.
type Duration time.Duration

// Or returns the duration, or fallback when it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// Between checks a duration that is set against its limits.
func (d Duration) Between(least, most time.Duration) error {
	if d != 0 && (time.Duration(d) < least || time.Duration(d) > most) {
		return fmt.Errorf("must be between %s and %s", Duration(least), Duration(most))
	}
	return nil
}

// String leaves out trailing zero units: 24h, not 24h0m0s.
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalJSON writes the duration string.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON refuses a bare number, which could be seconds or milliseconds.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	parsed, err := time.ParseDuration(strings.Trim(string(data), `"`))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40s is not a duration; write a number and a unit, such as 500ms, 30s, 15m or 24h", data)
	}
	*d = Duration(parsed)
	return nil
}
