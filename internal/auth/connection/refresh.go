package connection

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/oauth2/jwt"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	tokenTimeout = 15 * time.Second
	// refreshLease outlasts a token request, so that only a dead server loses it.
	refreshLease = tokenTimeout + 5*time.Second
	leasePoll    = 50 * time.Millisecond
	renewEarly   = 30 * time.Second
)

// token returns a usable access token, or none when someone must sign in again.
func (c *Source) token(ctx context.Context, refused string) (tokens, error) {
	s := c.service
	if _, t, err := s.grant(s.store.Reader, c.holder, c.user); err != nil || t.fresh() && t.Access != refused {
		return t, err
	}
	// The refresh outlives a caller who gives up: a rotated token that is not stored is lost.
	flight := s.refreshing.DoChan(tool.Digest(c.holder.id, c.holder.digest(), c.user, refused), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*refreshLease)
		defer cancel()
		for {
			t, err := c.refresh(ctx, refused)
			if !errors.Is(err, store.ErrSuperseded) {
				return t, err
			}
			time.Sleep(leasePoll)
		}
	})
	select {
	case result := <-flight:
		return result.Val.(tokens), result.Err
	case <-ctx.Done():
		return tokens{}, tool.Timeout.Errorf("the token endpoint did not answer in time")
	}
}

// refresh returns store.ErrSuperseded while another server is at it.
func (c *Source) refresh(ctx context.Context, refused string) (tokens, error) {
	s, h := c.service, c.holder
	g, t, err := c.lease(ctx, refused)
	if err != nil || g.ID == "" {
		return t, err
	}
	next, failure := s.request(ctx, h, func(ctx context.Context, config oauth2.Config) (*oauth2.Token, error) {
		if h.auth.Type == tool.AuthJWTBearer {
			return assert(ctx, h.auth)
		}
		// This one config serves both grants, as only it can send the resource with a refresh.
		grant := clientcredentials.Config{
			ClientID: config.ClientID, ClientSecret: config.ClientSecret, TokenURL: h.auth.TokenURL, Scopes: h.auth.Scopes,
			AuthStyle: config.Endpoint.AuthStyle, EndpointParams: url.Values{},
		}
		if !h.machine() {
			grant.Scopes, grant.EndpointParams = nil, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {t.Refresh}}
		}
		if h.auth.Resource != "" {
			grant.EndpointParams.Set("resource", h.auth.Resource)
		}
		for name, value := range h.auth.TokenParameters {
			grant.EndpointParams.Set(name, value)
		}
		return grant.Token(ctx)
	})
	switch g.Refused = failure != nil && failure.Code == tool.ConnectionRequired; {
	case failure == nil:
		next.Scopes = t.Scopes
		g.State = s.box.Seal(g.ID, jsonvalue.Encode(next))
	case g.Refused:
		g.State = s.box.Seal(g.ID, jsonvalue.Encode(tokens{}))
	}
	if err := s.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.ReleaseGrant(g) }); err != nil {
		return tokens{}, err
	}
	if failure == nil || g.Refused && !h.machine() {
		return next, nil
	}
	return next, failure
}

// assert trades an assertion that it signs for a token (RFC 7523), as a Google service account does.
func assert(ctx context.Context, auth tool.Auth) (*oauth2.Token, error) {
	config := jwt.Config{
		Email: auth.ClientID, PrivateKey: []byte(auth.PrivateKey), Subject: auth.Subject, Scopes: auth.Scopes, TokenURL: auth.TokenURL,
	}
	// The library's request ignores the context's deadline.
	client := *ctx.Value(oauth2.HTTPClient).(*http.Client)
	client.Timeout = tokenTimeout
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &client)).Token()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var said struct {
			Error       string `json:"error"`
			Description string `json:"error_description"`
		}
		_ = jsonvalue.Load(answer.Body, &said) // the status is then all there is to tell
		answer.ErrorCode, answer.ErrorDescription = said.Error, said.Description
	}
	return token, err
}

// lease returns the grant if it is this caller's turn to refresh it, and otherwise only the tokens to use.
func (c *Source) lease(ctx context.Context, refused string) (g store.Grant, t tokens, err error) {
	s, h := c.service, c.holder
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(h.id + c.user); err != nil {
			return err
		}
		if g, t, err = s.grant(tx.Reader, h, c.user); err == nil && g.ID == "" && h.machine() {
			if err = s.putGrant(tx, h, "", tokens{}); err == nil {
				g, t, err = s.grant(tx.Reader, h, "")
			}
		}
		switch renewable := h.machine() || t.Refresh != ""; {
		case err != nil:
			return err
		case renewable && (!t.fresh() || t.Access == refused):
			return tx.LeaseGrant(g, time.Now().Add(refreshLease))
		case !t.fresh():
			t = tokens{}
		}
		g = store.Grant{}
		return nil
	})
	return g, t, err
}

func (s *Service) oauthConfig(h holder) oauth2.Config {
	config := oauth2.Config{
		ClientID: h.auth.ClientID, ClientSecret: h.auth.ClientSecret, Scopes: h.auth.Scopes, RedirectURL: s.CallbackURL(),
		Endpoint: oauth2.Endpoint{AuthURL: h.auth.AuthorizeURL, TokenURL: h.auth.TokenURL, AuthStyle: oauth2.AuthStyleInHeader},
	}
	if config.ClientSecret == "" || h.auth.SecretInBody {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return config
}

var (
	// Beside the standard's own, these are the words of GitHub and Slack.
	grantRefusals  = []string{"invalid_grant", "bad_refresh_token", "invalid_refresh_token"}
	clientRefusals = []string{"invalid_client", "unauthorized_client", "incorrect_client_credentials", "invalid_client_id"}
)

// request asks the token endpoint. The failure is CONNECTION_REQUIRED only when the grant itself was refused.
func (s *Service) request(
	ctx context.Context, h holder, ask func(context.Context, oauth2.Config) (*oauth2.Token, error),
) (tokens, *tool.Error) {
	client := outbound.Certified(s.guard.Client(h.organisation), &h.auth, h.auth.TokenURL)
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, client), tokenTimeout)
	defer cancel()
	config := s.oauthConfig(h)
	token, err := ask(ctx, config)
	// Some servers take the client only in the body. The library would try that after any failure, even one that may have rotated the token.
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok &&
		config.Endpoint.AuthStyle == oauth2.AuthStyleInHeader && turnedAway(answer) {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		token, err = ask(ctx, config)
	}
	if err != nil {
		return tokens{}, explain(h, err)
	}
	t := tokens{Access: token.AccessToken, Refresh: token.RefreshToken}
	if !token.Expiry.IsZero() {
		t.Renew = token.Expiry.Add(-min(renewEarly, max(time.Until(token.Expiry), 0)/10))
	}
	return t, nil
}

func turnedAway(answer *oauth2.RetrieveError) bool {
	return slices.Contains(clientRefusals, answer.ErrorCode) || answer.ErrorCode == "invalid_request" ||
		answer.ErrorCode == "" && answer.Response.StatusCode == 401
}

// tokenLike is a word long enough to be a token that the endpoint echoes. Addresses are not.
var tokenLike = regexp.MustCompile(`[\w~+=-]{20,}`)

// explain quotes the reply's error code and its description, less what may be a secret.
func explain(h holder, err error) *tool.Error {
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		return refusal
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return tool.UpstreamUnreachable.Errorf("the token endpoint of %q gave no usable answer", h.name)
	}
	said, refused := fmt.Sprintf("%.40s", answer.ErrorCode), slices.Contains(grantRefusals, answer.ErrorCode)
	// A refused refresh token, which may be short, is the likeliest thing to be echoed.
	if answer.ErrorDescription != "" && (h.machine() || !refused) {
		description := redact.Secrets(tool.Result{Content: []byte(answer.ErrorDescription)}, []string{h.auth.ClientSecret}).Content
		said += fmt.Sprintf(": %.300s", tokenLike.ReplaceAllLiteral(description, []byte(tool.Mask)))
	}
	if refused || h.machine() && slices.Contains(clientRefusals, answer.ErrorCode) {
		return tool.ConnectionRequired.Errorf("the token endpoint of %q refused its credentials (%s)", h.name, said)
	}
	return tool.UpstreamError.Errorf("the token endpoint of %q answered HTTP %d %s", h.name, answer.Response.StatusCode, said)
}
