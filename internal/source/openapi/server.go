package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
)

var (
	braced      = regexp.MustCompile(`\{[^{}]*\}`)
	bareHost    = regexp.MustCompile(`^([\w-]+(\.[\w-]+)+|localhost)(:\d+)?(/|$)`)
	errNoServer = errors.New("the spec names no server")
)

// chooseBase fails only for a base URL that the user gave.
func (s *spec) chooseBase() (err error) {
	if given := strings.TrimSpace(s.options.BaseURL); given != "" {
		s.baseURL, err = checkBase(given)
		return err
	}
	if s.swagger {
		s.baseURL, s.noBase = s.absolute(s.swaggerServer())
		return nil
	}
	servers := s.root.get("servers")
	if servers.size() == 0 && !slices.ContainsFunc(s.all, func(op *operation) bool { return op.servers() == nil }) {
		servers = s.all[0].servers()
	}
	s.baseURL, s.noBase = s.firstServer(servers)
	return nil
}

func (op *operation) servers() *node {
	for _, owner := range []*node{op.node, op.item} {
		if servers := owner.get("servers"); servers.size() > 0 {
			return servers
		}
	}
	return nil
}

func (s *spec) baseOf(op *operation) (string, error) {
	if s.options.BaseURL != "" || op.servers() == nil {
		return s.baseURL, nil
	}
	if base, err := s.firstServer(op.servers()); err == nil {
		return base, nil
	}
	// Without the spec's own URL, a relative server is taken to be on the main one's host.
	if relative := fillVariables(op.servers().at("0")); strings.HasPrefix(relative, "/") {
		return checkBase(resolveURL(s.baseURL, relative))
	}
	return "", fmt.Errorf("%s: none of its servers has a usable URL; set the base URL", op.place())
}

func (s *spec) swaggerServer() string {
	host, path := strings.TrimSuffix(s.root.str("host"), "/"), "/"+strings.TrimLeft(s.root.str("basePath"), "/")
	schemes := s.root.get("schemes").strings()
	switch {
	case host == "":
		return path
	case IsURL(host):
		return host + path
	case slices.Contains(schemes, "https"):
		return "https://" + host + path
	case slices.Contains(schemes, "http"):
		return "http://" + host + path
	}
	return "//" + host + path
}

// firstServer takes the first usable server, over HTTPS if the spec also lists it so.
func (s *spec) firstServer(servers *node) (string, error) {
	if servers.size() == 0 || !servers.is(list) {
		return s.absolute("/")
	}
	var usable []string
	var failure error
	for _, server := range servers.items() {
		if base, err := s.absolute(fillVariables(server)); err == nil {
			usable = append(usable, base)
		} else {
			failure = cmp.Or(failure, err)
		}
	}
	if len(usable) == 0 {
		return "", failure
	}
	if secure := strings.Replace(usable[0], "http://", "https://", 1); slices.Contains(usable, secure) {
		return secure, nil
	}
	return usable[0], nil
}

func fillVariables(server *node) string {
	return braced.ReplaceAllStringFunc(clip(cmp.Or(server.str("url"), server.String()), maxPath), func(match string) string {
		variable := server.get("variables").get(match[1 : len(match)-1])
		if value := cmp.Or(variable.get("default"), variable.get("enum").at("0")); value.isScalar() {
			return clip(value.text, 300)
		}
		return match
	})
}

func (s *spec) absolute(server string) (string, error) {
	if variable := braced.FindString(server); variable != "" {
		return "", fmt.Errorf("the server %.200q has no value for %.80s", server, variable)
	}
	if bareHost.MatchString(server) {
		server = "//" + server
	}
	switch {
	case IsURL(server):
	case IsURL(s.options.Source):
		server = resolveURL(s.options.Source, cmp.Or(server, "/"))
	case strings.HasPrefix(server, "//"):
		server = "https:" + server
	case server == "/" || server == "":
		return "", errNoServer
	default:
		return "", fmt.Errorf("the spec's server %.200q is not a whole http or https URL", server)
	}
	base, err := checkBase(server)
	if err != nil {
		return "", fmt.Errorf("the spec's server %w", err)
	}
	return base, nil
}

// resolveURL leaves out the base's password, and is empty if either is malformed.
func resolveURL(base, reference string) string {
	parsed, err := url.Parse(base)
	if err != nil {
		return ""
	}
	parsed.User = nil
	if parsed, err = parsed.Parse(reference); err != nil {
		return ""
	}
	return parsed.String()
}

func checkBase(address string) (string, error) {
	parsed, err := outbound.ParseURL(address)
	switch {
	case err != nil:
		return "", errors.New("must be a URL with a host that starts with http:// or https://")
	case parsed.User != nil:
		return "", outbound.ErrUserinfo
	case strings.ContainsAny(address, "?#{}"):
		return "", errors.New("cannot have a query, a fragment or a variable")
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}
