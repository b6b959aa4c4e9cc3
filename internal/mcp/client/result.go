package client

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type content struct {
	Type        string   `json:"type"`
	Text        *string  `json:"text"`
	MIMEType    string   `json:"mimeType"`
	Data        string   `json:"data"`
	Blob        string   `json:"blob"`
	URI         string   `json:"uri"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Resource    *content `json:"resource"`
}

// String is the part's text, or a note in place of what is not text.
func (part content) String() string {
	inner := cmp.Or(part.Resource, &part)
	switch encoded := strings.TrimRight(inner.Data+inner.Blob, "="); {
	case inner.Text != nil:
		return *inner.Text
	case encoded != "":
		return fmt.Sprintf("[%s of type %s, %d bytes]", part.Type, inner.MIMEType, base64.RawStdEncoding.DecodedLen(len(encoded)))
	}
	return strings.Join(strings.Fields(fmt.Sprintf("[%s %s] %s %s", part.Type, inner.URI, inner.Name, inner.Description)), " ")
}

// callResult is the result of a tool, a prompt or a resource.
type callResult struct {
	progress
	Content    []content     `json:"content"`
	Structured jsonvalue.Raw `json:"structuredContent"`
	IsError    bool          `json:"isError"`

	Contents []content `json:"contents"`

	Description string `json:"description"`
	Messages    []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
}

func (r callResult) outcome(of tool.MCPItem, raw jsonvalue.Raw) (tool.Result, *tool.Failure) {
	var result tool.Result
	switch {
	case of.Prompt != "":
		result = r.prompt()
		for _, message := range r.Messages {
			r.Content = append(r.Content, message.Content)
		}
	case of.Resources:
		for _, resource := range r.Contents {
			r.Content = append(r.Content, content{Type: "resource", Resource: &resource})
		}
		fallthrough
	default:
		result = r.said()
	}
	if result.Media, result.Verbatim = r.media(), finished(raw); r.IsError {
		return tool.Result{}, &tool.Failure{Code: tool.UpstreamError, Message: "the tool reported an error", Body: result,
			Delivery: tool.Answered}
	}
	return result, nil
}

// prompt keeps a prompt's form with nothing but text in it, so that it is still one after redaction.
func (r callResult) prompt() tool.Result {
	messages := jsonvalue.Array{}
	for _, message := range r.Messages {
		messages = append(messages, jsonvalue.Object{"role": message.Role,
			"content": jsonvalue.Object{"type": "text", "text": message.Content.String()}})
	}
	return tool.Result{Content: jsonvalue.Encode(jsonvalue.Object{"description": r.Description, "messages": messages}), JSON: true}
}

// said is all that the server said, once.
func (r callResult) said() tool.Result {
	structured := present(r.Structured)
	repeated := map[string]bool{}
	if value, err := jsonvalue.Parse(structured); err == nil && len(r.Content) > 0 {
		collect(value, repeated, 0)
	}
	var parts []string
	for _, part := range r.Content {
		if text := part.String(); structured == nil || text != "" && text != string(structured) && !repeated[canonical(text)] {
			parts = append(parts, text)
		}
	}
	text := strings.Join(parts, "\n")
	if structured != nil {
		return tool.Result{Content: withText(jsonvalue.Encode(structured), text), JSON: true}
	}
	whole := jsontext.Value(cmp.Or(text, "The tool gave no content."))
	opens := whole.Kind()
	isJSON := (opens == '{' || opens == '[') && whole.IsValid() && whole.Compact() == nil
	return tool.Result{Content: whole, JSON: isJSON}
}

// collect notes the values that a server may repeat as text: the whole, its members, and their items.
func collect(value jsonvalue.Value, into map[string]bool, depth int) {
	if text, isText := value.(string); isText {
		into[canonical(text)] = true
		return
	}
	if into[string(jsonvalue.Encode(value))] = true; depth == 2 {
		return
	}
	switch inner := value.(type) {
	case jsonvalue.Object:
		for _, member := range inner {
			collect(member, into, depth+1)
		}
	case jsonvalue.Array:
		for _, item := range inner {
			collect(item, into, depth+1)
		}
	}
}

// canonical is equal for texts that are the same JSON, however it is laid out.
func canonical(text string) string {
	if value, err := jsonvalue.Parse([]byte(text)); err == nil {
		return string(jsonvalue.Encode(value))
	}
	return text
}

// withText adds text as a last member, so that the result stays JSON for fields, rules and steps.
func withText(structured jsonvalue.Raw, text string) []byte {
	switch {
	case text == "":
		return structured
	case string(structured) == "{}":
		return jsonvalue.Encode(jsonvalue.Object{tool.TextMember: text})
	case structured[0] != '{':
		structured = jsonvalue.Encode(jsonvalue.Object{"result": structured})
	}
	return fmt.Appendf(nil, "%s,%q:%s}", structured[:len(structured)-1], tool.TextMember, jsonvalue.Encode(text))
}

func (r callResult) media() (media []tool.Media) {
	for _, part := range r.Content {
		inner := cmp.Or(part.Resource, &part)
		if data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(inner.Data+inner.Blob, "=")); err == nil && len(data) > 0 {
			location, _, _ := strings.Cut(inner.URI, "?")
			name := location[strings.LastIndex(location, "/")+1:]
			media = append(media, tool.Media{Name: cmp.Or(name, part.Type), MIMEType: inner.MIMEType, Data: data})
		}
	}
	return media
}

// finished is a result as any revision's client takes it, without what belonged to the exchange with the server.
func finished(result jsonvalue.Raw) jsonvalue.Raw {
	var members, meta map[string]jsonvalue.Raw
	if jsonvalue.Load(result, &members) != nil {
		return nil
	}
	_ = jsonvalue.Load(members["_meta"], &meta)
	maps.DeleteFunc(meta, func(key string, _ jsonvalue.Raw) bool { return strings.HasPrefix(key, "io.modelcontextprotocol/") })
	if members["_meta"] = jsonvalue.Encode(meta); len(meta) == 0 {
		delete(members, "_meta")
	}
	if members["resultType"] = jsonvalue.Raw(`"complete"`); members["contents"] != nil {
		// Each read is to be governed, and is its reader's alone.
		members["ttlMs"], members["cacheScope"] = jsonvalue.Raw(`0`), jsonvalue.Raw(`"private"`)
	}
	return jsonvalue.Encode(members)
}
