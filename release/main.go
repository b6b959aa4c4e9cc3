// Release builds Toolcrib's archives and their checksums. Run it from the root of the checkout.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	out      = flag.String("out", "dist", "the `folder` for the archives")
	targets  = flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "the `systems` to build for")
	trimPath = flag.Bool("trimpath", true, "leave this machine's paths out; false is quicker, as it shares the cache of go build")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run() error {
	if err := os.MkdirAll(*out, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for name := range strings.SplitSeq(*targets, ",") {
		system, processor, ok := strings.Cut(strings.TrimSpace(name), "/")
		if !ok {
			return fmt.Errorf("%q is not a target such as linux/amd64", name)
		}
		file, archive, err := target{system, processor}.archive()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := os.WriteFile(filepath.Join(*out, file), archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), file)
		fmt.Printf("%s, %d MB\n", filepath.Join(*out, file), len(archive)>>20)
	}
	return os.WriteFile(filepath.Join(*out, "checksums.txt"), checksums, 0o644)
}

type target struct{ system, processor string }

func (t target) goCommand(args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.system, "GOARCH="+t.processor), os.Stderr
	return command
}

// archive holds one folder, of the same name as itself.
func (t target) archive() (name string, content []byte, err error) {
	stage, err := os.MkdirTemp("", "toolcrib-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	name = "toolcrib_" + t.system + "_" + t.processor
	if err := t.fill(filepath.Join(stage, name)); err != nil {
		return "", nil, err
	}
	extension, pack := ".tar.gz", packTar
	if t.system == "windows" {
		extension, pack = ".zip", packZip
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(stage))
	return name + extension, packed.Bytes(), err
}

func (t target) fill(folder string) error {
	build := t.goCommand("build", fmt.Sprint("-trimpath=", *trimPath), "-ldflags=-s -w", "-o", folder+string(filepath.Separator), ".")
	if err := build.Run(); err != nil {
		return err
	}
	for _, name := range []string{"README.md", "LICENSE", "docs", "examples", "deploy/toolcrib.service"} {
		if err := copyInto(folder, name); err != nil {
			return err
		}
	}
	return t.addLicences(filepath.Join(folder, "licences"))
}

// addLicences copies the notices of the Go modules that are linked in.
func (t target) addLicences(folder string) error {
	listed, err := t.goCommand("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", ".").Output()
	if err != nil {
		return err
	}
	modules := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		module, source, _ := strings.Cut(strings.TrimSpace(line), " ")
		modules[module] = source
	}
	for module, source := range modules {
		for _, pattern := range []string{"[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*", "COPYING*", "NOTICE*"} {
			notices, _ := fs.Glob(os.DirFS(source), pattern)
			for _, notice := range notices {
				if err := copyInto(filepath.Join(folder, module), filepath.Join(source, notice)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func copyInto(folder, source string) error {
	copied := filepath.Join(folder, filepath.Base(source))
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return os.CopyFS(copied, os.DirFS(source))
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(copied, content, 0o644))
}

func packTar(to io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(to io.Writer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}
