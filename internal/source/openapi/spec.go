package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const (
	maxOperations = 50_000
	maxParameters = 1000
	maxPath       = 4000
	maxTags       = 50
)

// spec is a parsed document with what is known of it as a whole.
type spec struct {
	*resolver
	root        *node
	options     Options
	swagger     bool
	title, name string
	// baseURL is empty when there is none, and noBase then says why.
	baseURL     string
	noBase      error
	all, chosen []*operation
	security    security
	shapes      map[*node]*shape
	patterns    map[string]bool
	// merged counts the entries of all shapes.
	merged int
}

type operation struct {
	Operation
	// item is the path's node, which holds what its operations share.
	node, item *node
}

func load(ctx context.Context, data []byte, o Options) (*spec, error) {
	s := &spec{resolver: newResolver(ctx, o), options: o, shapes: map[*node]*shape{}, patterns: map[string]bool{}}
	main, err := s.parse(o.Source, data)
	if err != nil {
		return nil, fault.Under("spec", err)
	}
	s.root, s.files[o.Source] = main.root, fetched{file: main}
	if err := cmp.Or(s.readVersion(), s.list()); err != nil {
		return nil, fault.Under("spec", err)
	}
	s.title = clip(oneLine(s.root.get("info").str("title")), 200)
	s.name = cmp.Or(o.Name, nameOfTitle(s.title))
	if err := meta.CheckName(s.name); err != nil {
		return nil, fault.Under("name", err)
	}
	if err := s.chooseBase(); err != nil {
		return nil, fault.Under("base_url", err)
	}
	nameOperations(s.all)
	s.choose()
	s.readSecurity()
	return s, nil
}

func (s *spec) readVersion() error {
	version := strings.TrimSpace(cmp.Or(s.root.str("openapi"), s.root.str("swagger"), s.root.str("swaggerVersion")))
	major, _, _ := strings.Cut(version, ".")
	switch s.swagger = major == "2"; {
	case version == "":
		return errors.New(`is not an OpenAPI document: it has no "openapi" or "swagger" version at the top`)
	case major != "2" && major != "3":
		return fmt.Errorf("is version %.20q; Swagger 2.0 and OpenAPI 3 are read", version)
	}
	return nil
}

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY"}

// list finds every operation. A path that cannot be read is listed too, so that it is reported.
func (s *spec) list() error {
	paths, err := s.resolve(s.root.get("paths"))
	if err != nil {
		return fmt.Errorf("/paths: %w", err)
	}
	if paths != nil && !paths.is(mapping) {
		return errors.New("/paths: must be an object with an entry for each path")
	}
	seen := map[string]bool{}
	add := func(method, path string, n, item *node) *operation {
		op := &operation{Operation{Key: method + " " + path, Method: method, Path: path}, n, item}
		if !seen[op.Key] {
			seen[op.Key], s.all = true, append(s.all, op)
		}
		return op
	}
	for _, group := range []*node{paths, s.root.get("x-ms-paths")} {
		for path, written := range group.members() {
			if strings.HasPrefix(path, "x-") {
				continue
			}
			if len(path) > maxPath {
				return fmt.Errorf("the path %.80q is longer than the limit of %d bytes", path, maxPath)
			}
			item, err := s.resolve(written)
			if err == nil && !item.is(mapping) && !item.is(null) {
				err = errors.New("must be an object with an entry for each method")
			}
			if err != nil {
				add("*", path, nil, nil).skip(fmt.Errorf("%s: %w", pointer("paths", path), err))
			}
			if item != written && item.is(mapping) && written.size() > 1 {
				item = overlay(written, item)
			}
			for key, n := range item.members() {
				if method := strings.ToUpper(key); slices.Contains(methods, method) {
					s.describe(add(method, path, n, item))
				}
			}
			if len(s.all) > maxOperations {
				return fmt.Errorf("has more than the limit of %d operations", maxOperations)
			}
		}
	}
	if len(s.all) == 0 {
		return errors.New("/paths: there is no operation to import")
	}
	return nil
}

// overlay adds to a referring path item the methods and shared parts of its target.
func overlay(written, target *node) *node {
	merged := mappingOf()
	for _, key := range slices.Concat([]string{"summary", "description", "servers", "parameters"}, methods) {
		key = strings.ToLower(key)
		if value := cmp.Or(written.get(key), target.get(key)); value != nil {
			merged.set(key, value)
		}
	}
	return merged
}

// The extensions with which a spec that was made from another format says what an operation lost.
const (
	Skipped = "x-toolcrib-skipped"
	Warning = "x-toolcrib-warning"
)

func (s *spec) describe(op *operation) {
	var err error
	switch op.node, err = s.resolve(op.node); {
	case err != nil:
		op.skip(fmt.Errorf("%s: %w", op.place(), err))
	case !op.node.is(mapping):
		op.skip(fmt.Errorf("%s: must be an object", op.place()))
	case slices.Index(methods, op.Method) > slices.Index(methods, "OPTIONS"):
		op.skip(fmt.Errorf("tools cannot use the method %s", op.Method))
	case op.node.str(Skipped) != "":
		op.skip(errors.New(op.node.str(Skipped)))
	case op.node.str(Warning) != "":
		op.warn("%.300s", op.node.str(Warning))
	}
	if tags := op.node.get("tags"); tags.size() <= maxTags {
		for _, tag := range tags.strings() {
			op.Tags = append(op.Tags, clip(tag, 200))
		}
	}
	op.Summary = oneLine(clip(cmp.Or(op.node.str("summary"), op.item.str("summary"), op.node.str("description")), 200))
}

func (op *operation) place() string { return pointer("paths", op.Path, strings.ToLower(op.Method)) }

func pointer(tokens ...string) string {
	var p jsontext.Pointer
	for _, token := range tokens {
		p = p.AppendToken(token)
	}
	return string(p)
}

func (s *spec) choose() {
	takes := s.options.Filter()
	for _, op := range s.all {
		if takes(&op.Operation) {
			s.chosen = append(s.chosen, op)
		}
	}
}

// Filter returns the test of whether an operation is to be taken.
func (o Options) Filter() func(*Operation) bool {
	keys := map[string]bool{}
	for _, key := range o.Keys {
		keys[key] = true
	}
	passes := func(filter []string, test func(string) bool) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, test)
	}
	return func(op *Operation) bool {
		hasTag := func(tag string) bool {
			return slices.ContainsFunc(op.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
		}
		return (len(keys) == 0 || keys[op.Key]) && passes(o.Tags, hasTag) &&
			passes(o.Methods, func(method string) bool { return strings.EqualFold(method, op.Method) }) &&
			passes(o.Paths, func(prefix string) bool { return strings.HasPrefix(op.Path, prefix) })
	}
}

// parameter is a declared parameter, with its references followed.
type parameter struct {
	*node
	name, in string
}

// parameters lists an operation's own and its path's, which its own replace.
func (s *spec) parameters(op *operation) ([]parameter, error) {
	var all []parameter
	positions := map[string]int{}
	for _, owner := range []*node{op.item, op.node} {
		place := func(rest string) string {
			if owner == op.item {
				return pointer("paths", op.Path, "parameters") + rest
			}
			return op.place() + "/parameters" + rest
		}
		declared, err := s.resolve(owner.get("parameters"))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", place(""), err)
		case declared.size() > maxParameters:
			return nil, fmt.Errorf("%s: has more than the limit of %d entries", place(""), maxParameters)
		case declared.is(mapping) && declared.size() > 0:
			return nil, fmt.Errorf("%s: must be a list", place(""))
		}
		for i, written := range declared.items() {
			n, err := s.resolve(written)
			p := parameter{n, n.str("name"), strings.ToLower(strings.TrimSpace(n.str("in")))}
			if err == nil && (n.get("name") == nil && p.in != "body" || !slices.Contains(locations, p.in)) {
				err = errors.New(`needs a "name", and an "in" of path, query, header or cookie`)
			}
			if len(p.name) > maxPath {
				err = fmt.Errorf("its name is longer than the limit of %d bytes", maxPath)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place(fmt.Sprint("/", i)), err)
			}
			identity := p.in + " " + p.name
			if p.in == "header" {
				identity = strings.ToLower(identity)
			}
			if at, repeated := positions[identity]; repeated {
				all[at] = p
			} else {
				positions[identity], all = len(all), append(all, p)
			}
		}
	}
	return all, nil
}

var locations = []string{"path", "query", "header", "cookie", "body", "formdata"}
