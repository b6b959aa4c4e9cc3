package catalog

import (
	"bytes"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// differences lists the fields in which two versions differ. A secret shows only that it changed.
func differences(before, after *Entry) []store.Difference {
	old, current := map[string]jsonvalue.Raw{}, map[string]jsonvalue.Raw{}
	flatten(old, current, "", before.Public, after.Public)
	oldSecrets, currentSecrets := secretsOf(before.Spec), secretsOf(after.Spec)
	for path, value := range currentSecrets {
		if oldSecrets[path] != value {
			current[path] = jsonvalue.Encode(tool.Mask)
		}
	}
	for path := range oldSecrets {
		if currentSecrets[path] == "" {
			old[path] = jsonvalue.Encode(tool.Mask)
		}
	}
	both := maps.Clone(old)
	maps.Copy(both, current)
	var list []store.Difference
	for _, field := range keys(both) {
		if field != "version" && field != "updated_at" && !bytes.Equal(old[field], current[field]) {
			list = append(list, store.Difference{Field: field, Before: old[field], After: current[field]})
		}
	}
	return list
}

// flatten notes where two values differ. It goes into objects, and into lists of named things by name, so that one
// insertion is one difference.
func flatten(old, current map[string]jsonvalue.Raw, path string, before, after jsonvalue.Raw) {
	if bytes.Equal(before, after) {
		return
	}
	was, is := membersOf(before, after)
	if was == nil && before != nil {
		old[path] = before
	}
	if is == nil && after != nil {
		current[path] = after
	}
	both := map[string]jsonvalue.Raw{}
	maps.Copy(both, was)
	maps.Copy(both, is)
	for key := range both {
		flatten(old, current, fault.Join(path, key), was[key], is[key])
	}
}

// membersOf gives nil for a value that has none. Two lists' equal ends are left out, as they may be thousands of items.
func membersOf(before, after jsonvalue.Raw) (was, is map[string]jsonvalue.Raw) {
	var a, b []jsonvalue.Raw
	if jsonvalue.Load(before, &a) != nil || jsonvalue.Load(after, &b) != nil || len(a) == 0 || len(b) == 0 {
		return members(before), members(after)
	}
	a, b = withoutEqualEnds(a, b, slices.Equal)
	if was, is = byName(a), byName(b); was == nil || is == nil {
		return nil, nil
	}
	return was, is
}

func withoutEqualEnds[T any](a, b []T, equal func(T, T) bool) (_, _ []T) {
	for len(a) > 0 && len(b) > 0 && equal(a[0], b[0]) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && equal(a[len(a)-1], b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

func members(value jsonvalue.Raw) (members map[string]jsonvalue.Raw) {
	var items []jsonvalue.Raw
	if jsonvalue.Load(value, &members) != nil && jsonvalue.Load(value, &items) == nil {
		members = byName(items)
	}
	if len(members) == 0 {
		return nil
	}
	return members
}

func byName(items []jsonvalue.Raw) map[string]jsonvalue.Raw {
	members := map[string]jsonvalue.Raw{}
	for _, item := range items {
		var named struct {
			Name string `json:"name"`
		}
		if jsonvalue.Load(item, &named) != nil || named.Name == "" || members["["+named.Name+"]"] != nil {
			return nil
		}
		members["["+named.Name+"]"] = item
	}
	return members
}
