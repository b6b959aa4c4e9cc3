package policy

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// parallelReads is how many of one call's reads are under way at once.
const parallelReads = 16

// Read gives a tool's whole result for a fact. Its error's words may reach the model.
type Read func(fact, tool string, arguments jsonvalue.Object) (jsonvalue.Value, error)

// Facts are the values of the facts that some policies read.
type Facts map[*Source]*found

// found can be read once done is closed.
type found struct {
	done    chan struct{}
	value   jsonvalue.Value
	present bool
	err     error
}

// Gather works out the facts that the policies read, and no others. Each starts as soon as those that it
// needs are known, and the same read is made once.
func Gather(policies []*Policy, variables rule.Variables, read Read) Facts {
	facts := Facts{}
	for _, p := range policies {
		facts.expect(p.wanted)
	}
	if len(facts) == 0 {
		return nil
	}
	g := &gathering{read: read, slots: make(chan struct{}, parallelReads)}
	var all sync.WaitGroup
	for source, f := range facts {
		all.Go(func() {
			defer close(f.done)
			f.err = fault.Contain(func() error { return g.evaluate(source, facts, variables) })
		})
	}
	all.Wait()
	return facts
}

func (f Facts) expect(sources []*Source) {
	for _, source := range sources {
		if f[source] == nil {
			f[source] = &found{done: make(chan struct{})}
			f.expect(source.needs)
		}
	}
}

type gathering struct {
	read  Read
	slots chan struct{}
	reads sync.Map // the tool and its arguments → func() (jsonvalue.Value, error)
}

func (g *gathering) evaluate(source *Source, facts Facts, variables rule.Variables) (err error) {
	for _, needed := range source.needs {
		<-facts[needed].done
	}
	if err := facts.failure(source.needs); err != nil {
		return err
	}
	variables.Facts = facts.Of(source.needs)
	f := facts[source]
	f.value, f.present, err = source.Evaluate(variables, func(inputs []jsonvalue.Object) (jsonvalue.Array, error) {
		return g.fetch(source, inputs)
	})
	if err != nil {
		return fmt.Errorf("the fact %s is unavailable: %w", source.Name, err)
	}
	return nil
}

func (g *gathering) fetch(source *Source, inputs []jsonvalue.Object) (jsonvalue.Array, error) {
	results := make(jsonvalue.Array, len(inputs))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelReads)
	for i := 0; i < len(inputs) && failed.Err() == nil; i++ {
		key := source.Tool + " " + string(jsonvalue.Encode(inputs[i]))
		once, _ := g.reads.LoadOrStore(key, sync.OnceValues(func() (result jsonvalue.Value, err error) {
			g.slots <- struct{}{}
			defer func() { <-g.slots }()
			err = fault.Contain(func() (err error) {
				result, err = g.read(source.Name, source.Tool, inputs[i])
				return err
			})
			return result, err
		}))
		group.Go(func() (err error) {
			results[i], err = once.(func() (jsonvalue.Value, error))()
			return err
		})
	}
	return results, group.Wait()
}

func (f Facts) failure(sources []*Source) error {
	for _, source := range sources {
		if err := f[source].err; err != nil {
			return err
		}
	}
	return nil
}

// Failed reports whether any fact did for this cause.
func (f Facts) Failed(cause error) bool {
	for _, found := range f {
		if errors.Is(found.err, cause) {
			return true
		}
	}
	return false
}

// Of gives some facts as an expression reads them. Those that were skipped, failed or not gathered are left out.
func (f Facts) Of(sources []*Source) jsonvalue.Object {
	if len(f) == 0 {
		return nil
	}
	values := jsonvalue.Object{}
	for _, source := range sources {
		if found := f[source]; found != nil && found.present {
			values[source.Name] = found.value
		}
	}
	return values
}

// Fact is a fact as a builder is shown it.
type Fact struct {
	Name    string        `json:"name"`
	Value   jsonvalue.Raw `json:"value,omitzero"`
	Skipped bool          `json:"skipped,omitzero"`
	Error   string        `json:"error,omitzero"`
}

// List gives the facts that were gathered, in the order in which they were written.
func (f Facts) List(policies []*Policy) (list []Fact) {
	listed := map[*Source]bool{}
	for _, p := range policies {
		for _, source := range p.Facts {
			found := f[source]
			if found == nil || listed[source] {
				continue
			}
			fact := Fact{Name: source.Name, Skipped: found.err == nil && !found.present}
			if found.err != nil {
				fact.Error = found.err.Error()
			} else if found.present {
				fact.Value = jsonvalue.Encode(found.value)
			}
			list, listed[source] = append(list, fact), true
		}
	}
	return list
}
