package catalog

import (
	"bytes"
	"maps"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// differences lists the fields in which two versions differ. A secret shows only that it changed.
func differences(before, after *Entry) []store.Difference {
	old, current := fieldsOf(before), fieldsOf(after)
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

func fieldsOf(entry *Entry) map[string]jsonvalue.Raw {
	fields := map[string]jsonvalue.Raw{}
	flatten(fields, "", entry.Public)
	return fields
}

// flatten goes into objects, and into lists of named things by name, so that one insertion is one difference.
func flatten(fields map[string]jsonvalue.Raw, path string, value jsonvalue.Raw) {
	var members map[string]jsonvalue.Raw
	if jsonvalue.Load(value, &members) != nil {
		members = byName(value)
	}
	if len(members) == 0 {
		fields[path] = value
	}
	for key, member := range members {
		flatten(fields, fault.Join(path, key), member)
	}
}

func byName(list jsonvalue.Raw) map[string]jsonvalue.Raw {
	var items []jsonvalue.Raw
	if jsonvalue.Load(list, &items) != nil {
		return nil
	}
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
