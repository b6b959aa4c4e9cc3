package pipeline

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// asides passes a server's progress and log to the caller, under the tool's output controls. It runs beside the call's goroutine.
func (c *call) asides() (asides tool.Asides) {
	caller, attachment := c.state.Caller, c.tool
	wanted := caller.Asides
	if caller.ForFact || wanted.Progress == nil && wanted.Log == nil {
		return asides
	}
	secrets := append(slices.Clone(c.secrets), caller.User.ToolToken)
	// A step's result may be kept from the caller by the controls of its workflow.
	passesText := attachment.Unvetted() && caller.Step == ""
	if wanted.Progress != nil {
		asides.Progress = func(progress tool.Progress) {
			said := tool.Result{Content: []byte(progress.Message)}
			if progress.Message = ""; passesText {
				progress.Message = string(attachment.Masked(redact.Secrets(said, secrets)))
			}
			wanted.Progress(progress)
		}
	}
	if wanted.Log != nil && passesText {
		asides.Log = func(log tool.Log) {
			var shown tool.Log
			if jsonvalue.Load(attachment.Masked(redact.Secrets(tool.Result{Content: jsonvalue.Encode(log), JSON: true}, secrets)), &shown) == nil {
				wanted.Log(shown)
			}
		}
	}
	return asides
}
