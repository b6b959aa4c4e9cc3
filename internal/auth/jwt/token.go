// Package jwt verifies the JSON Web Tokens with which end users are signed in.
package jwt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxToken  = 32 << 10
	clockSkew = 5 * time.Second
)

// Verifier checks tokens, and keeps the public keys that it has read.
type Verifier struct {
	Guard   *outbound.Guard
	keySets sync.Map // keySource → *keySet
}

// Rules say which tokens are accepted. Without a secret or a JWKS address, the issuer's metadata names its keys.
type Rules struct {
	Organisation     string
	Secret, JWKSURL  string
	Algorithms       []string
	Issuer, Audience string
}

// Bearer is the token in the value of an Authorization header, if it has one.
func Bearer(authorization string) string {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Verify returns a token's user, and when the token ends.
func (v *Verifier) Verify(ctx context.Context, rules Rules, token string) (user tool.User, expires time.Time, err error) {
	if len(token) > maxToken {
		return user, expires, fmt.Errorf("it is longer than the limit of %d bytes", maxToken)
	}
	options := []jwt.ParserOption{
		jwt.WithValidMethods(rules.Algorithms), jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockSkew), jwt.WithJSONNumber(), jwt.WithIssuer(rules.Issuer),
	}
	if rules.Audience != "" {
		options = append(options, jwt.WithAudience(rules.Audience))
	}
	claims := jwt.MapClaims{}
	if _, err := jwt.ParseWithClaims(token, claims, func(token *jwt.Token) (any, error) {
		switch _, shared := token.Method.(*jwt.SigningMethodHMAC); {
		case !shared:
			return v.publicKey(ctx, keySource{rules.Organisation, rules.JWKSURL, rules.Issuer}, token)
		case rules.Secret == "":
			return nil, errors.New("there is no secret to check it with")
		}
		return []byte(rules.Secret), nil
	}, options...); err != nil {
		return user, expires, err
	}
	switch subject := claims["sub"].(type) {
	case string:
		user.ID = subject
	case jsonvalue.Number:
		user.ID = subject.String()
	}
	if user.ID == "" {
		return user, expires, errors.New("it has no sub claim")
	}
	user.ToolToken, _ = claims["tool_token"].(string)
	delete(claims, "tool_token")
	user.Claims = jsonvalue.Encode(jsonvalue.Object(claims))
	expiry, err := claims.GetExpirationTime()
	if err != nil {
		return user, expires, err
	}
	return user, expiry.Add(clockSkew), nil
}
