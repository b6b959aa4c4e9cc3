package output

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Read returns characters from up to to, out of total, of a result or of the JSON text at a pointer in it.
// An end of 0 means as far as limit allows. The next page starts at to.
func Read(result tool.Result, pointer string, start, end, limit int) (part string, from, to, total int, err error) {
	text := result.Content
	if pointer != "" {
		if text, err = follow(result, jsontext.Pointer(pointer)); err != nil {
			return "", 0, 0, 0, err
		}
	}
	total = utf8.RuneCount(text)
	switch {
	case start < 0 || end < 0:
		return "", 0, 0, total, errors.New("start and end must not be negative")
	case start > total:
		return "", 0, 0, total, fmt.Errorf("start is past the end: there are %d characters", total)
	case end != 0 && end < start:
		return "", 0, 0, total, errors.New("end must not be before start: it is a position, not a length")
	}
	length := min(total-start, max(limit, 0))
	if end != 0 {
		length = min(length, end-start)
	}
	text = text[offset(text, start):]
	return string(text[:offset(text, length)]), start, start + length, total, nil
}

// Limits of what an error repeats.
const (
	keysListed = 20
	keyLength  = 60
)

func follow(result tool.Result, pointer jsontext.Pointer) ([]byte, error) {
	if !result.JSON {
		return nil, errors.New("this result is text, not JSON; leave out pointer and use start and end")
	}
	if !pointer.IsValid() || len(pointer) > maxLength {
		return nil, errors.New("pointer must be a JSON Pointer, such as /items/0/name; write ~1 for a / in a key, and ~0 for a ~")
	}
	decoder := newDecoder(result.Content)
	var reached jsontext.Pointer
	for token := range pointer.Tokens() {
		opening, err := decoder.ReadToken()
		switch {
		case err != nil:
		case opening.Kind() == '{':
			err = seekKey(decoder, token)
		case opening.Kind() == '[':
			err = seekItem(decoder, token)
		default:
			err = errors.New("is a single value, with nothing inside")
		}
		if err != nil && reached == "" {
			return nil, fmt.Errorf("the result %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("%s %w", reached, err)
		}
		reached = reached.AppendToken(token)
	}
	return decoder.ReadValue()
}

func seekKey(decoder *jsontext.Decoder, wanted string) error {
	var keys []string
	for more(decoder) {
		quoted, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		key := unquote(quoted)
		if string(key) == wanted {
			return nil
		}
		if len(keys) < keysListed {
			keys = append(keys, string(key[:offset(key, keyLength)]))
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	if len(keys) == 0 {
		return errors.New("is an empty object")
	}
	return fmt.Errorf("has no key %.*q (its keys start with %s)%s", keyLength, wanted, strings.Join(keys, ", "), fault.Suggest(wanted, keys))
}

func seekItem(decoder *jsontext.Decoder, token string) error {
	wanted, err := strconv.Atoi(token)
	if err != nil {
		wanted = -1
	}
	count := 0
	for ; more(decoder); count++ {
		if count == wanted {
			return nil
		}
		if err := decoder.SkipValue(); err != nil {
			return err
		}
	}
	if count == 0 {
		return errors.New("is an empty array")
	}
	return fmt.Errorf("is an array; use an index from 0 to %d", count-1)
}
