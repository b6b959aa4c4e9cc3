package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func asJSON(text string) tool.Result { return tool.Result{Content: []byte(text), JSON: true} }

func TestPersonalDataIsMasked(t *testing.T) {
	filler := strings.Repeat("a1B2", 6)
	for mask, values := range map[string][]string{
		"[email]": {"ann@example.com", "o'neil+tag@mail.example.co.uk", "jörg@müller.example", "ann%40example.com", `ann\u0040example.com`},
		"[card]":  {"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "378282246310005", "3782 822463 10005", "2223003122003222"},
		"[iban]":  {"DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "nl91abna0417164300"},
		"[ssn]":   {"123-45-6789", "123 45 6789"},
		"[ip]":    {"203.0.113.7", "2001:db8::1", "::1", "2001:0db8:0000:0000:0000:ff00:0042:8329", "::ffff:203.0.113.7"},
		"[phone]": {"+14155550123", "+1 (415) 555-0123", "(415) 555-0123", "415-555-0123",
			"415.555.0123", "1-800-555-0199", "+44 20 7946 0958", "020 7946 0958", "06 39 98 12 34"},
		"[secret]": {
			"sk-" + filler, "ghp_" + filler, "AKIA" + "IOSFODNN7EXAMPLE", "eyJ" + filler + ".eyJ" + filler + "." + filler,
			"-----BEGIN RSA PRIVATE" + " KEY-----\n" + filler + "\n-----END RSA PRIVATE KEY-----",
		},
	} {
		for _, value := range values {
			for _, frame := range []string{"§", "Use § now.", "It is §.", "(§)", "a, §, b", "連絡先は§です"} {
				text := strings.Replace(frame, "§", value, 1)
				if got, want := redact.Personal(text), strings.Replace(frame, "§", mask, 1); got != want {
					t.Errorf("%q became %q, want %q", text, got, want)
				}
			}
		}
	}
}

func TestContextDecides(t *testing.T) {
	for text, want := range map[string]string{
		"4111 1111 1111 1111 123":              "[card] 123",
		"SSN: 123456789, order 123456789":      "SSN: [ssn], order 123456789",
		"phone: 4155550123, order 4155550123":  "phone: [phone], order 4155550123",
		"from 203.0.113.7:8080":                "from [ip]:8080",
		"Authorization: Bearer abc123":         "Authorization: Bearer [secret]",
		"sent Bearer abcdef1234567890.":        "sent Bearer [secret].",
		"/x?api_key=abc&page_token=def":        "/x?api_key=[secret]&page_token=def",
		`{"password": "two words", "a": "b"`:   `{"password": "[secret]", "a": "b"`,
		"postgres://app:hunter2@localhost/app": "postgres://app:[secret]@localhost/app",
	} {
		if got := redact.Personal(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestOrdinaryValuesStay(t *testing.T) {
	for _, text := range []string{
		"1234567890123456789", "4111111111111111110", "4111111111111112", "1767225600", "1767225600000", "1767225600000008", "20301231235959",
		"2030-01-31", "01-02-2030 10:30", "01.02.2030", "2030-01-31T09:30:00+01:00", "2030-01-31 09:30:00.123456 +0100", "12:30:45",
		"1.2.3", "v1.2.3.4", "version 1.2.3.4", "1.2.3.4.5", "Chrome/120.0.0.0", "999.1.1.1", "pkg@1.2.3", "logo@2x.png", "@handle",
		"1,299.00", "+12345678.90", "0.4111111111111111", "4111111111111111.25", "100 200 300", "02134-1234", "978-0-306-40615-7",
		"41111111-1111-1111-1111-111111111111", "550e8400-e29b-41d4-a716-446655440000", "ORD-123-45-6789", "112-4567890-1234567",
		"DE89370400440532013001", "std::vector", "00:1a:2b:3c:4d:5e", "sk-learn-is-a-library-name", "Basic understanding", "50% off", `C:\new`,
	} {
		if got := redact.Personal(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestJSON(t *testing.T) {
	redactor := redact.New(redact.Detectors(), []*regexp.Regexp{regexp.MustCompile(`^EMP-\d+$`)})
	for content, want := range map[string]string{
		`{"z":"a\u0040example.com\n","a":1.50}`:                    `{"z":"[email]\n","a":1.50}`,
		`{"n":4111111111111111,"order_id":4111111111111111}`:       `{"n":"[card]","order_id":4111111111111111}`,
		`{"card":"4111111111111111110","paid":"4111111111111111"}`: `{"card":"[card]","paid":"[card]"}`,
		`{"a@example.com":1,"b@example.com":2,"[email] 2":3}`:      `{"[email]":1,"[email] 3":2,"[email] 2":3}`,
		`{"password":"x","phone":4155550123,"staff":["EMP-7"]}`:    `{"password":"[secret]","phone":"[phone]","staff":["[redacted]"]}`,
		`{"inner":"{\"to\":\"a\\u0040example.com\"}"}`:             `{"inner":"{\"to\":\"[email]\"}"}`,
		`{"version":"1.2.3.4","password":null}`:                    `{"version":"1.2.3.4","password":null}`,
	} {
		given := asJSON(content)
		if got := redactor.Redact(given); string(got.Content) != want || string(given.Content) != content {
			t.Errorf("%s became %s, want %s", content, got.Content, want)
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	redactor := redact.New(redact.Detectors(), []*regexp.Regexp{regexp.MustCompile(`7.`)})
	pieces := rapid.SliceOfN(rapid.SampledFrom(strings.Split(
		`ann@example.com|4111111111111111|+|(|)|0|1|7|415|-|.|:|::| |"|\|\u00|%|%C3|é|@|password|=|://|Bearer|-----BEGIN|DE89|sk-|eyJ|020`, "|")),
		0, 12)
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return strings.Join(pieces.Draw(t, "text"), "") }
		content := jsonvalue.Encode(jsonvalue.Object{text(): text(), text(): jsonvalue.Array{text(), jsonvalue.Number("-1.75e7")}})
		got := redactor.Redact(asJSON(string(content))).Content
		if _, err := jsonvalue.Parse(got); err != nil || strings.Contains(string(got), "ann@example.com\"") {
			t.Fatalf("%s became %s: %v", content, got, err)
		}
	})
}

var kilobyte = asJSON(`{"email":"ann@example.com","lines":[` + strings.Repeat(
	`{"id":1234567,"sku":"MUG-0042","title":"Stoneware mug, blue","price":12.50,"at":"2030-01-31T09:30:00Z"},`, 10) + `{}]}`)

func BenchmarkRedact(b *testing.B) {
	for name, detectors := range map[string][]redact.Detector{"email and card": {redact.Email, redact.Card}, "all": redact.Detectors()} {
		b.Run(name, func(b *testing.B) {
			for redactor := redact.New(detectors, nil); b.Loop(); {
				redactor.Redact(kilobyte)
			}
		})
	}
}
