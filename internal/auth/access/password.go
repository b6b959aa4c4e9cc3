package access

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/time/rate"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/recent"
)

const (
	minPassword = 10
	maxPassword = 256
	// passwordScheme names the parameters in hashWithSalt, so that they can be raised later.
	passwordScheme = "argon2id-m19456-t2-p1"
)

// hashing lets one password be hashed at a time, as each takes 19 MB.
var hashing sync.Mutex

func hashWithSalt(password, salt string) string {
	hashing.Lock()
	defer hashing.Unlock()
	sum := argon2.IDKey([]byte(password), []byte(salt), 2, 19456, 1, 32)
	return fmt.Sprintf("%s$%s$%s", passwordScheme, salt, base64.RawStdEncoding.EncodeToString(sum))
}

func hashPassword(field, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword {
		return "", fault.At(field, "must have %d to %d characters", minPassword, maxPassword)
	}
	return hashWithSalt(password, rand.Text()), nil
}

// passwordMatches takes as long for an empty hash, so that timing reveals no account.
func passwordMatches(hashed, password string) bool {
	salt, _, _ := strings.Cut(strings.TrimPrefix(hashed, passwordScheme+"$"), "$")
	return subtle.ConstantTimeCompare([]byte(hashWithSalt(password, salt)), []byte(hashed)) == 1
}

// throttle slows the guessing of passwords, for each account and for each address.
type throttle struct {
	limiters recent.Cache[*rate.Limiter]
}

func newThrottle() *throttle {
	return &throttle{recent.New(recent.Limits[*rate.Limiter]{Most: 100_000, Idle: time.Hour})}
}

// attempt counts a guess before it is checked, so that parallel guesses count too.
func (t *throttle) attempt(email, address string) error {
	if t.allow("address "+address, 30, 2*time.Second) && t.allow("account "+hash(email), 5, 30*time.Second) {
		return nil
	}
	return fault.Throttled.New("too many attempts; wait half a minute and try again")
}

// Pace counts a request that a stranger makes the server send on.
func (s *Service) Pace(address string) error {
	if s.attempts.allow("sso "+address, 300, 200*time.Millisecond) {
		return nil
	}
	return fault.Throttled.New("too many sign-ins from this address; wait a moment and try again")
}

func (t *throttle) allow(key string, burst int, every time.Duration) bool {
	limiter, _ := t.limiters.Make(key, func() *rate.Limiter { return rate.NewLimiter(rate.Every(every), burst) })
	return limiter.Allow()
}

func (t *throttle) forgive(email string) { t.limiters.Forget("account " + hash(email)) }
