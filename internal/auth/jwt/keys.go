package jwt

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	keysLifetime = 10 * time.Minute
	// keysCooldown keeps tokens with made-up key ids from making the server hammer the address.
	keysCooldown = 10 * time.Second
	keysTimeout  = 5 * time.Second
)

type keySource struct{ organisation, url, issuer string }

// keySet is the public keys at one JWKS address. While the address is down, the last ones read hold.
type keySet struct {
	mu      sync.Mutex
	keys    keyfunc.Keyfunc
	fetched time.Time
}

func (v *Verifier) publicKey(ctx context.Context, source keySource, token *jwt.Token) (any, error) {
	held, _ := v.keySets.LoadOrStore(source, new(keySet))
	set := held.(*keySet)
	set.mu.Lock()
	defer set.mu.Unlock()
	find := func() (any, error) {
		if set.keys == nil {
			return nil, errors.New("the issuer's public keys could not be read")
		}
		return set.keys.Keyfunc(token)
	}
	key, err := find()
	if age := time.Since(set.fetched); age < keysCooldown || err == nil && age < keysLifetime {
		return key, err
	}
	set.fetched = time.Now()
	if fresh, err := v.fetchKeys(ctx, source); err != nil {
		slog.Warn("a JWKS address could not be read", "organisation", source.organisation, "error", err)
	} else {
		set.keys = fresh
	}
	return find()
}

func (v *Verifier) fetchKeys(ctx context.Context, source keySource) (keyfunc.Keyfunc, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keysTimeout)
	defer cancel()
	client := v.Guard.Client(source.organisation)
	if source.url == "" {
		issuer, err := auth.GetAuthServerMetadata(ctx, source.issuer, client)
		if err != nil || issuer == nil {
			return nil, cmp.Or(err, errors.New("the issuer publishes no metadata"))
		}
		source.url = issuer.JWKSURI
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.url, nil)
	if err != nil {
		return nil, err
	}
	reply, failure := outbound.Exchange(client, request, false)
	if failure != nil {
		return nil, failure.Code.Errorf("%s", failure.Message)
	}
	return usableKeys(reply.Content)
}

// usableKeys passes over the keys that cannot be read, as RFC 7517 asks: an issuer may add one of a new type at any time.
func usableKeys(document []byte) (keyfunc.Keyfunc, error) {
	type set struct {
		Keys []jsonvalue.Raw `json:"keys"`
	}
	var published set
	if err := jsonvalue.Load(document, &published); err != nil {
		return nil, err
	}
	published.Keys = slices.DeleteFunc(published.Keys, func(key jsonvalue.Raw) bool {
		_, err := keyfunc.NewJWKSetJSON(jsonvalue.Encode(set{[]jsonvalue.Raw{key}}))
		return err != nil
	})
	if len(published.Keys) == 0 {
		return nil, errors.New("it has no key of a known type")
	}
	return keyfunc.NewJWKSetJSON(jsonvalue.Encode(published))
}
