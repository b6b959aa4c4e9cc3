package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	registeredPrefix = "tcc_"
	maxClientID      = 2048
	documentTimeout  = 5 * time.Second
)

var (
	responseTypes = []oidc.ResponseType{oidc.ResponseTypeCode}
	grantTypes    = []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken}
)

// metadata is what a client says of itself.
type metadata struct {
	// ID is a document's own address, or what tells two equal registrations apart.
	ID        string   `json:"client_id"`
	Name      string   `json:"client_name,omitzero"`
	Redirects []string `json:"redirect_uris"`
}

// client is a public one. The library's handlers ask for none of the methods that it leaves to the nil interface.
type client struct {
	op.Client
	metadata
	id string
}

func (c *client) GetID() string                     { return c.id }
func (c *client) RedirectURIs() []string            { return c.Redirects }
func (*client) ApplicationType() op.ApplicationType { return op.ApplicationTypeNative }
func (*client) AuthMethod() oidc.AuthMethod         { return oidc.AuthMethodNone }
func (*client) ResponseTypes() []oidc.ResponseType  { return responseTypes }
func (*client) GrantTypes() []oidc.GrantType        { return grantTypes }
func (*client) DevMode() bool                       { return false }
func (*client) IsScopeAllowed(string) bool          { return false }

// browserSchemes are run or shown by the browser itself, and so lead to no client.
var browserSchemes = []string{"javascript", "data", "vbscript", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss"}

var errRedirect = errors.New("redirect_uris must be https, http on loopback, or an app's own scheme, with no fragment or user")

func (m *metadata) check() error {
	unfit := func(address string) bool {
		u, err := url.Parse(address)
		_, loopback := op.HTTPLoopbackOrLocalhost(address)
		return err != nil || u.Scheme == "" || u.User != nil || strings.ContainsAny(address, `#\ `) ||
			slices.Contains(browserSchemes, u.Scheme) || u.Scheme == "http" && !loopback || u.Scheme == "https" && u.Host == ""
	}
	if len(m.Redirects) == 0 || slices.ContainsFunc(m.Redirects, unfit) {
		return errRedirect
	}
	if err := tool.CheckLabel(m.Name); err != nil {
		return fmt.Errorf("client_name %w", err)
	}
	return nil
}

// register is RFC 7591. Anyone may register anything, so the id is just the metadata, and strangers store nothing.
func register(w http.ResponseWriter, r *http.Request) {
	var m metadata
	body, err := io.ReadAll(r.Body)
	if err != nil || jsonvalue.Load(body, &m) != nil {
		err = fmt.Errorf("the body must be a JSON object of at most %d bytes", maxRequest)
	}
	m.ID = rand.Text()[:8]
	clientID := registeredPrefix + base64.RawURLEncoding.EncodeToString(jsonvalue.Encode(m))
	if err = cmp.Or(err, m.check()); err == nil && len(clientID) > maxClientID {
		err = errors.New("client_name and redirect_uris are together longer than the limit of about 1,400 bytes")
	}
	if err != nil {
		code := "invalid_client_metadata"
		if errors.Is(err, errRedirect) {
			code = "invalid_redirect_uri"
		}
		reply(w, http.StatusBadRequest, jsonvalue.Object{"error": code, "error_description": err.Error()})
		return
	}
	reply(w, http.StatusCreated, jsonvalue.Object{
		"client_id": clientID, "client_id_issued_at": time.Now().Unix(), "client_name": m.Name, "redirect_uris": m.Redirects,
		"token_endpoint_auth_method": oidc.AuthMethodNone, "grant_types": grantTypes, "response_types": responseTypes,
	})
}

// hasDocument reports whether the id is the address of a client ID metadata document.
func (c *client) hasDocument() bool {
	u, err := url.Parse(c.id)
	return err == nil && u.Scheme == "https" && u.Host != "" && len(u.Path) > 1 && u.User == nil && u.Fragment == ""
}

// clientOf takes a client with a document at its word for now, as only a member may have the server fetch one.
func clientOf(clientID, redirect string) (*client, error) {
	c := &client{id: clientID}
	encoded, registered := strings.CutPrefix(clientID, registeredPrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	switch {
	case len(clientID) <= maxClientID && c.hasDocument():
		c.Redirects = []string{redirect}
	case len(clientID) > maxClientID || !registered || err != nil || jsonvalue.Load(decoded, &c.metadata) != nil:
		return nil, errors.New("client_id is neither from " + registerPath + " nor the https address of a metadata document")
	}
	return c, c.check()
}

func (c *client) fetchDocument(ctx context.Context, through *http.Client) error {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.id, nil)
	if err != nil {
		return err
	}
	document, failure := outbound.Exchange(outbound.WithoutRedirects(through), request, false)
	if failure != nil {
		return errors.New(failure.Message)
	}
	if c.metadata = (metadata{}); len(document.Content) > maxRequest || jsonvalue.Load(document.Content, &c.metadata) != nil || c.ID != c.id {
		return fmt.Errorf("it must be JSON of at most %d bytes, with its own address as client_id", maxRequest)
	}
	return c.check()
}
