package mcpimport_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/source/mcpimport"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestFilesAsPeopleKeepThem(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\r\n\"mcpServers\": {\"a\": {\"command\": \"x\"}}}")
	for text, want := range map[string]string{
		wide: `"command":"x"`,
		`"mcpServers": {"a": {"url": "https://a.example/mcp"}} // just the member`:                                              `"url":"https://a.example/mcp"`,
		`{"mcp": {"servers": {"a": {"command": "x", "args": ["${userHome}${/}notes", 80]}}}}`:                                   `["[secret:HOME]/notes","80"]`,
		`{"mcpServers": {"a": {"command": "x", "env": {"NOTION_TOKEN": "planted", "LEVEL": "warn"}}}}`:                          `{"LEVEL":"warn","NOTION_TOKEN":"[secret:NOTION_TOKEN]"}`,
		`{"mcpServers": {"a": {"command": "x", "env": {"DB": "postgres://u:planted@db/x"}}}}`:                                   `"DB":"[secret:DB]"`,
		`{"mcpServers": {"a": {"command": "x", "env": {"H": "{\"Authorization\": \"Bearer planted\"}"}}}}`:                      `"H":"[secret:H]"`,
		`{"mcpServers": {"a": {"command": "x", "args": ["--api-key", "planted", "postgres://u:planted2@db"]}}}`:                 `"[secret:A_ARGS_1]","postgres://u:[secret:A_ARGS_2]@db"`,
		`{"mcpServers": {"a": {"command": "x", "args": ["--header", "Authorization:Bearer planted"]}}}`:                         `Bearer [secret:A_TOKEN]`,
		`{"mcpServers": {"a": {"url": "https://a.example/mcp?api_key=planted"}}}`:                                               `?api_key=[secret:A_URL_API_KEY]`,
		`{"mcpServers": {"a": {"url": "${BASE:-https://a.example}/mcp", "headers": {"authorization": "bearer ${env:myKey}"}}}}`: `"url":"https://a.example/mcp","auth":{"type":"bearer","token":"[secret:MY_KEY]"}`,
		`{"servers": {"a": {"url": "https://a.example", "headers": {"X-Key": "planted", "X-Team": "{blue}"}}}}`:                 `"[secret:A_X_KEY]","secret":true},{"name":"X-Team","value":"\\{blue}"}`,
		`{"projects": {"/a": {"mcpServers": {"s": {"command": "x", "env": {"KEY": "planted"}}}}, "/b": {"mcpServers": {"s": {"command": "x", "env": {"KEY": "planted"}}}},
			"/c": {"mcpServers": {"s": {"command": "x", "env": {"KEY": "planted2"}}}}}}`: `"[secret:KEY]"}},{"name":"s-2","command":"x","env":{"KEY":"[secret:S_2_KEY]"}}]`,
		`{"mcpServers": {"a": {"command": "x", "disabled": true}, "b": {"args": 1}}}`: `[]`,
	} {
		imported, err := mcpimport.Read([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got := string(jsonvalue.Encode(imported.Servers)); !strings.Contains(got, want) || strings.Contains(got, "planted") {
			t.Errorf("%s\ngave %s\nwant %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		``: "is not JSON", `{}`: "names no server", `{"servers": []}`: "a member for each",
		"{\n\"a\" 1}": "line 2", strings.Repeat("[", 20_000): "nested",
	} {
		if _, err := mcpimport.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: %v, want %s", text, err, want)
		}
	}
}

func TestARemoteServersCredentialIsHiddenAndFilledInAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, token := rapid.String().Draw(t, "name"), rapid.StringMatching(`planted[\w.=-]{0,40}`).Draw(t, "token")
		server := jsonvalue.Object{"url": "https://a.example", "headers": jsonvalue.Object{"Authorization": "Bearer " + token}}
		imported, err := mcpimport.Read(jsonvalue.Encode(jsonvalue.Object{"mcpServers": jsonvalue.Object{name: server}}))
		if err != nil || strings.Contains(imported.Servers[0].Auth.Token, token) {
			t.Fatalf("%+v, %v", imported, err)
		}
		if remote, _ := imported.Remote(nil); remote[0].Check() != nil || remote[0].Auth.Token != token {
			t.Fatalf("%+v", remote)
		}
	})
}
