package openapi

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxFiles = 2000
	maxHops  = 100
)

// resolver follows references, and fetches each other file when it is first needed.
type resolver struct {
	parser
	fetch func(address string) ([]byte, error)
	files map[string]fetched
}

type fetched struct {
	file *file
	err  error
}

func newResolver(ctx context.Context, o Options) *resolver {
	return &resolver{files: map[string]fetched{}, fetch: func(address string) ([]byte, error) {
		if o.Fetch == nil {
			return nil, errors.New("other files are not read here; bundle the spec into one file")
		}
		return o.Fetch(ctx, address)
	}}
}

// resolve follows a chain of references to its end.
func (r *resolver) resolve(n *node) (_ *node, err error) {
	for hops := 0; err == nil && n.get("$ref").is(text); hops++ {
		if hops == maxHops {
			return nil, fmt.Errorf("the reference %.200q leads back to itself", n.str("$ref"))
		}
		n, err = r.target(n.get("$ref"))
	}
	return n, err
}

// target is what the value of a $ref points at.
func (r *resolver) target(reference *node) (*node, error) {
	address, fragment, _ := strings.Cut(reference.text, "#")
	in := reference.file
	if address != "" {
		var err error
		if in, err = r.open(in.address, address); err != nil {
			return nil, fmt.Errorf("the reference %.200q cannot be read: %w", reference.text, err)
		}
	}
	found := in.root.at(fragment)
	if decoded, err := url.PathUnescape(fragment); found == nil && err == nil {
		found = in.root.at(decoded)
	}
	if found == nil {
		return nil, fmt.Errorf("the reference %.200q points at nothing", reference.text)
	}
	return found, nil
}

// at follows a JSON pointer.
func (n *node) at(pointer string) *node {
	if pointer != "" && pointer[0] != '/' {
		pointer = "/" + pointer
	}
	for token := range jsontext.Pointer(pointer).Tokens() {
		if !n.is(list) {
			n = n.get(token)
		} else if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < n.size() {
			n = n.children[i].node
		} else {
			return nil
		}
	}
	return n
}

func (r *resolver) open(from, reference string) (*file, error) {
	address, err := locate(from, reference)
	if err != nil {
		return nil, err
	}
	known, ok := r.files[address]
	switch {
	case ok:
		return known.file, known.err
	case len(r.files) >= maxFiles:
		return nil, fmt.Errorf("the spec refers to more than the limit of %d files", maxFiles)
	case r.bytes > MaxBytes:
		return nil, fmt.Errorf("the spec with its files %w", errTooLarge)
	}
	data, err := r.fetch(address)
	if known.err = err; err == nil {
		known.file, known.err = r.parse(address, data)
	}
	r.files[address] = known
	return known.file, known.err
}

// IsURL reports whether an address is on the web. Any other is a file's path.
func IsURL(address string) bool {
	scheme, _, found := strings.Cut(address, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// locate gives a reference its full address. It is a path only if the referring file's is.
func locate(from, reference string) (string, error) {
	parsed, err := url.Parse(reference)
	switch {
	case err != nil:
		return "", errors.New("it is not a URL or a path")
	case IsURL(reference):
		return reference, nil
	case parsed.Scheme != "":
		return "", errors.New("only http, https and relative references are followed")
	case IsURL(from):
		base, err := url.Parse(from)
		if err != nil {
			return "", errors.New("the spec's own URL is malformed")
		}
		return base.ResolveReference(parsed).String(), nil
	case from == "":
		return "", errors.New("the spec has no address for it to be relative to; import from a URL, or bundle the spec into one file")
	case parsed.Host != "" || strings.HasPrefix(parsed.Path, "/"):
		return "", errors.New("a path must be relative to the spec")
	}
	return filepath.Join(filepath.Dir(from), filepath.FromSlash(parsed.Path)), nil
}
