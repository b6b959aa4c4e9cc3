// Package keyname tells from a key's name, however it is spelt, what its value is.
package keyname

import (
	"bytes"
	"slices"
	"strings"
)

// Name is the end of a key in lower case without separators, so that api_key, apiKey and X-API-Key compare alike.
type Name struct {
	letters [32]byte
	start   int
}

// Of returns a key's name.
func Of[T string | []byte](key T) (n Name) {
	n.start = len(n.letters)
	for i := len(key) - 1; i >= 0 && n.start > 0; i-- {
		if c := key[i]; '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			n.start--
			n.letters[n.start] = c | 0x20 // Digits have this bit already.
		}
	}
	return n
}

// Is reports whether the name is one of the words.
func (n *Name) Is(words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return string(n.letters[n.start:]) == w })
}

// EndsWith reports whether the name ends with one of the words.
func (n *Name) EndsWith(words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool {
		return len(w) <= len(n.letters) && string(n.letters[len(n.letters)-len(w):]) == w
	})
}

// Contains reports whether a word is part of the name.
func (n *Name) Contains(w string) bool { return bytes.Contains(n.letters[n.start:], []byte(w)) }

// IsCredential reports whether a key plainly holds a credential. A page token or a sort key does not.
func IsCredential[T string | []byte](key T) bool {
	n := Of(key)
	return n.Is("token", "pwd", "cookie", "setcookie", "jwt", "cvv", "cvc") || n.EndsWith(
		"password", "passwd", "passphrase", "secret", "authorization", "credential", "credentials",
		"apikey", "secretkey", "privatekey", "accesskey", "signingkey", "encryptionkey", "connectionstring",
		"accesstoken", "refreshtoken", "authtoken", "apitoken", "bearertoken", "sessiontoken", "securitytoken",
		"secrettoken", "privatetoken", "tooltoken", "bottoken", "identitytoken") || n.Is("idtoken")
}

// IsConnection reports whether a key identifies a stored connection to another service.
func IsConnection(key string) bool {
	n := Of(key)
	return n.EndsWith("connectionid", "connectedaccountid", "credentialid")
}

// HoldsCredential judges a fixed value that a builder wrote under a name. Names such as key and token
// have harmless uses, so there the value must look random too.
func HoldsCredential(key, value string) bool {
	n := Of(key)
	return IsCredential(key) ||
		LooksRandom(value) && n.EndsWith("key", "token", "auth", "sig", "signature",
			"session", "sessionid", "sessid", "sid", "code", "appid", "pass")
}

// LooksRandom reports whether text ends in a word that a person would not have chosen.
func LooksRandom(text string) bool {
	word := text[strings.LastIndexByte(text, ' ')+1:]
	return len(word) >= 20 || len(word) >= 12 && strings.ContainsAny(word, "0123456789")
}
