// Package postman rewrites a Postman collection as an OpenAPI document, so that one importer makes the tools of both.
package postman

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type object = jsonvalue.Object

// The format lets most members be text or an object, so a collection is read as plain values.
func list(value jsonvalue.Value, path ...string) jsonvalue.Array {
	items, _ := jsonvalue.At(value, path...).(jsonvalue.Array)
	return items
}

func text(value jsonvalue.Value, path ...string) string {
	switch found := jsonvalue.At(value, path...).(type) {
	case nil, object, jsonvalue.Array:
		return ""
	default:
		return fmt.Sprint(found)
	}
}

func description(of jsonvalue.Value) string {
	return cmp.Or(text(of, "description"), text(of, "description", "content"))
}

// document is the spec that is being written.
type document struct {
	variables      map[string]string
	paths, schemes object
	// servers counts the requests to each base URL.
	servers    map[string]int
	operations []object
}

// ToOpenAPI reads a collection of version 2.0 or 2.1.
func ToOpenAPI(data []byte) ([]byte, error) {
	root, err := jsonvalue.Parse(data)
	if err != nil {
		return nil, err
	}
	if wrapped := jsonvalue.At(root, "collection"); wrapped != nil {
		root = wrapped
	}
	switch {
	case jsonvalue.At(root, "requests") != nil:
		return nil, errors.New("is a collection of version 1; export it from Postman as 2.1")
	case jsonvalue.At(root, "info") == nil || jsonvalue.At(root, "item") == nil:
		return nil, errors.New(`is not a Postman collection: it has no "info" and "item" at the top`)
	}
	d := &document{variables: map[string]string{}, paths: object{}, schemes: object{}, servers: map[string]int{}}
	d.addFolder(root, nil, nil, false)
	spec := object{
		"openapi": "3.1.0", "info": object{"title": text(root, "info", "name")},
		"paths": d.paths, "components": object{"securitySchemes": d.schemes},
	}
	main := ""
	for server, uses := range d.servers {
		if most := d.servers[main]; server != "" && (main == "" || uses > most || uses == most && server < main) {
			main = server
		}
	}
	if main != "" {
		spec["servers"] = jsonvalue.Array{object{"url": main}}
	}
	for _, operation := range d.operations {
		if server := text(list(operation, "servers")[0], "url"); server == main || server == "" {
			delete(operation, "servers")
		}
	}
	return jsonvalue.Encode(spec), nil
}

// addFolder hands a folder's name, its auth and whether it runs a script down to its requests.
func (d *document) addFolder(folder jsonvalue.Value, tags jsonvalue.Array, auth jsonvalue.Value, scripted bool) {
	for _, variable := range list(folder, "variable") {
		d.variables[cmp.Or(text(variable, "key"), text(variable, "id"))] = text(variable, "value")
	}
	auth, scripted = inherit(auth, folder), scripted || hasScript(folder)
	for _, item := range list(folder, "item") {
		if jsonvalue.At(item, "request") == nil {
			d.addFolder(item, append(slices.Clip(tags), text(item, "name")), auth, scripted)
			continue
		}
		operation := d.addRequest(item, inherit(auth, jsonvalue.At(item, "request")))
		if operation["tags"] = append(jsonvalue.Array{}, tags...); scripted || hasScript(item) {
			operation[openapi.Warning] = "Postman runs a script before it, and the tool does not"
		}
	}
}

func inherit(outer, owner jsonvalue.Value) jsonvalue.Value {
	if kind := text(owner, "auth", "type"); kind != "" && kind != "inherit" {
		return jsonvalue.At(owner, "auth")
	}
	return outer
}

func hasScript(owner jsonvalue.Value) bool {
	return slices.ContainsFunc(list(owner, "event"), func(event jsonvalue.Value) bool {
		script := text(event, "script", "exec") + strings.Trim(fmt.Sprint(list(event, "script", "exec")), "[] ")
		return text(event, "listen") == "prerequest" && strings.TrimSpace(script) != ""
	})
}

// setting reads an auth's setting, which version 2.1 lists and 2.0 names.
func setting(auth jsonvalue.Value, name string) string {
	kind := text(auth, "type")
	for _, each := range list(auth, kind) {
		if text(each, "key") == name {
			return text(each, "value")
		}
	}
	return text(auth, kind, name)
}

// security names the scheme of an auth. None of the collection's secrets is copied.
func (d *document) security(auth jsonvalue.Value) jsonvalue.Array {
	name := text(auth, "type")
	scheme := object{"type": "http", "scheme": name}
	switch tokenURL := d.fill(setting(auth, "accessTokenUrl")); name {
	case "", "noauth":
		return jsonvalue.Array{}
	case "apikey":
		scheme = object{"type": "apiKey", "in": cmp.Or(setting(auth, "in"), "header"), "name": cmp.Or(d.fill(setting(auth, "key")), "X-API-Key")}
		name += " " + text(scheme, "name")
	case "oauth2":
		flow := object{"tokenUrl": tokenURL, "authorizationUrl": d.fill(setting(auth, "authUrl"))}
		if scheme = (object{"type": "oauth2"}); !strings.Contains(tokenURL, "{{") {
			scheme["flows"] = object{"authorizationCode": flow, "clientCredentials": flow}
		}
	}
	d.schemes[name] = scheme
	return jsonvalue.Array{object{name: jsonvalue.Array{}}}
}

var variable = regexp.MustCompile(`\{\{\s*([^{}]+?)\s*\}\}`)

// fill puts in the variables that the collection has values for, and those that they name.
func (d *document) fill(template string) string {
	for range 3 {
		template = variable.ReplaceAllStringFunc(template[:min(len(template), 4096)], func(placeholder string) string {
			return cmp.Or(d.variables[variable.FindStringSubmatch(placeholder)[1]], placeholder)
		})
	}
	return template
}
