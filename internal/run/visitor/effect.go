package visitor

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Effect is what is known of a call that gave the agent no result. A visitor who reads "not done" will ask again.
type Effect string

// The effects.
const (
	NoEffect      Effect = "none"
	UnknownEffect Effect = "unknown"
	DoneAnyway    Effect = "done"
)

// doubtful are the failures that a write can meet after it has taken effect.
var doubtful = []tool.Code{
	tool.OutcomeUnknown, tool.Cancelled, tool.ResultTooLarge, tool.GuardrailBlocked, tool.OutboundTooManyRedirects,
	tool.EventTimeout, tool.EventTooLarge,
}

// effectOf goes by the call's record, which outlasts a stopped turn. While the call runs, the effect is not final.
func (f *feed) effectOf(callID string, t *catalog.Attachment) (effect Effect, final bool, err error) {
	if t.Safety.IsRead() {
		return NoEffect, true, nil
	}
	call, err := f.store.Call(f.caller.Organisation, callID)
	switch {
	case fault.NotFound.Has(err):
		return UnknownEffect, true, nil
	case err != nil:
		return "", false, err
	case call.Status == tool.Succeeded, call.Error != nil && call.Error.TookEffect && !t.Traits.Delegates:
		return DoneAnyway, true, nil
	case call.Status == tool.Running:
		return UnknownEffect, false, nil
	case call.Attempts == 0:
		return NoEffect, call.Status.Finished(), nil
	case call.Error == nil, call.Error.TookEffect, slices.Contains(doubtful, call.Error.Code):
		return UnknownEffect, call.Status.Finished(), nil
	}
	return NoEffect, true, nil
}

// unsettled is a result that was sent while its call had not ended.
type unsettled struct {
	item Item
	call string
	tool *catalog.Attachment
}

// judge fills in a failed result's effect, and notes it for another look unless that is final.
func (f *feed) judge(result unsettled) (Item, error) {
	effect, final, err := f.effectOf(result.call, result.tool)
	result.item.Effect, result.item.Failed = effect, effect != DoneAnyway
	if !final {
		f.unsettled = append(f.unsettled, result)
	}
	return result.item, err
}

// settled returns the results of which more is known now.
func (f *feed) settled() (entries []Entry, err error) {
	open := f.unsettled
	f.unsettled = nil
	for _, result := range open {
		item, err := f.judge(result)
		if err != nil {
			return nil, err
		}
		if item.Effect != result.item.Effect {
			entries = append(entries, Entry{Item: item})
		}
	}
	return entries, nil
}
