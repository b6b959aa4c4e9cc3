package redact

import (
	"bytes"
	"slices"
)

// name is the end of a key in lower case without separators, so that api_key, apiKey and X-API-Key compare alike.
type name struct {
	letters [32]byte
	start   int
}

func nameOf[T string | []byte](key T) (n name) {
	n.start = len(n.letters)
	for i := len(key) - 1; i >= 0 && n.start > 0; i-- {
		if c := key[i]; alphanumeric.has(c) {
			n.start--
			n.letters[n.start] = c | 0x20 // Digits have this bit already.
		}
	}
	return n
}

func (n *name) is(words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return string(n.letters[n.start:]) == w })
}

func (n *name) endsWith(words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool {
		return len(w) <= len(n.letters) && string(n.letters[len(n.letters)-len(w):]) == w
	})
}

func (n *name) contains(w string) bool { return bytes.Contains(n.letters[n.start:], []byte(w)) }

// NamesCredential reports whether a key plainly holds a credential. A page token or a sort key does not.
func NamesCredential[T string | []byte](key T) bool {
	n := nameOf(key)
	return n.is("token", "pwd", "cookie", "setcookie", "jwt", "cvv", "cvc") || n.endsWith(
		"password", "passwd", "passphrase", "secret", "authorization", "credential", "credentials",
		"apikey", "secretkey", "privatekey", "accesskey", "signingkey", "encryptionkey", "connectionstring",
		"accesstoken", "refreshtoken", "authtoken", "apitoken", "bearertoken", "sessiontoken", "securitytoken",
		"secrettoken", "privatetoken", "tooltoken", "bottoken", "identitytoken") || n.is("idtoken")
}

// NamesConnection reports whether a key identifies a stored connection to another service.
func NamesConnection(key string) bool {
	n := nameOf(key)
	return n.endsWith("connectionid", "connectedaccountid", "credentialid")
}

// namesID reports whether a key is id, order_id or orderId, but not paid.
func namesID(key []byte) bool {
	last := len(key) - 2
	if last < 0 || !bytes.EqualFold(key[last:], []byte("id")) {
		return false
	}
	return key[last] == 'I' || !letter.has(at(key, last-1))
}
