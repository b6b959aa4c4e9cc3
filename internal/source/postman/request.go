package postman

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

var (
	origin      = regexp.MustCompile(`^(?:[^/]*://)?[^/?#]*`)
	pathSegment = regexp.MustCompile(`/:([A-Za-z_][\w-]*)`)
	// stand is a value such as <string>, which a collection made from a spec has in place of an example.
	stand = regexp.MustCompile(`^<\w+>$`)
)

func (d *document) addRequest(item, auth jsonvalue.Value) object {
	request := jsonvalue.At(item, "request")
	server, path, query := d.split(addressOf(request))
	parameters := queryOf(request, query)
	for _, each := range list(request, "url", "variable") {
		parameters = append(parameters, parameter("path", each))
	}
	contentType := ""
	for _, header := range list(request, "header") {
		switch name, value := strings.ToLower(text(header, "key")), text(header, "value"); {
		case jsonvalue.At(header, "disabled") == true:
		case name == "content-type":
			contentType = value
		case name == "authorization" && (strings.HasPrefix(value, "Bearer ") || strings.HasPrefix(value, "Basic ")):
			auth = object{"type": strings.ToLower(strings.Fields(value)[0])}
		default:
			parameters = append(parameters, d.header(header))
		}
	}
	operation := object{
		"operationId": strings.ToLower(text(item, "name")), "summary": text(item, "name"), "parameters": parameters,
		"description": cmp.Or(description(request), description(item)),
		"security":    d.security(auth), "servers": jsonvalue.Array{object{"url": server}},
	}
	addBody(operation, jsonvalue.At(request, "body"), contentType)
	if server+path == "" {
		operation[openapi.Skipped] = "it has no URL"
	}
	d.servers[server]++
	// Requests that share a path are told apart by a fragment, which is never sent.
	method, key := strings.ToLower(cmp.Or(text(request, "method"), "get")), cmp.Or(path, "/")
	for n := 2; jsonvalue.At(d.paths, key, method) != nil; n++ {
		key = fmt.Sprint(cmp.Or(path, "/"), "#", n)
	}
	if d.paths[key] == nil {
		d.paths[key] = object{}
	}
	d.paths[key].(object)[method], d.operations = operation, append(d.operations, operation)
	return operation
}

func addressOf(request jsonvalue.Value) string {
	join := func(part, separator string) string {
		pieces := []string{}
		for _, piece := range list(request, "url", part) {
			pieces = append(pieces, cmp.Or(text(piece), text(piece, "value")))
		}
		return cmp.Or(text(request, "url", part), strings.Join(pieces, separator))
	}
	if whole := cmp.Or(text(request), text(request, "url"), text(request, "url", "raw")); whole != "" || join("host", ".") == "" {
		return strings.TrimSpace(whole)
	}
	address := strings.TrimSuffix(join("host", ".")+":"+text(request, "url", "port"), ":") + "/" + strings.TrimPrefix(join("path", "/"), "/")
	return strings.TrimPrefix(text(request, "url", "protocol")+"://"+address, "://")
}

// split leaves the server empty when it is a variable of an environment, which a collection does not hold.
func (d *document) split(address string) (server, path, query string) {
	head := origin.FindString(address)
	path, _, _ = strings.Cut(address[len(head):], "#")
	path, query, _ = strings.Cut(path, "?")
	switch server = strings.TrimRight(d.fill(head), "/"); {
	case strings.Contains(server, "{"):
		server = ""
	case server != "" && !strings.Contains(server, "://"):
		server = "https://" + server
	}
	return server, pathSegment.ReplaceAllString(variable.ReplaceAllString(path, "{$1}"), "/{$1}"), query
}

func queryOf(request jsonvalue.Value, written string) (parameters jsonvalue.Array) {
	pairs := list(request, "url", "query")
	for pair := range strings.SplitSeq(written, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if name, err := url.QueryUnescape(name); err == nil && list(request, "url", "query") == nil {
			pairs = append(pairs, object{"key": name, "value": value})
		}
	}
	for _, pair := range pairs {
		if text(pair, "key") != "" {
			parameters = append(parameters, parameter("query", pair))
		}
	}
	return parameters
}

// parameter is required if the request sends it, unless its value only names a type.
func parameter(in string, pair jsonvalue.Value) object {
	name, value, about := text(pair, "key"), text(pair, "value"), description(pair)
	required := jsonvalue.At(pair, "disabled") != true && (value != "" && !stand.MatchString(value) || strings.HasPrefix(about, "(Required)"))
	if value != "" && len(value) < 100 && !stand.MatchString(value) && !variable.MatchString(value) && !meta.IsCredential(name, value) {
		about = strings.TrimSpace(about + " For example: " + value)
	}
	return object{"in": in, "name": name, "required": required || in == "path", "description": about, "schema": object{"type": "string"}}
}

// header is fixed where the collection knows its value.
func (d *document) header(pair jsonvalue.Value) object {
	made, value := parameter("header", pair), d.fill(text(pair, "value"))
	if made["required"] == true && !variable.MatchString(value) && !stand.MatchString(value) && !meta.IsCredential(text(pair, "key"), value) {
		made["schema"] = object{"type": "string", "enum": jsonvalue.Array{value}}
	}
	return made
}

func addBody(operation object, body jsonvalue.Value, contentType string) {
	schema := object{"type": "string"}
	switch mode := text(body, "mode"); mode {
	case "urlencoded", "formdata":
		contentType, schema = map[string]string{"urlencoded": "application/x-www-form-urlencoded", "formdata": "multipart/form-data"}[mode],
			formOf(list(body, mode))
	case "file":
		contentType, schema["format"] = cmp.Or(contentType, "application/octet-stream"), "binary"
	case "graphql":
		operation[openapi.Skipped] = "it is a GraphQL request; import the API's schema instead"
		return
	case "raw":
		raw, language := strings.TrimSpace(text(body, "raw")), text(body, "options", "raw", "language")
		example, err := jsonvalue.Parse([]byte(looseJSON.ReplaceAllStringFunc(raw, tighten)))
		switch {
		case raw == "":
			return
		case err == nil && raw[0] != '"' && !strings.Contains(contentType, "urlencoded"):
			contentType, schema = cmp.Or(contentType, "application/json"), schemaOf(example)
		case strings.Contains(contentType+language, "json"):
			contentType, schema = cmp.Or(contentType, "application/json"), object{"type": "object"}
		default:
			contentType = cmp.Or(contentType, map[string]string{"xml": "application/xml", "html": "text/html"}[language], "text/plain")
		}
	default:
		return
	}
	operation["requestBody"] = object{"content": object{contentType: object{"schema": schema}}}
}

// looseJSON finds strings, and outside them the variables and comments that Postman allows.
var looseJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\{\{[^{}]*\}\}|//[^\n]*|/\*(?s:.*?)\*/`)

func tighten(match string) string {
	return map[byte]string{'"': match, '{': "null"}[match[0]]
}

func formOf(fields jsonvalue.Array) object {
	properties := object{}
	for _, field := range fields {
		property := object{"type": "string", "description": parameter("", field)["description"]}
		if text(field, "type") == "file" {
			property["format"] = "binary"
		}
		if name := text(field, "key"); name != "" {
			properties[name] = property
		}
	}
	return object{"type": "object", "properties": properties}
}

// schemaOf takes an example's shape, and none of its values.
func schemaOf(example jsonvalue.Value) object {
	switch value := example.(type) {
	case string:
		if stand.MatchString(value) && value != "<string>" {
			return object{"description": "Of the type " + strings.Trim(value, "<>") + "."}
		}
		return object{"type": "string"}
	case bool:
		return object{"type": "boolean"}
	case jsonvalue.Number:
		return object{"type": "number"}
	case jsonvalue.Array:
		if len(value) == 0 {
			return object{"type": "array"}
		}
		return object{"type": "array", "items": schemaOf(value[0])}
	case object:
		properties := object{}
		for name, member := range value {
			properties[name] = schemaOf(member)
		}
		return object{"type": "object", "properties": properties}
	}
	return object{}
}
