package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const newestRevision, olderRevision = "2026-07-28", "2025-11-25"

// conform runs the official suite's scenarios for a revision. testdata/conformance lists those that must fail, and why.
func conform(t *testing.T, revision string, env []string, args ...string) {
	more := []string{"--requirements", revision, "--expected-failures", abs(t, "testdata/conformance/"+revision+".yaml")}
	suite := launch(t, env, "node", slices.Concat([]string{mcpProgram(t, "conformance")}, args, more)...)
	<-suite.exited
	t.Log(suite.exits(0, "Baseline check passed"))
}

// The suite's tools, prompts and resources are the Go SDK's fixtures, attached whole. They speak the revision that is tested.
func TestConformanceAsAServer(t *testing.T) {
	t.Parallel()
	mcpProgram(t, "conformance")
	fixtures := filepath.Join(t.TempDir(), "fixtures")
	build := exec.Command("go", "build", "-o", fixtures, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	build.Stderr = os.Stderr
	check(t, build.Run())
	address := freeAddress(t)
	launch(t, nil, fixtures, "-http", address, "-stateless=false").await("listening")
	for revision, server := range map[string]string{
		newestRevision: fmt.Sprintf("command: %q", fixtures), olderRevision: "url: http://" + address,
	} {
		t.Run(revision, func(t *testing.T) {
			s := serve(t, "--config", write(t, "mcp_servers: [{name: fixtures, "+server+"}]\nagents: [{name: a, tools: [{mcp_server: fixtures}]}]"))
			s.callOn("test_simple_text", `{}`) // so that no scenario waits for a program to start

			// The suite cannot send a key, so a proxy adds one.
			target, err := url.Parse(s.url)
			check(t, err)
			proxy := httputil.NewSingleHostReverseProxy(target)
			conform(t, revision, nil, "server", "--url", upstream(t, func(w http.ResponseWriter, r *http.Request) {
				r.Header.Set("Authorization", "Bearer "+s.key)
				// Otherwise the answer's start closes the request's body, which can break the proxy's connection.
				_ = http.NewResponseController(w).EnableFullDuplex()
				proxy.ServeHTTP(w, r)
			})+"/mcp/a")
		})
	}
}

func TestConformanceAsAClient(t *testing.T) {
	t.Parallel()
	builder := script(t, "tests/mcp/conformanceClient.ts")
	// The suite expects a client's description at this address, which nothing fetches.
	const public = "https://conformance-test.local"
	s := serve(t, "--allow-address", "localhost", "--public-url", public)
	for _, revision := range []string{newestRevision, olderRevision} {
		t.Run(revision, func(t *testing.T) {
			conform(t, revision, append(s.env(), "TOOLCRIB_PUBLIC_URL="+public), "client", "--command", "node "+builder, "--timeout", "90000")
		})
	}
}
