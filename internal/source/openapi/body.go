package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

var opaqueType = regexp.MustCompile(`^(application/octet-stream$|text/plain$|(message|image|audio|video)/)`)

// body is the one form, of those that an operation takes, in which its tool sends a body.
type body struct {
	mediaType, format, description string
	// encoding has an entry for each field of a form that is styled.
	schema, encoding *node
	required         bool
}

// classify returns the body format of a media type, and its rank among the others: the lower the better.
func classify(mediaType string) (format string, rank int) {
	switch bare := bareType(mediaType); {
	case bare == jsonType:
		return "json", 0
	case bare == "application/merge-patch+json":
		return "json", 1
	case strings.HasSuffix(bare, "json") && !strings.HasSuffix(bare, "ndjson") && !strings.Contains(bare, "*"),
		strings.HasPrefix(bare, "application/x-amz-json"):
		return "json", 2
	case bare == formType:
		return "form", 3
	case bare == multipartType:
		return "multipart", 4
	case bare == "*/*", bare == "application/*", bare == "application/*+json", !strings.Contains(bare, "/"):
		return "json", 5
	case strings.HasPrefix(bare, "text/"):
		return "text", 6
	}
	return "text", 7
}

func bareType(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

func best(mediaTypes []string) string {
	if len(mediaTypes) == 0 {
		return jsonType
	}
	return slices.MinFunc(mediaTypes, func(a, b string) int {
		_, first := classify(a)
		_, second := classify(b)
		return first - second
	})
}

// findBody returns nil for an operation without one.
func (r *request) findBody(parameters []parameter) (*body, error) {
	declared, err := r.resolve(r.op.node.get("requestBody"))
	if err != nil {
		return nil, err
	}
	var offered []string
	for mediaType := range declared.get("content").members() {
		offered = append(offered, mediaType)
	}
	b := &body{mediaType: best(offered), description: declared.str("description"), required: declared.get("required").isTrue()}
	media := declared.get("content").get(b.mediaType)
	if b.schema, b.encoding = media.get("schema"), media.get("encoding"); len(offered) == 0 {
		if b = r.swaggerBody(parameters); b == nil {
			return nil, nil
		}
	}
	b.format, _ = classify(b.mediaType)
	return b, nil
}

func (r *request) swaggerBody(parameters []parameter) *body {
	consumes := cmp.Or(r.op.node.get("consumes"), r.root.get("consumes")).strings()
	takes := func(mediaType string) bool {
		return slices.ContainsFunc(consumes, func(each string) bool { return bareType(each) == mediaType })
	}
	properties, hasFile := mappingOf(), false
	for _, p := range parameters {
		switch p.in {
		case "body":
			return &body{mediaType: best(consumes), description: p.str("description"), schema: p.get("schema"), required: p.get("required").isTrue()}
		case "formdata":
			properties.set(p.name, fieldSchema(p))
			hasFile = hasFile || p.get("type").spells("file")
		}
	}
	if properties.size() == 0 {
		return nil
	}
	b := &body{mediaType: formType, schema: mappingOf(child{"properties", properties}), encoding: properties}
	if hasFile || takes(multipartType) && !takes(formType) {
		b.mediaType = multipartType
	}
	return b
}

// fieldSchema is a form parameter as a schema, which it nearly is already.
func fieldSchema(p parameter) *node {
	schema, _ := schemaOf(p)
	if schema == p.node {
		return schema
	}
	return mappingOf(append(slices.Clip(p.children), child{"allOf", listOf(schema)})...)
}

// addBody offers an object's fields as inputs of their own, unless whole is set.
func (r *request) addBody(b *body, whole bool) error {
	if b == nil {
		return nil
	}
	h, err := r.shapeOf(b.schema)
	if err != nil {
		return err
	}
	fields, err := r.writable(h)
	if err != nil {
		return err
	}
	if r.op.Method == "GET" || r.op.Method == "HEAD" {
		return r.addBodyOfRead(b, h, fields)
	}
	if b.format == "multipart" && h.isFile() {
		r.op.warn(`the spec does not name the field of its upload, so it is sent as "file"`)
		return r.addBody(&body{mediaType: b.mediaType, format: b.format, schema: mappingOf(
			child{"properties", mappingOf(child{"file", b.schema})}, child{"required", listOf(textNode("file"))},
		)}, whole)
	}
	if bare := bareType(b.mediaType); b.format == "text" && len(fields) > 0 && opaqueType.MatchString(bare) {
		r.op.warn("its body has fields, which %.80s cannot hold, so it is sent as JSON", bare)
		b.mediaType, b.format = jsonType, "json"
	}
	if h.isFile() && (b.format != "json" || b.mediaType != jsonType) {
		b.format = "file"
	} else if b.format == "form" && h.is("string") {
		b.format = "text"
	}
	switch r.setFormat(b); b.format {
	case "file":
		r.http.Body = jsonvalue.Encode(r.addInput("request", input{"body", "", upload(cmp.Or(b.description, h.description())), b.required}))
		return nil
	case "text":
		r.addText(b, h, fields)
		return nil
	}
	if b.format != "json" {
		if h.is("array") || h.is("string") {
			return fmt.Errorf("its %s body is not an object with fields", bareType(b.mediaType))
		}
		if err := r.styleFields(b, h); err != nil {
			return err
		}
	}
	extra := h.get("additionalProperties")
	open := extra.isTrue() || extra.is(mapping) || h.get("patternProperties") != nil
	isObject := h.is("object") && len(h.choices) == 0
	switch {
	case whole || !isObject || open && !r.canTakeRest(fields), len(h.properties) == 0 && !extra.isFalse():
		r.http.Body = jsonvalue.Encode(r.addInput("request", input{"body", b.description, b.schema, b.required || len(h.required) > 0}))
	case open:
		// Without a template, every input that has no other place goes into the body.
		r.extra = cmp.Or(extra, mappingOf())
		r.addFields(h, fields)
	default:
		r.http.Body = r.addFields(h, fields)
	}
	return nil
}

func (r *request) setFormat(b *body) {
	if b.format != "json" {
		r.http.BodyFormat = b.format
	}
	bare := bareType(b.mediaType)
	contentType := strings.TrimSpace(b.mediaType)
	switch vague := strings.Contains(bare, "*") || !strings.Contains(bare, "/") || bare == multipartType; {
	case b.format == "form", b.format == "multipart", b.format == "file" && vague, b.format == "json" && (vague || contentType == jsonType):
		return
	case vague:
		contentType = "application/octet-stream"
	}
	r.http.Headers = append(slices.Clip(r.http.Headers), tool.Parameter{
		Name: "Content-Type", Value: tool.Scalar(template.Escape(contentType)),
	})
}

// canTakeRest reports whether the fields can be inputs under their own names.
func (r *request) canTakeRest(fields []child) bool {
	trial := maps.Clone(r.names)
	renamed := func(field child) bool { return trial.take(field.name, "body") != field.name }
	return r.op.Method != "DELETE" && r.op.Method != "OPTIONS" && len(fields) > 0 && !slices.ContainsFunc(fields, renamed)
}

// addFields returns the body's template.
func (r *request) addFields(h *shape, fields []child) jsonvalue.Raw {
	document := mappingOf()
	for _, field := range fields {
		inner, _ := r.shapeOf(field.node) // Listing the fields has read it.
		if slices.Contains(r.http.Fields, tool.Parameter{Name: field.name, Style: "file"}) {
			if field.node = upload(inner.description()); inner.is("array") {
				field.node = mappingOf(child{"type", textNode("array")}, child{"items", field.node})
			}
		}
		if !readsAsCredential(field.name, inner.description()) {
			placeholder := r.addInput("body", input{name: field.name, schema: field.node, required: h.required[field.name]})
			document.children = append(document.children, child{template.Escape(field.name), textNode(placeholder)})
		} else if r.declaresCredential = true; h.required[field.name] {
			r.op.warn("the field %.80q is a credential, so it is not an input", field.name)
		}
	}
	return document.appendJSON(nil, MaxBytes)
}

func (r *request) addText(b *body, h *shape, fields []child) {
	description, schema := "The whole body, as "+bareType(b.mediaType)+".", b.schema
	if !h.is("string") {
		schema = ofType("string")
	}
	if len(fields) > 0 {
		var names []string
		for _, field := range fields {
			names = append(names, field.name)
		}
		description += " Its fields are " + strings.Join(names, ", ") + "."
		r.op.warn("the model must write its %.80s body as text", bareType(b.mediaType))
	}
	description = strings.TrimSpace(description + " " + clip(cmp.Or(b.description, h.description()), maxDescription))
	r.http.Body = jsonvalue.Encode(r.addInput("request", input{"body", description, schema, b.required}))
}

// addBodyOfRead deals with the body of a GET, which is never sent. A form's fields go in the query.
func (r *request) addBodyOfRead(b *body, h *shape, fields []child) error {
	switch {
	case b.format == "form":
		for _, field := range fields {
			declared := mappingOf(child{"schema", field.node}, child{"required", textNode(fmt.Sprint(h.required[field.name]))})
			if err := r.addParameter(parameter{declared, field.name, "query"}); err != nil {
				return err
			}
		}
	case b.required && (len(fields) > 0 || h.is("array")):
		return fmt.Errorf("it needs a body, which a %s request cannot have", r.op.Method)
	case len(fields) > 0:
		r.op.warn("its optional body is left out, as a %s request cannot have one", r.op.Method)
	}
	return nil
}

// styleFields says how each list, object and file of a form is written, where brackets would be wrong.
func (r *request) styleFields(b *body, h *shape) error {
	fields := slices.Clone(h.properties)
	for _, choice := range h.choices {
		for _, branch := range choice.items()[:min(choice.size(), maxAlternatives)] {
			inner, err := r.shapeOf(branch)
			if err != nil {
				return err
			}
			fields = append(fields, inner.properties...)
		}
	}
	seen := map[string]bool{}
	for _, field := range fields[:min(len(fields), maxParameters)] {
		styled, err := r.styleField(b, field)
		if err != nil {
			return err
		}
		if styled.Style != "" && styled.Style != "deep_object" && !seen[field.name] {
			seen[field.name], r.http.Fields = true, append(r.http.Fields, styled)
		}
	}
	return nil
}

func (r *request) styleField(b *body, field child) (tool.Parameter, error) {
	styled, encoding := tool.Parameter{Name: field.name}, b.encoding.get(field.name)
	h, err := r.shapeOf(field.node)
	if err != nil {
		return styled, err
	}
	item := h
	if h.is("array") {
		if item, err = r.shapeOf(h.items); err != nil {
			return styled, err
		}
	}
	stated := encoding.get("style") != nil || encoding.get("explode") != nil
	switch {
	case item.isFile() && b.format == "multipart":
		styled.Style = "file"
	case !stated && strings.Contains(encoding.str("contentType"), "json") && !h.is("string"),
		!stated && item.is("object") && b.format == "multipart":
		styled.Style = "json"
	case stated && (h.is("object") || len(h.types) == 0), h.is("array") && (stated || !item.is("object")):
		styled.Style, styled.Explode = r.queryStyle(encoding, h)
		styled.Style = cmp.Or(styled.Style, "form")
	}
	return styled, nil
}

// upload is the schema of an input that is sent as a file.
func upload(description string) *node {
	members := mappingOf()
	for _, name := range []string{"name", "content_type", "text", "base64", "file"} {
		members.set(name, ofType("string"))
	}
	return mappingOf(
		child{"description", textNode(strings.TrimSpace(tool.UploadHelp + " " + description))},
		child{"type", listOf(textNode("string"), textNode("object"))}, child{"properties", members},
	)
}
