package tool

import (
	"maps"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// User is the end user on whose behalf an agent acts. The zero value is an anonymous one.
type User struct {
	ID        string        `json:"id"`
	Pool      string        `json:"user_pool,omitzero" doc:"The same id in another pool is another person; default unless set."`
	Claims    jsonvalue.Raw `json:"claims,omitempty"`
	ToolToken string        `json:"tool_token,omitzero" doc:"Forwarded by end-user-token tools; never shown or logged."`
}

// DefaultPool holds the users for whom no other pool is named.
const DefaultPool = "default"

// MemberPool holds an organisation's own members, each under the id of their account.
const MemberPool = "members"

// poolMark is in no id, as ids have no control characters.
const poolMark = "\x1f"

// Person tells users of the same id apart by their pools. It is empty for an anonymous one.
func (u User) Person() string {
	if u.ID == "" || u.Pool == "" || u.Pool == DefaultPool {
		return u.ID
	}
	return u.ID + poolMark + u.Pool
}

// UserOf is the inverse of [User.Person].
func UserOf(person string) User {
	userID, pool, _ := strings.Cut(person, poolMark)
	return User{ID: userID, Pool: pool}
}

// Limits of what a caller says about a user.
const (
	maxLabel     = 256
	maxClaims    = 64 << 10
	maxToolToken = 16 << 10
)

// Auth returns the claims that templates and rules see, with the id as user_id and never the token.
func (u User) Auth() (jsonvalue.Object, error) {
	var faults fault.Fields
	faults.Nest("id", CheckLabel(u.ID))
	faults.Nest("user_pool", CheckLabel(u.Pool))
	if u.ID == "" && (len(u.Claims) > 0 || u.ToolToken != "") {
		faults.Add("id", "is required beside claims or a tool token")
	}
	if len(u.ToolToken) > maxToolToken || strings.ContainsFunc(u.ToolToken, unicode.IsControl) {
		faults.Add("tool_token", "must be at most %d bytes, with no line break or other control character", maxToolToken)
	}
	if len(u.Claims) > maxClaims {
		return nil, fault.At("claims", "are larger than the limit of %d bytes", maxClaims)
	}
	claims, err := jsonvalue.ParseObject(u.Claims)
	faults.Nest("claims", err)
	if len(faults) > 0 {
		return nil, faults
	}
	maps.DeleteFunc(claims, func(name string, _ jsonvalue.Value) bool { return name == "tool_token" || name == "user_id" })
	if u.ID != "" {
		claims["user_id"] = u.ID
	}
	return claims, nil
}

// CheckLabel checks an identifier that a caller chooses, such as a user's or a conversation's.
func CheckLabel(label string) error {
	if len(label) > maxLabel || strings.ContainsFunc(label, unicode.IsControl) || strings.ToValidUTF8(label, "") != label {
		return fault.At("", "must be at most %d bytes of text, with no control characters", maxLabel)
	}
	return nil
}

// Claim finds a claim by its name or, inside nested claims, by its dotted path.
// A claim that is null or empty counts as missing.
func Claim(auth jsonvalue.Object, name string) (jsonvalue.Value, bool) {
	value, ok := auth[name]
	if first, rest, dotted := strings.Cut(name, "."); !ok && dotted {
		nested, _ := auth[first].(jsonvalue.Object)
		return Claim(nested, rest)
	}
	switch v := value.(type) {
	case nil:
		return nil, false
	case string:
		return v, strings.TrimSpace(v) != ""
	case jsonvalue.Array:
		return v, len(v) > 0
	case jsonvalue.Object:
		return v, len(v) > 0
	}
	return value, true
}
