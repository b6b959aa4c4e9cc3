package openapi_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	v3      = "openapi: 3.0.3\ninfo: {title: Shop API}\n"
	v31     = "openapi: 3.1.0\ninfo: {title: Shop API}\n"
	swagger = "swagger: 2.0\ninfo: {title: Shop API}\n"
	// unused is the base URL of the tools that no test calls.
	unused = "https://shop.invalid"
)

// upstream keeps the latest request that it received.
type upstream struct {
	*httptest.Server
	compiler tool.Compiler
	request  *http.Request
	body     string
}

func newUpstream(t *testing.T) *upstream {
	u := new(upstream)
	u.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		u.request, u.body = r, string(body)
	}))
	t.Cleanup(u.Close)
	guard, err := outbound.NewGuard([]string{u.Listener.Addr().String()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	u.compiler = httptool.Compiler(guard)
	return u
}

func convert(t rapid.TB, spec string, o openapi.Options) *openapi.Import {
	t.Helper()
	imported, err := openapi.Convert(context.Background(), []byte(spec), o)
	if err != nil {
		t.Fatalf("%v\n%s", err, spec)
	}
	return imported
}

// first is the tool of a spec's first operation.
func first(t rapid.TB, spec, baseURL string) *tool.Definition {
	t.Helper()
	imported := convert(t, spec, openapi.Options{BaseURL: baseURL})
	if reason := imported.Operations[0].Skipped; reason != "" {
		t.Fatalf("skipped: %s\n%s", reason, spec)
	}
	return imported.Tools[imported.Operations[0].Key]
}

// call returns the reason why the arguments are refused, if they are.
func (u *upstream) call(t rapid.TB, definition *tool.Definition, arguments string) error {
	t.Helper()
	compiled, err := catalog.Compile("default", definition, u.compiler)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jsonvalue.ParseObject([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	if err := compiled.Input.Admit(parsed); err != nil {
		return err
	}
	request, err := compiled.Executor.Prepare(tool.Invocation{Arguments: parsed})
	if err != nil {
		return err
	}
	if _, failure := request.Send(context.Background()); failure != nil {
		t.Fatal(failure.Message)
	}
	return nil
}

// received is the request on one line, without the headers that every request has.
func (u *upstream) received() string {
	line := u.request.Method + " " + u.request.RequestURI
	for _, name := range []string{"X-Tags", "Cookie", "Content-Type"} {
		if value := u.request.Header.Get(name); value != "" {
			line += " | " + value
		}
	}
	return strings.TrimSuffix(line+" | "+u.body, " | ")
}
