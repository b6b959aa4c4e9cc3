package openapi_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const onePath = "\npaths: {/x: {get: {}}}\n"

func TestBaseURL(t *testing.T) {
	const source = "http://user:hush@docs.invalid:8080/specs/shop.yaml"
	for _, c := range []struct{ spec, source, want string }{
		{v31, source, "http://docs.invalid:8080"},
		{v31 + "servers: [{url: /api}]", source, "http://docs.invalid:8080/api"},
		{v31, "shop.yaml", "base_url: is required: the spec names no server"},
		{v31 + "servers: [{url: /api}]", "", `base_url: is required: the spec's server "/api" is not a whole http or https URL`},
		{v3 + `servers: [{url: "https://{region}.shop.invalid/{v}/", variables: {region: {default: eu}, v: {enum: [2]}}}]`,
			"", "https://eu.shop.invalid/2"},
		{v3 + `servers: [{url: "https://{tenant}.shop.invalid"}]`, "",
			`base_url: is required: the server "https://{tenant}.shop.invalid" has no value for {tenant}`},
		{v3 + `servers: [{url: "http://shop.invalid"}, {url: "https://shop.invalid"}]`, "", unused},
		{swagger + "host: shop.invalid\nbasePath: /v1\nschemes: [http, https]", "", unused + "/v1"},
		{swagger + "basePath: /v1\nschemes: [https]", source, "http://docs.invalid:8080/v1"},
	} {
		spec, o := []byte(c.spec+onePath), openapi.Options{Source: c.source}
		imported, err := openapi.Convert(t.Context(), spec, o)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.TrimSuffix(imported.Tools["GET /x"].HTTP.URL, "/x")
		}
		if _, err := openapi.Preview(t.Context(), spec, o); got != c.want || err != nil {
			t.Errorf("%s\ngot %s, and in the preview %v", c.spec, got, err)
		}
	}
}

func TestBrokenSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                      "is empty",
		"<!doctype html>":                       "is a web page",
		"name: shop":                            "is not an OpenAPI document",
		`{"paths":{"/x":{},"/x":{}}}`:           `line 1: the key "/x" is repeated`,
		"{\n// note\n}":                         "line 2: not valid JSON: it cannot have comments",
		"swagger: '1.2'":                        `is version "1.2"`,
		v3:                                      "/paths: there is no operation",
		v3 + "paths: [a]":                       "/paths: must be an object",
		v3 + "paths:\n\t/x: 1":                  "line 4: not valid YAML",
		v3 + "paths: {}\npaths: {}":             `line 4: the key "paths" is repeated`,
		v3 + "a: &a [*a]":                       "line 3: the alias *a is inside its own anchor",
		v3 + "a: caf\xe9":                       "line 3: the text is not UTF-8",
		v3 + "a: \ufffd\nb: caf\xe9":            "line 4: the text is not UTF-8",
		"{\"openapi\":\n\"3.0.0\",\n}":          "line 2: not valid JSON",
		`{"a":` + strings.Repeat("[", 5000):     "line 1: is nested deeper than the limit of 200",
		strings.Repeat(" ", openapi.MaxBytes+1): "is larger than the limit of 64 MB",
	} {
		if _, err := openapi.Preview(t.Context(), []byte(spec), openapi.Options{}); err == nil || !strings.HasPrefix(err.Error(), "spec: "+want) {
			t.Errorf("%.60q: got %v, want %s", spec, err, want)
		}
	}
}

func TestSkippedOperationsSayWhy(t *testing.T) {
	imported := convert(t, v3+`paths:
  /a: {get: {parameters: [{$ref: "#/nowhere"}]}, put: {}, trace: {}}
  /b: {get: {requestBody: {required: true, content: {application/json: {schema: {type: array}}}}}}
  /c: {post: {requestBody: {content: {application/json: {schema: {$ref: "https://other.invalid/c.json"}}}}}}
  /../d: {get: {}}
  /e: {$ref: "#/paths/~1e"}`, openapi.Options{BaseURL: unused})
	for i, want := range []string{
		`/paths/~1a/get/parameters/0: the reference "#/nowhere" points at nothing`, "", "the method TRACE", "needs a body",
		`"https://other.invalid/c.json" cannot be read`, `".." segment`, "leads back to itself",
	} {
		op := imported.Operations[i]
		if !strings.Contains(op.Skipped, want) || (want == "") != (imported.Tools[op.Key] != nil) {
			t.Errorf("%s: got %q, want %q", op.Key, op.Skipped, want)
		}
	}
}

func TestOtherFiles(t *testing.T) {
	for _, c := range []struct{ source, reference, asked string }{
		{"https://docs.invalid/v1/spec.yaml", "parts/p.yaml", "https://docs.invalid/v1/parts/p.yaml"},
		{"https://docs.invalid/v1/spec.yaml", "/p.yaml", "https://docs.invalid/p.yaml"},
		{"https://docs.invalid/v1/spec.yaml", "file:///p.yaml", ""},
		{filepath.Join("specs", "spec.yaml"), "parts/p.yaml", filepath.Join("specs", "parts", "p.yaml")},
		{"spec.yaml", "/p.yaml", ""},
		{"", "p.yaml", ""},
	} {
		asked := ""
		fetch := func(_ context.Context, address string) ([]byte, error) {
			asked += address
			return []byte("P: {name: n, in: query, schema: {$ref: '#/N'}}\nN: {type: integer}"), nil
		}
		imported := convert(t, getting("/x", `{$ref: "`+c.reference+`#/P"}`), openapi.Options{Source: c.source, Fetch: fetch, BaseURL: unused})
		definition := imported.Tools["GET /x"]
		if asked != c.asked ||
			(c.asked != "") != (definition != nil && strings.Contains(string(definition.InputSchema), `"n":{"type":"integer"}`)) {
			t.Errorf("%s from %q: asked for %q; %+v", c.reference, c.source, asked, imported.Operations)
		}
	}
}

func TestFiltersComeBeforeExpansion(t *testing.T) {
	var paths []string
	for i := range 16_000 {
		paths = append(paths, fmt.Sprintf(`"/r%d":{"post":{"tags":["t%d"],"requestBody":{"$ref":"https://docs.invalid/%[2]d"}}}`, i, i%1000))
	}
	var asked []string
	progress := 0
	imported := convert(t, `{"openapi":"3.0.0","paths":{`+strings.Join(paths, ",")+`}}`, openapi.Options{
		BaseURL: unused, Tags: []string{"T7"}, Methods: []string{"post"}, Paths: []string{"/r1"},
		Progress: func(done, _ int) { progress = done },
		Fetch: func(_ context.Context, address string) ([]byte, error) {
			asked = append(asked, address)
			return []byte(`content: {application/json: {}}`), nil
		},
	})
	if len(imported.Tools) != 7 || progress != 7 || !slices.Equal(asked, []string{"https://docs.invalid/7"}) {
		t.Errorf("%d tools, progress %d, asked for %q", len(imported.Tools), progress, asked)
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := openapi.Convert(ctx, []byte(v3+onePath), openapi.Options{BaseURL: unused}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNamesAreLegalDistinctAndStable(t *testing.T) {
	long := strings.Repeat("n", 79)
	id := rapid.SampledFrom([]string{
		"", long + "a", long + "b", "3pl.track", "3pl_track", "search_tools", "toolcrib_x", "get_p1", "取得", "a b", "ａ ｂ", "a/b",
	})
	rapid.Check(t, func(t *rapid.T) {
		var paths []string
		for i, id := range rapid.SliceOfN(id, 1, 8).Draw(t, "ids") {
			paths = append(paths, fmt.Sprintf("/p%d: {get: {operationId: %q}}", i, id))
		}
		spec := func() string { return v3 + "paths: {" + strings.Join(paths, ", ") + "}" }
		all, seen := convert(t, spec(), openapi.Options{BaseURL: unused}), map[string]bool{}
		slices.Reverse(paths)
		for _, op := range all.Operations {
			alone := convert(t, spec(), openapi.Options{BaseURL: unused, Keys: []string{op.Key}})
			if op.Skipped != "" || seen[op.Name] || len(alone.Tools) != 1 || alone.Tools[op.Key].Name != op.Name {
				t.Fatalf("%+v, and alone %+v", op, alone.Operations)
			}
			seen[op.Name] = true
		}
	})
}

func TestAuth(t *testing.T) {
	const schemes = `
components:
  securitySchemes:
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
    key: {type: apiKey, in: query, name: k}
    digest: {type: http, scheme: digest}
`
	for _, c := range []struct{ spec, auth, users string }{
		{v3 + onePath, `null`, ""},
		{v3 + `paths: {/x: {get: {parameters: [{name: k, in: query}]}, put: {security: []}, post: {security: [{digest: []}]}}}` +
			schemes + `security: [{oauth: []}, {key: []}]`,
			`{"type":"api_key","in":"query","name":"k"}`, "GET"},
		{v3 + `paths: {/x: {get: {security: [{oauth: [read]}]}, put: {security: [{oauth: [write]}]}, post: {security: [{key: []}]}}}` + schemes,
			`{"type":"oauth2","token_url":"https://shop.invalid/token","scopes":["read","write"]}`, "GETPUT"},
		{swagger + "securityDefinitions: {b: {type: basic}}" + onePath, `{"type":"basic"}`, "GET"},
		{getting("/x", `{name: Authorization, in: header, required: true}`), `{"type":"api_key","in":"header","name":"Authorization"}`, "GET"},
		{getting("/x", `{name: api_key, in: query}`), `{"type":"api_key","in":"query","name":"api_key"}`, "GET"},
	} {
		imported, users := convert(t, c.spec, openapi.Options{BaseURL: unused}), ""
		for _, op := range imported.Operations {
			definition := imported.Tools[op.Key]
			if definition.Auth.Type == tool.AuthConnection && definition.Auth.Name == "shop_api" {
				users += op.Method
			}
			if !strings.Contains(string(definition.InputSchema), `"properties":{}`) || (op.Method == "POST") != (len(op.Warnings) > 0) {
				t.Errorf("%+v has the inputs %s", op, definition.InputSchema)
			}
		}
		if got := string(jsonvalue.Encode(imported.Auth)); got != c.auth || users != c.users {
			t.Errorf("%s\ngot %s for %q", c.spec, got, users)
		}
	}
}

func TestConnectionStaysWithItsHost(t *testing.T) {
	imported := convert(t, v3+`servers: [{url: "https://shop.invalid"}]
components: {securitySchemes: {b: {type: http, scheme: bearer}}}
paths: {/x: {get: {servers: [{url: "https://other.invalid"}]}}}`, openapi.Options{})
	if got := imported.Tools["GET /x"]; got.HTTP.URL != "https://other.invalid/x" ||
		got.Auth.Type != "" || len(imported.Operations[0].Warnings) != 1 {
		t.Errorf("got %s", jsonvalue.Encode(got))
	}
}

func TestMerge(t *testing.T) {
	version := func(summary, parameters string) *tool.Definition {
		return first(t, v3+`paths: {/x: {get: {summary: `+summary+`, parameters: [`+parameters+`]}}}`, unused)
	}
	const old, changed = `{name: a, in: query}, {name: b, in: query}, {name: gone, in: query}`, `{name: a, in: query}, {name: b, in: query, schema: {type: integer}}, {name: c, in: query, required: true}`
	edit := func(d *tool.Definition) *tool.Definition {
		d.Name, d.Safety, d.HTTP.Query[0].Value = "mine", tool.SensitiveRead, "fixed"
		d.InputSchema = jsonvalue.Raw(strings.Replace(string(d.InputSchema), `"a":{"type":"string"},`, "", 1))
		return d
	}
	for name, c := range map[string]struct{ ours, want *tool.Definition }{
		"untouched":      {version("Old", old), version("New", changed)},
		"edited apart":   {edit(version("Old", old)), edit(version("New", changed))},
		"edited as well": {version("Mine", old), version("Mine", changed)},
	} {
		got, want := jsonvalue.Encode(openapi.Merge(version("Old", old), c.ours, version("New", changed))), jsonvalue.Encode(c.want)
		if string(got) != string(want) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}
