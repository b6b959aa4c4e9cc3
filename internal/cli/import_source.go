package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
)

const downloadTime = 2 * time.Minute

// specReader reads a spec and the files that it refers to.
type specReader struct {
	format specimport.Format
	source string
	client *http.Client
}

func newSpecReader(format specimport.Format, source string, allowed []string) (*specReader, error) {
	if strings.Contains(source, "://") {
		typed, err := outbound.ParseURL(source)
		if err != nil {
			return nil, err
		}
		allowed = append(allowed, net.JoinHostPort(typed.Hostname(), outbound.PortOf(typed)))
	}
	guard, err := outbound.NewGuard(allowed, nil)
	if err != nil {
		return nil, err
	}
	return &specReader{format, source, guard.Client("default")}, nil
}

// spec also returns the address at which redirects ended.
func (r *specReader) spec(ctx context.Context) (data []byte, address string, err error) {
	switch {
	case openapi.IsURL(r.source):
		return r.download(ctx, r.source)
	case r.source == "-":
		data, err = readSpec(os.Stdin, nil)
		return data, "", err
	}
	data, err = readSpec(os.Open(r.source))
	return data, filepath.Clean(r.source), err
}

// reference reads no file outside the spec's folder, not even through a link.
func (r *specReader) reference(ctx context.Context, address string) (data []byte, err error) {
	if openapi.IsURL(address) {
		data, _, err = r.download(ctx, address)
		return data, err
	}
	folder := filepath.Dir(r.source)
	name, err := filepath.Rel(folder, address)
	if err != nil || !filepath.IsLocal(name) {
		return nil, errors.New("it is outside the spec's folder")
	}
	return readSpec(os.OpenInRoot(folder, name))
}

func (r *specReader) download(ctx context.Context, address string) (data []byte, final string, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	if data, final, err = r.format.Fetch(ctx, r.client, address); err != nil {
		return nil, "", fmt.Errorf("download: %w", err)
	}
	return data, final, nil
}

// readSpec reads one byte more than the limit, by which the importer tells that it is passed.
func readSpec(source io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(io.LimitReader(source, openapi.MaxBytes+1))
}
