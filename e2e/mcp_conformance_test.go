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
	"strings"
	"testing"
)

// conform runs the official suite's scenarios for each revision. testdata/conformance lists those that must fail, and why.
func conform(t *testing.T, env []string, args ...string) {
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		t.Run(revision, func(t *testing.T) {
			failures, err := filepath.Abs("testdata/conformance/" + revision + ".yaml")
			check(t, err)
			suite := launch(t, env, "node", slices.Concat([]string{mcpProgram(t, "conformance")}, args, []string{"--requirements", revision, "--expected-failures", failures})...)
			<-suite.exited
			suite.exits(0, "Baseline check passed")
		})
	}
}

// The tools are the Go SDK's fixtures, behind Toolcrib. Toolcrib's one input request is for an approval, so those that ask for input need one.
func TestConformanceAsAServer(t *testing.T) {
	t.Parallel()
	mcpProgram(t, "conformance")
	fixtures := filepath.Join(t.TempDir(), "fixtures")
	build := exec.Command("go", "build", "-o", fixtures, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	build.Stderr = os.Stderr
	check(t, build.Run())
	api := upstream(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "state-ok") })
	var tools strings.Builder
	for name := range strings.FieldsSeq(`test_simple_text test_image_content test_audio_content test_embedded_resource test_multiple_content_types
		test_error_handling test_tool_with_progress test_tool_with_logging test_logging_tool test_streaming_elicitation json_schema_2020_12_tool`) {
		fmt.Fprintf(&tools, "  - {name: %s, toolbox: all, safety: safe_read, mcp: {server: fixtures}}\n", name)
	}
	for name := range strings.FieldsSeq("elicitation request_state tampered_state capabilities") {
		fmt.Fprintf(&tools, "  - {name: test_input_required_result_%s, toolbox: all, description: Asks., http: {url: %q}, controls: {approval: user}}\n", name, api)
	}
	s := serve(t, "--config", write(t, fmt.Sprintf("mcp_servers: [{name: fixtures, command: %q}]\ntools:\n%sagents: [{name: a, tools: [{toolbox: all}]}]", fixtures, &tools)))
	s.submit("/mcp_servers/fixtures/discover", `{}`)

	// The suite cannot send a key, so a proxy adds one.
	target, err := url.Parse(s.url)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	conform(t, nil, "server", "--url", upstream(t, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+s.key)
		proxy.ServeHTTP(w, r)
	})+"/mcp/a")
}

func TestConformanceAsAClient(t *testing.T) {
	t.Parallel()
	builder := script(t, "tests/mcp/conformanceClient.ts")
	// The suite expects a client's description at this address, which nothing fetches.
	const public = "https://conformance-test.local"
	s := serve(t, "--allow-address", "localhost", "--public-url", public)
	conform(t, append(s.env(), "TOOLCRIB_PUBLIC_URL="+public), "client", "--command", "node "+builder, "--timeout", "90000")
}
