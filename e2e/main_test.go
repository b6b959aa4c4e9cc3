// Package e2e_test runs the real binary, as its users do.
package e2e_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"

	// Makes the test cache notice changes to the binary's source.
	_ "github.com/toolcrib/toolcrib/internal/cli"
)

const adminKey = "an-admin-key-of-more-than-32-characters"

var patience = flag.Duration("patience", 6*time.Minute, "how long a process may run before its test counts as gone wrong")

var binary = os.Getenv("TOOLCRIB_TEST_BINARY")

func TestMain(m *testing.M) {
	if err := withBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBinary(m *testing.M) error {
	if flag.Parse(); testing.Short() {
		fmt.Println("-short skips the tests of the real program")
		return nil
	}
	if binary == "" {
		folder, err := os.MkdirTemp("", "toolcrib-e2e")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(folder) }()
		binary = filepath.Join(folder, "toolcrib")
		if output, err := exec.Command("go", "build", "-o", binary, "..").CombinedOutput(); err != nil {
			return fmt.Errorf("build the binary: %w\n%s", err, output)
		}
	}
	m.Run()
	return nil
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is a program that ends with its test at the latest.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          *os.File
	stdout, stderr transcript
	exited         chan struct{}
}

// launch keeps the developer's own settings and provider keys from the program.
func launch(t *testing.T, env []string, name string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, name, args...), exited: make(chan struct{})}
	input, feed, err := os.Pipe()
	check(t, err)
	p.stdin, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = feed, input, &p.stdout, &p.stderr
	p.cmd.Dir, p.cmd.Env = t.TempDir(), append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, env...)
	p.cmd.WaitDelay = time.Second
	check(t, p.cmd.Start())
	check(t, input.Close())
	go func() {
		_ = p.cmd.Wait()
		cancel()
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		_ = feed.Close()
	})
	return p
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

// await waits for the output to match, and returns the last group of the match.
func (p *process) await(pattern string) string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	for ended := false; ; {
		if match := expression.FindStringSubmatch(p.output()); match != nil {
			return match[len(match)-1]
		} else if ended {
			p.t.Fatalf("%v ended without printing %s:\n%s", p.cmd.Args, pattern, p.output())
		}
		select {
		case <-p.exited:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (p *process) enter(text string) *process {
	p.t.Helper()
	_, err := p.stdin.WriteString(text + "\n")
	check(p.t, err)
	return p
}

// exits ends the input, checks the exit status and that the output has each text, and returns standard output.
func (p *process) exits(status int, texts ...string) string {
	p.t.Helper()
	_ = p.stdin.Close()
	<-p.exited
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%v exited with %d, want %d:\n%s", p.cmd.Args, got, status, p.output())
	}
	contains(p.t, p.output(), texts...)
	return p.stdout.String()
}

// server is a running `serve` or `demo`, and the key with which commands reach it.
type server struct {
	*process
	url, key string
}

func start(t *testing.T, env []string, args ...string) *server {
	t.Helper()
	p := launch(t, append([]string{"TOOLCRIB_LISTEN=127.0.0.1:0"}, env...), binary, args...)
	return &server{p, p.await(`Toolcrib is ready at (\S+)\n`), adminKey}
}

var withAdminKey = []string{"TOOLCRIB_ADMIN_KEY=" + adminKey}

func serve(t *testing.T, args ...string) *server {
	t.Helper()
	return start(t, withAdminKey, append([]string{"serve", "--data", t.TempDir(), "--allow-address", "127.0.0.1"}, args...)...)
}

// crash is kill -9.
func (s *server) crash() {
	s.t.Helper()
	check(s.t, s.cmd.Process.Kill())
	<-s.exited
}

// restart starts a server that has ended again, on the same address and with the same settings.
func (s *server) restart() *server {
	s.t.Helper()
	return start(s.t, append(slices.Clone(s.cmd.Env), "TOOLCRIB_LISTEN="+strings.TrimPrefix(s.url, "http://")), s.cmd.Args[1:]...)
}

func (s *server) env() []string {
	return []string{"TOOLCRIB_URL=" + s.url, "TOOLCRIB_API_KEY=" + s.key}
}

func (s *server) run(args ...string) *process {
	s.t.Helper()
	return launch(s.t, s.env(), binary, args...)
}

func (s *server) apply(config string, flags ...string) *process {
	s.t.Helper()
	return s.run(append([]string{"apply", write(s.t, config)}, flags...)...)
}

func write(t *testing.T, config string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "toolcrib.yaml")
	check(t, os.WriteFile(path, []byte(config), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func abs(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := jsonvalue.Load([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.3000s", part, text)
		}
	}
}
