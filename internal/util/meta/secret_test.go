package meta_test

import (
	"cmp"
	"testing"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// parts masks the secret parts of a field, and checks that filling them in again gives the same bytes.
func parts(t *testing.T, secret meta.Secret, field func() string) (masked string) {
	t.Helper()
	written, values := field(), map[string]string{}
	meta.EachSecret([]meta.Secret{secret}, func(s meta.Secret) { values[s.Path], *s.Value = *s.Value, "" })
	masked = field()
	if meta.EachSecret([]meta.Secret{secret}, func(s meta.Secret) { *s.Value = values[s.Path] }); field() != written {
		t.Errorf("%s came back as %s", written, field())
	}
	return masked
}

func TestCredentialsInAnAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://a.test/x?api_key=k1&page=2&api_key=k2":               "https://a.test/x?api_key=[secret]&page=2&api_key=[secret]",
		"https://a.test/x?key=0a1b2c3d4e5f&sort_key=name":             "https://a.test/x?key=[secret]&sort_key=name",
		"https://a.test/bot123:AAbbCCddEEffGGhhII/send":               "https://a.test/bot123:[secret]/send",
		"https://a.test/x?token={token}&password={{auth.pin}}":        "",
		"https://a.test/sheets/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74Og": "",
	} {
		field := address
		if got := parts(t, meta.InURL("url", "", &field), func() string { return field }); got != cmp.Or(want, address) {
			t.Errorf("%s is shown as %s", address, got)
		}
	}
}

func TestCredentialsInADocument(t *testing.T) {
	for document, want := range map[string]string{
		`{"z":1.50,"a":[{"client_secret":"x\"y"}],"password":"{password}"}`: `{"z":1.50,"a":[{"client_secret":"[secret]"}],"password":"{password}"}`,
		`{"pin":1234,"other":{"pin":1}}`:                                    `{"pin":"[secret]","other":{"pin":1}}`,
		`{"pin":{"digits":[1,2]}}`:                                          `{"pin":"[secret]"}`,
		`"user=a&password=b"`:                                               `"user=a&password=[secret]"`,
	} {
		field := jsonvalue.Raw(document)
		if got := parts(t, meta.InJSON("body", "", &field, "pin"), func() string { return string(field) }); got != want {
			t.Errorf("%s is shown as %s", document, got)
		}
	}
}

func TestCredentialsInAProgramsArguments(t *testing.T) {
	for _, row := range [][3]string{
		{"--api-key", "k1", "[secret]"}, {"", "--token=k1", "--token=[secret]"}, {"--root", "/srv/files", "/srv/files"},
		{"", "postgres://app:pw@db/shop", "postgres://app:[secret]@db/shop"}, {"--header", "Authorization: Bearer k1", "Authorization: [secret]"},
	} {
		field := row[1]
		if got := parts(t, meta.InArgument("args", "", row[0], &field), func() string { return field }); got != row[2] {
			t.Errorf("%s is shown as %s", row[1], got)
		}
	}
}
