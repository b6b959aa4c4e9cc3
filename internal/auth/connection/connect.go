package connection

import (
	"context"
	"net/url"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const (
	linkLifetime = time.Hour
	codeLifetime = 10 * time.Minute
	maxSecret    = 8 << 10
)

// attempt is someone's connecting. It starts behind a link. For a user it then waits behind a code,
// which only the browser that signed in gets, until that user confirms it: so a link that is passed
// on, or stolen, joins nobody's account to the wrong person.
type attempt struct {
	Connection meta.Ref `json:"connection"`
	Digest     string   `json:"digest"`
	// Caller has no user when a builder connects the shared account.
	Caller   *tool.Caller `json:"caller"`
	Verifier string       `json:"verifier"`
	Tokens   tokens       `json:"tokens"`

	id       string
	holder   holder
	snapshot *catalog.Snapshot
}

// CallbackURL is the redirect address to register with an OAuth provider.
func (s *Service) CallbackURL() string { return s.publicURL + "/connect/callback" }

// Client describes this server as an OAuth client. An authorization server can read it at its id.
type Client struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	GrantTypes   []string `json:"grant_types"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

// Client returns this server's description.
func (s *Service) Client() Client {
	return Client{
		s.publicURL + "/client-metadata.json", "Toolcrib", []string{s.CallbackURL()}, []string{"authorization_code", "refresh_token"}, "none",
	}
}

// Link returns the address at which the caller's user, or without one a builder, connects.
func (s *Service) Link(ctx context.Context, entry *catalog.Entry, caller *tool.Caller) (string, error) {
	h := holderOf(caller.Organisation, entry)
	if h.machine() || caller.User.ID == "" && h.auth.Type != tool.AuthOAuth2 {
		return "", fault.Conflict.New("nobody signs in to this connection; save it with its secret")
	}
	return s.link(ctx, h, caller)
}

func (s *Service) link(ctx context.Context, h holder, caller *tool.Caller) (string, error) {
	waiting := *caller
	waiting.User.ToolToken = ""
	var token string
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		token, err = s.keep(tx, &attempt{
			Connection: h.ref, Digest: h.id + h.digest(), Caller: &waiting, Verifier: oauth2.GenerateVerifier(),
		}, linkLifetime)
		return err
	})
	return s.publicURL + "/connect/" + token, err
}

func (s *Service) keep(tx *store.Tx, a *attempt, lifetime time.Duration) (token string, err error) {
	token = seal.NewToken("")
	row := tool.Digest(token)
	return token, tx.AddAttempt(a.Caller.Organisation, row, s.box.Seal(row, jsonvalue.Encode(a)), time.Now().Add(lifetime))
}

// attempt loads what is behind a link, or with signedIn what is behind a code.
func (s *Service) attempt(token string, signedIn bool) (*attempt, error) {
	a := &attempt{}
	row := tool.Digest(strings.TrimSpace(token))
	sealed, err := s.store.Attempt(row)
	if err != nil {
		return nil, err
	}
	if err := seal.Load(s.box, row, sealed, a); err != nil {
		return nil, err
	}
	if a.snapshot, err = s.catalog.Snapshot(a.Caller.Organisation); err != nil {
		return nil, err
	}
	if entry := a.snapshot.ByRef(catalog.Connections, a.Connection); entry != nil {
		a.id, a.holder = row, holderOf(a.Caller.Organisation, entry)
	}
	switch {
	case a.Digest != a.holder.id+a.holder.digest():
		return nil, fault.Conflict.New("the connection has changed since this link was made; ask for a new one")
	case signedIn != (a.Tokens.Access != ""):
		return nil, fault.NotFound.New("this is not the code that connecting ended with")
	}
	return a, nil
}

// Step is what the person who is connecting is shown next.
type Step struct {
	Connection, User string
	// Redirect sends them on: to sign in, or back to the connection's return_url.
	Redirect string
	// Asks is set when they must type in a secret of this type, which will go to Hosts.
	Asks  tool.AuthType
	Hosts []string
	// Code is what the user confirms. A page of one of the Origins may be handed it.
	Code    string
	Origins []string
}

// Open begins with a link.
func (s *Service) Open(token string) (Step, error) {
	a, err := s.attempt(token, false)
	if err != nil {
		return Step{}, err
	}
	if a.holder.auth.Type != tool.AuthOAuth2 {
		return Step{Connection: a.holder.name, User: a.Caller.User.ID, Asks: a.holder.auth.Type, Hosts: a.holder.origins}, nil
	}
	config := s.oauthConfig(a.holder)
	return Step{Redirect: config.AuthCodeURL(token, a.options(oauth2.S256ChallengeOption)...)}, nil
}

func (a *attempt) options(pkce func(string) oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	options := []oauth2.AuthCodeOption{pkce(a.Verifier)}
	if resource := a.holder.auth.Resource; resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", resource))
	}
	return options
}

// Return takes the query, with its authorization code, with which a provider sends someone back.
func (s *Service) Return(ctx context.Context, query url.Values) (Step, error) {
	code, issuer := query.Get("code"), query.Get("iss")
	a, err := s.attempt(query.Get("state"), false)
	if err != nil {
		return Step{}, err
	}
	if a.holder.auth.Type != tool.AuthOAuth2 || code == "" {
		return Step{}, fault.Forbidden.New("the sign-in was refused or cancelled; open the link again to retry")
	}
	if auth := a.holder.auth; auth.Issuer != "" && issuer != auth.Issuer && (issuer != "" || auth.IssuerRequired) {
		return Step{}, fault.Forbidden.New("the sign-in came back from another issuer than %s", auth.Issuer)
	}
	if !a.holder.auth.SignedCallback(query) {
		return Step{}, fault.Forbidden.New(
			"the sign-in came back without this store's signature; check the client secret, and open the link again")
	}
	options := a.options(oauth2.VerifierOption)
	for name, value := range a.holder.auth.TokenParameters {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	if a.holder.auth.Dialect == tool.DialectShopify {
		options = append(options, oauth2.SetAuthURLParam("expiring", "1"))
	}
	var failure *tool.Error
	a.Tokens, failure = s.request(ctx, a.holder, func(ctx context.Context, config oauth2.Config) (*oauth2.Token, error) {
		return config.Exchange(ctx, code, options...)
	})
	if failure != nil {
		return Step{}, fault.Forbidden.New("%s", failure.Message)
	}
	a.Tokens.Scopes = append([]string{}, a.holder.auth.Scopes...)
	return s.signedIn(ctx, a)
}

// Enter takes the key or password that a user typed in.
func (s *Service) Enter(ctx context.Context, token, username, given string) (Step, error) {
	a, err := s.attempt(token, false)
	if err != nil {
		return Step{}, err
	}
	a.Tokens = tokens{Username: strings.TrimSpace(username), Access: strings.TrimSpace(given)}
	switch {
	case a.holder.auth.Type == tool.AuthOAuth2:
		return Step{}, fault.Forbidden.New("this connection is made by signing in")
	case a.Tokens.Access == "" || len(username+given) > maxSecret ||
		strings.ContainsFunc(a.Tokens.Username+a.Tokens.Access, unicode.IsControl):
		return Step{}, fault.At("secret", "must be one line of at most %d bytes", maxSecret)
	}
	return s.signedIn(ctx, a)
}

func (s *Service) signedIn(ctx context.Context, a *attempt) (Step, error) {
	step := Step{Connection: a.holder.name, User: a.Caller.User.ID, Origins: []string{s.publicURL}}
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.DeleteAttempt(a.id); err != nil {
			return err
		}
		if step.User == "" {
			return s.putGrant(tx, a.holder, "", a.Tokens)
		}
		step.Code, err = s.keep(tx, a, codeLifetime)
		return err
	})
	back := a.snapshot.ByRef(catalog.Connections, a.Connection).Spec.(*catalog.Connection).ReturnURL
	if app := a.snapshot.ByRef(catalog.Apps, a.Caller.App); app != nil {
		step.Origins = append(step.Origins, app.Spec.(*catalog.App).Origins...)
	} else if address, parseErr := url.Parse(back); back != "" && parseErr == nil && step.Code != "" && a.Caller.Channel != tool.ChannelTest {
		query := address.Query()
		query.Set("code", step.Code)
		address.RawQuery = query.Encode()
		step.Redirect = address.String()
	}
	return step, err
}

// Confirm makes a connection the user's, if the link was made for them, and returns its name.
// A turn that stopped for want of it is followed up.
func (s *Service) Confirm(ctx context.Context, caller *tool.Caller, code string) (string, error) {
	a, err := s.attempt(code, true)
	if err != nil {
		return "", err
	}
	if a.Caller.Organisation != caller.Organisation || a.Caller.User.Person() != caller.User.Person() {
		return "", fault.Forbidden.New("this code is for another user")
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.DeleteAttempt(a.id); err != nil {
			return err
		}
		if err := s.putGrant(tx, a.holder, caller.User.Person(), a.Tokens); err != nil || a.Caller.Run == "" {
			return err
		}
		return tx.AddFollowUp(s.box, a.Caller, "The user has now connected their "+a.holder.name+" account. Carry on with what they asked for.")
	})
	if err == nil {
		s.signals.Hear(store.FollowUpTopic)
	}
	return a.holder.name, err
}
