package behaviour_test

import (
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const giteaPassword = "a-long-test-password"

// startGitea runs a real Gitea on loopback with these accounts, and returns its address.
func startGitea(t *testing.T, accounts ...string) string {
	program, err := exec.LookPath("gitea")
	if err != nil {
		t.Skip("gitea is not on the PATH")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, folder := listener.Addr().(*net.TCPAddr), t.TempDir()
	_ = listener.Close()
	settings := fmt.Sprintf(`I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = http://%s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
INVALIDATE_REFRESH_TOKENS = true
ACCESS_TOKEN_EXPIRATION_TIME = 3
[cron.update_checker]
ENABLED = false
`, address.Port, address)
	if err := os.WriteFile(filepath.Join(folder, "app.ini"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	gitea := func(args ...string) *exec.Cmd {
		command := exec.Command(program, append([]string{"--work-path", folder, "--config", filepath.Join(folder, "app.ini")}, args...)...)
		command.Env = append(os.Environ(), "HOME="+folder)
		return command
	}
	steps := [][]string{{"migrate"}}
	for _, name := range accounts {
		steps = append(steps, []string{"admin", "user", "create", "--username", name, "--password",
			giteaPassword, "--email", name + "@example.com", "--must-change-password=false"})
	}
	for _, step := range steps {
		if output, err := gitea(step...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v: %s", step[0], err, output)
		}
	}
	web := gitea("web")
	if err := web.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = web.Process.Kill()
		_ = web.Wait()
	})
	eventually(t, "Gitea", func() bool {
		response, err := http.Get("http://" + address.String() + "/api/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return address.String()
}

// signInToGitea follows a connect link through Gitea's own sign-in and consent forms.
func signInToGitea(t *testing.T, link, account string) reply {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	var at *url.URL
	read := func(response *http.Response, err error) reply {
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		at = response.Request.URL
		return reply{t: t, status: response.StatusCode, body: string(body)}
	}
	submit := func(page reply, path string, form url.Values) reply {
		for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page.is(200).body, -1) {
			form.Set(field[1], html.UnescapeString(field[2]))
		}
		return read(browser.PostForm("http://"+at.Host+path, form))
	}
	consent := submit(read(browser.Get(link)), "/user/login", url.Values{"user_name": {account}, "password": {giteaPassword}})
	return submit(consent, "/login/oauth/grant", url.Values{"granted": {"true"}})
}

func TestGiteaIsImportedAndEachUserActsAsThemselves(t *testing.T) {
	slow(t)
	t.Parallel()
	address := startGitea(t, "operator", "first", "second")
	site := "http://" + address
	c := start(t, storetest.SQLite(t), "", address)
	imported := c.post("/api/v1/applications/import", fmt.Sprintf(
		`{"url":"%s/swagger.v1.json","name":"gitea","auth":{"type":"basic","username":"operator","password":%q}}`, site, giteaPassword)).is(200)
	operations, skipped := len(strings.Fields(imported.text("operations.*.name"))), strings.Count(imported.body, `"skipped"`)
	if t.Logf("%d operations, %d skipped", operations, skipped); operations < 400 || skipped*100 > operations {
		t.Fatal("too few were imported")
	}
	c.put("/api/v1/agents/a", `{"tools":[{"toolbox":"gitea"}]}`).is(200)
	content := func(call reply) reply { return reply{t: t, body: call.succeeded().text("content")} }
	content(c.call("createCurrentUserRepo", `{"name":"shop"}`)).has("full_name", "operator/shop")
	const ticket = `{"owner":"operator","repo":"shop","title":"The kettle leaks"}`
	content(c.call("issueCreateIssue", ticket)).has("number", "1").has("user.login", "operator")

	client := content(c.call("userCreateOAuth2Application",
		fmt.Sprintf(`{"name":"toolcrib","confidential_client":true,"redirect_uris":["%s/connect/callback"]}`, c.URL)))
	c.post("/api/v1/connections",
		fmt.Sprintf(`{"name":"own","hosts":[%q],"auth":{"type":"oauth2","authorize_url":"%[1]s/login/oauth/authorize",
		"token_url":"%[1]s/login/oauth/access_token","client_id":%q,"client_secret":%q}}`,
			site, client.text("client_id"), client.text("client_secret"))).is(201)
	tool := c.get("/api/v1/tools/issueCreateIssue")
	c.put("/api/v1/tools/issueCreateIssue",
		strings.Replace(tool.body, `"connection","name":"gitea"`, `"connection","name":"own","end_user":true`, 1)).has("auth.end_user", "true")
	for _, account := range []string{"first", "second"} {
		link := c.call("issueCreateIssue", ticket, user("user_"+account)).failed("CONNECTION_REQUIRED").text("error.connect.url")
		c.confirm(codeOn(signInToGitea(t, link, account)), "user_"+account).is(200)
	}
	// Tokens last three seconds here, so these calls outlive one and go on with a rotated one.
	for range 8 {
		for _, account := range []string{"first", "second"} {
			content(c.call("issueCreateIssue", ticket, user("user_"+account))).has("user.login", account)
		}
		time.Sleep(500 * time.Millisecond)
	}
}
