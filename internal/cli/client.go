package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	toolcrib "github.com/toolcrib/toolcrib/client"
	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	defaultListen = "127.0.0.1:8080"
	maxReply      = 256 << 20
)

// client is the server that a command talks to.
type client struct{ *toolcrib.Client }

// A redirect could turn a POST into a GET, whose success would pass for the POST's.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// withClient gives an action the server that the environment names.
func withClient(run func(context.Context, input, *client) error) action {
	return func(ctx context.Context, in input) error {
		c := &client{toolcrib.New(
			cmp.Or(os.Getenv("TOOLCRIB_URL"), "http://"+defaultListen),
			strings.TrimSpace(cmp.Or(os.Getenv("TOOLCRIB_API_KEY"), os.Getenv("TOOLCRIB_ADMIN_KEY"))),
		)}
		if _, err := parseBaseURL("TOOLCRIB_URL", c.URL); err != nil {
			return err
		}
		if c.Key == "" {
			return errors.New("set TOOLCRIB_API_KEY to an API key; a server prints its first one when it first starts")
		}
		return run(ctx, in, c)
	}
}

func parseBaseURL(setting, address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" ||
		parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(address, "?#") {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://, with no user name, query or fragment", setting)
	}
	return parsed, nil
}

// open is for an answer that is read as it comes.
func (c *client) open(ctx context.Context, method, path string, body jsonvalue.Raw) (*http.Response, error) {
	response, err := c.Open(ctx, toolcrib.Request{
		Method: method, Path: path, Body: body, Header: http.Header{"Accept": {"text/event-stream"}},
	})
	return response, c.nameSetting(err)
}

// nameSetting points to the variable that an error may be the fault of.
func (c *client) nameSetting(err error) error {
	if unreachable, ok := errors.AsType[*toolcrib.Unreachable](err); ok {
		unreachable.URL += " (TOOLCRIB_URL)"
	} else if problem, ok := errors.AsType[*toolcrib.Problem](err); ok && strings.HasPrefix(problem.Detail, c.URL) {
		problem.Detail = c.URL + " (TOOLCRIB_URL)" + problem.Detail[len(c.URL):]
	}
	return err
}

func decode[T any](response *http.Response) (reply T, err error) {
	defer response.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	if err == nil {
		err = jsonvalue.Load(data, &reply)
	}
	if err != nil {
		err = fmt.Errorf("read the answer of %s: %w", response.Request.URL.Host, err)
	}
	return reply, err
}

func send[T any](ctx context.Context, c *client, method, path string, body jsonvalue.Raw) (reply T, err error) {
	response, err := c.Open(ctx, toolcrib.Request{Method: method, Path: path, Body: body})
	if err != nil {
		return reply, c.nameSetting(err)
	}
	return decode[T](response)
}

func get[T any](ctx context.Context, c *client, path string) (T, error) {
	return send[T](ctx, c, http.MethodGet, path, nil)
}

func post[T, B any](ctx context.Context, c *client, path string, body B) (T, error) {
	return send[T](ctx, c, http.MethodPost, path, jsonvalue.Encode(body))
}

// refusedWith is the HTTP status of a refusal, or 0 for any other error.
func refusedWith(err error) int {
	if problem, ok := errors.AsType[*toolcrib.Problem](err); ok {
		return problem.Status
	}
	return 0
}

func agentPath(name string) string { return "/agents/" + url.PathEscape(name) }

func addJSON(flags *pflag.FlagSet) { flags.Bool("json", false, "print the server's answer as JSON") }

func addUser(flags *pflag.FlagSet) { flags.String("user", "", "act for the end user with this `ID`") }

func addActing(flags *pflag.FlagSet) {
	addUser(flags)
	flags.String("claims", "", "the user's other claims, as a `JSON` object")
	flags.String("conversation", "", "the conversation's `NAME`")
}

func actingOf(in input) (acting access.Acting, err error) {
	acting.User.ID, acting.Conversation = in.text("user"), in.text("conversation")
	acting.User.Claims, err = objectFlag(in, "claims")
	return acting, err
}

// objectFlag returns a flag's JSON object as it was written.
func objectFlag(in input, name string) (jsonvalue.Raw, error) {
	text := strings.TrimSpace(in.text(name))
	if text == "" {
		return nil, nil
	}
	if _, err := jsonvalue.ParseObject([]byte(text)); err != nil {
		return nil, fmt.Errorf("--%s: %w", name, err)
	}
	return jsonvalue.Raw(text), nil
}

func addForce(flags *pflag.FlagSet) {
	flags.Bool("force", false, "go ahead even if that breaks a stored test")
}

// queryOf passes on those of some flags that are set, under the API's names for them.
func queryOf(in input, flags ...string) url.Values {
	query := url.Values{}
	for _, flag := range flags {
		if in.Changed(flag) {
			query.Set(strings.ReplaceAll(flag, "-", "_"), in.Lookup(flag).Value.String())
		}
	}
	return query
}
