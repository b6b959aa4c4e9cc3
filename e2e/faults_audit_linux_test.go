package e2e_test

import (
	"path"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// audit holds the log against what the clients were told and what the upstream received.
func (r *trial) audit() {
	t, log, recorded, tally := r.t, map[string]tool.Call{}, map[string]bool{}, map[string]int{}
	for _, call := range every[tool.Call](r, "/api/v1/calls?") {
		log[call.ID] = call
		outcome := string(call.Status)
		if call.Error != nil {
			outcome = string(call.Error.Code)
		}
		tally[call.Tool+" "+outcome]++
		// A call that was given up before it was sent lets go of its key, and so may have a successor.
		if call.Fact || outcome == "CANCELLED" && call.Attempts == 0 {
			continue
		}
		if call.Tool == "page" {
			if outcome != "succeeded" {
				t.Errorf("the event of %s ended as %s", call.ID, outcome)
			}
			continue
		}
		effect := call.Tool + "/" + parse[map[string]string](t, string(call.Arguments))["id"]
		switch sent := len(r.effects[effect]) > 0; {
		case recorded[effect]:
			t.Errorf("%s has two records", effect)
		case call.Tool == "loop":
		case !strings.HasPrefix(call.Tool, "read") && call.Tool != "flow" && outcome != "OUTCOME_UNKNOWN" && sent != (outcome == "succeeded"):
			t.Errorf("%s ended as %s, and the upstream got it %d times", effect, outcome, len(r.effects[effect]))
		case call.Tool == "flow" && outcome == "succeeded" && len(r.effects["keyed"+effect[len("flow"):]]) == 0:
			t.Errorf("%s succeeded without its last step", effect)
		}
		recorded[effect] = true
	}
	for _, told := range r.calls {
		if kept := log[told.ID]; kept.ID == "" || told.Status.Finished() && (kept.Status != told.Status || kept.Content != told.Content) {
			t.Errorf("a client was told %s, and the log has %s", jsonvalue.Encode(told), jsonvalue.Encode(kept))
		}
	}
	for call, decision := range r.decisions {
		if approval := log[call].Approval; approval == nil || approval.Status != decision {
			t.Errorf("%s was %s, and the log has %+v", call, decision, approval)
		}
	}
	ended := map[string]tool.Status{}
	for _, run := range every[tool.Run](r, "/api/v1/runs?") {
		ended[run.ID] = run.Status
	}
	for _, run := range r.runs {
		if ended[run] != tool.Succeeded {
			t.Errorf("the run %s ended as %q", run, ended[run])
		}
	}
	r.auditEffects(recorded, tally)
	r.auditUndoing(log)
	t.Logf("%d calls, %d of them acknowledged, %d decisions, %d runs: %v", len(log), len(r.calls), len(r.decisions), len(ended), tally)
	for _, name := range kinds {
		if tally[name+" succeeded"] == 0 {
			t.Errorf("no call of %s succeeded, so it was not tried", name)
		}
	}
}

func (r *trial) auditEffects(recorded map[string]bool, tally map[string]int) {
	for effect, keys := range r.effects {
		name := path.Dir(effect)
		tally[name+" effects"]++
		switch {
		case strings.HasPrefix(name, "read"):
		case !recorded[effect]:
			r.t.Errorf("%s was sent without a record", effect)
		case (name == "approved" || name == "checked") && strings.HasSuffix(effect, "-deny"):
			r.t.Errorf("%s was sent although it was denied", effect)
		case len(keys) == 1:
		case keys[0] == "" || strings.Join(keys, "") != strings.Repeat(keys[0], len(keys)):
			r.t.Errorf("%s was sent more than once, with the keys %q", effect, keys)
		default:
			tally[name+" sent again"]++
		}
	}
	if tally["limited effects"] > allowance {
		r.t.Errorf("a limit of %d let %d calls through", allowance, tally["limited effects"])
	}
}

// auditUndoing holds that a call is undone exactly if it succeeded and its loop did not.
func (r *trial) auditUndoing(log map[string]tool.Call) {
	undone := map[string]bool{}
	for _, call := range log {
		undone[call.Undoes] = true
	}
	for _, call := range log {
		due := call.Status == tool.Succeeded && log[call.Parent].Status == tool.Failed
		if call.Tool == "hold" && undone[call.ID] != due {
			r.t.Errorf("undone is %v for %s, in a loop that said %q", undone[call.ID], jsonvalue.Encode(call), log[call.Parent].Content)
		}
	}
}
