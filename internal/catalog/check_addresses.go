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
	spec, ok := entry.Spec.(addresser)
	if !ok {
		return nil
	}
	addresses := spec.Addresses()
	for field, address := range addresses {
		addresses[field] = tool.Origin(address)
	}
	return addresses
}
