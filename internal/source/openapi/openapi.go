// Package openapi turns the operations of a Swagger 2.0 or OpenAPI 3 spec into HTTP tools. It opens
// no file and no socket, and reads only the parts of a spec that the chosen operations need.
package openapi

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// MaxBytes is the size limit of a spec together with the files that it refers to.
const MaxBytes = 64 << 20

// maxOutput bounds the schemas and bodies of one import, which references can make far larger than the spec.
const maxOutput = 128 << 20

// Options say where a spec is from and what to take of it.
type Options struct {
	// Source is the spec's URL or file path, against which relative servers and references are resolved.
	Source string
	// Fetch reads another file of the spec. It is given a path only if Source is one. Nil refuses them all.
	Fetch func(ctx context.Context, address string) ([]byte, error)
	// Name names the toolbox and the connection. It is made from the title unless set.
	Name string
	// BaseURL replaces every server of the spec, with its path.
	BaseURL string
	// An operation must match one entry of each filter that is set. Paths are prefixes.
	Tags, Methods, Paths, Keys []string
	// Progress is called after each operation, by one goroutine at a time.
	Progress func(done, total int)
}

// Operation is one method of one path.
type Operation struct {
	Key      string   `json:"key" doc:"The method and the path, as in GET /pets/{id}."`
	Method   string   `json:"method"`
	Path     string   `json:"path"`
	Name     string   `json:"name" doc:"The name of its tool."`
	Summary  string   `json:"summary,omitzero"`
	Tags     []string `json:"tags,omitempty"`
	Skipped  string   `json:"skipped,omitzero" doc:"Why it cannot be imported."`
	Warnings []string `json:"warnings,omitempty"`
	LeftOut  bool     `json:"left_out,omitzero" doc:"In a preview: an earlier import passed it over, or its tool has been deleted."`
}

// Outline is what a spec offers.
type Outline struct {
	Title      string      `json:"title"`
	Name       string      `json:"name"`
	BaseURL    string      `json:"base_url,omitzero" doc:"Left out when the spec does not say."`
	Auth       *tool.Auth  `json:"auth,omitzero" doc:"The scheme that most operations use, without secrets."`
	Operations []Operation `json:"operations"`
}

// Import is an outline with its tools.
type Import struct {
	Outline
	// Tools holds the operations that are not skipped, by their keys.
	Tools map[string]*tool.Definition `json:"-"`
}

// Preview lists the operations that pass the filters, without reading their schemas.
func Preview(ctx context.Context, data []byte, o Options) (*Outline, error) {
	s, err := load(ctx, data, o)
	if err != nil {
		return nil, err
	}
	return s.outline(), ctx.Err()
}

// Convert makes a checked tool of each operation that passes the filters, or says why it cannot.
func Convert(ctx context.Context, data []byte, o Options) (*Import, error) {
	s, err := load(ctx, data, o)
	if err != nil {
		return nil, err
	}
	if s.baseURL == "" {
		return nil, fault.At("base_url", "is required: %v", s.noBase)
	}
	guard, err := outbound.NewGuard(nil, nil)
	if err != nil {
		return nil, err
	}
	var (
		compiler     = httptool.Compiler(guard)
		tools        = map[string]*tool.Definition{}
		group        errgroup.Group
		mu           sync.Mutex
		done, output int
	)
	// Compiling is most of the work, and the only part that does not touch the spec.
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, op := range s.chosen {
		if ctx.Err() != nil || output > maxOutput {
			break
		}
		definition := s.convert(op)
		if definition != nil {
			output += len(definition.InputSchema) + len(definition.HTTP.Body)
		}
		group.Go(func() error {
			if definition != nil {
				if _, err := catalog.Compile("", definition, compiler); err != nil {
					op.skip(err)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if op.Skipped == "" {
				tools[op.Key] = definition
			}
			if done++; o.Progress != nil {
				o.Progress(done, len(s.chosen))
			}
			return nil
		})
	}
	_ = group.Wait() // A failure only skips its operation.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if output > maxOutput {
		return nil, fault.At("spec", "its tools are larger than the limit of %d MB; import a part, by tag, method or path", maxOutput>>20)
	}
	return &Import{Outline: *s.outline(), Tools: tools}, nil
}

func (s *spec) outline() *Outline {
	outline := &Outline{Title: s.title, Name: s.name, BaseURL: s.baseURL, Auth: s.auth(), Operations: make([]Operation, len(s.chosen))}
	for i, op := range s.chosen {
		outline.Operations[i] = op.Operation
	}
	return outline
}

func (op *operation) skip(err error) { op.Skipped, op.Warnings = clip(err.Error(), 600), nil }

const maxWarnings = 20

func (op *operation) warn(format string, args ...any) {
	if len(op.Warnings) < maxWarnings {
		op.Warnings = append(op.Warnings, fmt.Sprintf(format, args...))
	}
}
