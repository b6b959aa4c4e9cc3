package web_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// TestBrowser runs the Playwright tests in tests/, which build the binary unless TOOLCRIB_TEST_BINARY names one.
func TestBrowser(t *testing.T) {
	const playwright = "node_modules/@playwright/test/cli.js"
	if testing.Short() {
		t.Skip("the browser tests take minutes")
	}
	if !onPath("node") {
		storetest.Missing(t, "node is not on the PATH")
	}
	if !onPath("chromium") && !onPath("chromium-browser") {
		storetest.Missing(t, "chromium is not on the PATH")
	}
	if _, err := os.Stat(playwright); err != nil {
		storetest.Missing(t, "Playwright is not installed; run npm ci in web/")
	}
	command := exec.CommandContext(t.Context(), "node", playwright, "test")
	command.Stdout, command.Stderr = t.Output(), t.Output()
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
