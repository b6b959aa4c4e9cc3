package wire

import (
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/model"
)

// thoughtTags open and close the reasoning that a model writes before its answer.
var thoughtTags = map[string]string{"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}

// loneClose ends reasoning whose opening tag was part of the server's prompt.
const loneClose = "</think>\n"

// textFilter passes a stream's text on, but as reasoning where tags say so. How the text was cut up changes nothing.
type textFilter struct {
	emit func(model.Delta)
	// mayCall holds back, to the end, an answer that opens as a call written as text would.
	mayCall bool

	held string
	// closer is the tag that is waited for, inside reasoning.
	closer string
	// answer is the text that was passed on.
	answer strings.Builder
	// tagged is set once a tag was seen, after which a lone closing one is only text.
	tagged bool
}

func (f *textFilter) add(delta model.Delta) {
	f.emit(model.Delta{Reasoning: delta.Reasoning})
	f.held += delta.Text
	for crossed := true; crossed; {
		crossed = f.advance()
	}
}

// advance passes on what is certain, and reports whether it crossed a tag.
func (f *textFilter) advance() bool {
	if f.closer != "" {
		thought, rest, closed := cutAt(f.held, f.closer)
		f.emit(model.Delta{Reasoning: thought})
		if f.held = rest; closed {
			f.closer = ""
		}
		return closed
	}
	if f.answer.Len() == 0 {
		start := strings.TrimLeftFunc(f.held, unicode.IsSpace)
		if f.tagged {
			f.held = start
		}
		for opener, closer := range thoughtTags {
			if rest, opens := strings.CutPrefix(start, opener); opens {
				f.held, f.closer, f.tagged = rest, closer, true
				return true
			} else if strings.HasPrefix(opener, start) {
				return false
			}
		}
		if f.mayCall && strings.ContainsAny(start[:1], "{[<`") && (f.tagged || !strings.Contains(start, loneClose)) {
			return false
		}
	}
	if f.tagged {
		f.flush()
		return false
	}
	text, rest, closed := cutAt(f.held, loneClose)
	if f.held = rest; !closed {
		f.pass(text)
		return false
	}
	if thought := f.answer.String() + text; strings.Contains(thought, "<think>") {
		f.pass(text + loneClose) // an answer that shows both tags
	} else {
		f.emit(model.Delta{Retract: f.answer.Len() > 0, Reasoning: thought})
		f.answer.Reset()
	}
	f.tagged = true
	return true
}

// cutAt is like [strings.Cut], but without the tag it leaves in rest an ending that may be the tag's start.
func cutAt(text, tag string) (before, rest string, found bool) {
	if before, rest, found = strings.Cut(text, tag); found {
		return before, rest, true
	}
	for i := max(len(text)-len(tag)+1, 0); i < len(text); i++ {
		if strings.HasPrefix(tag, text[i:]) {
			return text[:i], text[i:], false
		}
	}
	return text, "", false
}

func (f *textFilter) pass(text string) {
	f.answer.WriteString(text)
	f.emit(model.Delta{Text: text})
}

// flush passes on what was held back.
func (f *textFilter) flush() {
	if f.closer != "" {
		f.emit(model.Delta{Reasoning: f.held})
	} else {
		f.pass(f.held)
	}
	f.held = ""
}

// separateReasoning does to a whole message what the filter does to a stream.
func separateReasoning(message model.Message) model.Message {
	var reasoning strings.Builder
	filter := &textFilter{emit: func(delta model.Delta) { reasoning.WriteString(delta.Reasoning) }}
	filter.add(model.Delta{Text: message.Text()})
	if filter.flush(); filter.answer.String() == message.Text() {
		return message
	}
	isText := func(part model.Part) bool { return part.Type == model.PartText }
	first := slices.IndexFunc(message.Parts, isText)
	message.Parts = slices.Insert(slices.DeleteFunc(message.Parts, isText), first,
		model.Part{Type: model.PartReasoning, Text: reasoning.String()}, model.Part{Type: model.PartText, Text: filter.answer.String()})
	return message
}
