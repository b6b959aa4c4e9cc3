package specimport

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolcrib/toolcrib/internal/source/graphql"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/postman"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Format is a way to describe an API. The empty one is whichever a file is in.
type Format string

// The formats.
const (
	OpenAPI Format = "openapi"
	Postman Format = "postman"
	GraphQL Format = "graphql"
)

var (
	signOfOpenAPI = regexp.MustCompile(`(?m)^["']?(?:openapi|swagger)["']?\s*:|"(?:openapi|swagger)"\s*:\s*"?\d`)
	signOfPostman = regexp.MustCompile(`"_postman_id"|schema\.(?:get)?postman\.com`)
	signOfGraphQL = regexp.MustCompile(
		`^\s*\{\s*(?:"data"\s*:\s*\{\s*)?"__schema"|(?m:^\s*(?:extend\s+)?(?:type\s+\w+(?:\s+implements[\w\s&]+)?|schema)\s*[{@])`)
	endpoint = regexp.MustCompile(`(?i)/(?:graphql|gql)\b`)
)

// signsWithin is how much of a file's start tells its format.
const signsWithin = 256 << 10

func (f Format) of(data []byte) Format {
	switch start := data[:min(len(data), signsWithin)]; {
	case f != "":
		return f
	case signOfOpenAPI.Match(start):
	case signOfPostman.Match(start):
		return Postman
	case signOfGraphQL.Match(start):
		return GraphQL
	}
	return OpenAPI
}

// Introspects reports whether an address is a GraphQL endpoint, which is asked for its schema, rather than a file.
func (f Format) Introspects(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || !openapi.IsURL(address) {
		return false
	}
	isFile := map[string]bool{
		".graphql": true, ".graphqls": true, ".gql": true, ".sdl": true, ".json": true, ".yaml": true, ".yml": true, ".txt": true,
	}
	return (f == GraphQL || f == "" && endpoint.MatchString(parsed.Path)) &&
		(!isFile[path.Ext(parsed.Path)] || path.Base(parsed.Path) == "graphql.json")
}

// prepare gives a GraphQL schema or an OpenAPI document, and says which.
func (f Format) prepare(data []byte, o *openapi.Options) (_ []byte, isGraphQL bool, err error) {
	if len(data) > openapi.MaxBytes {
		return nil, false, fault.At("spec", "is larger than the limit of %d MB", openapi.MaxBytes>>20)
	}
	if f.Introspects(o.Source) {
		f, o.BaseURL = GraphQL, cmp.Or(o.BaseURL, o.Source)
	}
	if !bytes.HasPrefix(data, []byte("{")) {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if f = f.of(data); f == Postman && err == nil {
		data, err = postman.ToOpenAPI(data)
	}
	return data, f == GraphQL, fault.Under("spec", err)
}

// Preview lists the operations that pass the filters.
func (f Format) Preview(ctx context.Context, data []byte, o openapi.Options) (*openapi.Outline, error) {
	switch data, isGraphQL, err := f.prepare(data, &o); {
	case err != nil:
		return nil, err
	case isGraphQL:
		return graphql.Preview(data, o)
	default:
		return openapi.Preview(ctx, data, o)
	}
}

// Convert makes a checked tool of each, or says why it cannot.
func (f Format) Convert(ctx context.Context, data []byte, o openapi.Options) (*openapi.Import, error) {
	switch data, isGraphQL, err := f.prepare(data, &o); {
	case err != nil:
		return nil, err
	case isGraphQL:
		return graphql.Convert(ctx, data, o)
	default:
		return openapi.Convert(ctx, data, o)
	}
}
