package gemini

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// unsigned is how Gemini takes a call that it did not write.
const unsigned = "skip_thought_signature_validator"

var aboutThinking = regexp.MustCompile(`(?i)thinking`)

type content struct {
	Role  string `json:"role,omitzero"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string   `json:"text,omitzero"`
	Thought   bool      `json:"thought,omitzero"`
	Signature string    `json:"thoughtSignature,omitzero"`
	Call      *function `json:"functionCall,omitzero"`
	Response  *function `json:"functionResponse,omitzero"`
	Image     *blob     `json:"inlineData,omitzero"`
}

type blob struct {
	Type string `json:"mimeType"`
	Data string `json:"data"`
}

type function struct {
	ID        string            `json:"id,omitzero"`
	Name      string            `json:"name"`
	Arguments jsonvalue.Raw     `json:"args,omitzero"`
	Response  map[string]string `json:"response,omitzero"`
}

// opaque is what Gemini added to a part.
type opaque struct {
	Signature string `json:"signature,omitzero"`
	ID        string `json:"id,omitzero"`
}

func (o opaque) String() string {
	if o == (opaque{}) {
		return ""
	}
	return string(jsonvalue.Encode(o))
}

func encode(request wire.Request) jsonvalue.Object {
	generation := jsonvalue.Object{}
	body := jsonvalue.Object{"contents": jsonvalue.Encode(encodeContents(request.Messages)), "generationConfig": generation}
	if request.System != "" {
		body["systemInstruction"] = jsonvalue.Encode(content{Parts: []part{{Text: &request.System}}})
	}
	if len(request.Declarations) > 0 {
		body["tools"] = []jsonvalue.Object{{"functionDeclarations": request.Declarations}}
		if request.NoMoreTools {
			body["toolConfig"] = jsonvalue.Object{"functionCallingConfig": jsonvalue.Object{"mode": "NONE"}}
		}
	}
	if request.Reasoning && request.Refusals(aboutThinking) == 0 {
		generation["thinkingConfig"] = jsonvalue.Object{"includeThoughts": true}
	}
	if request.MaxTokens > 0 {
		generation["maxOutputTokens"] = request.MaxTokens
	}
	if request.Temperature != nil {
		generation["temperature"] = *request.Temperature
	}
	return body
}

func encodeContents(messages []model.Message) (contents []content) {
	var unanswered []*function
	for _, message := range messages {
		turn := content{Role: "user"}
		if message.Role == model.RoleAssistant {
			turn.Role = "model"
		}
		for _, p := range message.Parts {
			var own opaque
			_ = jsonvalue.Load([]byte(p.Opaque), &own) // a part without any stays unsigned
			encoded := part{Signature: own.Signature}
			switch p.Type {
			case model.PartCall:
				if len(unanswered) == 0 {
					encoded.Signature = cmp.Or(own.Signature, unsigned)
				}
				encoded.Call = &function{ID: own.ID, Name: p.Call.Name, Arguments: jsonvalue.Raw(p.Call.Arguments)}
				unanswered = append(unanswered, encoded.Call)
			case model.PartResult:
				key := "output"
				if p.Result.IsError {
					key = "error"
				}
				encoded.Response = &function{ID: unanswered[0].ID, Name: unanswered[0].Name, Response: map[string]string{key: p.Result.Content}}
				unanswered = unanswered[1:]
			case model.PartText, model.PartReasoning:
				encoded.Text, encoded.Thought = &p.Text, p.Type == model.PartReasoning
			}
			turn.Parts = append(turn.Parts, encoded)
		}
		contents = append(contents, turn)
		if images := message.Images(); images != nil {
			contents = append(contents, encodeImages(images))
		}
	}
	return contents
}

// encodeImages makes a turn of its own, as only the newest models take images inside a function's response.
func encodeImages(images []model.Image) content {
	turn := content{Role: "user", Parts: []part{{Text: new(wire.ImagesCaption)}}}
	for _, image := range images {
		turn.Parts = append(turn.Parts, part{Image: &blob{image.ContentType, image.Base64()}})
	}
	return turn
}

type chunk struct {
	Candidates []struct {
		Content      content `json:"content"`
		FinishReason string  `json:"finishReason"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage *struct {
		Prompt     int `json:"promptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

// reply joins the chunks of a stream.
type reply struct {
	parts   []part
	reason  string
	blocked bool
	usage   model.Usage
}

func (r *reply) Add(data []byte, emit func(model.Delta)) error {
	var c chunk
	if err := jsonvalue.Load(data, &c); err != nil {
		return err
	}
	if u := c.Usage; u != nil {
		r.usage = model.Usage{InputTokens: u.Prompt, CachedTokens: u.Cached, OutputTokens: u.Candidates + u.Thoughts}
	}
	if c.Feedback.BlockReason != "" {
		r.reason, r.blocked = c.Feedback.BlockReason, true
	}
	if len(c.Candidates) == 0 {
		return nil
	}
	candidate := c.Candidates[0]
	r.parts, r.reason = append(r.parts, candidate.Content.Parts...), cmp.Or(candidate.FinishReason, r.reason)
	for _, p := range candidate.Content.Parts {
		if p.Text != nil && p.Thought {
			emit(model.Delta{Reasoning: *p.Text})
		} else if p.Text != nil {
			emit(model.Delta{Text: *p.Text})
		}
	}
	return nil
}

var (
	stops    = map[string]model.Stop{"STOP": model.StopEnd, "MAX_TOKENS": model.StopLength, "CONTINUATION": model.StopLength}
	filtered = regexp.MustCompile(`SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE`)
)

func (r *reply) Response() (response model.Response, reason string) {
	response = model.Response{Message: model.Message{Parts: decodeParts(r.parts)}, Stop: stops[r.reason], Usage: r.usage}
	if r.blocked || filtered.MatchString(r.reason) {
		response.Stop = model.StopRefused
	}
	return response, r.reason
}

// decodeParts joins runs of text, but keeps a signed part apart, as its signature must return on it.
func decodeParts(parts []part) (decoded []model.Part) {
	plain := func(p part) bool { return p.Text != nil && p.Signature == "" && p.Call == nil }
	var run strings.Builder
	for i, p := range parts {
		if p.Call != nil {
			call := &model.Call{ID: p.Call.ID, Name: p.Call.Name, Arguments: string(p.Call.Arguments)}
			decoded = append(decoded, model.Part{Type: model.PartCall, Call: call, Opaque: opaque{p.Signature, p.Call.ID}.String()})
			continue
		}
		if p.Text != nil {
			run.WriteString(*p.Text)
		}
		if plain(p) && i+1 < len(parts) && plain(parts[i+1]) && parts[i+1].Thought == p.Thought {
			continue
		}
		text := model.Part{Type: model.PartText, Text: run.String(), Opaque: opaque{Signature: p.Signature}.String()}
		if p.Thought {
			text.Type = model.PartReasoning
		}
		if run.Reset(); text.Text != "" || text.Opaque != "" {
			decoded = append(decoded, text)
		}
	}
	return decoded
}
