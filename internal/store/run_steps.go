package store

import (
	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Until a run ends, its steps are rows of their own. Saving it whole at each move would write them again and again.

// StepPart is one call of a step, or the step as a whole.
type StepPart struct{ Step, Call int }

const wholeStep = -1

type storedStep struct {
	Step    tool.Step     `json:"step"`
	Message model.Message `json:"message"`
}

// AddStep appends a step, and the model's message that it was.
func (r *Run) AddStep(step tool.Step, message model.Message) {
	r.Unsaved = append(r.Unsaved, StepPart{len(r.Steps), wholeStep})
	r.Steps, r.Transcript = append(r.Steps, step), append(r.Transcript, message)
}

// ChangeCall returns a call of a step, which the next save stores.
func (r *Run) ChangeCall(step, call int) *tool.StepCall {
	r.Unsaved = append(r.Unsaved, StepPart{step, call})
	return &r.Steps[step].Calls[call]
}

func (t *Tx) saveSteps(r *Run) (err error) {
	if r.Phase == Ended {
		return t.exec(`DELETE FROM run_steps WHERE run = $1`, r.ID)
	}
	for i := 0; i < len(r.Unsaved) && err == nil; i++ {
		part, content := r.Unsaved[i], ""
		if part.Call == wholeStep {
			content = encode(storedStep{r.Steps[part.Step], r.Transcript[part.Step]})
		} else {
			content = encode(&r.Steps[part.Step].Calls[part.Call])
		}
		err = t.exec(`INSERT INTO run_steps (run, step, call, content) VALUES ($1, $2, $3, $4)
			ON CONFLICT (run, step, call) DO UPDATE SET content = $4`, r.ID, part.Step, part.Call, content)
	}
	return err
}

func (r Reader) readSteps(run *Run) error {
	// Storage format 8 kept them in the record, from which the next save takes them.
	for step := range run.Steps {
		run.Unsaved = append(run.Unsaved, StepPart{step, wholeStep})
	}
	type row struct {
		StepPart
		content []byte
	}
	return each(r, func(r *row) []any { return []any{&r.Step, &r.Call, &r.content} }, func(r *row) error {
		if r.Call != wholeStep {
			run.Steps[r.Step].Calls[r.Call] = tool.StepCall{}
			return jsonvalue.Load(r.content, &run.Steps[r.Step].Calls[r.Call])
		}
		var stored storedStep
		err := jsonvalue.Load(r.content, &stored)
		run.Steps, run.Transcript = append(run.Steps[:r.Step], stored.Step), append(run.Transcript[:r.Step], stored.Message)
		return err
	}, `SELECT step, call, content FROM run_steps WHERE run = $1 ORDER BY step, call`, run.ID)
}
