// Package graphql makes an HTTP tool of each query and mutation of a schema. A tool's document is fixed text that a
// builder can edit, and its inputs travel only as variables.
package graphql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

var (
	name        = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	destructive = regexp.MustCompile(`^(delete|remove|destroy)|(Delete|Remove|Destroy)$`)
)

// operation is a field of a root type.
type operation struct {
	openapi.Operation
	field *ast.FieldDefinition
}

// Preview lists the queries and mutations that pass the filters. A field's kind is its method and its tag, and its name its path.
func Preview(data []byte, o openapi.Options) (*openapi.Outline, error) {
	_, outline, _, err := load(data, o)
	return outline, err
}

func load(data []byte, o openapi.Options) (*schema, *openapi.Outline, []operation, error) {
	s, err := read(data)
	if err != nil {
		return nil, nil, nil, fault.Under("spec", err)
	}
	// A schema says nothing of credentials, and most servers take a bearer token.
	outline := &openapi.Outline{
		Title: "GraphQL API", Name: cmp.Or(o.Name, "graphql"), BaseURL: o.BaseURL, Auth: &tool.Auth{Type: tool.AuthBearer},
	}
	if err := meta.CheckName(outline.Name); err != nil {
		return nil, nil, nil, fault.Under("name", err)
	}
	var chosen []operation
	takes, taken := o.Filter(), map[string]bool{}
	for _, root := range [][2]string{{"query", s.query}, {"mutation", s.mutation}} {
		kind, method := root[0], strings.ToUpper(root[0])
		for _, field := range cmp.Or(s.types[root[1]], new(ast.Definition)).Fields {
			op := operation{openapi.Operation{
				Key: method + " " + field.Name, Method: method, Path: field.Name, Name: tool.LegalName(field.Name), Tags: []string{kind},
				Summary: fmt.Sprintf("%.200s", strings.Join(strings.Fields(field.Description), " ")),
			}, field}
			if taken[op.Name] {
				op.Name = tool.LegalName(field.Name + "_" + kind)
			}
			if !taken[op.Key] && takes(&op.Operation) {
				chosen, outline.Operations = append(chosen, op), append(outline.Operations, op.Operation)
			}
			taken[op.Name], taken[op.Key] = true, true
		}
	}
	if len(taken) == 0 {
		return nil, nil, nil, fault.At("spec", "has no query and no mutation")
	}
	return s, outline, chosen, nil
}

// Convert makes a checked tool of each, or says why it cannot.
func Convert(ctx context.Context, data []byte, o openapi.Options) (*openapi.Import, error) {
	s, outline, chosen, err := load(data, o)
	if err != nil {
		return nil, err
	}
	if _, err := outbound.ParseURL(o.BaseURL); err != nil {
		return nil, fault.At("base_url", "is required: the URL of the GraphQL endpoint")
	}
	guard, err := outbound.NewGuard(nil, nil)
	if err != nil {
		return nil, err
	}
	imported := &openapi.Import{Outline: *outline, Tools: map[string]*tool.Definition{}}
	for i := 0; i < len(chosen) && ctx.Err() == nil; i++ {
		definition, err := s.tool(chosen[i], outline)
		if err == nil {
			err = definition.Check()
		}
		if err == nil {
			_, err = catalog.Compile("", definition, httptool.Compiler(guard))
		}
		if err != nil {
			imported.Operations[i].Skipped = fmt.Sprintf("%.600s", err)
		} else {
			imported.Tools[chosen[i].Key] = definition
		}
		if o.Progress != nil {
			o.Progress(i+1, len(chosen))
		}
	}
	return imported, ctx.Err()
}

func (s *schema) tool(op operation, outline *openapi.Outline) (*tool.Definition, error) {
	field, isQuery := op.field, op.Method == "QUERY"
	if root := field.Type.Name(); root == s.query || root == s.mutation {
		return nil, fmt.Errorf("it only leads back to %s", root)
	}
	in := inputs{schema: s, defined: jsonvalue.Object{}}
	variables, declared, passed, properties, needed := jsonvalue.Object{}, []string{}, []string{}, jsonvalue.Object{}, []string{}
	for _, argument := range field.Arguments {
		if !name.MatchString(argument.Name) || !name.MatchString(argument.Type.Name()) {
			return nil, fmt.Errorf("its argument %.80q has a name or a type that GraphQL does not allow", argument.Name)
		}
		as := *argument.Type
		if as.NonNull = required(argument); as.NonNull {
			needed = append(needed, argument.Name)
		}
		declared, passed = append(declared, "$"+argument.Name+": "+as.String()), append(passed, argument.Name+": $"+argument.Name)
		variables[argument.Name], properties[argument.Name] = "{"+argument.Name+"}", in.describe(argument.Type, argument.Description, 0)
	}
	selection := s.selection(field.Type, 0, 0)
	if !isQuery {
		selection = s.payload(field.Type)
	}
	document := fmt.Sprintf("%s%s { %s%s%s }", op.Tags[0], enclose(declared), field.Name, enclose(passed), selection)
	body, schema := jsonvalue.Object{"query": document}, jsonvalue.Object{"type": "object", "properties": properties, "required": needed}
	if len(variables) > 0 {
		body["variables"] = variables
	}
	if len(in.defined) > 0 {
		schema["$defs"] = in.defined
	}
	d := &tool.Definition{
		Meta: meta.Meta{Name: op.Name}, Toolbox: outline.Name, Description: fmt.Sprintf("%.2000s", cmp.Or(field.Description, op.Key)),
		HTTP:        &tool.HTTP{Method: "POST", URL: template.Escape(outline.BaseURL), Body: jsonvalue.Encode(body)},
		InputSchema: jsonvalue.Encode(schema),
		Auth:        tool.Auth{Type: tool.AuthConnection, Name: outline.Name},
		Output:      tool.Output{ErrorWhen: "has(result.errors) && result.errors != null && size(result.errors) > 0"},
	}
	if deprecated(field) {
		d.Description = "Deprecated. " + d.Description
	}
	result := "result.data." + field.Name
	switch {
	case isQuery:
		d.Safety, d.HTTP.Paging = tool.SafeRead, s.paging(field, result)
	case destructive.MatchString(field.Name):
		d.Safety = tool.Destructive
	}
	if !isQuery && strings.Contains(selection, " userErrors {") && s.types[field.Type.Name()].Fields.ForName("userErrors") != nil {
		d.Output.ErrorWhen += fmt.Sprintf(" || %s != null && size(%[1]s.userErrors) > 0", result)
	}
	return d, nil
}

func enclose(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// paging has a Relay connection say when there is more. The model asks for the page's size, so one page is got.
func (s *schema) paging(field *ast.FieldDefinition, result string) *tool.Paging {
	connection := s.types[field.Type.Name()]
	if connection == nil || field.Type.Elem != nil || field.Arguments.ForName("after") == nil || connection.Fields.ForName("pageInfo") == nil {
		return nil
	}
	for _, items := range []string{"nodes", "edges"} {
		if connection.Fields.ForName(items) != nil {
			next := fmt.Sprintf("%s != null && %[1]s.pageInfo.hasNextPage ? %[1]s.pageInfo.endCursor : ''", result)
			return &tool.Paging{Next: next, Parameter: "variables.after", Items: result + "." + items, MaxPages: 1}
		}
	}
	return nil
}

// inputs writes one tool's input types as JSON Schema.
type inputs struct {
	*schema
	defined jsonvalue.Object
}

// Filters can lead to every type of a schema. What lies beyond these limits is sent unchecked.
const (
	maxInputTypes = 30
	maxInputDepth = 4
)

var scalars = map[string]string{"Int": "integer", "Float": "number", "Boolean": "boolean", "String": "string", "ID": "string"}

func (in inputs) describe(t *ast.Type, description string, depth int) jsonvalue.Object {
	described, definition := jsonvalue.Object{}, cmp.Or(in.types[t.NamedType], new(ast.Definition))
	switch {
	case t.Elem != nil:
		described["type"], described["items"] = "array", in.describe(t.Elem, "", depth)
	case scalars[t.NamedType] != "":
		described["type"] = scalars[t.NamedType]
	case definition.Kind == ast.Enum:
		var values []string
		for _, value := range definition.EnumValues {
			values = append(values, value.Name)
		}
		described["type"], described["enum"] = "string", slices.Compact(values)
	case definition.Kind != ast.InputObject:
		description = strings.TrimSpace(description + " (" + t.NamedType + ")")
	case in.defined[t.NamedType] == nil && (len(in.defined) >= maxInputTypes || depth >= maxInputDepth):
		described["type"] = "object"
	default:
		in.define(definition, depth)
		described["$ref"] = "#/$defs/" + t.NamedType
	}
	if description != "" {
		described["description"] = fmt.Sprintf("%.300s", description)
	}
	return described
}

func (in inputs) define(definition *ast.Definition, depth int) {
	if in.defined[definition.Name] != nil {
		return
	}
	properties, needed := jsonvalue.Object{}, []string{}
	object := jsonvalue.Object{"type": "object", "properties": properties, "additionalProperties": false}
	in.defined[definition.Name] = object
	for _, field := range definition.Fields {
		property := in.describe(field.Type, field.Description, depth+1)
		if kind, plain := property["type"].(string); plain && !field.Type.NonNull && property["enum"] == nil {
			property["type"] = []string{kind, "null"} // which is how a mutation clears a field
		}
		if properties[field.Name] = property; field.Type.NonNull && field.DefaultValue == nil {
			needed = append(needed, field.Name)
		}
	}
	object["required"] = needed
}
