package tool

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// WorkflowSource names the workflow that a tool runs.
type WorkflowSource struct {
	Name string `json:"name,omitzero" doc:"The tool's own name unless set."`
	// Resolved is the workflow itself, once the tool is compiled.
	Resolved meta.Spec `json:"-"`
}

// WorkflowTimeout is how long a workflow may work between two pauses, unless its tool says otherwise.
const WorkflowTimeout = 10 * time.Minute

func (c Controls) checkForWorkflow() error {
	var faults fault.Fields
	if c.Retry.Count > 0 {
		faults.Add("retry", "a workflow is not retried as a whole; set retry on the tools of its steps")
	}
	if c.Cache.TTL > 0 {
		faults.Add("cache", "a workflow is not cached as a whole; set cache on the tools of its steps")
	}
	return faults.Err()
}
