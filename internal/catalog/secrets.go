package catalog

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func secretsOf(spec meta.Spec) map[string]string {
	values := map[string]string{}
	for _, secret := range spec.Secrets() {
		if *secret.Value != "" {
			values[secret.Path] = *secret.Value
		}
	}
	return values
}

func setSecrets(spec meta.Spec, values map[string]string) {
	for _, secret := range spec.Secrets() {
		*secret.Value = values[secret.Path]
	}
}

// public encodes a spec that nobody else holds yet without its secrets.
func public(spec meta.Spec) jsonvalue.Raw {
	defer setSecrets(spec, secretsOf(spec))
	setSecrets(spec, nil)
	return jsonvalue.Encode(spec)
}

// keepSecrets fills the secrets that a save leaves out and does not clear from the previous version, which may be nil.
func keepSecrets(spec meta.Spec, previous *Entry, cleared []string) error {
	kept := map[string]meta.Secret{}
	if previous != nil {
		for _, secret := range previous.Spec.Secrets() {
			kept[secret.Path] = secret
		}
	}
	var faults fault.Fields
	for i, path := range cleared {
		if !slices.ContainsFunc(spec.Secrets(), func(s meta.Secret) bool { return s.Path == path && s.Optional && *s.Value == "" }) {
			faults.Add(fault.Index("clear_secrets", i), "%.100q is not an optional secret that this object leaves out", path)
		}
		delete(kept, path)
	}
	for _, secret := range spec.Secrets() {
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
	}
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
