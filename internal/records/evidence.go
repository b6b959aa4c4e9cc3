package records

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// Evidence is what a call's rules last knew beside its record. It holds whole replies and the user's
// claims, so it is stored sealed, and goes with the call.
type Evidence struct {
	Claims jsonvalue.Raw `json:"claims,omitempty"`
	// App, and Frames for a call inside a model step, say whose entries held beside the agent's.
	App    meta.Ref     `json:"app,omitzero"`
	Frames []tool.Frame `json:"frames,omitempty"`
	// Now is set if the rules ran again after a pause.
	Now time.Time `json:"now,omitzero"`
	// Seen is nil if the conversation had seen nothing, or if nothing asked: a read outside a conversation need not.
	Seen *tool.Seen `json:"seen,omitzero"`
	// Counted is true if calls were counted though the caller named no conversation.
	Counted bool `json:"counted,omitzero"`
	// NewAddress is true if the call fetched an address that the conversation had not held.
	NewAddress bool `json:"new_address,omitzero"`
	// Reads, and the values of Facts, are left out when they are over MaxEvidence.
	Reads []Read        `json:"reads,omitempty"`
	Facts []policy.Fact `json:"facts,omitempty"`
	// Shown maps each of the call's approvals to the values that its rules used.
	Shown map[string]map[string]jsonvalue.Raw `json:"shown,omitempty"`
	// Charges are what a write whose outcome is unknown added to its limits.
	Charges jsonvalue.Raw `json:"charges,omitzero"`
}

// MaxEvidence is how many bytes of replies are kept of one call.
const MaxEvidence = 1 << 20

// Read is one read that a fact made.
type Read struct {
	Tool      meta.Ref      `json:"tool"`
	Arguments jsonvalue.Raw `json:"arguments"`
	Result    jsonvalue.Raw `json:"result"`
}

// Evidence returns a call's, which may be empty.
func (s *Service) Evidence(organisation, callID string) (evidence Evidence, _ error) {
	sealed, err := s.store.Evidence(organisation, callID)
	if len(sealed) > 0 {
		err = seal.Load(s.box, callID, sealed, &evidence)
	}
	return evidence, err
}

// ErrNotRecorded means that the call made no such read.
var ErrNotRecorded = errors.New("the read is not in the call's record")

// Reader gives facts the replies that the call got, and sends nothing.
func (e *Evidence) Reader(snapshot *catalog.Snapshot) policy.Read {
	return func(_, toolName string, arguments jsonvalue.Object) (jsonvalue.Value, error) {
		ref, asked := snapshot.RefOf(catalog.Tools, toolName), jsonvalue.Encode(arguments)
		for _, read := range e.Reads {
			if read.Tool == ref && bytes.Equal(read.Arguments, asked) {
				return jsonvalue.Parse(read.Result)
			}
		}
		return nil, ErrNotRecorded
	}
}

// Empty reports whether there is nothing to store.
func (e *Evidence) Empty() bool {
	return len(e.Claims)+len(e.Frames)+len(e.Facts)+len(e.Charges) == 0 && e.App == "" && e.Now.IsZero() && e.Seen == nil && !e.Counted
}

// NoteCaller keeps what the record does not say of the caller.
func (e *Evidence) NoteCaller(caller *tool.Caller) {
	if e.Claims, e.App = caller.User.Claims, caller.App; caller.Inherited.Scope != "" {
		e.Frames = append(slices.Clip(caller.Outer), caller.Frame)
	}
}
