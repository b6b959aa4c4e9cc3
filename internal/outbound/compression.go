package outbound

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/toolcrib/toolcrib/internal/tool"
)

const maxCodings = 3

var decompressors = map[string]func(*intake, []byte) ([]byte, error){
	"gzip":    gunzip,
	"x-gzip":  gunzip,
	"deflate": inflate,
	"br": func(in *intake, data []byte) ([]byte, error) {
		return in.readAll(brotli.NewReader(bytes.NewReader(data)), -1)
	},
	"zstd": unzstd,
}

// decompress passes over codings that it does not know: servers put "none" and even charsets there.
func (in *intake) decompress(data []byte, header []string) ([]byte, error) {
	if len(header) == 0 {
		return data, nil
	}
	codings := strings.Split(strings.ToLower(strings.Join(header, ",")), ",")
	if len(codings) > maxCodings {
		return nil, tool.UpstreamError.Errorf("the reply is compressed more than the limit of %d times", maxCodings)
	}
	for _, coding := range slices.Backward(codings) {
		coding = strings.TrimSpace(coding)
		undo, known := decompressors[coding]
		if !known {
			continue
		}
		var err error
		if data, err = undo(in, data); errors.Is(err, errTooLarge) || err != nil && in.ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			return nil, tool.UpstreamError.Errorf("the reply is declared as %s but cannot be decompressed", coding)
		}
	}
	return data, nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func gunzip(in *intake, data []byte) ([]byte, error) {
	reader, _ := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return in.readAll(reader, -1)
}

// inflate reads zlib, as the standard says, and the bare stream that some servers send instead.
func inflate(in *intake, data []byte) ([]byte, error) {
	reader, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		reader = flate.NewReader(bytes.NewReader(data))
	}
	return in.readAll(reader, -1)
}

func unzstd(in *intake, data []byte) ([]byte, error) {
	reader, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(16<<20))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return in.readAll(reader, -1)
}
