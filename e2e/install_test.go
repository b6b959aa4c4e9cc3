package e2e_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// build keeps the developer's environment, and with it Go's caches.
func build(t *testing.T, folder string, env []string, name string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Env = folder, append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command.Args, err, output)
	}
}

// tryInstalled has a program serve the demo and its dashboard, and call it.
func tryInstalled(t *testing.T, program string) {
	t.Helper()
	p := launch(t, withAdminKey, program, "demo", "--listen", "127.0.0.1:0")
	s := &server{p, p.await(`Toolcrib is ready at (\S+)\n`), adminKey}
	launch(t, s.env(), program, "call", "support", "get_order", "--user", "cust_1", "--arguments", `{"order_id":"ord_1001"}`).
		exits(0, theOrder...)
	contains(t, s.fetch("GET", "/", ""), "<title>Toolcrib")
}

// trimmed reports whether the tests were built with -trimpath. A build that differs in that shares nothing with them.
func trimmed() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"})
}

func TestTheArchiveInstalls(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this unpacks the Linux archive")
	}
	dist, name := t.TempDir(), "toolcrib_linux_"+runtime.GOARCH
	build(t, "..", nil, "go", "run", "./release", "-out", dist, "-targets", "linux/"+runtime.GOARCH, fmt.Sprint("-trimpath=", trimmed()))
	contains(t, read(t, dist+"/checksums.txt"), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(t, dist+"/"+name+".tar.gz"))), name))
	build(t, dist, nil, "tar", "-xzf", name+".tar.gz")
	contains(t, read(t, filepath.Join(dist, name, "licences/modernc.org/sqlite/LICENSE")), "Copyright")

	program := filepath.Join(dist, name, "toolcrib")
	linked, err := elf.Open(program)
	check(t, err)
	if libraries, _ := linked.ImportedLibraries(); len(libraries) > 0 {
		t.Errorf("the program needs %v", libraries)
	}
	check(t, linked.Close())
	tryInstalled(t, program)
}

// This tries what is committed, so it notices a file that the build needs and git lacks.
func TestACloneInstalls(t *testing.T) {
	need(t, "git")
	if _, err := os.Stat("../.git"); err != nil {
		storetest.Missing(t, "this is not a git checkout")
	}
	clone, bin := t.TempDir(), t.TempDir()
	build(t, clone, nil, "git", "clone", "--depth=1", "file://"+abs(t, ".."), ".")
	build(t, clone, []string{"GOBIN=" + bin}, "go", "install", ".")
	check(t, os.RemoveAll(clone))
	tryInstalled(t, filepath.Join(bin, "toolcrib"))
}
