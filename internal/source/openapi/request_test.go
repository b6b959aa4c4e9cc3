package openapi_test

import (
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

const schemas = `
components:
  schemas:
    Tier: {type: integer, enum: [1, 2]}
    Category: {type: object, required: [name], properties: {name: {type: string}, children: {type: array, items: {$ref: "#/components/schemas/Category"}}}}
    A: {allOf: [{$ref: "#/components/schemas/B"}, {properties: {a: {$ref: "#/components/schemas/B"}}}]}
    B: {allOf: [{$ref: "#/components/schemas/A"}, {properties: {b: {$ref: "#/components/schemas/A"}}}]}
    Pet: {required: [kind], properties: {kind: {type: string}}, oneOf: [{$ref: "#/components/schemas/Cat"}]}
    Cat: {allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {lives: {type: integer}}}]}
`

func posting(mediaType, schema string) string {
	return v3 + `paths: {/x: {post: {requestBody: {required: true, content: {"` + mediaType + `": {schema: ` + schema + `}}}}}}` + schemas
}

func postingJSON(schema string) string { return posting("application/json", schema) }

func getting(path, parameters string) string {
	return v3 + `paths: {"` + path + `": {get: {parameters: [` + parameters + `]}}}`
}

func TestRequests(t *testing.T) {
	const (
		asJSON = "POST /x | application/json | "
		asForm = " | application/x-www-form-urlencoded | "
		list   = "schema: {type: array, items: {type: string}}"
		deep   = `{"name":"a","children":[{"name":"b","children":[{"name":"c"}]}]}`
	)
	long := strings.Repeat("p", 70)
	u := newUpstream(t)
	for name, c := range map[string]struct{ spec, arguments, want string }{
		"recursive": {postingJSON(`{$ref: "#/components/schemas/Category"}`),
			deep, asJSON + `{"name":"a","children":[{"children":[{"name":"c"}],"name":"b"}]}`},
		"cycle through allOf": {postingJSON(`{$ref: "#/components/schemas/A"}`), `{"a":{"b":{"a":{}}}}`, asJSON + `{"a":{"b":{"a":{}}}}`},
		"composed and nested": {
			postingJSON(`{properties: {tier: {allOf: [{$ref: "#/components/schemas/Tier"}]}, address: {properties: {city: {type: string}}}}}`),
			`{"tier":2,"address":{"city":"Oslo"}}`, asJSON + `{"tier":2,"address":{"city":"Oslo"}}`,
		},
		"child of a union":  {postingJSON(`{$ref: "#/components/schemas/Cat"}`), `{"kind":"cat","lives":9}`, asJSON + `{"kind":"cat","lives":9}`},
		"union at the root": {postingJSON(`{oneOf: [{required: [sku]}, {required: [barcode]}]}`), `{"body":{"sku":"1"}}`, asJSON + `{"sku":"1"}`},
		"array body":        {postingJSON(`{type: array, items: {type: integer}}`), `{"body":[1,2]}`, asJSON + `[1,2]`},
		"open body": {
			postingJSON(`{properties: {a: {}}, additionalProperties: {type: integer}}`), `{"a":"x","b":2}`, asJSON + `{"a":"x","b":2}`,
		},
		"text stays text": {
			postingJSON(`{properties: {note: {type: string}, "{{auth.id}}": {type: integer}}}`),
			`{"note":"\"{a}\"\n","auth_id":1234567890123456789}`, asJSON + `{"note":"\"{a}\"\n","{{auth.id}}":1234567890123456789}`,
		},
		"nullable": {postingJSON(`{properties: {a: {type: string, enum: [1], nullable: true}, b: {type: string}}}`),
			`{"a":null,"b":null}`, asJSON + `{"a":null}`},
		"read-only": {
			postingJSON(`{required: [id, a], properties: {id: {readOnly: true}, a: {}}}`), `{"a":1}`, asJSON + `{"a":1}`,
		},
		"lookahead": {postingJSON(`{properties: {a: {type: string, pattern: "^(?!x)"}}}`), `{"a":"y"}`, asJSON + `{"a":"y"}`},
		"merge patch": {
			posting("application/merge-patch+json", `{properties: {a: {}}}`), `{"a":1}`, `POST /x | application/merge-patch+json | {"a":1}`,
		},
		"XML": {
			posting("application/xml", `{properties: {a: {}}}`), `{"body":"<a>1</a>"}`, `POST /x | application/xml | <a>1</a>`,
		},
		"fields under an opaque type": {posting("message/rfc822", `{properties: {a: {}}}`), `{"a":1}`, asJSON + `{"a":1}`},
		"name clashes": {
			v3 + `paths: {"/carts/{id}": {parameters: [{name: id, in: path}], delete: {parameters: [{name: id, in: query}], requestBody: {content: {application/json: {schema: {properties: {id: {type: integer}}}}}}}}}`,
			`{"id":"2026/07 #4?","query_id":"q","body_id":3}`, `DELETE /carts/2026%2F07%20%234%3F?id=q | application/json | {"id":3}`,
		},
		"query styles": {
			getting("/x", `{name: size, in: query, explode: false, `+list+`}, {name: price, in: query, style: deepObject, schema: {type: object}},
  {name: a, in: query, `+list+`}, {name: b, in: query, style: pipeDelimited, `+list+
				`}, {name: $filter, in: query, content: {application/json: {schema: {type: array}}}}`),
			`{"size":["S","M"],"price":{"max":9},"a":["1","2"],"b":["1","2"],"filter":[1]}`,
			`GET /x?size=S,M&price[max]=9&a=1&a=2&b=1%7C2&%24filter=%5B1%5D`,
		},
		"path styles": {
			getting("/{a}/{b}/{c}/{+d}",
				`{name: a, in: path, style: label, explode: true, `+list+`}, {name: b, in: path, style: matrix, explode: true, `+list+`},
  {name: c, in: path, explode: true, schema: {type: object}}`),
			`{"a":["1","2"],"b":["1","2"],"c":{"k":"v"},"d":"x/y z"}`, `GET /.1.2/;b=1;b=2/k=v/x/y%20z`,
		},
		"headers and cookies": {
			getting("/x", `{name: X-Tags, in: header, schema: {type: object}}, {name: a, in: cookie}, {name: b, in: cookie}, {name: Host, in: header, required: true}`),
			`{"X-Tags":{"k":"v"},"a":"1; admin=yes","b":"2"}`, `GET /x | k,v | a=1%3B%20admin%3Dyes; b=2`,
		},
		"fragment": {
			getting("/#Action=List", `{name: Action, in: query, required: true, schema: {enum: [List]}}`), `{}`, `GET /?Action=List`,
		},
		"query in a path": {getting("/x?kind=a&q={q}", `{name: q, in: query}`), `{"q":"b"}`, `GET /x?kind=a&q=b`},
		"claim in a path": {getting("/{{auth.id}}", ``), `{"auth_id":"7"}`, `GET /%7B7%7D`},
		"host in a path":  {getting("@other.invalid", ``), `{}`, `GET /@other.invalid`},
		"long name":       {getting("/x", `{name: `+long+`, in: query}`), `{"LONG":"1"}`, `GET /x?` + long + `=1`},
		"nested form": {
			v3 + `paths: {/x: {post: {parameters: [{name: dry, in: query, schema: {type: integer}}], requestBody: {content: {application/x-www-form-urlencoded: {
  encoding: {expand: {style: deepObject}, meta: {contentType: application/json}},
  schema: {properties: {memo: {type: string}, tags: {type: array}, expand: {type: array}, card: {type: object}, meta: {type: object}}}}}}}}}`,
			`{"dry":1,"memo":"a&b c","tags":[1,2],"expand":["e"],"card":{"a":{"b":1}},"meta":{}}`,
			`POST /x?dry=1` + asForm + `memo=a%26b%20c&tags=1&tags=2&expand[]=e&card[a][b]=1&meta=%7B%7D`,
		},
		"Swagger form": {
			swagger +
				`paths: {/x: {post: {parameters: [{name: a, in: query, type: array}, {name: b, in: query, type: array, collectionFormat: multi},
  {name: c, in: formData, type: array, collectionFormat: tsv}, {name: d, in: formData, type: integer, required: true}]}}}`,
			`{"a":[1,2],"b":[1,2],"c":[1,2],"d":4}`, `POST /x?a=1,2&b=1&b=2` + asForm + `c=1%092&d=4`,
		},
		"Swagger body": {
			swagger + `paths: {/x: {post: {parameters: [{name: b, in: body, schema: {$ref: "#/definitions/B"}}]}}}` +
				"\ndefinitions: {B: {properties: {a: {type: integer}}}}",
			`{"a":1}`, asJSON + `{"a":1}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			definition := first(t, c.spec, u.URL)
			if name == "long name" {
				alias := strings.Trim(string(definition.HTTP.Query[0].Value), "{}")
				if c.arguments = strings.Replace(c.arguments, "LONG", alias, 1); len(alias) > 64 {
					t.Errorf("the alias is %q", alias)
				}
			}
			if err := u.call(t, definition, c.arguments); err != nil {
				t.Fatalf("%v\n%s", err, definition.InputSchema)
			}
			if got := u.received(); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestRefusedArguments(t *testing.T) {
	u := newUpstream(t)
	for _, c := range []struct{ spec, arguments, want string }{
		{getting("/invoices/{no}", ``), `{"no":".."}`, `no: goes in the URL's path`},
		{getting("/invoices/{no}", ``), `{"no":""}`, `cannot be empty`},
		{getting("/files/{+name}", ``), `{"name":"a/../b"}`, `".." segment`},
		{getting("/{a}", `{name: a, in: path, style: label}`), `{"a":"."}`, `".." segment`},
		{getting("/x", `{name: Authorization, in: header}`), `{"Authorization":"x"}`, `unknown argument`},
		{postingJSON(`{properties: {id: {readOnly: true}, a: {}}}`), `{"id":1}`, `id: unknown argument`},
		{postingJSON(`{properties: {n: {type: number, minimum: 0, exclusiveMinimum: true}}}`), `{"n":0}`, `n: `},
		{postingJSON(`{properties: {n: {type: integer, maximum: 9007199254740992}}}`), `{"n":9007199254740993}`, `n: `},
		{postingJSON(`{properties: {tier: {allOf: [{$ref: "#/components/schemas/Tier"}]}}}`), `{"tier":3}`, `tier: `},
		{postingJSON(`{$ref: "#/components/schemas/Category"}`), `{}`, `name`},
	} {
		if err := u.call(t, first(t, c.spec, u.URL), c.arguments); err == nil || !strings.Contains(err.Error(), c.want) || u.request != nil {
			t.Errorf("%s: got %v, want %s", c.arguments, err, c.want)
		}
	}
}

func TestMultipart(t *testing.T) {
	u := newUpstream(t)
	spec := posting("multipart/form-data", `{properties: {upload: {type: string, format: binary}, meta: {type: object}, tags: {type: array}}}`)
	if err := u.call(t, first(t, spec, u.URL), `{"upload":"a,b\n","meta":{"a":1},"tags":["x","y"]}`); err != nil {
		t.Fatal(err)
	}
	u.request.Body = io.NopCloser(strings.NewReader(u.body))
	file, _, err := u.request.FormFile("upload")
	if err != nil {
		t.Fatal(err)
	}
	content, _ := io.ReadAll(file)
	if got := fmt.Sprint(string(content), u.request.MultipartForm.Value); got != "a,b\nmap[meta:[{\"a\":1}] tags:[x y]]" {
		t.Errorf("got %s", got)
	}
}

func TestSchemaBudget(t *testing.T) {
	// Inlined, the first of these would have 10^9 parts.
	var spec strings.Builder
	spec.WriteString(v3 + `paths: {/x: {post: {requestBody: {content: {application/json: {schema: {$ref: "#/s/0"}}}}}}}` + "\ns:\n")
	for level := range 9 {
		spec.WriteString("  - properties:\n")
		for i := range 10 {
			fmt.Fprintf(&spec, "      p%d: {$ref: \"#/s/%d\"}\n", i, level+1)
		}
	}
	spec.WriteString("  - {type: string}\n")
	var wide []string
	for i := range 3000 {
		wide = append(wide, fmt.Sprintf("p%d: {type: integer}", i))
	}
	u := newUpstream(t)
	for spec, arguments := range map[string]string{
		spec.String(): `{"p1":{"p2":{"p3":{"p4":{"p5":{}}}}}}`,
		postingJSON(`{properties: {` + strings.Join(wide, ", ") + `}}`): `{"body":{"p2999":1}}`,
	} {
		imported := convert(t, spec, openapi.Options{BaseURL: u.URL})
		definition := imported.Tools["POST /x"]
		if size := len(definition.InputSchema); size > openapi.SchemaBudget || len(imported.Operations[0].Warnings) != 1 {
			t.Errorf("%d bytes, warnings %q", size, imported.Operations[0].Warnings)
		}
		if err := u.call(t, definition, arguments); err != nil || !strings.Contains(arguments, u.body) {
			t.Errorf("%v; sent %s", err, u.body)
		}
	}
}

// Whatever a spec names its parameters and fields, each value arrives under that name in its own place.
func TestAnyNamesArrive(t *testing.T) {
	u := newUpstream(t)
	piece := rapid.SampledFrom([]string{"id", "body", "body_id", "query_", "auth.", "{", "}",
		"{{", "$", "[", "]", " ", "é", "9", `\`, `"`, "&", "=", "-", strings.Repeat("x", 63)})
	name := rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string { return strings.Join(pieces, "") })
	names := rapid.SliceOfNDistinct(name, 1, 5, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		// Each input's description says which value to give it.
		wantQuery, wantBody, properties := url.Values{}, jsonvalue.Object{}, jsonvalue.Object{}
		var parameters jsonvalue.Array
		for i, name := range names.Draw(t, "query") {
			wantQuery.Set(name, fmt.Sprint("q", i))
			parameters = append(parameters, jsonvalue.Object{"name": name, "in": "query", "description": wantQuery.Get(name)})
		}
		for i, name := range names.Draw(t, "body") {
			wantBody[name] = fmt.Sprint("b", i)
			properties[name] = jsonvalue.Object{"description": wantBody[name]}
		}
		definition := first(t,
			fmt.Sprintf(`{"openapi":"3.1.0","paths":{"/x":{"post":{"parameters":%s,"requestBody":{"content":{"application/json":{"schema":{"properties":%s}}}}}}}}`,
				jsonvalue.Encode(parameters), jsonvalue.Encode(properties)), u.URL)
		var schema struct {
			Properties map[string]map[string]string `json:"properties"`
		}
		arguments := jsonvalue.Object{}
		if err := jsonvalue.Load(definition.InputSchema, &schema); err != nil {
			t.Fatal(err)
		}
		for input, property := range schema.Properties {
			if arguments[input] = property["description"]; len([]rune(input)) > 64 {
				t.Fatalf("the input %q is too long", input)
			}
		}
		if err := u.call(t, definition, string(jsonvalue.Encode(arguments))); err != nil {
			t.Fatal(err)
		}
		if body, _ := jsonvalue.ParseObject([]byte(u.body)); !reflect.DeepEqual(body, wantBody) ||
			!reflect.DeepEqual(u.request.URL.Query(), wantQuery) {
			t.Fatalf("got %s", u.received())
		}
	})
}
