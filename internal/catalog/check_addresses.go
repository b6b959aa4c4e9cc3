package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// checkAddresses asks the guard once about each origin that the draft newly points an object at.
func (d *Draft) checkAddresses(ctx context.Context) error {
	fields := map[string][]string{}
	for _, edit := range d.Edits {
		before := origins(edit.Before)
		for field, origin := range origins(edit.After) {
			if before[field] != origin {
				fields[origin] = append(fields[origin], fault.Join(d.paths[edit.ID()], field))
			}
		}
	}
	var (
		mu       sync.Mutex
		refusals = map[string]error{}
		checks   errgroup.Group
	)
	checks.SetLimit(64)
	for origin := range fields {
		checks.Go(func() error {
			err := d.catalog.guard.Check(ctx, d.base.Organisation, origin)
			mu.Lock()
			defer mu.Unlock()
			refusals[origin] = err
			return nil
		})
	}
	var faults fault.Fields
	err := checks.Wait()
	for _, origin := range slices.Sorted(maps.Keys(refusals)) {
		faults.Nest(fields[origin][0], refusals[origin])
	}
	return errors.Join(err, faults.Err())
}

func origins(entry *Entry) map[string]string {
	if entry == nil {
		return nil
	}
	addresses := map[string]string{}
	if spec, ok := entry.Spec.(addresser); ok {
		maps.Copy(addresses, spec.Addresses())
	}
	for _, list := range attachmentsOf(entry.Spec) {
		for i, attachment := range *list.specs {
			if check := attachment.Output.Guardrail.Check; check != nil {
				addresses[fault.Index(list.path, i)+".output.guardrail.check.url"] = check.URL
			}
		}
	}
	for field, address := range addresses {
		addresses[field] = tool.Origin(address)
	}
	return addresses
}
