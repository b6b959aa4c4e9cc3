package pipeline

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const (
	// claimLease is how long a worker may be silent before it counts as dead.
	claimLease = 10 * time.Second
	maxClaims  = 100
	// A process is noted once in seeEvery, and counts as connected for connectedFor after that.
	seeEvery     = 9 * time.Second
	connectedFor = 25 * time.Second
	maxError     = 64 << 10
)

func leaseEnd(work *store.WorkerWait) int64 {
	return min(time.Now().Add(claimLease).UnixMicro(), work.ExpiresAt)
}

// Claimant is a process that serves a worker's functions.
type Claimant struct {
	Organisation, Worker, Instance string
	// Key is the name of its credential. Agent is set when that is tied to one, whose calls are then all that it gets.
	Key   string
	Agent meta.Ref
	// Allowed is asked again whenever a request for work wakes.
	Allowed func() error
}

// WorkWanted is what a process has room for.
type WorkWanted struct {
	Max       int      `json:"max,omitzero" doc:"1 unless set, and at most 100."`
	Functions []string `json:"functions,omitempty" doc:"Those that it has; all of the worker's unless set."`
}

// ClaimWork gives a process some of its worker's calls, as soon as there are any. There are none when the wait ends.
func (p *Pipeline) ClaimWork(ctx context.Context, by Claimant, wanted WorkWanted, wait time.Duration) (jobs []tool.ClaimedJob, err error) {
	var faults fault.Fields
	faults.Nest("worker", meta.CheckName(by.Worker))
	faults.Nest("instance", tool.CheckLabel(by.Instance))
	if wanted.Max < 0 || wanted.Max > maxClaims {
		faults.Add("max", "must be between 1 and %d", maxClaims)
	}
	if len(wanted.Functions) > tool.MaxFunctions {
		faults.Add("functions", "has more than the limit of %d entries", tool.MaxFunctions)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	queue := workerQueue(by.Organisation, by.Worker)
	err = p.signals.Watch(waiting, queue, func() (done bool, err error) {
		if err := by.Allowed(); err != nil {
			return false, err
		}
		p.seeWorker(by)
		jobs, err = p.claim(ctx, queue, max(wanted.Max, 1), leaseEnd, func(work *store.WorkerWait) bool {
			return (by.Agent == "" || string(by.Agent) == work.Agent) &&
				(len(wanted.Functions) == 0 || slices.Contains(wanted.Functions, work.Function))
		})
		return len(jobs) > 0, err
	})
	return jobs, err
}

// claim takes some work from a queue for the request of ctx. If that has ended meanwhile, nobody would hear of it, so it goes back.
func (p *Pipeline) claim(
	ctx context.Context, queue string, most int, until func(*store.WorkerWait) int64, fits func(*store.WorkerWait) bool,
) (jobs []tool.ClaimedJob, err error) {
	open, err := p.store.UnclaimedWork(queue)
	if open = slices.DeleteFunc(open, func(work store.WorkerWait) bool { return !fits(&work) }); len(open) == 0 || ctx.Err() != nil {
		return nil, err
	}
	var taken []store.WorkerWait
	err = p.store.Write(p.life, func(tx *store.Tx) (err error) {
		taken = nil
		for i := 0; i < len(open) && len(taken) < most && err == nil; i++ {
			work := open[i]
			work.Claim, work.Deadline = seal.NewToken("claim_"), until(&work)
			if work.Job, err = tx.ClaimWork(&work); work.Job != nil {
				taken = append(taken, work)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		defer p.signals.Send(queue)
		return nil, p.store.Write(p.life, func(tx *store.Tx) (err error) {
			for i := 0; i < len(taken) && err == nil; i++ {
				err = tx.ReleaseClaim(&taken[i])
			}
			return err
		})
	}
	for _, work := range taken {
		job := tool.ClaimedJob{Claim: work.Claim, ExpiresAt: time.UnixMicro(work.Deadline).UTC()}
		if err := seal.Load(p.box, work.ID, work.Job, &job.Job); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

var errNotHeld = fault.Conflict.New("this claim does not hold: it has lapsed, it is another's, or its call has ended")

func (p *Pipeline) claimed(by Claimant, callID, claim string) (*store.WorkerWait, error) {
	if claim == "" {
		return nil, fault.At("claim", "is required")
	}
	work, err := p.store.Work(workID(callID))
	if fault.NotFound.Has(err) || err == nil &&
		(work.Organisation != by.Organisation || work.Worker != by.Worker || subtle.ConstantTimeCompare([]byte(work.Claim), []byte(claim)) != 1) {
		return nil, errNotHeld
	}
	return work, err
}

func (p *Pipeline) saveClaim(work *store.WorkerWait) error {
	err := p.store.Write(p.life, func(tx *store.Tx) error { return tx.SaveClaim(work) })
	if errors.Is(err, store.ErrSuperseded) {
		return errNotHeld
	}
	return err
}

// Heartbeat extends a claim, up to the tool's timeout, and says until when.
func (p *Pipeline) Heartbeat(by Claimant, callID, claim string) (time.Time, error) {
	work, err := p.claimed(by, callID, claim)
	if err != nil {
		return time.Time{}, err
	}
	if by.Instance != "" && tool.CheckLabel(by.Instance) == nil {
		p.seeWorker(by) // a process that is full asks for no work
	}
	work.Deadline = max(work.Deadline, leaseEnd(work))
	return time.UnixMicro(work.Deadline).UTC(), p.saveClaim(work)
}

// WorkAnswer is what a function returned or raised. It is untrusted, like any result.
type WorkAnswer struct {
	Result   jsonvalue.Raw `json:"result,omitzero" doc:"Any JSON. A string is the result's text."`
	Error    string        `json:"error,omitzero" doc:"In place of a result. The model gets it."`
	Declined bool          `json:"declined,omitzero" doc:"Beside an error: the function changed nothing."`
}

// AnswerWork takes the first answer to a claim that holds.
func (p *Pipeline) AnswerWork(by Claimant, callID, claim string, answer WorkAnswer) error {
	switch {
	case (answer.Result == nil) == (answer.Error == ""):
		return fault.At("result", "give either a result or an error")
	case len(answer.Error) > maxError:
		return fault.At("error", "is longer than the limit of %d bytes", maxError)
	}
	work, err := p.claimed(by, callID, claim)
	if err != nil {
		return err
	}
	work.Deadline, work.Answer = work.ExpiresAt, p.box.Seal(work.ID, jsonvalue.Encode(answer))
	defer p.signals.Send(work.ID)
	return p.saveClaim(work)
}

func (p *Pipeline) seeWorker(by Claimant) {
	if _, first := p.workersSeen.Make(workerQueue(by.Organisation, by.Worker)+" "+by.Instance, func() bool { return true }); !first {
		return
	}
	process := store.WorkerProcess{Worker: by.Worker, Instance: by.Instance, Key: by.Key, SeenAt: time.Now().UTC().Truncate(time.Second)}
	if err := p.store.Write(p.life, func(tx *store.Tx) error { return tx.SeeWorker(by.Organisation, process) }); err != nil {
		slog.Debug("a worker could not be noted", "worker", by.Worker, "error", err)
	}
}

// Worker is a name that function tools or processes have.
type Worker struct {
	Name      string                `json:"name"`
	Tools     []string              `json:"tools"`
	Connected []store.WorkerProcess `json:"connected" doc:"The processes that are asking for work."`
	SeenAt    time.Time             `json:"seen_at,omitzero" doc:"When one last did, within about a day."`
}

// Workers lists an organisation's by name.
func (p *Pipeline) Workers(organisation string) ([]Worker, error) {
	snapshot, err := p.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	processes, err := p.store.WorkerProcesses(organisation)
	byName := map[string]Worker{}
	for name, entries := range snapshot.FunctionTools() {
		worker := Worker{Name: name}
		for _, entry := range entries {
			worker.Tools = append(worker.Tools, entry.Name())
		}
		byName[name] = worker
	}
	for _, process := range processes {
		worker := byName[process.Worker]
		if worker.Name = process.Worker; worker.SeenAt.IsZero() {
			worker.SeenAt = process.SeenAt
		}
		if time.Since(process.SeenAt) < connectedFor {
			worker.Connected = append(worker.Connected, process)
		}
		byName[worker.Name] = worker
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) }), err
}
