// Package redact masks personal data and secrets in text and JSON, and keeps JSON valid.
package redact

import (
	"regexp"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Detector names a kind of data that can be masked.
type Detector string

// The built-in detectors.
const (
	Email  Detector = "email"
	Phone  Detector = "phone"
	Card   Detector = "card"
	IBAN   Detector = "iban"
	SSN    Detector = "ssn"
	IP     Detector = "ip"
	Secret Detector = "secret"
)

// Detectors lists every built-in detector.
func Detectors() []Detector { return []Detector{Email, Phone, Card, IBAN, SSN, IP, Secret} }

var finders = map[Detector]finder{
	Email: findEmails, Phone: findPhones, Card: findCards, IBAN: findIBANs, SSN: findSSNs, IP: findIPs, Secret: findCredentials,
}

// PatternMask stands in for a match of a custom pattern.
const PatternMask = "[redacted]"

// Redactor masks what its detectors and patterns find. A nil one masks nothing.
type Redactor struct{ finders []finder }

// New returns a redactor for detectors from [Detectors] and custom patterns, or nil when there are none.
func New(detectors []Detector, patterns []*regexp.Regexp) *Redactor {
	var all []finder
	for _, detector := range detectors {
		all = append(all, finders[detector])
	}
	for _, pattern := range patterns {
		all = append(all, func(found []span, text, _ []byte) []span {
			for _, match := range pattern.FindAllIndex(text, -1) {
				if match[0] < match[1] {
					found = append(found, span{match[0], match[1], PatternMask})
				}
			}
			return found
		})
	}
	if all == nil {
		return nil
	}
	return &Redactor{all}
}

// Redact masks a result. It never changes the content that it was given.
func (r *Redactor) Redact(result tool.Result) tool.Result {
	if r == nil {
		return result
	}
	return rewrite(result, r.find)
}

func (r *Redactor) find(found []span, text, key []byte) []span {
	for _, find := range r.finders {
		found = find(found, text, key)
	}
	return found
}

var everything = New(Detectors(), nil)

// Personal masks text with every built-in detector.
func Personal(text string) string {
	return string(everything.Redact(tool.Result{Content: []byte(text)}).Content)
}
