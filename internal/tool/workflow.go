package tool

import (
	"cmp"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// WorkflowSource names the workflow that a tool runs.
type WorkflowSource struct {
	Name string `json:"name,omitzero" doc:"The tool's own name unless set."`
	// Resolved is the workflow itself, and Edition says which, once the tool is compiled.
	Resolved meta.Spec `json:"-"`
	Edition  Edition   `json:"-"`
}

// WorkflowTimeout is how long a workflow may work between two pauses, unless its tool says otherwise.
const WorkflowTimeout = 10 * time.Minute

// MaxSteps is how many calls a workflow may make, those of the workflows and model steps inside it included.
const MaxSteps = 1000

// Edition is one version of a workflow. A run keeps to the one that it began with.
type Edition struct {
	Workflow meta.Ref `json:"workflow,omitzero"`
	Version  int      `json:"workflow_version,omitzero"`
}

// Course is how far a workflow has come. It is stored at each pause, so that going on looks at no earlier step.
type Course struct {
	Steps []StepState `json:"steps"`
	// Cause is set once the workflow has stopped, and only undoes.
	Cause *Error `json:"cause,omitzero"`
	// StepsBack counts the steps that undoing has passed, and CallsBack the calls of the next one.
	StepsBack int `json:"steps_back,omitzero"`
	CallsBack int `json:"calls_back,omitzero"`
}

// StepStatus is what has become of a workflow's step.
type StepStatus string

// The statuses of a step.
const (
	StepWaiting StepStatus = "waiting"
	StepDone    StepStatus = "done"
	StepSkipped StepStatus = "skipped"
	StepFailed  StepStatus = "failed"
	StepUndone  StepStatus = "undone"
)

// StepState is one step of a workflow's run.
type StepState struct {
	Name      string     `json:"name"`
	Status    StepStatus `json:"status" enum:"waiting,done,skipped,failed,undone"`
	Calls     int        `json:"calls,omitzero" doc:"How many it has to make: one, or one for each element."`
	Succeeded int        `json:"succeeded,omitzero"`
	Undone    int        `json:"undone,omitzero"`
	Unknown   int        `json:"unknown,omitzero" doc:"Its calls, and their undoing, that ended as OUTCOME_UNKNOWN."`
	UndoError Code       `json:"undo_error,omitzero" doc:"Why a call could not be undone."`
}

func (w *WorkflowSource) check(d *Definition) error {
	var faults fault.Fields
	w.Name = cmp.Or(w.Name, d.Name)
	if d.Controls.Retry.Count > 0 {
		faults.Add("controls.retry", "a workflow is not retried as a whole; set retry on the tools of its steps")
	}
	if d.Controls.Cache.TTL > 0 {
		faults.Add("controls.cache", "a workflow is not cached as a whole; set cache on the tools of its steps")
	}
	if len(d.InputSchema) > 0 {
		faults.Add("input_schema", "a workflow tool has its workflow's")
	}
	return faults.Err()
}

func (*WorkflowSource) address() (field, url string) { return "", "" }
func (*WorkflowSource) secrets() []meta.Secret       { return nil }
func (*WorkflowSource) defaults() defaults           { return defaults{safety: SafeRead} }
func (*WorkflowSource) traits() Traits               { return Traits{Delegates: true} }

func (w *WorkflowSource) references() []meta.Reference {
	return []meta.Reference{{Kind: "workflows", Path: "workflow.name", Name: &w.Name}}
}
