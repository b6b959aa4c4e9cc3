package catalog

import (
	"bytes"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// revealedBy lists the secrets of an edited object that its previous version showed.
func revealedBy(edit Edit) (revealed []string) {
	if edit.Before == nil || edit.After == nil {
		return nil
	}
	before := slices.Collect(maps.Values(secretsOf(edit.Before.Spec)))
	for _, value := range secretsOf(edit.After.Spec) {
		if !slices.Contains(before, value) && !bytes.Equal(hide(edit.Before.Public, []string{value}), edit.Before.Public) {
			revealed = append(revealed, value)
		}
	}
	return revealed
}

func hide(document jsonvalue.Raw, secrets []string) jsonvalue.Raw {
	if document == nil {
		return nil
	}
	return redact.Secrets(tool.Result{Content: document, JSON: true}, secrets).Content
}

// longSecret is the length from which a value is masked wherever it stands. A shorter one could be a name.
const longSecret = 8

// hideInHistory takes out of an object's versions whatever would be a secret if it were saved now, and the values given.
func (s *Snapshot) hideInHistory(tx *store.Tx, kind Kind, objectID string, secrets []string) error {
	versions, err := tx.Versions(s.Organisation, objectID)
	if err != nil {
		return err
	}
	for i, version := range versions {
		if version.Spec == nil {
			continue
		}
		spec := kind.decode(version.Spec)
		s.markSecretInputs(spec)
		if found := secretsOf(spec); len(found) > 0 {
			secrets, versions[i].Spec = slices.AppendSeq(secrets, maps.Values(found)), public(spec)
		}
	}
	long := slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return len(secret) < longSecret })
	for i := 0; i < len(versions) && len(secrets) > 0 && err == nil; i++ {
		versions[i].Spec = hide(versions[i].Spec, long)
		for n := range versions[i].Differences {
			difference := &versions[i].Differences[n]
			difference.Before, difference.After = hide(difference.Before, secrets), hide(difference.After, secrets)
		}
		err = tx.RewriteVersion(versions[i])
	}
	return err
}
