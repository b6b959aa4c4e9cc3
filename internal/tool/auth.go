package tool

import (
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// AuthType says how a tool proves itself to its upstream.
type AuthType string

// The auth types.
const (
	AuthNone         AuthType = "none"
	AuthAPIKey       AuthType = "api_key"
	AuthBearer       AuthType = "bearer"
	AuthBasic        AuthType = "basic"
	AuthHeader       AuthType = "header"
	AuthEndUserToken AuthType = "end_user_token"
	AuthOAuth2       AuthType = "oauth2"
	AuthConnection   AuthType = "connection"
)

// Auth is a tool's credential. Key, Token, Password and Value are write-only.
type Auth struct {
	Type     AuthType `json:"type,omitzero" enum:"none,api_key,bearer,basic,header,end_user_token,oauth2,connection"`
	In       string   `json:"in,omitzero" enum:"header,query" doc:"Where an API key goes; header unless set."`
	Name     string   `json:"name,omitzero" doc:"The header or query parameter that carries the credential, or the connection."`
	Key      string   `json:"key,omitzero" doc:"For api_key. Write-only."`
	Token    string   `json:"token,omitzero" doc:"For bearer. Write-only."`
	Username string   `json:"username,omitzero"`
	Password string   `json:"password,omitzero" doc:"For basic. Write-only."`
	Value    string   `json:"value,omitzero" doc:"For header. Write-only."`

	TokenURL       string   `json:"token_url,omitzero"`
	AuthorizeURL   string   `json:"authorize_url,omitzero" doc:"In a connection: people sign in here, with PKCE. Without it, oauth2 uses client credentials."`
	ClientID       string   `json:"client_id,omitzero"`
	ClientSecret   string   `json:"client_secret,omitzero" doc:"For oauth2. Write-only."`
	Scopes         []string `json:"scopes,omitempty"`
	Resource       string   `json:"resource,omitzero" doc:"What the tokens are for (RFC 8707)."`
	Issuer         string   `json:"issuer,omitzero" doc:"A sign-in that comes back naming another issuer is refused."`
	IssuerRequired bool     `json:"issuer_required,omitzero" doc:"So is one that names none."`
	SecretInBody   bool     `json:"secret_in_body,omitzero" doc:"Send the client secret as a form field from the start."`
	Dialect        string   `json:"dialect,omitzero" enum:"shopify" doc:"shopify: check the signature that a sign-in comes back with, and ask for expiring tokens."`

	EndUser bool `json:"end_user,omitzero" doc:"With a connection: each user acts with their own credentials, never the shared ones."`
}

// IsSet reports whether there is a credential to send.
func (a *Auth) IsSet() bool { return a.Type != "" && a.Type != AuthNone }

// IsPersonal reports whether each user acts with their own token or connection.
func (a *Auth) IsPersonal() bool { return a.EndUser || a.Type == AuthEndUserToken }

func (a *Auth) secret() (field string, value *string) {
	switch a.Type {
	case AuthAPIKey:
		return "key", &a.Key
	case AuthBearer:
		return "token", &a.Token
	case AuthBasic:
		return "password", &a.Password
	case AuthHeader:
		return "value", &a.Value
	case AuthOAuth2:
		return "client_secret", &a.ClientSecret
	}
	return "", nil
}

// Secrets lists the auth's secret, which requests carry to destination unless it is an OAuth client's.
func (a *Auth) Secrets(destination string) []meta.Secret {
	field, value := a.secret()
	if value == nil {
		return nil
	}
	if a.Type == AuthOAuth2 {
		return []meta.Secret{
			{Path: "auth." + field, Value: value, Destination: destination + " with tokens from " + Origin(a.TokenURL)},
			meta.InURL("auth.token_url", Origin(a.TokenURL), &a.TokenURL),
		}
	}
	return []meta.Secret{{Path: "auth." + field, Value: value, Destination: destination}}
}

// Addresses maps the auth's own fields that say where requests go to their URLs.
func (a *Auth) Addresses() map[string]string {
	if a.Type != AuthOAuth2 {
		return map[string]string{}
	}
	return map[string]string{"auth.token_url": a.TokenURL}
}

// WithSecret returns the auth with another secret, as an end user gives one.
func (a Auth) WithSecret(username, secret string) Auth {
	_, value := a.secret()
	*value, a.Username = secret, username
	return a
}

// HasSecret reports whether the auth's secret is set.
func (a Auth) HasSecret() bool {
	_, value := a.secret()
	return value != nil && *value != ""
}

// Credential is the header or query parameter that a request gains. The zero value adds nothing.
type Credential struct {
	InQuery bool
	Name    string
	Prefix  string // such as "Bearer "; safe to show
	Secret  string
}

// Credential resolves the auth for one user.
func (a Auth) Credential(user User) Credential {
	switch a.Type {
	case AuthAPIKey:
		return Credential{InQuery: a.In == "query", Name: a.Name, Secret: a.Key}
	case AuthBearer:
		return Credential{Name: "Authorization", Prefix: "Bearer ", Secret: a.Token}
	case AuthBasic:
		return Credential{Name: "Authorization", Prefix: "Basic ", Secret: base64.StdEncoding.EncodeToString([]byte(a.Username + ":" + a.Password))}
	case AuthHeader:
		return Credential{Name: a.Name, Secret: a.Value}
	case AuthEndUserToken:
		if a.Name != "" && !strings.EqualFold(a.Name, "Authorization") {
			return Credential{Name: a.Name, Secret: user.ToolToken}
		}
		return Credential{Name: "Authorization", Prefix: "Bearer ", Secret: user.ToolToken}
	}
	return Credential{}
}

// Check fills in defaults and reports mistakes.
func (a *Auth) Check() error {
	var faults fault.Fields
	faults.Nest("type", fault.OneOf(a.Type, AuthNone, AuthAPIKey, AuthBearer, AuthBasic, AuthHeader, AuthEndUserToken, AuthOAuth2, AuthConnection))
	faults.Nest("dialect", fault.OneOf(a.Dialect, DialectShopify))
	faults.Nest("in", fault.OneOf(a.In, "header", "query"))
	if len(faults) > 0 {
		return faults
	}
	if a.Type == AuthAPIKey && a.Name == "" && a.In != "query" {
		a.Name = "X-API-Key"
	}
	named := a.Type == AuthAPIKey || a.Type == AuthHeader
	switch {
	case a.Type == AuthConnection:
		faults.Nest("name", meta.CheckName(a.Name))
	case a.Type == AuthOAuth2:
		faults.Nest("", a.checkOAuth())
	case named && a.Name == "":
		faults.Add("name", "is required: the name under which the credential is sent")
	case a.Name != "" && a.In != "query" && !httpguts.ValidHeaderFieldName(a.Name):
		faults.Add("name", "%q is not a valid header name", a.Name)
	}
	if a.Type == AuthBasic && strings.Contains(a.Username, ":") {
		faults.Add("username", "cannot contain a colon")
	}
	if a.EndUser && a.Type != AuthConnection {
		faults.Add("end_user", "needs the auth type connection")
	}
	// A secret in a field that its type does not use would be stored in the clear.
	secretField, _ := a.secret()
	for _, field := range []struct {
		name, value string
		used        bool
	}{
		{"in", a.In, a.Type == AuthAPIKey},
		{"name", a.Name, named || a.Type == AuthEndUserToken || a.Type == AuthConnection},
		{"token_url", a.TokenURL, a.Type == AuthOAuth2},
		{"authorize_url", a.AuthorizeURL, a.Type == AuthOAuth2},
		{"client_id", a.ClientID, a.Type == AuthOAuth2},
		{"client_secret", a.ClientSecret, a.Type == AuthOAuth2},
		{"username", a.Username, a.Type == AuthBasic},
		{"key", a.Key, secretField == "key"},
		{"token", a.Token, secretField == "token"},
		{"password", a.Password, secretField == "password"},
		{"value", a.Value, secretField == "value"},
	} {
		switch {
		case field.value != "" && !field.used && secretField != "":
			faults.Add(field.name, "is not used by auth type %q, whose secret goes in %q", a.Type, secretField)
		case field.value != "" && !field.used:
			faults.Add(field.name, "is not used by auth type %q", a.Type)
		case strings.ContainsFunc(field.value, unicode.IsControl):
			faults.Add(field.name, "contains a line break or another control character")
		}
	}
	return faults.Err()
}

// checkOwn checks the auth of something that is not a connection.
func (a *Auth) checkOwn() error {
	if a.AuthorizeURL != "" {
		return fault.At("authorize_url", "belongs in a connection, where someone can sign in")
	}
	return a.Check()
}

func isURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") && parsed.Host != "" && parsed.User == nil
}

func (a *Auth) checkOAuth() error {
	var faults fault.Fields
	if !isURL(a.TokenURL) {
		faults.Add("token_url", "must be a URL that starts with http:// or https://")
	}
	if a.AuthorizeURL != "" && !isURL(a.AuthorizeURL) {
		faults.Add("authorize_url", "must be a URL that starts with http:// or https://")
	}
	if a.ClientID == "" {
		faults.Add("client_id", "is required")
	}
	return faults.Err()
}

// References names the connection, if the auth uses one.
func (a *Auth) References() []meta.Reference {
	if a.Type != AuthConnection {
		return nil
	}
	return []meta.Reference{{Kind: "connections", Path: "auth.name", Name: &a.Name}}
}
