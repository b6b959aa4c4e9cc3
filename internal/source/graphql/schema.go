package graphql

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxTokens is several times what the largest public schemas have.
const maxTokens = 2_000_000

// schema is read without being validated, as real ones break rules that their servers let pass.
type schema struct {
	types           map[string]*ast.Definition
	query, mutation string
}

func read(data []byte) (*schema, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return readIntrospection(data)
	}
	document, err := parser.ParseSchemaWithLimit(&ast.Source{Name: "schema", Input: string(data)}, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("is not a GraphQL schema: %w", err)
	}
	s := &schema{types: map[string]*ast.Definition{}, query: "Query", mutation: "Mutation"}
	for _, definition := range append(document.Definitions, document.Extensions...) {
		if known := s.types[definition.Name]; known == nil {
			s.types[definition.Name] = definition
		} else {
			known.Fields, known.Types = append(known.Fields, definition.Fields...), append(known.Types, definition.Types...)
			known.EnumValues = append(known.EnumValues, definition.EnumValues...)
		}
	}
	for _, roots := range append(document.Schema, document.SchemaExtension...) {
		for _, root := range roots.OperationTypes {
			if name := map[ast.Operation]*string{ast.Query: &s.query, ast.Mutation: &s.mutation}[root.Operation]; name != nil {
				*name = root.Type
			}
		}
	}
	return s, nil
}

// Introspection asks a server for its schema.
const Introspection = `query { __schema { queryType { name } mutationType { name } types { kind name description
	fields(includeDeprecated: true) { name description isDeprecated args { ...Input } type { ...Type } }
	inputFields { ...Input } enumValues { name } possibleTypes { name } } } }
fragment Input on __InputValue { name description defaultValue type { ...Type } }
fragment Type on __Type { kind name ofType { kind name ofType { kind name
	ofType { kind name ofType { kind name ofType { kind name } } } } } }`

// described is any of the objects of an introspection's answer.
type described struct {
	Kind          string      `json:"kind"`
	Name          string      `json:"name"`
	Description   string      `json:"description"`
	IsDeprecated  bool        `json:"isDeprecated"`
	DefaultValue  *string     `json:"defaultValue"`
	Type          *described  `json:"type"`
	OfType        *described  `json:"ofType"`
	Args          []described `json:"args"`
	Fields        []described `json:"fields"`
	InputFields   []described `json:"inputFields"`
	EnumValues    []described `json:"enumValues"`
	PossibleTypes []described `json:"possibleTypes"`
}

type introspected struct {
	Schema *struct {
		QueryType    described   `json:"queryType"`
		MutationType described   `json:"mutationType"`
		Types        []described `json:"types"`
	} `json:"__schema"`
}

func readIntrospection(data []byte) (*schema, error) {
	var answer struct {
		introspected
		Data   introspected `json:"data"`
		Errors []struct {
			Message string `json:"message"`
		} `json:"errors"`
	}
	err := jsonvalue.Load(data, &answer)
	found := cmp.Or(answer.Schema, answer.Data.Schema)
	switch {
	case err == nil && found == nil && len(answer.Errors) > 0:
		return nil, fmt.Errorf("the server refused introspection (%.200q); import the schema's file instead", answer.Errors[0].Message)
	case err != nil || found == nil:
		return nil, errors.New("is JSON, but not the answer to an introspection query")
	}
	s := &schema{types: map[string]*ast.Definition{}, query: found.QueryType.Name, mutation: found.MutationType.Name}
	for _, t := range found.Types {
		definition := &ast.Definition{Kind: ast.DefinitionKind(t.Kind), Name: t.Name, Description: t.Description}
		for _, field := range append(t.Fields, t.InputFields...) {
			definition.Fields = append(definition.Fields, field.field())
		}
		for _, value := range t.EnumValues {
			definition.EnumValues = append(definition.EnumValues, &ast.EnumValueDefinition{Name: value.Name})
		}
		for _, possible := range t.PossibleTypes {
			definition.Types = append(definition.Types, possible.Name)
		}
		s.types[t.Name] = definition
	}
	return s, nil
}

func (d described) field() *ast.FieldDefinition {
	field := &ast.FieldDefinition{Name: d.Name, Description: d.Description, Type: d.Type.reference()}
	if d.DefaultValue != nil {
		field.DefaultValue = &ast.Value{Raw: *d.DefaultValue}
	}
	if d.IsDeprecated {
		field.Directives = ast.DirectiveList{{Name: "deprecated"}}
	}
	for _, argument := range d.Args {
		as := argument.field()
		field.Arguments = append(field.Arguments, &ast.ArgumentDefinition{
			Name: as.Name, Description: as.Description, Type: as.Type, DefaultValue: as.DefaultValue,
		})
	}
	return field
}

func (d *described) reference() *ast.Type {
	switch {
	case d == nil:
		return ast.NamedType("", nil)
	case d.Kind == "LIST":
		return ast.ListType(d.OfType.reference(), nil)
	case d.Kind == "NON_NULL":
		inner := d.OfType.reference()
		inner.NonNull = true
		return inner
	}
	return ast.NamedType(d.Name, nil)
}

func deprecated(field *ast.FieldDefinition) bool {
	return field.Directives.ForName("deprecated") != nil
}

func required(argument *ast.ArgumentDefinition) bool {
	return argument.Type.NonNull && argument.DefaultValue == nil
}
