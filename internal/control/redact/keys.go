package redact

import (
	"bytes"
)

// namesID reports whether a key is id, order_id or orderId, but not paid.
func namesID(key []byte) bool {
	last := len(key) - 2
	if last < 0 || !bytes.EqualFold(key[last:], []byte("id")) {
		return false
	}
	return key[last] == 'I' || !letter.has(at(key, last-1))
}
