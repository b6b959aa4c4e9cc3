package e2e_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (s *server) request(method, path, body string, header ...string) *http.Request {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.key)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	return request
}

// fetch sends a request with the server's key, and returns the answer whatever its status.
func (s *server) fetch(method, path, body string, header ...string) string {
	s.t.Helper()
	response, err := http.DefaultClient.Do(s.request(method, path, body, header...))
	check(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(s.t, err)
	return string(answer)
}

func (s *server) stop() {
	s.t.Helper()
	check(s.t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.exits(0)
}

// listener is a loopback server that keeps what it is sent.
func listener(t *testing.T, handle func(http.ResponseWriter, *http.Request, io.Writer)) (*httptest.Server, *transcript) {
	heard := new(transcript)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, heard) }))
	t.Cleanup(server.Close)
	return server, heard
}

// collector gives the variable that sends spans to it, and a line for each span.
func collector(t *testing.T) (string, *transcript) {
	server, spans := listener(t, func(_ http.ResponseWriter, r *http.Request, lines io.Writer) {
		body, _ := io.ReadAll(r.Body)
		var data otlp.TracesData
		if err := proto.Unmarshal(body, &data); err != nil {
			t.Error(err)
		}
		for _, resource := range data.ResourceSpans {
			for _, span := range resource.ScopeSpans[0].Spans {
				line := fmt.Sprintf("%s trace=%x id=%x parent=%x %v %v",
					span.Name, span.TraceId, span.SpanId, span.ParentSpanId, span.Events, span.Status)
				for _, attribute := range span.Attributes {
					line += fmt.Sprintf(" %s=%s%.0f", attribute.Key, attribute.Value.GetStringValue(), float64(attribute.Value.GetIntValue()))
				}
				_, _ = fmt.Fprintln(lines, line)
			}
		}
	})
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, spans
}

func TestATraceRunsFromTheCallerToTheUpstream(t *testing.T) {
	t.Parallel()
	const traceID, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	upstream, parents := listener(t, func(_ http.ResponseWriter, r *http.Request, heard io.Writer) {
		_, _ = io.WriteString(heard, r.Header.Get("Traceparent"))
	})
	llm := modeltest.Start(t, model.Compatible, modeltest.Sequence(modeltest.Reply{
		Calls: []model.Call{{Name: "order", Arguments: `{"id":"private"}`}},
	}, modeltest.Reply{Text: "Found."}))
	export, spans := collector(t)
	s := start(t, append([]string{export}, withAdminKey...), "serve",
		"--allow-address", "127.0.0.1", "--log-format", "json", "--log-level", "debug")
	s.apply(fmt.Sprintf(
		`{tools: [{name: order, http: {url: "%s/{id}"}}], providers: [%s], agents: [{name: a, tools: [order], model: {provider: p, name: m}}]}`,
		upstream.URL, jsonvalue.Encode(llm.Provider("p")))).exits(0)
	contains(t, s.fetch("POST", "/api/v1/agents/a/runs", `{"message":"A private question"}`,
		"Traceparent", "00-"+traceID+"-"+callerSpan+"-01"), "Found.")
	s.stop()

	child := func(name, parent string) string {
		match := regexp.MustCompile(name + " trace=" + traceID + ` id=(\w+) parent=` + parent).FindStringSubmatch(spans.String())
		if match == nil {
			t.Fatalf("no span %q under %s in:\n%s", name, parent, spans)
		}
		return match[1]
	}
	turn := child("invoke_agent a", callerSpan)
	child("chat m", turn)
	contains(t, parents.String(), "00-"+traceID+"-"+child("execute_tool order", turn))
	contains(t, spans.String(), "gen_ai.tool.name=order", "gen_ai.usage.input_tokens=100", "gen_ai.operation.name=execute_tool")
	lacks(t, spans.String()+s.output(), "private")
	for line := range strings.Lines(s.stderr.String()) {
		parse[jsonvalue.Raw](t, line)
	}
	contains(t, s.stderr.String(), `"msg":"a call finished"`, `"tool":"order"`)
}

func TestAPlantedSecretShowsUpNowhere(t *testing.T) {
	t.Parallel()
	const secret = "planted0secret0value0of0some0length"
	upstream, heard := listener(t, func(w http.ResponseWriter, r *http.Request, heard io.Writer) {
		if strings.HasPrefix(r.URL.Path, "/fail") {
			w.WriteHeader(http.StatusBadRequest)
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(io.MultiWriter(w, heard), r.RequestURI, r.Header, string(body))
	})
	export, spans := collector(t)
	data := t.TempDir()
	s := start(t, append([]string{export}, withAdminKey...), "serve", "--data", data, "--allow-address", "127.0.0.1", "--log-level", "debug")
	tools := []string{"bearer", "query", "basic", "linked", "users", "failing", "paused"}
	shown := s.apply(strings.NewReplacer("SECRET", secret, "API", upstream.URL, "TOOLS", strings.Join(tools, ", ")).Replace(`
connections: [{name: c, hosts: ["API"], auth: {type: bearer, token: SECRET}}]
providers: [{name: p, type: openai_compatible, base_url: "API/fail", api_key: SECRET}]
apps: [{name: shop, agent: a, secret: SECRET, origins: ["https://shop.example.com"]}]
tools:
  - {name: bearer, http: {url: "API/"}, auth: {type: bearer, token: SECRET}}
  - {name: query, http: {url: "API/"}, auth: {type: api_key, in: query, name: key, key: SECRET}}
  - {name: basic, http: {url: "API/"}, auth: {type: basic, username: shop, password: SECRET}}
  - {name: linked, http: {url: "API/"}, auth: {type: connection, name: c}}
  - {name: users, http: {url: "API/"}, auth: {type: end_user_token}}
  - {name: failing, http: {method: POST, url: "API/fail"}, auth: {type: bearer, token: SECRET}}
  - {name: paused, http: {method: POST, url: "API/"}, auth: {type: end_user_token}, controls: {approval: staff}}
agents: [{name: a, tools: [TOOLS], model: {provider: p, name: m}}]`)).exits(0)
	user := `"user":{"id":"u","tool_token":"` + secret + `"}`
	for _, name := range tools {
		shown += s.fetch("POST", "/api/v1/agents/a/calls",
			`{"tool":"`+name+`",`+user+`}`) + s.fetch("POST", "/api/v1/tools/"+name+"/dry_run", `{`+user+`}`)
		shown += s.fetch("GET", "/api/v1/tools/"+name+"/versions", "")
	}
	shown += s.fetch("POST", "/api/v1/agents/a/runs", `{"message":"Hello",`+user+`}`)
	for path := range parse[struct {
		Paths map[string]jsonvalue.Raw `json:"paths"`
	}](t, s.fetch("GET", "/openapi.json", "")).Paths {
		shown += s.fetch("GET", path, "")
	}
	shown += s.fetch("GET", "/metrics", "") + s.fetch("GET", "/api/v1/calls/export?format=jsonl", "") + s.run("export").exits(0)
	s.run("backup", "--data", data, filepath.Join(data, "backup")).exits(0)
	files := func() (content string) {
		names, _ := filepath.Glob(filepath.Join(data, "*"))
		for _, name := range names {
			bytes, _ := os.ReadFile(name)
			content += string(bytes)
		}
		return content
	}
	live := files()
	s.stop()

	basic := base64.StdEncoding.EncodeToString([]byte("shop:" + secret))
	contains(t, heard.String(), "Bearer "+secret, "key="+secret, basic)
	contains(t, shown, "Authorization", "UPSTREAM_ERROR", "PROVIDER_ERROR", `"pending"`)
	contains(t, spans.String(), "execute_tool failing")
	for place, text := range map[string]string{"answers": shown, "log": s.output(), "spans": spans.String(), "files": live + files()} {
		for _, form := range []string{secret, basic, hex.EncodeToString([]byte(secret)), adminKey} {
			if at := strings.Index(text, form); at >= 0 {
				t.Errorf("the %s hold %q", place, text[max(at-200, 0):at+len(form)])
			}
		}
	}
}

func TestAnEgressProxyAndAPrivateAuthorityKeepTheGuard(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "private answer")
	}))
	t.Cleanup(upstream.Close)
	address := upstream.Listener.Addr().String()
	proxy, tunnels := listener(t, func(w http.ResponseWriter, r *http.Request, heard io.Writer) {
		_, _ = fmt.Fprintln(heard, r.Method, r.Host, r.Header.Get("Proxy-Authorization"))
		far, err := net.Dial("tcp", address)
		check(t, err)
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_, _ = far.Close(), near.Close()
	})
	config := `{tools: [{name: t, http: {url: "` + upstream.URL + `"}}], agents: [{name: a, tools: [t]}]}`
	authority := write(t, "\uFEFF"+strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw,
	})), "\n", "\r\n"))
	through := []string{"serve", "--data", t.TempDir(), "--egress-proxy", strings.Replace(proxy.URL, "//", "//ann:pw@", 1)}
	for _, try := range []struct {
		flags   []string
		answer  string
		tunnels int
	}{
		{[]string{"--allow-address", address, "--config", write(t, config)}, "certificate", 1},
		{[]string{"--allow-address", address, "--ca-file", authority}, "private answer", 2},
		{[]string{"--allow-address", address, "--ca-file", authority, "--egress-direct", "127.0.0.0/8"}, "private answer", 2},
		{[]string{"--ca-file", authority}, "OUTBOUND_ADDRESS_REFUSED", 2},
	} {
		s := start(t, withAdminKey, append(through, try.flags...)...)
		contains(t, s.fetch("POST", "/api/v1/agents/a/calls", `{"tool":"t"}`), try.answer)
		s.stop()
		if want := strings.Repeat("CONNECT "+address+" Basic YW5uOnB3\n", try.tunnels); tunnels.String() != want {
			t.Errorf("with %v the proxy heard %q, want %q", try.flags, tunnels, want)
		}
	}
	launch(t, nil, binary, "serve", "--ca-file", write(t, "not a certificate")).exits(1, "--ca-file", "no certificate")
}

func TestBackupAndRestoreOnTheCommandLine(t *testing.T) {
	t.Parallel()
	from, into, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup")
	s := serve(t, "--data", from)
	s.apply(`toolboxes: [{name: kept}]`).exits(0)
	s.run("backup", "--data", into, file).exits(1, "there is no database")
	s.run("backup", "--data", from, file).exits(0, "master key")
	s.run("backup", "--data", from, file).exits(1, "exists")
	whole, err := os.ReadFile(file)
	check(t, err)
	s.run("restore", "--data", into, write(t, string(whole[:len(whole)/2]))).exits(1, "damaged or cut short")
	s.run("restore", "--data", into, write(t, "")).exits(1, "damaged or cut short")
	s.run("restore", "--data", into, file).exits(0, "Restored")
	s.run("restore", "--data", into, file).exits(1, "--replace")
	s.run("serve", "--data", into).exits(1, "the master key is missing")
	check(t, os.Rename(filepath.Join(from, "master.key"), filepath.Join(into, "master.key")))
	serve(t, "--data", into).run("export").exits(0, "kept")
}
