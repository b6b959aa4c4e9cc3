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
	AuthJWTBearer    AuthType = "jwt_bearer"
	AuthAWS          AuthType = "aws_sigv4"
	AuthCertificate  AuthType = "certificate"
	AuthConnection   AuthType = "connection"
)

// StoredAuthTypes are those that a connection can have.
var StoredAuthTypes = []AuthType{AuthAPIKey, AuthBearer, AuthBasic, AuthHeader, AuthOAuth2, AuthJWTBearer, AuthAWS, AuthCertificate}

// Auth is a tool's credential.
type Auth struct {
	Type     AuthType `json:"type,omitzero" enum:"none,api_key,bearer,basic,header,end_user_token,oauth2,jwt_bearer,aws_sigv4,certificate,connection"`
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

	TokenParameters map[string]string `json:"token_parameters,omitempty" doc:"More fields for the token endpoint, such as audience."`

	PrivateKey string `json:"private_key,omitzero" doc:"For jwt_bearer: an RSA key as PEM, which signs as client_id. Write-only."`
	Subject    string `json:"subject,omitzero" doc:"For jwt_bearer: the user to act as."`

	AccessKeyID     string `json:"access_key_id,omitzero"`
	SecretAccessKey string `json:"secret_access_key,omitzero" doc:"For aws_sigv4. Write-only."`
	SessionToken    string `json:"session_token,omitzero" doc:"For aws_sigv4 with temporary keys. Write-only."`
	Region          string `json:"region,omitzero"`
	Service         string `json:"service,omitzero" doc:"The signing name, such as s3 or execute-api."`

	Certificate    string `json:"certificate,omitzero" doc:"A client certificate as PEM, beside any type or with the type certificate."`
	CertificateKey string `json:"certificate_key,omitzero" doc:"Its key as PEM. Write-only."`

	Also []SecondCredential `json:"also,omitempty" doc:"More credentials that each request carries."`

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
	case AuthJWTBearer:
		return "private_key", &a.PrivateKey
	case AuthAWS:
		return "secret_access_key", &a.SecretAccessKey
	case AuthCertificate:
		return "certificate_key", &a.CertificateKey
	}
	return "", nil
}

// HasTokens reports whether requests carry a token from a token endpoint.
func (a *Auth) HasTokens() bool { return a.Type == AuthOAuth2 || a.Type == AuthJWTBearer }

// Secrets lists the auth's own secret first. Requests carry them to destination, but for those that get tokens.
func (a *Auth) Secrets(destination string) (secrets []meta.Secret) {
	if field, value := a.secret(); a.HasTokens() {
		secrets = []meta.Secret{
			{Path: "auth." + field, Value: value, Destination: destination + " with tokens from " + Origin(a.TokenURL)},
			meta.InURL("auth.token_url", Origin(a.TokenURL), &a.TokenURL),
		}
	} else if value != nil {
		secrets = []meta.Secret{{Path: "auth." + field, Value: value, Destination: destination}}
	}
	return append(secrets, a.extraSecrets(destination)...)
}

// Addresses maps the auth's own fields that say where requests go to their URLs.
func (a *Auth) Addresses() map[string]string {
	if !a.HasTokens() {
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
	// Extras is the whole auth if a request needs more of it: a signature, a certificate or other credentials.
	Extras *Auth
}

// Credential resolves the auth for one user.
func (a Auth) Credential(user User) Credential { return a.WithExtras(a.main(user)) }

func (a *Auth) main(user User) Credential {
	switch a.Type {
	case AuthAWS:
		return Credential{Name: "Authorization", Prefix: "AWS4-HMAC-SHA256 ", Secret: a.SecretAccessKey}
	case AuthCertificate:
		return Credential{Secret: a.CertificateKey}
	case AuthAPIKey:
		return Credential{InQuery: a.In == "query", Name: a.Name, Secret: a.Key}
	case AuthBearer:
		return Credential{Name: "Authorization", Prefix: "Bearer ", Secret: a.Token}
	case AuthBasic:
		return Credential{
			Name: "Authorization", Prefix: "Basic ", Secret: base64.StdEncoding.EncodeToString([]byte(a.Username + ":" + a.Password)),
		}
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
	faults.Nest("type", fault.OneOf(a.Type, append([]AuthType{AuthNone, AuthEndUserToken, AuthConnection}, StoredAuthTypes...)...))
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
	case a.HasTokens():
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
	faults.Nest("", a.checkExtras())
	// A secret in a field that its type does not use would be stored in the clear.
	secretField, _ := a.secret()
	for _, field := range []struct {
		name, value string
		used        bool
	}{
		{"in", a.In, a.Type == AuthAPIKey},
		{"name", a.Name, named || a.Type == AuthEndUserToken || a.Type == AuthConnection},
		{"token_url", a.TokenURL, a.HasTokens()},
		{"authorize_url", a.AuthorizeURL, a.Type == AuthOAuth2},
		{"client_id", a.ClientID, a.HasTokens()},
		{"client_secret", a.ClientSecret, a.Type == AuthOAuth2},
		{"subject", a.Subject, a.Type == AuthJWTBearer},
		{"access_key_id", a.AccessKeyID, a.Type == AuthAWS},
		{"secret_access_key", a.SecretAccessKey, a.Type == AuthAWS},
		{"session_token", a.SessionToken, a.Type == AuthAWS},
		{"region", a.Region, a.Type == AuthAWS},
		{"service", a.Service, a.Type == AuthAWS},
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
