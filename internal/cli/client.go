package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	defaultListen = "127.0.0.1:8080"
	maxReply      = 256 << 20
)

// client talks to a server's REST API.
type client struct{ url, key, accept string }

// A redirect could turn a POST into a GET, whose success would pass for the POST's.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// withClient gives an action the server that the environment names.
func withClient(action func(context.Context, *cli.Command, *client) error) cli.ActionFunc {
	return func(ctx context.Context, command *cli.Command) error {
		c := &client{
			url: strings.TrimRight(cmp.Or(os.Getenv("TOOLCRIB_URL"), "http://"+defaultListen), "/"),
			key: strings.TrimSpace(cmp.Or(os.Getenv("TOOLCRIB_API_KEY"), os.Getenv("TOOLCRIB_ADMIN_KEY"))),
		}
		if _, err := parseBaseURL("TOOLCRIB_URL", c.url); err != nil {
			return err
		}
		if c.key == "" {
			return errors.New("set TOOLCRIB_API_KEY to an API key; a server prints its first one when it first starts")
		}
		return action(ctx, command, c)
	}
}

func parseBaseURL(setting, address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(address, "?#") {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://, with no user name, query or fragment", setting)
	}
	return parsed, nil
}

// open sends a request for a path below /api/v1. A refusal is an [api.Problem].
func (c *client) open(ctx context.Context, method, path string, body jsonvalue.Raw) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", cmp.Or(c.accept, "application/json"))
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s (TOOLCRIB_URL): %w", c.url, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	problem, err := decode[rest.Problem](response)
	if problem.Status = response.StatusCode; err != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s (TOOLCRIB_URL) answered %s", c.url, response.Status)
	}
	return nil, &problem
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
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return reply, err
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
	if problem, ok := errors.AsType[*rest.Problem](err); ok {
		return problem.Status
	}
	return 0
}

func agentPath(name string) string { return "/agents/" + url.PathEscape(name) }

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print the server's answer as JSON"}
}

func actingFlags(more ...cli.Flag) []cli.Flag {
	return append(more,
		&cli.StringFlag{Name: "user", Usage: "act for the end user with this `ID`"},
		&cli.StringFlag{Name: "claims", Usage: "the user's other claims, as a `JSON` object"},
		&cli.StringFlag{Name: "conversation", Usage: "the conversation's `NAME`"},
	)
}

func actingOf(command *cli.Command) (acting access.Acting, err error) {
	acting.User.ID, acting.Conversation = command.String("user"), command.String("conversation")
	acting.User.Claims, err = objectFlag(command, "claims")
	return acting, err
}

// objectFlag returns a flag's JSON object as it was written.
func objectFlag(command *cli.Command, name string) (jsonvalue.Raw, error) {
	text := strings.TrimSpace(command.String(name))
	if text == "" {
		return nil, nil
	}
	if _, err := jsonvalue.ParseObject([]byte(text)); err != nil {
		return nil, fmt.Errorf("--%s: %w", name, err)
	}
	return jsonvalue.Raw(text), nil
}

func forceFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force", Usage: "go ahead even if that breaks a stored test"}
}

// queryOf passes on those of some flags that are set, under the API's names for them.
func queryOf(command *cli.Command, flags ...string) url.Values {
	query := url.Values{}
	for _, flag := range flags {
		if command.IsSet(flag) {
			query.Set(strings.ReplaceAll(flag, "-", "_"), fmt.Sprint(command.Value(flag)))
		}
	}
	return query
}
