package jwt_test

import (
	"bytes"
	"maps"
	"testing"
	"time"

	golangjwt "github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func TestOnlyAWholeTokenForThisAudienceSignsAUserIn(t *testing.T) {
	const secret = "a-secret-of-thirty-two-characters"
	rules := jwt.Rules{Secret: secret, Algorithms: []string{"HS256"}, Issuer: "shop", Audience: "chat"}
	verify := func(method golangjwt.SigningMethod, key any, changes golangjwt.MapClaims) (tool.User, error) {
		claims := golangjwt.MapClaims{
			"sub": "u", "iss": "shop", "aud": "chat", "exp": time.Now().Add(time.Hour).Unix(), "account": int64(9007199254740993),
		}
		maps.Copy(claims, changes)
		maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
		token, err := golangjwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		user, _, err := new(jwt.Verifier).Verify(t.Context(), rules, token)
		return user, err
	}
	if user, err := verify(golangjwt.SigningMethodHS256, []byte(secret), nil); err != nil ||
		user.ID != "u" || !bytes.Contains(user.Claims, []byte("9007199254740993")) {
		t.Fatalf("%+v, %v", user, err)
	}
	for _, changes := range []golangjwt.MapClaims{
		{"exp": time.Now().Add(-time.Hour).Unix()}, {"exp": nil},
		{"nbf": time.Now().Add(time.Hour).Unix()}, {"iss": "other"}, {"aud": "other"}, {"sub": nil},
	} {
		if _, err := verify(golangjwt.SigningMethodHS256, []byte(secret), changes); err == nil {
			t.Errorf("a token with %v was taken", changes)
		}
	}
	for method, key := range map[golangjwt.SigningMethod]any{
		golangjwt.SigningMethodHS256: []byte("another secret"), golangjwt.SigningMethodHS512: []byte(secret),
		golangjwt.SigningMethodNone: golangjwt.UnsafeAllowNoneSignatureType,
	} {
		if _, err := verify(method, key, nil); err == nil {
			t.Errorf("a token signed with %s and %s was taken", method.Alg(), key)
		}
	}
}
