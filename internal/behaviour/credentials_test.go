package behaviour_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/golang-jwt/jwt/v5"
)

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func newRSAKey() (key *rsa.PrivateKey, text string) {
	key = must(rsa.GenerateKey(rand.Reader, 2048))
	return key, asPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

func TestTwoCredentialsAreSentAndBothStaySecret(t *testing.T) {
	other := newUpstream(t)
	const auth = `{type: api_key, in: query, name: key, key: planted-1,
		also: [{in: query, name: token, value: planted-2}, {name: X-Client, value: planted-3}, {name: X-Again, same: true}]}`
	c := quick(t, `connections: [{name: board, hosts: ["${API}"], auth: `+auth+`}]
tools:
  - {name: own, http: {url: "${API}/{path}"}, auth: `+auth+`}
  - {name: shared, http: {url: "${API}/{path}"}, auth: {type: connection, name: board}}
agents: [{name: a, tools: [own, shared]}]`, other.Listener.Addr().String())
	c.upstream.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+"/?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
	})
	for _, name := range []string{"own", "shared"} {
		// Saving what was read keeps the secrets.
		for _, path := range []string{"/api/v1/tools/" + name, "/api/v1/connections/board"} {
			c.put(path, c.get(path).omits("planted").body).is(200)
		}
		c.callPath(name, name).succeeded().omits("planted")
		sent := c.upstream.got("/"+name, 1)[0]
		equal(t, sent.URI+" "+sent.Header.Get("X-Client")+" "+sent.Header.Get("X-Again"),
			"/"+name+"?key=planted-1&token=planted-2 planted-3 planted-1")
		c.post("/api/v1/tools/"+name+"/dry_run", `{"arguments":{"path":"x"}}`).says("token=[secret]", "X-Client").omits("planted")
		c.callPath(name, "away").omits("planted")
	}
	equal(t, strings.Contains(fmt.Sprint(other.to("/")), "planted"), false)
	for _, path := range []string{"export", "audit", "tools/own/versions"} {
		c.get("/api/v1/" + path).is(200).omits("planted")
	}
}

func TestAWSSignsWhatIsSent(t *testing.T) {
	c := quick(t, one(`http: {method: POST, url: "${API}/files/{name}?b=2&a={note}", body: {note: "{note}"}},
		auth: {type: aws_sigv4, access_key_id: AKID, secret_access_key: planted-key, session_token: planted-session,
			region: eu-west-1, service: execute-api}`))
	c.call("t", `{"name":"a b+é","note":"x y*"}`).succeeded().omits("planted")
	sent := c.upstream.got("/files", 1)[0]
	authorization := sent.Header.Get("Authorization")
	again := must(http.NewRequest(sent.Method, c.upstream.URL+sent.URI, strings.NewReader(sent.Body)))
	for name := range strings.SplitSeq(regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(authorization)[1], ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, sent.Header.Get(name))
		}
	}
	keys := aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "planted-key", SessionToken: "planted-session"}
	at := must(time.Parse("20060102T150405Z", sent.Header.Get("X-Amz-Date")))
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(sent.Body)))
	equal(t, v4.NewSigner().SignHTTP(t.Context(), keys, again, digest, "execute-api", "eu-west-1", at), nil)
	equal(t, authorization, again.Header.Get("Authorization"))
	c.get("/api/v1/tools/t").omits("planted")
	c.apply(one(`http: {url: "${API}"}, auth: {type: aws_sigv4, access_key_id: AKID, secret_access_key: s}`)).is(422).says("region", "service")
}

func TestACertificateIsShownOnlyByItsToolAndToItsOrigin(t *testing.T) {
	whoAsks := func() *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if to := r.FormValue("to"); to != "" {
				http.Redirect(w, r, to, http.StatusFound)
			} else if shown := r.TLS.PeerCertificates; len(shown) > 0 {
				_, _ = io.WriteString(w, shown[0].Subject.CommonName)
			} else {
				_, _ = io.WriteString(w, "nobody")
			}
		}))
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	bank, other := whoAsks(), whoAsks()
	c := quick(t, "", bank.Listener.Addr().String(), other.Listener.Addr().String())
	c.options.Network.Roots = x509.NewCertPool()
	c.options.Network.Roots.AddCert(bank.Certificate())
	c.restart()

	key, keyText := newRSAKey()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "the shop"}, NotAfter: time.Now().Add(time.Hour)}
	certificate := asPEM("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)))
	config := func(certificate, key string) string {
		return fmt.Sprintf(`
tools:
  - {name: t, http: {url: %q, query: [{name: to, required: false}]}, auth: {type: certificate, certificate: %q, certificate_key: %q}}
  - {name: plain, http: {url: %[1]q}}
agents: [{name: a, tools: [t, plain]}]`, bank.URL, certificate, key)
	}
	c.apply(config(certificate, keyText)).is(200)
	c.call("t", `{}`).has("content", "the shop")
	c.call("plain", `{}`).has("content", "nobody")
	c.call("t", `{"to":"`+other.URL+`"}`).has("content", "nobody")
	c.get("/api/v1/tools/t").says("BEGIN CERTIFICATE").omits("PRIVATE KEY")

	_, another := newRSAKey()
	c.apply(config(certificate, another)).is(422).says("does not match")
	c.apply(config(certificate+keyText, keyText)).is(422).says("certificate_key")
}

func TestAServiceAccountTradesASignedAssertion(t *testing.T) {
	key, keyText := newRSAKey()
	// A key file has the line breaks as escapes, and so has a variable that was copied from one.
	c := quick(t, one(`http: {url: "${API}/drive"}, auth: {type: jwt_bearer, token_url: "${API}/token", client_id: robot@example.com,
		subject: ann@example.com, scopes: [drive], private_key: '`+strings.ReplaceAll(keyText, "\n", `\n`)+`'}`))
	c.upstream.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		claims := jwt.MapClaims{}
		_, err := jwt.ParseWithClaims(r.FormValue("assertion"), claims, func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithAudience(c.upstream.URL+"/token"), jwt.WithIssuer("robot@example.com"), jwt.WithSubject("ann@example.com"))
		if err != nil || claims["scope"] != "drive" || r.FormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, `{"access_token":"planted-access","expires_in":3600}`)
	})
	c.call("t", `{}`).succeeded().omits("planted")
	c.call("t", `{}`).succeeded()
	c.upstream.got("/token", 1)
	equal(t, c.upstream.got("/drive", 2)[1].Header.Get("Authorization"), "Bearer planted-access")
	c.get("/api/v1/tools/t").omits("PRIVATE KEY")
}

func TestATokenEndpointGetsItsParametersAndIsQuoted(t *testing.T) {
	config := func(more string) string {
		return one(`http: {url: "${API}/x"}, auth: {type: oauth2, token_url: "${API}/token", client_id: i, client_secret: planted-client` +
			more + `}`)
	}
	c := quick(t, config(""))
	c.upstream.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.FormValue("audience") != "orders" {
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"error":"access_denied","error_description":"No audience was given for planted-client"}`)
			return
		}
		_, _ = io.WriteString(w, `{"access_token":"token"}`)
	})
	c.call("t", `{}`).has("status", "failed").says("No audience was given").omits("planted")
	c.apply(config(", token_parameters: {audience: orders}")).is(200)
	c.call("t", `{}`).succeeded()
	c.apply(config(", token_parameters: {grant_type: password}")).is(422).says("token_parameters.grant_type")
}
