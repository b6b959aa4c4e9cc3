package seal_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/util/seal"
)

func box(t *testing.T, key string) *seal.Box {
	t.Helper()
	b, err := seal.NewBox(strings.Repeat(key, seal.MinKeyLength))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAValueOpensOnlyWholeForItsRowAndKey(t *testing.T) {
	b, value := box(t, "a"), []byte("the token")
	sealed := b.Seal("row", value)
	if opened, err := box(t, "a").Open("row", sealed); err != nil || !bytes.Equal(opened, value) {
		t.Fatalf("%q, %v", opened, err)
	}
	if bytes.Contains(sealed, value) || bytes.Equal(sealed, b.Seal("row", value)) {
		t.Error("the sealed form gives the value away")
	}
	refused := func(what string, b *seal.Box, row string, sealed []byte) {
		if _, err := b.Open(row, sealed); !errors.Is(err, seal.ErrWrongKey) {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused("another row", b, "other", sealed)
	refused("another key", box(t, "b"), "row", sealed)
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		refused("a changed bit", b, "row", changed)
		refused("a part", b, "row", sealed[:i])
	}
	if _, err := seal.NewBox("short"); err == nil {
		t.Error("a short key was taken")
	}
}
