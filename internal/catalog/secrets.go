package catalog

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func secretsOf(spec meta.Spec) map[string]string {
	values := map[string]string{}
	meta.EachSecret(spec.Secrets(), func(secret meta.Secret) {
		if *secret.Value != "" {
			values[secret.Path] = *secret.Value
		}
	})
	return values
}

func fillSecrets(spec meta.Spec, values map[string]string) {
	meta.EachSecret(spec.Secrets(), func(secret meta.Secret) { *secret.Value = cmp.Or(values[secret.Path], *secret.Value) })
}

// public encodes a spec that nobody else holds yet without its secrets.
func public(spec meta.Spec) jsonvalue.Raw {
	defer fillSecrets(spec, secretsOf(spec))
	meta.EachSecret(spec.Secrets(), func(secret meta.Secret) { *secret.Value = "" })
	return jsonvalue.Encode(spec)
}

// keepSecrets fills the secrets that a save leaves out and does not clear from the previous version, which may be nil.
func keepSecrets(spec meta.Spec, previous *Entry, cleared []string) error {
	kept := map[string]meta.Secret{}
	if previous != nil {
		meta.EachSecret(previous.Spec.Secrets(), func(secret meta.Secret) { kept[secret.Path] = secret })
	}
	var faults fault.Fields
	for i, path := range cleared {
		if !slices.ContainsFunc(spec.Secrets(), func(s meta.Secret) bool {
			return s.Path == path && s.Optional && s.Value != nil && *s.Value == ""
		}) {
			faults.Add(fault.Index("clear_secrets", i), "%.100q is not an optional secret that this object leaves out", path)
		}
		delete(kept, path)
	}
	meta.EachSecret(spec.Secrets(), func(secret meta.Secret) {
		old, had := kept[secret.Path]
		had = had && *old.Value != ""
		switch {
		case *secret.Value != "":
		case had && old.Destination == secret.Destination:
			*secret.Value = *old.Value
		case had:
			faults.Add(secret.Path, "enter this secret again: it was given for %s, and would now go to %s", old.Destination, secret.Destination)
		case !secret.Optional:
			faults.Add(secret.Path, "is required")
		}
	})
	return faults.Err()
}

// keepPublicKey gives an app that names none the key that it had, or a new one.
func keepPublicKey(spec meta.Spec, previous *Entry) {
	app, ok := spec.(*App)
	switch {
	case !ok || app.PublicKey != "":
	case previous != nil:
		app.PublicKey = previous.Spec.(*App).PublicKey
	default:
		app.PublicKey = "pk_" + strings.ToLower(rand.Text())
	}
}

// markSecretInputs notes which bound inputs the tools keep secret, so that the object can be read without them.
func (s *Snapshot) markSecretInputs(spec meta.Spec) (changed bool) {
	for _, list := range attachmentsOf(spec) {
		for i := range *list.specs {
			attachment := &(*list.specs)[i]
			bound, _ := jsonvalue.ParseObject(attachment.Inputs) // checking the attachment reports a mistake
			var marked []string
			for _, name := range keys(bound) {
				if slices.Contains(attachment.SecretInputs, name) || s.isSecretInput(attachment.Name, name, bound[name]) {
					marked = append(marked, name)
				}
			}
			changed, attachment.SecretInputs = changed || !slices.Equal(marked, attachment.SecretInputs), marked
		}
	}
	return changed
}

func (s *Snapshot) isSecretInput(toolName, name string, value jsonvalue.Value) bool {
	entry := s.Lookup(Tools, toolName)
	if entry == nil || len(claimsIn(value)) > 0 {
		return false
	}
	var input *schema.Schema
	if entry.tool != nil {
		input = entry.Tool().Input
	} else if workflow := s.sourceOf(entry.Spec.(*tool.Definition)).workflow; workflow != nil {
		input, _ = schema.ForInput(nil, workflow.Spec.(*Workflow).InputSchema)
	}
	return input != nil && len(input.Secrets(jsonvalue.Object{name: value})) > 0
}

// followSecretInputs seals what is bound to an input that has just become a secret. It refuses to
// send a bound secret to a new address, for the reason that [meta.Secret] gives.
func (d *Draft) followSecretInputs() error {
	for _, kind := range []Kind{Workflows, Agents, Apps} {
		for _, entry := range d.next.List(kind) {
			bindsToChanged := false
			for _, list := range attachmentsOf(entry.Spec) {
				for _, attachment := range *list.specs {
					after := d.next.Lookup(Tools, attachment.Name)
					if len(attachment.Inputs) == 0 || after == nil {
						continue
					}
					before := d.base.ByRef(Tools, after.Ref)
					bindsToChanged = bindsToChanged || before != after
					if before != nil && len(attachment.SecretInputs) > 0 && !d.gaveSecrets[entry.ID] && originOf(before) != originOf(after) {
						return fault.Conflict.New("the %s %q binds a secret input of %s, which would now go to %s; unbind it first, and enter it again",
							kind.Singular(), entry.Name(), attachment.Name, originOf(after))
					}
				}
			}
			if !bindsToChanged {
				continue
			}
			if spec := entry.withSecrets(); d.next.markSecretInputs(spec) {
				if err := d.follow(entry, spec); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func originOf(entry *Entry) string { return tool.Origin(entry.Spec.(*tool.Definition).Address()) }

func hasAllSecrets(spec meta.Spec) bool {
	all := true
	meta.EachSecret(spec.Secrets(), func(secret meta.Secret) { all = all && (*secret.Value != "" || secret.Optional) })
	return all
}
