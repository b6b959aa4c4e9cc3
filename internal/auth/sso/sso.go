// Package sso signs members in through their organisation's OpenID provider. Nothing is stored between the two
// halves of a sign-in: the browser carries it, sealed, so any server can finish what another began.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/zitadel/oidc/v3/pkg/client/rp"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const (
	// Path is where providers send people back to, with ORGANISATION/callback.
	Path = "/api/v1/sso/"
	// Lifetime is how long someone may take at the provider.
	Lifetime = 15 * time.Minute

	timeout   = 15 * time.Second
	clockSkew = 30 * time.Second
	maxGroups = 1000
	sealedAs  = "single sign-on"
)

// Service runs sign-ins.
type Service struct {
	Access    *access.Service
	Guard     *outbound.Guard
	Box       *seal.Box
	PublicURL string
}

// CallbackURL differs for each organisation, so that one's provider cannot be handed a code that is meant for another's.
func (s *Service) CallbackURL(organisation string) string {
	return s.PublicURL + Path + organisation + "/callback"
}

// attempt is a sign-in that is under way.
type attempt struct {
	Organisation string    `json:"organisation"`
	Provider     meta.Ref  `json:"provider"`
	State        string    `json:"state"`
	Nonce        string    `json:"nonce"`
	Verifier     string    `json:"verifier"`
	Expires      time.Time `json:"expires"`
}

// Begin returns where to send the browser, and the cookie that it must bring back.
func (s *Service) Begin(ctx context.Context, organisation, name string) (address, cookie string, err error) {
	objects, err := s.Access.Objects(organisation)
	if err != nil {
		return "", "", err
	}
	entry := objects.Lookup(catalog.SSOProviders, name)
	if entry == nil {
		return "", "", fault.NotFound.New("there is no such provider")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	a := attempt{organisation, entry.Ref, rand.Text(), rand.Text(), seal.NewToken(""), time.Now().Add(Lifetime)}
	party, err := s.discover(ctx, a, entry.Spec.(*catalog.SSOProvider))
	if err != nil {
		return "", "", err
	}
	address = rp.AuthURL(a.State, party, rp.WithCodeChallenge(oidc.NewSHACodeChallenge(a.Verifier)),
		rp.AuthURLOpt(rp.WithURLParam("nonce", a.Nonce)))
	if _, err := outbound.ParseURL(address); err != nil {
		return "", "", failed(a, "the provider names no web address to sign in at", err)
	}
	return address, base64.RawURLEncoding.EncodeToString(s.Box.Seal(sealedAs, jsonvalue.Encode(a))), nil
}

func (s *Service) discover(ctx context.Context, a attempt, provider *catalog.SSOProvider) (rp.RelyingParty, error) {
	scopes := slices.Concat([]string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile}, provider.Scopes)
	party, err := rp.NewRelyingPartyOIDC(ctx, provider.Issuer, provider.ClientID, provider.ClientSecret, s.CallbackURL(a.Organisation), scopes,
		rp.WithHTTPClient(s.Guard.Client(a.Organisation)),
		rp.WithVerifierOpts(rp.WithNonce(func(context.Context) string { return a.Nonce }), rp.WithIssuedAtOffset(clockSkew)))
	if err != nil {
		return nil, failed(a, "the provider's settings could not be read from its issuer", err)
	}
	return party, nil
}

// failed keeps the cause from a stranger, as it can quote what an internal address answered.
func failed(a attempt, what string, cause error) error {
	slog.Warn("a single sign-on failed", "organisation", a.Organisation, "step", what, "error", cause)
	return fault.Unavailable.New("%s; the server's log has the cause", what)
}

// Finish takes what the provider sent the browser back with. Its results are those of [access.Service.Arrive].
func (s *Service) Finish(ctx context.Context, organisation, cookie string, query url.Values) (session, link string, err error) {
	var a attempt
	sealed, err := base64.RawURLEncoding.DecodeString(cookie)
	if err != nil || seal.Load(s.Box, sealedAs, sealed, &a) != nil ||
		a.Organisation != organisation || a.State != query.Get("state") || time.Now().After(a.Expires) {
		return "", "", fault.Forbidden.New("this sign-in has expired, or began in another browser or at another address; start again")
	}
	if refusal := query.Get("error"); refusal != "" {
		return "", "", fault.Forbidden.New("the provider refused: %.200s", cmp.Or(query.Get("error_description"), refusal))
	}
	objects, err := s.Access.Objects(a.Organisation)
	if err != nil {
		return "", "", err
	}
	entry := objects.ByRef(catalog.SSOProviders, a.Provider)
	if entry == nil {
		return "", "", fault.NotFound.New("the provider has been deleted")
	}
	provider := entry.Spec.(*catalog.SSOProvider)
	if issuer := query.Get("iss"); issuer != "" && issuer != provider.Issuer {
		return "", "", fault.Forbidden.New("the answer is from another provider than the one that was asked")
	}
	claims, err := s.claims(ctx, a, provider, query.Get("code"))
	if err != nil {
		return "", "", err
	}
	arrival, err := arrivalOf(provider, claims)
	if err != nil {
		return "", "", err
	}
	arrival.Provider = a.Provider
	return s.Access.Arrive(ctx, objects, arrival)
}

// claims joins the ID token's to those at the userinfo endpoint, as providers differ in where they put email and groups.
func (s *Service) claims(ctx context.Context, a attempt, provider *catalog.SSOProvider, code string) (jsonvalue.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	party, err := s.discover(ctx, a, provider)
	if err != nil {
		return nil, err
	}
	tokens, err := rp.CodeExchange[*oidc.IDTokenClaims](ctx, code, party, rp.WithCodeVerifier(a.Verifier))
	if err != nil {
		return nil, failed(a, "the provider gave no valid ID token", err)
	}
	claims := map[string]jsonvalue.Value{}
	if party.UserinfoEndpoint() != "" {
		info, err := rp.Userinfo[*oidc.UserInfo](ctx, tokens.AccessToken, tokens.Type(), tokens.IDTokenClaims.Subject, party)
		if err != nil {
			return nil, failed(a, "the provider did not say who you are", err)
		}
		maps.Copy(claims, info.Claims)
	}
	maps.Copy(claims, tokens.IDTokenClaims.Claims)
	return jsonvalue.ParseObject(jsonvalue.Encode(claims))
}

func arrivalOf(provider *catalog.SSOProvider, claims jsonvalue.Object) (store.Arrival, error) {
	text := func(name string) string {
		value, _ := claims[name].(string)
		if tool.CheckLabel(value) != nil {
			return ""
		}
		return value
	}
	// Entra leaves the claim out, and Cognito sends it as text.
	verified := strings.Trim(string(jsonvalue.Encode(claims["email_verified"])), `"`)
	arrival := store.Arrival{
		Identity: store.Identity{Issuer: provider.Issuer, Subject: text("sub")},
		Email:    catalog.NormalEmail(text("email")), Verified: verified == "true", Name: text("name"),
	}
	groups, _ := tool.Claim(claims, cmp.Or(provider.GroupsClaim, "groups"))
	list, isList := groups.(jsonvalue.Array)
	if !isList {
		list = jsonvalue.Array{groups}
	}
	for _, group := range list {
		if name, ok := group.(string); ok && tool.CheckLabel(name) == nil {
			arrival.Groups = append(arrival.Groups, name)
		}
	}
	switch {
	case arrival.Subject == "" || catalog.CheckEmail(arrival.Email) != nil:
		return arrival, fault.Forbidden.New("the provider must give the claims sub and email")
	case verified == "false":
		return arrival, fault.Forbidden.New("the provider has not verified %s", arrival.Email)
	case !provider.Admits(arrival.Email):
		return arrival, fault.Forbidden.New("%s is not at one of this organisation's domains", arrival.Email)
	case len(arrival.Groups) > maxGroups:
		return arrival, fault.Forbidden.New("the provider names more than the limit of %d groups", maxGroups)
	}
	return arrival, nil
}
