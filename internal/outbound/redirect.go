package outbound

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// doubtsFound is the context key of a write whose API has not been declared to redirect on success.
type doubtsFound struct{}

func doubting(ctx context.Context, doubts bool) context.Context {
	if !doubts {
		return ctx
	}
	return context.WithValue(ctx, doubtsFound{}, true)
}

// isDoubtful reports whether a response is a 302 to such a write. APIs send one after success and to their sign-in page alike.
func isDoubtful(ctx context.Context, response *http.Response) bool {
	return response.StatusCode == http.StatusFound && ctx.Value(doubtsFound{}) != nil && !PointedAt(response)
}

func foundFailure(response *http.Response) *tool.Failure {
	failure := &tool.Failure{
		Code: tool.UpstreamError, Body: tool.Result{Status: response.StatusCode}, Delivery: tool.Unknown,
		Message: "the upstream answered HTTP 302, a redirect that was not followed and may mean success or a need to sign in",
	}
	if target, err := response.Location(); err == nil {
		failure.Body.Content = []byte("It points to " + Shown(target))
	}
	return failure
}

// PointedAt reports whether an earlier hop may have done the work, and then pointed at this response.
func PointedAt(response *http.Response) bool {
	for response.Request != nil && response.Request.Response != nil {
		if response = response.Request.Response; pointsAtResult(response) {
			return true
		}
	}
	return false
}

func pointsAtResult(response *http.Response) bool {
	return response.StatusCode == http.StatusFound || response.StatusCode == http.StatusSeeOther
}

// Shown is an address without the parts that may hold a credential.
func Shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String()
}

// carryCookies sends an origin the cookies that it has set on the way to this request. They last no longer than that.
func carryCookies(next *http.Request) {
	var hops []*http.Response
	for hop := next.Response; hop != nil; hop = hop.Request.Response {
		if sameOrigin(hop.Request.URL, next.URL) && len(hop.Header["Set-Cookie"]) > 0 {
			hops = append(hops, hop)
		}
	}
	if len(hops) == 0 {
		return
	}
	jar, _ := cookiejar.New(nil) // it has no way to fail
	for _, hop := range slices.Backward(hops) {
		jar.SetCookies(hop.Request.URL, hop.Cookies())
	}
	set, own := jar.Cookies(next.URL), next.Cookies()
	next.Header.Del("Cookie")
	for i, cookie := range append(set, own...) {
		if i < len(set) || !slices.ContainsFunc(set, func(newer *http.Cookie) bool { return newer.Name == cookie.Name }) {
			next.AddCookie(cookie)
		}
	}
}
