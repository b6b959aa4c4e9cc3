// Package seal encrypts what must not be readable in the database.
package seal

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// MinKeyLength is the shortest master key or admin key accepted.
const MinKeyLength = 32

const keyIDLength = 4

// ErrWrongKey means that a value was sealed with another master key, or for another row.
var ErrWrongKey = errors.New("the value was encrypted with another master key")

// Box seals values as key id, nonce and XChaCha20-Poly1305 ciphertext.
type Box struct {
	keyID []byte
	aead  cipher.AEAD
}

// NewBox derives a box from the master key.
func NewBox(masterKey string) (*Box, error) {
	if len(masterKey) < MinKeyLength {
		return nil, fmt.Errorf("the master key must have at least %d characters", MinKeyLength)
	}
	derived, err := hkdf.Key(sha256.New, []byte(masterKey), nil, "toolcrib secrets", keyIDLength+chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(derived[keyIDLength:])
	return &Box{keyID: derived[:keyIDLength], aead: aead}, err
}

// Seal encrypts a value for one row, so that it cannot be moved to another.
func (b *Box) Seal(row string, value []byte) []byte {
	sealed := make([]byte, keyIDLength+b.aead.NonceSize(), keyIDLength+b.aead.NonceSize()+len(value)+b.aead.Overhead())
	copy(sealed, b.keyID)
	_, _ = rand.Read(sealed[keyIDLength:])
	return b.aead.Seal(sealed, sealed[keyIDLength:], value, []byte(row))
}

// Open decrypts what Seal made for the same row.
func (b *Box) Open(row string, sealed []byte) ([]byte, error) {
	rest, ok := bytes.CutPrefix(sealed, b.keyID)
	if !ok || len(rest) < b.aead.NonceSize() {
		return nil, ErrWrongKey
	}
	value, err := b.aead.Open(nil, rest[:b.aead.NonceSize()], rest[b.aead.NonceSize():], []byte(row))
	if err != nil {
		return nil, ErrWrongKey
	}
	return value, nil
}

// Load opens a value that was sealed as JSON.
func Load[T any](b *Box, row string, sealed []byte, into *T) error {
	opened, err := b.Open(row, sealed)
	if err != nil {
		return err
	}
	return jsonvalue.Load(opened, into)
}

// NewToken returns a credential of 256 random bits that starts with prefix.
func NewToken(prefix string) string { return prefix + rand.Text() + rand.Text() }
