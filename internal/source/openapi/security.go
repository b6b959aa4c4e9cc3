package openapi

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// security is how a spec's operations prove who calls them.
type security struct {
	schemes map[string]*scheme
	// carriers holds the header, query parameter or cookie of every scheme.
	carriers map[carrier]bool
	chosen   *scheme
	// also are the credentials that operations need together with the chosen one.
	also []tool.SecondCredential
	// implied is true when the spec declares schemes and no operation asks for one.
	implied bool
}

type scheme struct {
	auth tool.Auth
	// carrier is equal for schemes that one credential satisfies, such as bearer and OAuth2.
	carrier carrier
}

type carrier struct{ in, name, prefix string }

func carrierOf(in, name string) carrier { return carrier{in: in, name: strings.ToLower(name)} }

var (
	authorization = carrierOf("header", "Authorization")
	bearer        = carrier{"header", "authorization", "Bearer"}
	basic         = carrier{"header", "authorization", "Basic"}
)

func keyScheme(in, name string) *scheme {
	auth := tool.Auth{Type: tool.AuthAPIKey, In: in, Name: name}
	if in == "cookie" {
		auth = tool.Auth{Type: tool.AuthHeader, Name: "Cookie"}
	}
	if name == "" || auth.Check() != nil {
		return nil
	}
	return &scheme{auth, carrierOf(in, name)}
}

// readScheme returns nil for a scheme that tools cannot use, such as digest or mutual TLS.
func (s *spec) readScheme(n *node) *scheme {
	token := &scheme{tool.Auth{Type: tool.AuthBearer}, bearer}
	switch kind := strings.ToLower(n.str("type")); {
	case kind == "apikey":
		return keyScheme(strings.ToLower(n.str("in")), n.str("name"))
	case kind == "basic", kind == "http" && n.get("scheme").spells("basic"):
		return &scheme{tool.Auth{Type: tool.AuthBasic}, basic}
	case kind == "openidconnect", kind == "http" && n.get("scheme").spells("bearer"):
		return token
	case kind != "oauth2":
		return nil
	}
	code, client := n.get("flows").get("authorizationCode"), n.get("flows").get("clientCredentials")
	switch n.str("flow") {
	case "accessCode":
		code = n
	case "application":
		client = n
	}
	address := func(flow *node, key string) string {
		if written := flow.str(key); written != "" && IsURL(resolveURL(s.baseURL+"/", written)) {
			return resolveURL(s.baseURL+"/", written)
		}
		return ""
	}
	if address(code, "tokenUrl") != "" && address(code, "authorizationUrl") != "" {
		token.auth = tool.Auth{Type: tool.AuthOAuth2, TokenURL: address(code, "tokenUrl"), AuthorizeURL: address(code, "authorizationUrl")}
	} else if address(client, "tokenUrl") != "" {
		token.auth = tool.Auth{Type: tool.AuthOAuth2, TokenURL: address(client, "tokenUrl")}
	}
	return token
}

// rank breaks ties: the lower, the better a scheme suits a connection.
func (c *scheme) rank() int {
	return slices.Index([]bool{
		c.auth.Type == tool.AuthBearer, c.carrier == authorization, c.auth.In == "header",
		c.auth.Type == tool.AuthBasic, c.auth.Type != tool.AuthOAuth2, true,
	}, true)
}

// readSecurity counts over all operations, so that no filter changes the choice.
func (s *spec) readSecurity() {
	c := &s.security
	c.schemes, c.carriers = map[string]*scheme{}, map[carrier]bool{}
	var candidates []*scheme
	declared, _ := s.resolve(cmp.Or(s.root.get("components").get("securitySchemes"), s.root.get("securityDefinitions")))
	for name, written := range declared.members() {
		n, _ := s.resolve(written) // The operations that need a broken scheme are warned.
		if found := s.readScheme(n); found != nil {
			c.schemes[name], c.carriers[found.carrier], candidates = found, true, append(candidates, found)
		}
	}
	uses := map[carrier]int{}
	for _, op := range s.all {
		for each := range s.accepted(op) {
			uses[each]++
		}
	}
	c.implied = len(uses) == 0
	if len(candidates) == 0 {
		candidates = s.schemesOfParameters(uses)
	}
	if len(candidates) > 0 {
		c.chosen = slices.MinFunc(candidates, func(a, b *scheme) int {
			return cmp.Or(uses[b.carrier]-uses[a.carrier], a.rank()-b.rank())
		})
		s.readCompanions(uses[c.chosen.carrier])
		if c.chosen.carrier == bearer && !c.carriers[carrierOf("header", "token")] && slices.ContainsFunc(s.all, s.requiresTokenHeader) {
			c.also = append(c.also, tool.SecondCredential{Name: "token", In: "header", Same: true})
		}
	}
}

// requiresTokenHeader finds a spec that asks for its bearer token twice. In a query it would end up in logs, so it is not sent there.
func (s *spec) requiresTokenHeader(op *operation) bool {
	return slices.Contains(s.requiredPlaces(op), carrierOf("header", "token")) && s.accepted(op)[bearer]
}

func (s *spec) requiredPlaces(op *operation) (places []carrier) {
	parameters, _ := s.parameters(op) // A fault is reported if its operation is chosen.
	for _, p := range parameters {
		if p.get("required").isTrue() {
			places = append(places, carrierOf(p.in, p.name))
		}
	}
	return places
}

// sends reports whether the connection fills a header or a parameter.
func (c *security) sends(place carrier) bool {
	return c.chosen != nil && carrierOf(c.chosen.carrier.in, c.chosen.carrier.name) == carrierOf(place.in, place.name) ||
		slices.ContainsFunc(c.also, func(second tool.SecondCredential) bool { return carrierOf(second.In, second.Name) == place })
}

// readCompanions finds the API keys without which most operations do not take the chosen scheme.
func (s *spec) readCompanions(uses int) {
	c, needed, named := &s.security, map[string]int{}, map[carrier]string{}
	for name, each := range c.schemes {
		named[each.carrier] = max(named[each.carrier], name)
	}
	for _, op := range s.all {
		var fewest []string
		alternatives, _ := s.requirements(op)
		for _, alternative := range alternatives {
			var names []string
			for name := range alternative.members() {
				names = append(names, name)
			}
			isChosen := func(name string) bool { return c.schemes[name] != nil && c.schemes[name].carrier == c.chosen.carrier }
			if slices.ContainsFunc(names, isChosen) && (fewest == nil || len(names) < len(fewest)) {
				fewest = names
			}
		}
		// Some specs list their keys as alternatives, and then require each as a parameter.
		for _, place := range s.requiredPlaces(op) {
			fewest = append(fewest, named[place])
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(fewest))) {
			needed[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if each := c.schemes[name]; each != nil && each.auth.Type == tool.AuthAPIKey &&
			!c.sends(each.carrier) && 2*needed[name] > uses && len(c.also) < 4 {
			c.also = append(c.also, tool.SecondCredential{In: each.auth.In, Name: each.auth.Name})
		}
	}
}

// schemesOfParameters serves the specs that declare their credential as an ordinary parameter.
func (s *spec) schemesOfParameters(uses map[carrier]int) (found []*scheme) {
	for _, op := range s.all {
		parameters, _ := s.parameters(op) // A fault is reported if its operation is chosen.
		for _, p := range parameters {
			if !s.isCredential(p) {
				continue
			}
			if each := keyScheme(p.in, p.name); each != nil {
				if uses[each.carrier]++; uses[each.carrier] == 1 {
					found = append(found, each)
				}
			}
		}
	}
	return found
}

const maxAlternatives = 50

// requirements are alternatives, each of which names schemes that are needed together.
func (s *spec) requirements(op *operation) (alternatives []*node, stated bool) {
	n := cmp.Or(op.node.get("security"), s.root.get("security"))
	for i := 0; n.is(list) && i < min(n.size(), maxAlternatives); i++ {
		if each := n.children[i].node; each.size() <= maxAlternatives {
			alternatives = append(alternatives, each)
		}
	}
	return alternatives, op.node.get("security").is(list)
}

func (s *spec) accepted(op *operation) map[carrier]bool {
	accepted := map[carrier]bool{}
	alternatives, _ := s.requirements(op)
	for _, alternative := range alternatives {
		for name := range alternative.members() {
			if each := s.security.schemes[name]; each != nil {
				accepted[each.carrier] = true
			}
		}
	}
	return accepted
}

// usesConnection says whether an operation takes the chosen scheme, and warns of any other that it needs.
func (s *spec) usesConnection(op *operation, declaresCredential bool) bool {
	chosen := s.security.chosen
	alternatives, stated := s.requirements(op)
	uses := chosen != nil && (declaresCredential || s.accepted(op)[chosen.carrier] || s.security.implied && !stated)
	var fewest []string
	for i, alternative := range alternatives {
		var missing []string
		for name := range alternative.members() {
			if each := s.security.schemes[name]; each == nil ||
				each.carrier != chosen.carrier && (each.carrier.prefix != "" || !s.security.sends(each.carrier)) {
				missing = append(missing, name)
			}
		}
		if i == 0 || len(missing) < len(fewest) {
			fewest = missing
		}
	}
	if len(fewest) > 0 {
		op.warn("needs the security scheme %.200s, which the connection does not provide", strings.Join(fewest, " and "))
	}
	return uses
}

// auth is the chosen scheme, with the OAuth2 scopes that the chosen operations ask for.
func (s *spec) auth() *tool.Auth {
	chosen := s.security.chosen
	if chosen == nil {
		return nil
	}
	auth := chosen.auth
	if auth.Also = slices.Clone(s.security.also); auth.Type != tool.AuthOAuth2 {
		return &auth
	}
	scopes := map[string]bool{}
	for _, op := range s.chosen {
		// Of several alternatives one is enough, and the one with the fewest new scopes asks least.
		var fewest []string
		found := false
		alternatives, _ := s.requirements(op)
		for _, alternative := range alternatives {
			for name, listed := range alternative.members() {
				if s.security.schemes[name] != chosen {
					continue
				}
				if fresh := slices.DeleteFunc(listed.strings(), func(scope string) bool { return scopes[scope] }); !found || len(fresh) < len(fewest) {
					fewest, found = fresh, true
				}
			}
		}
		for _, scope := range fewest {
			scopes[scope] = true
		}
	}
	auth.Scopes = slices.Sorted(maps.Keys(scopes))
	return &auth
}

var (
	credentialName = regexp.MustCompile(
		`(?i)^(x[-_])?([a-z]+[-_]){0,2}(api[-_]?(key|token|secret)|(access|auth|oauth|bearer|private|security)[-_]?token|subscription[-_]key|client[-_]?secret)$|^(x-)?authorization$`)
	vagueName        = regexp.MustCompile(`(?i)^(token|key|secret|apikey|api_key|access_token)$`)
	credentialPhrase = regexp.MustCompile(
		"(?i)^(your (\\w+ )?api `?(key|secret|token)|(an? |the )?(valid )?(authentication|auth) token|(a valid )?api key\\b)")
)

// isCredential reports whether a parameter carries the caller's own credential.
func (s *spec) isCredential(p parameter) bool {
	switch {
	case p.in == "path" || p.in == "body":
		return false
	case s.security.carriers[carrierOf(p.in, p.name)], p.in == "header" && strings.EqualFold(p.name, "token"):
		return true
	case p.in != "formdata" && credentialName.MatchString(p.name):
		return true
	}
	return readsAsCredential(p.name, p.str("description"))
}

// readsAsCredential judges a name such as token, which is as often data, by its description.
func readsAsCredential(name, description string) bool {
	return len(name) <= len("access_token") && vagueName.MatchString(name) && credentialPhrase.MatchString(description)
}
