package tool

import (
	"cmp"
	"crypto/tls"
	"encoding/pem"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// SecondCredential is sent beside an auth's own, as when an API wants both an app's key and a user's token.
type SecondCredential struct {
	In    string `json:"in,omitzero" enum:"header,query" doc:"header unless set."`
	Name  string `json:"name"`
	Value string `json:"value,omitzero" doc:"Write-only."`
	Same  bool   `json:"same,omitzero" doc:"In place of value: the auth's own secret once more."`
}

const maxSecondCredentials = 5

// HasExtras reports whether a request needs more than one header or parameter.
func (a *Auth) HasExtras() bool { return a.Type == AuthAWS || a.Certificate != "" || len(a.Also) > 0 }

// WithExtras gives a credential whatever else the auth sends.
func (a *Auth) WithExtras(c Credential) Credential {
	if a.HasExtras() {
		c.Extras = new(*a)
	}
	return c
}

// All lists each header and parameter that the credential adds.
func (c Credential) All() (all []Credential) {
	if c.Name != "" {
		all = append(all, c)
	}
	if c.Extras != nil {
		for _, second := range c.Extras.Also {
			if second.Same {
				second.Value = c.Secret
			}
			all = append(all, Credential{InQuery: second.In == "query", Name: second.Name, Secret: second.Value})
		}
	}
	return all
}

func (a *Auth) extraSecrets(destination string) (secrets []meta.Secret) {
	if a.Type == AuthAWS {
		secrets = append(secrets, meta.Secret{Path: "auth.session_token", Value: &a.SessionToken, Destination: destination, Optional: true})
	}
	if a.Certificate != "" && a.Type != AuthCertificate {
		secrets = append(secrets, meta.Secret{Path: "auth.certificate_key", Value: &a.CertificateKey, Destination: destination})
	}
	for i := range a.Also {
		if second := &a.Also[i]; !second.Same {
			secrets = append(secrets, meta.Secret{Path: "auth.also[" + second.Name + "].value", Value: &second.Value, Destination: destination})
		}
	}
	return secrets
}

// ownTokenParameters are those that the grant itself sets.
var ownTokenParameters = []string{"grant_type", "client_id", "client_secret", "code", "code_verifier", "refresh_token", "redirect_uri"}

func (a *Auth) checkExtras() error {
	var faults fault.Fields
	if a.HasExtras() && (!a.IsSet() || a.Type == AuthConnection) {
		return fault.At("type", "cannot be %s beside also or a certificate; with a connection, they belong in its auth", cmp.Or(a.Type, AuthNone))
	}
	for field, value := range map[string]string{"access_key_id": a.AccessKeyID, "region": a.Region, "service": a.Service} {
		if a.Type == AuthAWS && value == "" {
			faults.Add(field, "is required")
		}
	}
	for name, value := range a.TokenParameters {
		if a.Type != AuthOAuth2 || slices.Contains(ownTokenParameters, name) || meta.IsCredential(name, value) {
			faults.Add("token_parameters."+name, "needs the type oauth2, and can be neither a credential nor a field of the grant itself")
		}
	}
	faults.Nest("", a.checkKeys())
	if len(a.Also) > maxSecondCredentials {
		return fault.At("also", "has more than the limit of %d entries", maxSecondCredentials)
	}
	for i, second := range a.Also {
		path := fault.Index("also", i)
		switch faults.Nest(path+".in", fault.OneOf(second.In, "header", "query")); {
		case second.Name == "" || second.In != "query" && !httpguts.ValidHeaderFieldName(second.Name):
			faults.Add(path+".name", "must be the name of a header, or with in: query of a parameter")
		case slices.ContainsFunc(a.Also[:i], func(other SecondCredential) bool { return other.Name == second.Name }):
			faults.Add(path+".name", "%q is listed twice", second.Name)
		case second.Same && (second.Value != "" || a.Type == AuthAWS || a.Type == AuthCertificate):
			faults.Add(path+".same", "stands in place of a value, and only for a secret that is itself sent")
		case strings.ContainsFunc(second.Value, unicode.IsControl):
			faults.Add(path+".value", "contains a line break or another control character")
		}
	}
	return faults.Err()
}

// asPEM takes the text as a JSON file or a variable on one line holds it.
var asPEM = strings.NewReplacer(`\n`, "\n", "\r\n", "\n")

func (a *Auth) checkKeys() error {
	a.PrivateKey, a.Certificate, a.CertificateKey = asPEM.Replace(a.PrivateKey), asPEM.Replace(a.Certificate), asPEM.Replace(a.CertificateKey)
	switch block, _ := pem.Decode([]byte(a.PrivateKey)); {
	case a.PrivateKey != "" && a.Type != AuthJWTBearer:
		return fault.At("private_key", "is not used by auth type %q", a.Type)
	case a.PrivateKey != "" && block == nil:
		return fault.At("private_key", "must be PEM, from -----BEGIN on; in a Google key file it is the member private_key")
	case a.Certificate == "" && (a.Type == AuthCertificate || a.CertificateKey != ""):
		return fault.At("certificate", "is required")
	case strings.Contains(a.Certificate, "PRIVATE KEY"):
		return fault.At("certificate", "holds a private key, which would be shown; put that part in certificate_key")
	case a.CertificateKey == "":
		return nil
	}
	if _, err := tls.X509KeyPair([]byte(a.Certificate), []byte(a.CertificateKey)); err != nil {
		return fault.At("certificate", "and its key cannot be used: %v", err)
	}
	return nil
}
