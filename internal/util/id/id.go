// Package id makes identifiers that sort by time and cannot be guessed.
package id

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"
)

// Digits come before letters in bytes and in every database collation.
var encoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// New returns an identifier such as call_32y8….
func New(prefix string) string { return at(prefix, uint64(time.Now().UnixNano())) }

// Next returns an identifier that sorts just after another, whatever the clock says.
func Next(previous string) string {
	prefix, encoded, _ := strings.Cut(previous, "_")
	raw, _ := encoding.DecodeString(encoded)
	return at(prefix, binary.BigEndian.Uint64(raw)+1)
}

func at(prefix string, nanoseconds uint64) string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], nanoseconds)
	_, _ = rand.Read(raw[8:])
	return prefix + "_" + encoding.EncodeToString(raw[:])
}

// Floor sorts before every identifier made at or after t, and after all earlier ones.
func Floor(prefix string, t time.Time) string {
	var raw [16]byte
	seconds := min(max(t.Unix(), 0), 1<<33) // UnixNano is undefined beyond the year 2262
	binary.BigEndian.PutUint64(raw[:], uint64(time.Unix(seconds, int64(t.Nanosecond())).UnixNano()))
	return prefix + "_" + encoding.EncodeToString(raw[:])
}
