package outbound

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// ErrUserinfo refuses a URL that would store and show a password in the clear.
var ErrUserinfo = errors.New("cannot hold a user name or password; put them in auth with type basic, where they are encrypted")

var connectionHeaders = []string{
	"Connection", "Content-Length", "Expect", "Host", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// CheckHeader refuses the name of a header that belongs to the connection and not to the request.
func CheckHeader(name string) error {
	if slices.Contains(connectionHeaders, http.CanonicalHeaderKey(name)) {
		return fmt.Errorf("%s belongs to the connection and cannot be set", name)
	}
	return nil
}
