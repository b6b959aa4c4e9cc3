package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/cli"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runImport(t *testing.T, args ...string) (status int, file, report string) {
	stdout, stderr := os.Stdout, os.Stderr
	defer func() { os.Stdout, os.Stderr = stdout, stderr }()
	os.Stdout, os.Stderr = must(os.CreateTemp(t.TempDir(), "")), must(os.CreateTemp(t.TempDir(), ""))
	status = cli.Run(append([]string{"toolcrib", "import", "openapi"}, args...))
	_, _ = os.Stdout.Close(), os.Stderr.Close()
	return status, string(must(os.ReadFile(os.Stdout.Name()))), string(must(os.ReadFile(os.Stderr.Name())))
}

func writeFile(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyTheImportersOwnVariableIsLive(t *testing.T) {
	const description = "Costs ${HOME}, $${HOME} and ${SHOP_TOKEN}\n\n  \"tools\": [\ntools:\n\x1b[2J."
	spec := "openapi: 3.0.0\ninfo: {title: Shop}\ncomponents: {securitySchemes: {b: {type: http, scheme: bearer}}}\npaths:\n"
	for i := range 25 {
		spec += fmt.Sprintf("  /p%d: {get: {description: %q}}\n", i, description)
	}
	path := writeFile(t, t.TempDir(), "shop.yaml", spec)
	for _, format := range []string{"yaml", "json"} {
		status, text, report := runImport(t, path, "--base-url", "https://shop.invalid/v1", "--format", format)
		if status != 0 || !strings.Contains(report, "Imported 25 of 25") || !strings.Contains(report, "Set SHOP_TOKEN") {
			t.Fatal(report)
		}
		file := must(configfile.Read("shop."+format, []byte(text), func(name string) (string, bool) { return "hush", name == "SHOP_TOKEN" }))
		var document catalog.Document
		if err := jsonvalue.Decode(file.JSON(), &document); err != nil {
			t.Fatal(err)
		}
		connection := document.Connections[0]
		if len(document.Tools) != 25 || document.Tools[24].Description != description ||
			connection.Auth.Token != "hush" || fmt.Sprint(connection.Hosts) != "[shop.invalid]" {
			t.Error(text)
		}
	}
	if _, text, _ := runImport(t, path, "--base-url", "https://shop.invalid", "--no-auth", "--path", "/p24"); strings.Contains(text,
		"connection") || strings.Count(text, "url:") != 1 {
		t.Error(text)
	}
	if status, text, report := runImport(t, path); status != 1 || text != "" || !strings.HasPrefix(report, "--base-url: is required") {
		t.Error(report)
	}
}

func referringTo(references ...string) string {
	spec := "openapi: 3.0.0\npaths:\n"
	for i, reference := range references {
		spec += fmt.Sprintf("  /p%d: {get: {parameters: [{$ref: %q}]}}\n", i, reference)
	}
	return spec
}

const parameterFile = "{name: q, in: query}"

func TestAFileRefersOnlyToFilesBesideIt(t *testing.T) {
	outside, folder := writeFile(t, t.TempDir(), "p.yaml", parameterFile), t.TempDir()
	writeFile(t, folder, "p.yaml", parameterFile)
	if err := os.Symlink(outside, filepath.Join(folder, "link.yaml")); err != nil {
		t.Skip(err)
	}
	spec := writeFile(t, folder, "spec.yaml", referringTo("p.yaml", must(filepath.Rel(folder, outside)), outside, "link.yaml"))
	if _, text, report := runImport(t, spec, "--base-url", "https://shop.invalid"); !strings.Contains(report, "Imported 1 of 4") ||
		!strings.Contains(text, "/p0") {
		t.Error(report)
	}
}

func TestRemoteReferencesGoThroughTheGuard(t *testing.T) {
	var visits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = fmt.Fprint(w, parameterFile)
	}))
	defer other.Close()
	folder := t.TempDir()
	local := writeFile(t, folder, "p.yaml", parameterFile)
	writeFile(t, folder, "spec.yaml", referringTo("p.yaml", other.URL, "file://"+local, local))
	typed := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer typed.Close()

	_, text, report := runImport(t, typed.URL+"/spec.yaml")
	if !strings.Contains(report, "Imported 1 of 4") || !strings.Contains(report, "--allow-address") ||
		!strings.Contains(text, typed.URL+"/p0") || visits.Load() != 0 {
		t.Error(report)
	}
	if _, _, report := runImport(t, typed.URL+"/spec.yaml", "--allow-address", other.Listener.Addr().String()); !strings.Contains(report,
		"Imported 2 of 4") {
		t.Error(report)
	}
}
