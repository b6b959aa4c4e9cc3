package http_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// upstream keeps the latest request that it received.
type upstream struct {
	*httptest.Server
	compiler tool.Compiler
	request  *http.Request
	body     string
}

func newUpstream(t testing.TB) *upstream {
	u := new(upstream)
	u.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		u.request, u.body = r, string(body)
	}))
	t.Cleanup(u.Close)
	guard, err := outbound.NewGuard([]string{u.Listener.Addr().String()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	u.compiler = httptool.Compiler(guard)
	return u
}

// compile takes the members of a definition, in which ~ stands for the upstream's origin.
func (u *upstream) compile(members string) (*tool.Definition, tool.Executor, error) {
	definition := new(tool.Definition)
	if err := jsonvalue.Decode([]byte(`{"name":"t",`+strings.ReplaceAll(members, "~", u.URL)+`}`), definition); err != nil {
		return nil, nil, err
	}
	if err := definition.Check(); err != nil {
		return nil, nil, err
	}
	executor, err := u.compiler("default", definition)
	return definition, executor, err
}

func (u *upstream) prepare(members, arguments string) (tool.Request, error) {
	definition, executor, err := u.compile(members)
	if err != nil {
		return nil, fmt.Errorf("at save: %w", err)
	}
	parsed, err := jsonvalue.ParseObject([]byte(arguments))
	if err != nil {
		return nil, err
	}
	return executor.Prepare(tool.Invocation{
		CallID: "call_1", Arguments: parsed, Auth: jsonvalue.Object{"user_id": "u/1", "bad": "a\nb"},
		Credential: definition.Auth.Credential(tool.User{ToolToken: "hush"}),
	})
}

func (u *upstream) call(t rapid.TB, members, arguments string) tool.Preview {
	t.Helper()
	request, err := u.prepare(members, arguments)
	if err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	if _, failure := request.Send(context.Background()); failure != nil {
		t.Fatalf("%s: %+v", members, failure)
	}
	return request.Preview()
}

func TestRequestsOnTheWire(t *testing.T) {
	u := newUpstream(t)
	for _, c := range []struct{ http, arguments, want string }{
		{`"url":"~/invoices/{no}"`, `{"no":"2026/07 #4?"}`, `GET /invoices/2026%2F07%20%234%3F`},
		{`"url":"~/é x/%2F/{{auth.user_id}}/{ids}.json/"`, `{"ids":[1,"a,b"]}`, `GET /%C3%A9%20x/%2F/u%2F1/1,a%2Cb.json/`},
		{`"url":"~?flag&a=b+c&q=is%3A{q}&o={o}"`, `{"q":"a&b=c"}`, `GET /?flag&a=b+c&q=is%3Aa%26b%3Dc`},
		{`"url":"~/","query":[{"name":"size","explode":false},{"name":"price","style":"deep_object"}]`,
			`{"size":["S","M"],"price":{"max":9}}`, `GET /?size=S,M&price[max]=9`},
		{`"url":"~/","query":[{"name":"a"},{"name":"b","style":"pipe_delimited"},{"name":"c","style":"space_delimited"},{"name":"d"}]`,
			`{"a":[1,2],"b":[1,2],"c":[1,2],"d":{"x":true}}`, `GET /?a=1&a=2&b=1%7C2&c=1%202&x=true`},
		{`"url":"~/","query":[{"name":"a","required":false},{"name":"t","value":"{{auth.team}}","required":false},{"name":"n","value":20},{"name":"e"}]`,
			`{"e":""}`, `GET /?n=20&e=`},
		{`"url":"~/{id}"`, `{"id":1234567890123456789,"z":[1,2],"f":{"a":"b"}}`, `GET /1234567890123456789?f[a]=b&z=1&z=2`},
		{`"method":"POST","url":"~/{id}"`, `{"id":1,"n":1234567890123456789}`, `POST /1 {"n":1234567890123456789}`},
		{`"method":"POST","url":"~/","body":{"note":"{note}","items":"{items}","gone":"{gone}"}`,
			`{"note":"a \"b\"\n{items}","items":[1],"extra":1}`, `POST /?extra=1 {"note":"a \"b\"\n{items}","items":[1]}`},
		{`"method":"POST","url":"~/","body":"{\"a\": \"{a}\"}"`, `{"a":[1]}`, `POST / {"a":[1]}`},
		{`"method":"POST","url":"~/","body":"{all}"`, `{"all":[1,2]}`, `POST / [1,2]`},
		{`"method":"POST","url":"~/?dry=1","body_format":"form","body":{"memo":"{memo}","a":"{a}"}`,
			`{"memo":"a&b c","a":{"t":[1,2],"l":[{"s":"x"}],"n":null}}`, `POST /?dry=1 memo=a%26b%20c&a[l][0][s]=x&a[t][]=1&a[t][]=2`},
		{`"method":"PUT","url":"~/","body_format":"form"`, `{"a":1}`, `PUT / a=1`},
		{`"method":"POST","url":"~/","body_format":"text","body":"<{a}> \\{a}"`, `{"a":"<&"}`, `POST / <<&> {a}`},
		{`"method":"POST","url":"~/","body_format":"text","body":"<a>{a}</a>","headers":[{"name":"content-type","value":"text/xml"}]`,
			`{"a":"</a>"}`, `POST / <a>&lt;/a&gt;</a>`},
		{`"method":"POST","url":"~/","body_format":"text","body":"{\"a\":\"{a}\"}","headers":[{"name":"Content-Type","value":"application/json"}]`,
			`{"a":"\",\"b"}`, `POST / {"a":"\",\"b"}`},
		{`"method":"DELETE","url":"~/"`, `{"a":1}`, `DELETE /?a=1`},
	} {
		preview := u.call(t, `"http":{`+c.http+`}`, c.arguments)
		if got := strings.TrimSpace(u.request.Method + " " + u.request.RequestURI + " " + u.body); got != c.want || preview.Body != u.body {
			t.Errorf("%s\n got %s\nwant %s", c.http, got, c.want)
		}
	}
}

func TestMultipart(t *testing.T) {
	u := newUpstream(t)
	const members, arguments = `"http":{"method":"POST","url":"~/","body_format":"multipart"}`, `{"a":"x\r\n--y","b":{"c":1}}`
	if first, second := u.call(t, members, arguments), u.call(t, members, arguments); !reflect.DeepEqual(first, second) {
		t.Error("equal calls have different previews")
	}
	u.request.Body = io.NopCloser(strings.NewReader(u.body))
	if u.request.FormValue("a") != "x\r\n--y" || u.request.FormValue("b[c]") != "1" {
		t.Errorf("got %s", u.body)
	}
}

func TestCredentialsAreSentButNotShown(t *testing.T) {
	u := newUpstream(t)
	for auth, want := range map[string]string{
		`"type":"bearer","token":"hush"`:                         "Authorization:[Bearer hush]",
		`"type":"end_user_token"`:                                "Authorization:[Bearer hush]",
		`"type":"basic","username":"a","password":"hush"`:        "Authorization:[Basic YTpodXNo]",
		`"type":"api_key","key":"hush"`:                          "X-Api-Key:[hush]",
		`"type":"api_key","in":"query","name":"k","key":"hush&"`: "?a=1&k=hush%26",
		`"type":"header","name":"X-Sign","value":"hush"`:         "X-Sign:[hush]",
	} {
		shown := fmt.Sprint(u.call(t, `"http":{"url":"~/?a=1"},"auth":{`+auth+`}`, ""))
		if sent := fmt.Sprint(u.request.URL, u.request.Header); !strings.Contains(sent, want) {
			t.Errorf("%s: sent %s", auth, sent)
		}
		if strings.Contains(shown, "hush") || strings.Contains(shown, "YTpo") || !strings.Contains(shown, tool.Mask) {
			t.Errorf("%s: shown %s", auth, shown)
		}
	}
}

func TestHeadersAndIdempotency(t *testing.T) {
	u := newUpstream(t)
	u.call(t, `"http":{"method":"POST","url":"~/","headers":[{"name":"X-A","value":"{a}"},{"name":"X-B","value":"v {b}","required":false},{"name":"Accept","value":"text/csv"}]},
		"controls":{"idempotency_header":"Idempotency-Key"},"input_schema":{"properties":{"note":{}}}`, `{"a":[1,2]}`)
	got := u.request.Header
	if got.Get("X-A") != "1,2" || got["X-B"] != nil || got.Get("Accept") != "text/csv" || got.Get("Idempotency-Key") != "call_1" ||
		got.Get("Content-Type") != "application/json" || u.body != "{}" {
		t.Errorf("got %v %s", got, u.body)
	}
}

func TestNeeds(t *testing.T) {
	_, executor, err := newUpstream(t).compile(`"http":{"method":"POST","url":"~/{{auth.user_id}}/{id}?q={q}","body":{"a":"{a} {{auth.org}}"},
		"query":[{"name":"id","required":false},{"name":"n","description":"N","required":false},{"name":"r","required":true},{"name":"t","value":"{{auth.team}}","required":false}]}`)
	want := tool.Needs{Claims: []string{"user_id", "org"}, Inputs: []tool.Input{
		{Name: "id", Presence: tool.Mandatory}, {Name: "q"}, {Name: "n", Description: "N", Presence: tool.Optional},
		{Name: "r", Presence: tool.Mandatory}, {Name: "a"},
	}}
	if err != nil || !reflect.DeepEqual(executor.Needs(), want) {
		t.Errorf("got %+v, %v", executor, err)
	}
}

func TestRefusedAtSave(t *testing.T) {
	u := newUpstream(t)
	for members, want := range map[string]string{
		`"url":"https://{shop}.example.com/"`:        "http.url: the scheme, host and port",
		`"url":"https://example.com{path}"`:          "http.url: the scheme, host and port",
		`"url":"https://example.com:{{auth.port}}/"`: "http.url: the scheme, host and port",
		`"url":"{url}"`:                      "http.url: the scheme, host and port",
		`"url":"ftp://example.com"`:          "OUTBOUND_SCHEME_REFUSED",
		`"url":"https://a:hush@example.com"`: "put them in auth",
		`"url":"~/a/%2e./b"`:                 "segment",
		`"url":"~/a#b"`:                      "fragment",
		`"url":"~/{id"`:                      "brace",
		`"url":"~/id}"`:                      "brace",
		`"url":"~/?{a}=1"`:                   "name of a query parameter",
		`"url":"~/?t={{auth.tool_token}}"`:   "cannot be templated",
		`"url":"~/","method":"FETCH"`:        "http.method",
		`"url":"~/","query":[{"name":"a","style":"deepObject"}]`:                   `http.query[0].style`,
		`"url":"~/","headers":[{"name":"authorization","value":"hush"}]`:           "put it in auth",
		`"url":"~/","headers":[{"name":"host","value":"a"}]`:                       "http.headers[0].name",
		`"url":"~/","headers":[{"name":"a","value":"b\nc"}]`:                       "line break",
		`"url":"~/","headers":[{"name":"a"},{"name":"A"}]`:                         "set twice",
		`"url":"~/","body":{"a":1}`:                                                "a GET request has no body",
		`"url":"~/","method":"POST","body":{"amount":{"amount":null}}`:             `http.body.amount: looks like a placeholder without quotes`,
		`"url":"~/","method":"POST","body":"a={a}"`:                                "body_format: text",
		`"url":"~/","method":"POST","body":[1],"body_format":"form"`:               "must be an object",
		`"url":"~/","method":"POST","body":{"a":1},"body_format":"text"`:           "must be text",
		`"url":"~/?k=1"},"auth":{"type":"api_key","in":"query","name":"k"`:         "auth.name",
		`"url":"~/","headers":[{"name":"x-api-key"}]},"auth":{"type":"api_key"`:    "already set by auth",
		`"url":"~/","method":"PUT"},"controls":{"idempotency_header":"Connection"`: "controls.idempotency_header",
	} {
		_, _, err := u.compile(`"http":{` + members + `}`)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", members, err, want)
		}
	}
}

func TestRefusedBeforeSending(t *testing.T) {
	u := newUpstream(t)
	const (
		path   = `"http":{"url":"~/invoices/{no}"}`
		scoped = `"http":{"url":"~/?user_id={{auth.user_id}}&f[owner]=me","query":[{"name":"o"},{"name":"f","style":"deep_object"}]},
			"auth":{"type":"api_key","in":"query","name":"key"}`
	)
	manyItems := `{"` + strings.Repeat("k", 50_000) + `":[` + strings.Repeat("1,", 50_000) + `1]}`
	for _, c := range []struct{ members, arguments, want string }{
		{path, `{"no":".."}`, "no: goes in the URL's path"},
		{path, `{"no":"a/../b"}`, "segment"},
		{path, `{"no":"..\\b"}`, "segment"},
		{path, `{"no":""}`, "cannot be empty"},
		{path, `{"no":[]}`, "cannot be empty"},
		{path, `{"no":{"a":1}}`, "cannot be an object"},
		{path, `{"no":null}`, "no: is required"},
		{`"http":{"url":"~/.{a}"}`, `{"a":"."}`, "segment"},
		{`"http":{"url":"~/?team={{auth.team}}"}`, ``, `no claim "team"`},
		{`"http":{"url":"~/","headers":[{"name":"A","value":"x {a}"}]}`, `{"a":"b\r\nC: d"}`, "a: goes in a header"},
		{`"http":{"url":"~/","headers":[{"name":"A","value":"{{auth.bad}}"}]}`, ``, `claim "bad" goes in a header`},
		{scoped, `{"user_id":"u2"}`, "set by the tool itself"},
		{scoped, `{"User.ID[]":"u2"}`, "set by the tool itself"},
		{scoped, `{"key":"mine"}`, "set by the tool itself"},
		{scoped, `{"o":{"user_id":"u2"}}`, "set by the tool itself"},
		{scoped, `{"f":{"owner":"you"}}`, "set by the tool itself"},
		{`"http":{"url":"~/"}`, manyItems, "limit of 64 KB"},
		{`"http":{"url":"~/","method":"POST","body_format":"form"}`, manyItems, "limit of 11 MB"},
		{`"http":{"url":"~/","method":"POST","body_format":"multipart"}`, manyItems, "limit of 11 MB"},
		{`"http":{"url":"~/","method":"POST","body_format":"form","body":"{a}"}`, `{"a":1}`, "a: is sent as a form"},
	} {
		if _, err := u.prepare(c.members, c.arguments); err == nil ||
			!strings.Contains(err.Error(), c.want) || strings.HasPrefix(err.Error(), "at save") {
			t.Errorf("%.80s: got %v, want %q", c.arguments, err, c.want)
		}
	}
}

func TestAnyTextArrivesAsOneValue(t *testing.T) {
	u := newUpstream(t)
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + rapid.OneOf(rapid.StringMatching(`[^.]{0,20}`), rapid.StringMatching(`[/?#&=%+;@:{}a2 \\]{0,9}`)).Draw(t, "text")
		u.call(t, `"http":{"method":"POST","url":"~/a/{v}/b?q={v}","body_format":"form","body":{"f":"{v}"}}`,
			string(jsonvalue.Encode(jsonvalue.Object{"v": text})))
		segments := strings.Split(u.request.URL.EscapedPath(), "/")
		segment, _ := url.PathUnescape(segments[2])
		form, _ := url.ParseQuery(u.body)
		if len(segments) != 4 || segment != text || !reflect.DeepEqual(u.request.URL.Query(), url.Values{"q": {text}}) ||
			!reflect.DeepEqual(form, url.Values{"f": {text}}) {
			t.Fatalf("got %s %s", u.request.RequestURI, u.body)
		}
	})
}

func BenchmarkPrepare(b *testing.B) {
	_, executor, err := newUpstream(b).
		compile(`"http":{"method":"POST","url":"~/customers/{{auth.user_id}}/orders/{id}?notify={notify}","body":{"amount":"{amount}"}}`)
	if err != nil {
		b.Fatal(err)
	}
	invocation := tool.Invocation{
		Arguments: jsonvalue.Object{"id": "A-1", "notify": true, "amount": jsonvalue.Number("20")}, Auth: jsonvalue.Object{"user_id": "u1"},
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := executor.Prepare(invocation); err != nil {
			b.Fatal(err)
		}
	}
}
