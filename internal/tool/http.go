package tool

import (
	"cmp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// ConnectorAction names a ready-made action, from which the tool's http block is filled at each save.
type ConnectorAction struct {
	App     string `json:"app"`
	Action  string `json:"action"`
	BaseURL string `json:"base_url,omitzero" doc:"For an app that each customer has their own address of."`
}

// HTTP is the request template of an HTTP API tool.
type HTTP struct {
	Method     string        `json:"method,omitzero"`
	URL        string        `json:"url"`
	Path       []Parameter   `json:"path,omitempty" doc:"The styles of the URL's placeholders."`
	Query      []Parameter   `json:"query,omitempty"`
	Headers    []Parameter   `json:"headers,omitempty"`
	Cookies    []Parameter   `json:"cookies,omitempty"`
	Body       jsonvalue.Raw `json:"body,omitzero"`
	BodyFormat string        `json:"body_format,omitzero" enum:"json,form,multipart,text,file"`
	Fields     []Parameter   `json:"fields,omitempty" doc:"The styles of a form or multipart body's fields."`
	Paging     *Paging       `json:"paging,omitzero"`

	RedirectsOnSuccess bool `json:"redirects_on_success,omitzero" doc:"The API answers a write that succeeded with 302, so that is followed."`
}

// Paging has a read follow a list through its pages, as one call.
type Paging struct {
	Next      string `json:"next" doc:"link for the Link header, or CEL over result and headers that gives the next address or cursor."`
	Parameter string `json:"parameter,omitzero" doc:"The query parameter that takes the cursor or, in a JSON body, the dotted path of its member."`
	Items     string `json:"items,omitzero" doc:"Where a page has its list, as in result.orders; result unless set."`
	MaxPages  int    `json:"max_pages,omitzero" doc:"10 unless set, and 100 at most."`
}

// Parameter is a query parameter or a header.
type Parameter struct {
	Name        string `json:"name"`
	Value       Scalar `json:"value,omitzero"`
	Secret      *bool  `json:"secret,omitzero" doc:"Makes the value write-only. True unless set for a fixed value under a credential's name."`
	Description string `json:"description,omitzero"`
	Required    *bool  `json:"required,omitzero" doc:"True unless set."`
	Style       string `json:"style,omitzero" enum:"form,space_delimited,pipe_delimited,tab_delimited,deep_object,json,simple,label,matrix,segments,file" doc:"How the value is written; each position has its own styles."`
	Explode     *bool  `json:"explode,omitzero" doc:"Repeat the name for each item; true unless set."`
}

// Scalar is text that may also be written as a bare number or boolean, as in `value: 20`.
type Scalar string

// UnmarshalJSON keeps a number's digits as written.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{', '[':
		return errUnquotedPlaceholder
	case '"', 'n':
		return jsonvalue.Load(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}

func (h *HTTP) check(*Definition) error {
	h.Method = strings.ToUpper(cmp.Or(h.Method, "GET"))
	return nil
}

func (h *HTTP) address() (field, url string) { return "http.url", h.URL }

func (h *HTTP) secrets() []meta.Secret {
	origin := Origin(h.URL)
	secrets := []meta.Secret{meta.InURL("http.url", origin, &h.URL), meta.InJSON("http.body", origin, &h.Body)}
	for place, parameters := range map[string][]Parameter{"query": h.Query, "headers": h.Headers, "cookies": h.Cookies} {
		secrets = append(secrets, ParameterSecrets("http."+place, origin, parameters)...)
	}
	return secrets
}

// ParameterSecrets lists the secret values, by name so that a new order mixes none up. It marks those that only their name gives away.
func ParameterSecrets(path, destination string, parameters []Parameter) (secrets []meta.Secret) {
	seen := map[string]int{}
	for i := range parameters {
		p := &parameters[i]
		if p.Secret == nil && meta.IsCredential(p.Name, string(p.Value)) {
			p.Secret = new(true)
		}
		if p.Secret != nil && *p.Secret {
			name := p.Name + strings.Repeat("'", seen[p.Name])
			seen[p.Name]++
			secrets = append(secrets, meta.Secret{Path: path + "[" + name + "].value", Value: (*string)(&p.Value), Destination: destination})
		}
	}
	return secrets
}

func (*HTTP) references() []meta.Reference { return nil }

func (h *HTTP) defaults() defaults {
	return defaults{safety: cmp.Or(map[string]Safety{"GET": SafeRead, "HEAD": SafeRead, "DELETE": Destructive}[h.Method], WriteSafe)}
}

func (*HTTP) traits() Traits { return Traits{} }

// UploadHelp tells a model how to give an input that is sent as a file.
const UploadHelp = "A file: its text, the id of a file from an earlier result, or an object with name, content_type and one of text, base64 and file (such an id)."
