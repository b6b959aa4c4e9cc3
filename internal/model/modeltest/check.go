package modeltest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type members = jsonvalue.Object

func object(value jsonvalue.Value) members {
	o, _ := value.(members)
	return o
}

func objects(value jsonvalue.Value) (items []members) {
	array, _ := value.(jsonvalue.Array)
	for _, item := range array {
		items = append(items, object(item))
	}
	return items
}

func text(value jsonvalue.Value) string {
	s, _ := value.(string)
	return s
}

// settings reads the two numbers that every format has.
func settings(request *model.Request, maxTokens, temperature jsonvalue.Value) {
	_ = jsonvalue.Load(jsonvalue.Encode(maxTokens), &request.MaxTokens)
	_ = jsonvalue.Load(jsonvalue.Encode(temperature), &request.Temperature)
}

func toolOf(declaration members, schemaKey string) model.Tool {
	return model.Tool{
		Name: text(declaration["name"]), Description: text(declaration["description"]), Schema: jsonvalue.Encode(declaration[schemaKey]),
	}
}

// add puts a part in the last message if that has this role, and otherwise in a new one.
// Each text of a user is a message of its own.
func add(request *model.Request, role model.Role, part model.Part) {
	if n := len(request.Messages); n == 0 || request.Messages[n-1].Role != role || role == model.RoleUser {
		request.Messages = append(request.Messages, model.Message{Role: role})
	}
	last := &request.Messages[len(request.Messages)-1]
	last.Parts = append(last.Parts, part)
}

func addText(request *model.Request, role model.Role, text string) {
	add(request, role, model.Part{Type: model.PartText, Text: text})
}

func addCall(request *model.Request, id, name jsonvalue.Value, arguments string) {
	add(request, model.RoleAssistant, model.Part{
		Type: model.PartCall, Call: &model.Call{ID: text(id), Name: text(name), Arguments: arguments},
	})
}

func addResult(request *model.Request, id, content jsonvalue.Value, isError bool) {
	result := &model.Result{CallID: text(id), Content: text(content), IsError: isError}
	add(request, model.RoleTool, model.Part{Type: model.PartResult, Result: result})
	for _, block := range objects(content) {
		result.Content += text(block["text"])
	}
	addImages(request, objects(content))
}

// addImages gives the last result the images among blocks of any format, and reports whether there were any.
func addImages(request *model.Request, blocks []members) (found bool) {
	for _, block := range blocks {
		source, inline := object(block["source"]), object(block["inlineData"])
		contentType, data := text(source["media_type"])+text(inline["mimeType"]), text(source["data"])+text(inline["data"])
		if address := text(block["image_url"]) + text(object(block["image_url"])["url"]); address != "" {
			contentType, data, _ = strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
		}
		if decoded, err := base64.StdEncoding.DecodeString(data); err == nil && data != "" {
			parts := request.Messages[len(request.Messages)-1].Parts
			result := parts[len(parts)-1].Result
			result.Images, found = append(result.Images, model.Image{ContentType: contentType, Data: decoded}), true
		}
	}
	return found
}

func addReasoning(request *model.Request, text, signature string) {
	add(request, model.RoleAssistant, model.Part{Type: model.PartReasoning, Text: text, Opaque: signature})
}

var (
	toolNames = map[model.ProviderType]*regexp.Regexp{
		model.OpenAI:     regexp.MustCompile(`^[\w-]{1,64}$`),
		model.Compatible: regexp.MustCompile(`^[\w-]{1,64}$`),
		model.Anthropic:  regexp.MustCompile(`^[\w-]{1,128}$`),
		model.Gemini:     regexp.MustCompile(`^[A-Za-z_][\w.:-]{0,127}$`),
	}
	propertyNames = map[model.ProviderType]*regexp.Regexp{
		model.Anthropic: regexp.MustCompile(`^[\w.-]{1,64}$`),
		model.Gemini:    regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`),
	}
	mostTools = map[model.ProviderType]int{model.Compatible: 128, model.Gemini: 512}
	callID    = regexp.MustCompile(`^[\w-]{1,40}$`)
)

// check holds the rules that read the same in every format.
func check(providerType model.ProviderType, request model.Request, body members) error {
	switch most := mostTools[providerType]; {
	case request.Model == "" || len(request.Messages) == 0:
		return errors.New("model and messages are required")
	case providerType != model.Gemini && body["stream"] != true:
		return errors.New("this stand-in only streams")
	case most > 0 && len(request.Tools) > most:
		return fmt.Errorf("at most %d tools are allowed", most)
	case body["tool_choice"] != nil && len(request.Tools) == 0:
		return errors.New("tool_choice is only allowed with tools")
	}
	seen := map[string]bool{}
	for _, t := range request.Tools {
		if seen[t.Name] || !toolNames[providerType].MatchString(t.Name) {
			return fmt.Errorf("the tool name %q is repeated or not allowed", t.Name)
		}
		seen[t.Name] = true
		root, _ := jsonvalue.ParseObject(t.Schema)
		if root["type"] != "object" ||
			slices.ContainsFunc([]string{"anyOf", "oneOf", "allOf", "enum", "not"}, func(k string) bool { return root[k] != nil }) {
			return fmt.Errorf("%s: the schema's root must be a plain object", t.Name)
		}
		if err := checkSchema(providerType, root); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	return checkPairing(providerType, request.Messages)
}

func checkSchema(providerType model.ProviderType, schema members) error {
	if schema["type"] == "array" && schema["items"] == nil {
		return errors.New("an array needs items")
	}
	if bound, _ := schema["maxLength"].(jsonvalue.Number); providerType == model.Compatible && len(bound) > 4 {
		return errors.New("failed to parse grammar")
	}
	if providerType == model.Gemini {
		for _, keyword := range []string{"$ref", "$defs", "$schema", "const", "oneOf", "allOf", "additionalProperties"} {
			if schema[keyword] != nil {
				return fmt.Errorf("unknown name %q", keyword)
			}
		}
		if values, _ := schema["enum"].(jsonvalue.Array); slices.ContainsFunc(values, func(v jsonvalue.Value) bool { return text(v) == "" }) {
			return errors.New("enum holds only strings")
		}
	}
	inner := objects(schema["anyOf"])
	if items := object(schema["items"]); items != nil {
		inner = append(inner, items)
	}
	for name, property := range object(schema["properties"]) {
		if legal := propertyNames[providerType]; legal != nil && !legal.MatchString(name) {
			return fmt.Errorf("the property name %q is not allowed", name)
		}
		inner = append(inner, object(property))
	}
	var err error
	for _, s := range inner {
		err = cmp.Or(err, checkSchema(providerType, s))
	}
	return err
}

func checkPairing(providerType model.ProviderType, history []model.Message) error {
	var open []string
	seen := map[string]bool{}
	for _, message := range history {
		for _, result := range message.Results() {
			i := slices.Index(open, result.CallID)
			if i < 0 {
				return fmt.Errorf("the result for %q does not follow its call", result.CallID)
			}
			open = slices.Delete(open, i, i+1)
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.Calls() {
			if _, err := jsonvalue.ParseObject([]byte(call.Arguments)); err != nil {
				return fmt.Errorf("the arguments of %q: %w", call.ID, err)
			}
			// Gemini pairs by order.
			badID := providerType != model.Gemini && (seen[call.ID] || !callID.MatchString(call.ID) && providerType != model.Compatible)
			if badID || !toolNames[providerType].MatchString(call.Name) {
				return fmt.Errorf("the call %q of %q has a repeated or malformed id or name", call.ID, call.Name)
			}
			open, seen[call.ID] = append(open, call.ID), true
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q are not followed by their results", open)
	}
	return nil
}
