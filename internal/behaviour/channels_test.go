package behaviour_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// slackStandIn answers Slack's methods at the upstream. A user's id is their name, and guest is of another workspace.
type slackStandIn struct {
	*crib
	down *atomic.Bool
}

func startSlack(t *testing.T, db storetest.Database) slackStandIn {
	s := slackStandIn{start(t, db, office), new(atomic.Bool)}
	s.upstream.HandleFunc("/slack/{method}", func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() || r.Header.Get("Authorization") != "Bearer planted-bot" {
			_, _ = io.WriteString(w, `{"ok":false,"error":"not_in_channel planted-bot"}`)
			return
		}
		name, team := r.FormValue("user"), "T1"
		if name == "guest" {
			name, team = "fay", "T2"
		}
		_, _ = fmt.Fprintf(w,
			`{"ok":true,"channel":"C1","ts":"1.2","team_id":"T1","user":{"team_id":%q,"profile":{"email":"%s@Example.com"}}}`, team, name)
	})
	s.apply(`channels: [{name: desk, group: finance, slack: {token: planted-bot, signing_secret: planted-signing, channel: C1, api_url: "${API}/slack"}}]`).is(200)
	return s
}

// said waits for a call of a method that has some text in it.
func (s slackStandIn) said(method, text string) (form url.Values) {
	s.t.Helper()
	eventually(s.t, method+" with "+text, func() bool {
		for _, request := range s.upstream.to("/slack/" + method) {
			if form = must(url.ParseQuery(request.Body)); strings.Contains(fmt.Sprint(form), text) {
				return true
			}
		}
		return false
	})
	return form
}

func (s slackStandIn) press(message url.Values, name, action, secret string, at time.Time) reply {
	value := regexp.MustCompile(`delivery_\w+`).FindString(message.Get("blocks"))
	body := url.Values{"payload": {fmt.Sprintf(`{"user":{"id":%q},"actions":[{"action_id":%q,"value":%q}]}`, name, action, value)}}.Encode()
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	return s.as("").with("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix())).with("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil))).
		post("/slack/actions", body)
}

func TestStaffApproveInSlack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := startSlack(t, db)
		ann, fred := s.colleague("ann", "approver"), s.colleague("fred", "approver")
		s.colleague("fay", "group_approver")
		s.colleague("flo", "member")
		s.colleague("lee", "approver")
		s.call("refund", `{}`).asks("staff") // of no group
		call := ann.ownToken().call("pay", `{"memo":"<!channel> <https://example.com|here> *now*"}`)
		message := s.said("chat.postMessage", "pay")
		contains(t, message.Get("blocks"), "Money leaves", `facts.books.method: \"GET\"`, "ann@example.com", "*now*", "!channel", `"approve"`)
		reply{t: t, body: message.Get("blocks") + message.Get("text")}.omits("mrkdwn", "<", `\u003c`)

		s.press(message, "fay", "approve", "another secret", time.Now()).is(401)
		s.press(message, "fay", "approve", "planted-signing", time.Now().Add(-6*time.Minute)).is(401)
		for name, why := range map[string]string{
			"ann": "your own call", "flo": "does not approve", "lee": "group finance", "nobody": "no member", "guest": "not of this workspace",
		} {
			s.press(message, name, "approve", "planted-signing", time.Now()).is(200)
			equal(t, s.said("chat.postEphemeral", why).Get("user"), name)
		}
		s.get("/api/v1/calls/"+call.text("id")).has("approval.approved_by", "")
		for range 2 {
			s.press(message, "fay", "approve", "planted-signing", time.Now()).is(200)
		}
		contains(t, s.said("chat.update", "so far by fay@example.com").Get("blocks"), `"approve"`)
		s.upstream.got("/pay", 0)
		fred.decide(call.asks("staff"), "approve").succeeded()
		reply{t: t, body: s.said("chat.update", "Approved by fay@example.com, fred@example.com").Get("blocks")}.omits(`"approve"`, `"deny"`)
		s.upstream.got("/pay", 1)
		s.upstream.got("/slack/chat.postMessage", 1)

		long := s.call("pay", `{"memo":"`+strings.Repeat("word ", 4000)+`"}`, user("u"))
		message = s.said("chat.postMessage", "too long")
		reply{t: t, body: message.Get("blocks")}.omits(`"approve"`)
		s.press(message, "fay", "deny", "planted-signing", time.Now()).is(200)
		s.outcome(long).failed("APPROVAL_DENIED")
		s.said("chat.update", "Denied by fay")
		s.delete("/api/v1/users/u").has("erased.deliveries", "1")
	})
}

func TestAMessageIsRetriedAfterARestartAndItsFailureShows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		s := startSlack(t, db)
		s.down.Store(true)
		call := s.call("pay", `{"memo":"x"}`)
		failing := func() reply { return s.get("/api/v1/deliveries?status=failing") }
		eventually(t, "the failure", func() bool { return failing().text("items.#") == "1" })
		s.kill()
		s.down.Store(false)
		s.boot()
		eventually(t, "the retry", func() bool { return s.get("/api/v1/deliveries").text("items.*.status") == "sent" })

		s.down.Store(true)
		s.post("/api/v1/calls/"+call.text("id")+"/cancel", "").is(200)
		eventually(t, "the edit's failure", func() bool { return failing().text("items.#") == "1" })
		failing().says("not_in_channel").omits("planted")
		s.down.Store(false)
		s.said("chat.update", "Cancelled")
	})
}

func TestStaffAreRemindedOnce(t *testing.T) {
	slow(t)
	t.Parallel()
	s := startSlack(t, storetest.SQLite(t))
	s.apply(`tools: [{name: refund, http: {method: POST, url: "${API}"}, controls: {approval: staff, approvers: {group: finance}, approval_timeout: 6s}}]`)
	s.call("refund", `{}`)
	equal(t, s.said("chat.postMessage", "Reminder").Get("thread_ts"), "1.2")
	s.said("chat.update", "Expired")
	s.upstream.got("/slack/chat.postMessage", 2)
}

// startMailpit returns the address of a real mail server that wants a password, and a client of its API.
func startMailpit(t *testing.T, flags ...string) (smtp string, inbox func(path string) reply) {
	if _, err := exec.LookPath("mailpit"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs mailpit on the PATH")
	}
	free := func() string {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer func() { _ = listener.Close() }()
		return listener.Addr().String()
	}
	smtp, api := free(), free()
	server := exec.CommandContext(t.Context(), "mailpit", append(flags,
		"--smtp", smtp, "--listen", api, "--database", filepath.Join(t.TempDir(), "mail"), "--disable-version-check", "--smtp-disable-rdns")...)
	server.Env = []string{"MP_SMTP_AUTH=crib:planted-smtp"}
	equal(t, server.Start(), nil)
	t.Cleanup(func() { _ = server.Wait() })
	for _, address := range []string{smtp, api} {
		eventually(t, "mailpit", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	return smtp, func(path string) reply {
		response := must(http.Get("http://" + api + "/api/v1/" + path))
		defer response.Body.Close()
		return reply{t: t, status: response.StatusCode, body: string(must(io.ReadAll(response.Body)))}
	}
}

// certificateFlags give mailpit a certificate for 127.0.0.1 and example.com, which the server is made to trust.
func certificateFlags(t *testing.T) (flags []string, roots *x509.CertPool) {
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	roots = x509.NewCertPool()
	roots.AddCert(borrowed.Certificate())
	for flag, block := range map[string]*pem.Block{
		"--smtp-tls-cert": {Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw},
		"--smtp-tls-key":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(borrowed.TLS.Certificates[0].PrivateKey))},
	} {
		file := filepath.Join(t.TempDir(), "pem")
		equal(t, os.WriteFile(file, pem.EncodeToMemory(block), 0o600), nil)
		flags = append(flags, flag, file)
	}
	return flags, roots
}

func TestLinksAndApprovalsAreSentByEmail(t *testing.T) {
	t.Parallel()
	for scheme, flag := range map[string]string{"smtps": "--smtp-require-tls", "smtp": "--smtp-require-starttls"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			flags, roots := certificateFlags(t)
			smtp, inbox := startMailpit(t, append(flags, flag)...)
			db := storetest.SQLite(t)
			c := start(t, db, office, smtp)
			c.options.Network.Roots = roots
			c.options.Network.Resolve = func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
			c.restart()
			c.post("/api/v1/invitations", `{"email":"early@example.com","role":"member"}`).has("emailed", "")
			c.apply(`channels: [{name: mail, email: {smtp_url: "` + scheme + "://" + strings.Replace(smtp, "127.0.0.1", "example.com", 1) +
				`", username: crib, password: planted-smtp, from: "Toolcrib <crib@example.com>"}}]`).is(200)
			read := func(name, subject string) string {
				var found reply
				eventually(t, subject+" to "+name, func() bool {
					found = inbox("search?query=" + url.QueryEscape("to:"+name+"@example.com subject:"+subject))
					return found.text("messages.#") == "1"
				})
				return inbox("message/"+found.text("messages.0.ID")).has("HTML", "").text("Text")
			}
			token := func(text string) string { return regexp.MustCompile(`/join#(\w+)`).FindStringSubmatch(text)[1] }

			c.call("pay", `{"memo":"early"}`)
			eventually(t, "the failure", func() bool { return strings.Contains(c.get("/api/v1/deliveries").body, "no member may") })
			c.post("/api/v1/invitations", `{"email":"fay@example.com","role":"approver"}`).has("emailed", "true")
			invitation := token(read("fay", "invited"))
			c.join(invitation, password).is(204)
			c.post("/api/v1/password_resets", `{"email":"fay@example.com"}`).has("emailed", "true")
			fay := c.browser(c.join(token(read("fay", "password")), password))
			fay.get("/api/v1/deliveries").omits("invitation")
			c.get("/api/v1/deliveries").says("invitation").omits(invitation)

			c.colleague("lee", "approver")
			approval := c.colleague("ann", "approver").ownToken().call("pay", `{"memo":"rent\r\nBcc: x@example.com"}`).asks("staff")
			contains(t, read("fay", "pay"), c.URL+"/approve/"+approval, "rent", "Money leaves", "facts.books.method")
			inbox("search?query=subject:pay").has("messages.*.To.*.Address", "fay@example.com")
			c.leaksNothing(db)
		})
	}
}

func TestMailIsNotSentInTheClearToAnotherHost(t *testing.T) {
	smtp, inbox := startMailpit(t, "--smtp-auth-allow-insecure")
	c := quick(t, "", smtp)
	c.options.Network.Resolve = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	c.restart()
	c.apply(`channels: [{name: mail, email: {smtp_url: "smtp://` + strings.Replace(smtp, "127.0.0.1", "mail.test", 1) +
		`", from: a@example.com}}]`).is(200)
	c.post("/api/v1/invitations", `{"email":"fay@example.com","role":"member"}`).is(201)
	eventually(t, "the failure", func() bool { return strings.Contains(c.get("/api/v1/deliveries").body, "STARTTLS") })
	inbox("messages").has("messages.#", "0")
}

func TestMailIsNotRetriedToSomeoneWhoHasLeft(t *testing.T) {
	slow(t)
	down := httptest.NewUnstartedServer(nil)
	down.Config.ReadTimeout = time.Millisecond // so it hangs up without a greeting
	down.Start()
	t.Cleanup(down.Close)
	c := quick(t, office, down.Listener.Addr().String())
	fay := c.colleague("fay", "approver").accountID()
	c.apply(`channels: [{name: mail, email: {smtp_url: "smtp://` + down.Listener.Addr().String() + `", from: a@example.com}}]`).is(200)
	c.call("refund", `{}`).asks("staff")
	status := func() string { return c.get("/api/v1/deliveries").text("items.*.status") }
	eventually(t, "the failure", func() bool { return status() == "failing" })
	c.delete("/api/v1/members/" + fay).is(204)
	eventually(t, "the end of the tries", func() bool { return status() == "dropped" })
}
