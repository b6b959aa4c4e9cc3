package tool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// The labels that have effects of their own. A builder may use any other word too.
const (
	// Untrusted results hold other people's text, which may try to instruct the model.
	Untrusted = "untrusted"
	// Private results hold what should not leave.
	Private = "private"
)

const maxLabels = 20

var labelPattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

func checkLabels(labels []string) error {
	if len(labels) > maxLabels {
		return fmt.Errorf("has more than the limit of %d entries", maxLabels)
	}
	for i := range labels {
		if labels[i] = strings.ToLower(strings.TrimSpace(labels[i])); !labelPattern.MatchString(labels[i]) {
			return fault.At(fault.Index("", i), "must be one word of at most 64 letters, digits, _ or -")
		}
	}
	return nil
}

// Labels are those of the tool's results: the builder's or, where they gave none, those that follow from the tool.
// identified says that its requests carry a secret or a claim.
func (d *Definition) Labels(identified bool, more ...string) []string {
	if d.Output.Labels != nil {
		return d.Output.Labels
	}
	labels := slices.Concat(d.settings().defaults().labels, more)
	if d.Safety == SensitiveRead || (identified || d.Auth.IsSet()) && !d.Traits().Public {
		labels = append(labels, Private)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Seen is what a conversation has seen. It only grows.
type Seen struct {
	// Calls counts successful calls. It is stored by each tool's ref, and rules read it by name.
	Calls map[string]int `json:"calls,omitempty"`
	// Labels maps each label to the call whose result brought it first.
	Labels map[string]Labelled `json:"labels,omitempty"`
}

// Labelled is a call whose result had a label.
type Labelled struct {
	Tool string `json:"tool"`
	Call string `json:"call"`
}

// Has reports whether a result had the label.
func (s Seen) Has(label string) bool {
	_, has := s.Labels[label]
	return has
}

// Memory is where a caller's [Seen] is kept. The zero value keeps nothing.
type Memory struct {
	Scope string `json:"scope"`
	// Lapses is for a caller that named no conversation.
	Lapses bool `json:"lapses,omitzero"`
}

// MemoryLifetime is how long after it last grew a memory lapses, if it does.
const MemoryLifetime = time.Hour

// Memory is the caller's conversation or, without one, that of their credential and user.
func (c *Caller) Memory() Memory {
	switch {
	case c.Inherited.Scope != "":
		return c.Inherited
	case c.Conversation != "":
		return Memory{Scope: c.Scope()}
	case c.Channel != ChannelTest:
		return Memory{Digest(c.Organisation, "no conversation", c.Credential, c.User.Person()), true}
	case c.Root != "":
		return Memory{Digest(c.Root), true} // a builder's tests know nothing of each other
	}
	return Memory{}
}

var addressPattern = regexp.MustCompile(`https?://[^\s"<>\\]+`)

// AddressesIn lists the web addresses in a text, with and without the punctuation that may close a sentence or a link.
func AddressesIn(text string) (addresses []string) {
	for _, word := range addressPattern.FindAllString(text, 5000) {
		bare := strings.TrimRight(word, ".,;:!?'*`")
		addresses = append(addresses, word, bare, strings.TrimSuffix(bare, ")"))
		if end := strings.IndexAny(word, ")]"); end > 0 {
			addresses = append(addresses, word[:end])
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
