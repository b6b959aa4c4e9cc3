package redact

import (
	"bytes"
	"encoding/base64"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Shorter secrets, and shorter pieces of their base64, would match ordinary text.
const (
	shortestSecret = 4
	shortestPiece  = 6
)

var (
	base64Part    = classOf(digits + letters + "+/-_")
	base64Padding = classOf("=")
)

// Scrubber masks known secret values. A nil one masks nothing. It is safe for concurrent use.
type Scrubber struct {
	// forms are the spellings to look for, cut from storage.
	forms   []form
	storage []byte
}

type form struct {
	text   []byte
	base64 bool
}

// NewScrubber prepares the spellings of secrets once. It returns nil when none is long enough to mask.
func NewScrubber(secrets []string) *Scrubber {
	var s Scrubber
	if s.load(secrets); len(s.forms) == 0 {
		return nil
	}
	return &s
}

var (
	scrubbers = sync.Pool{New: func() any { return new(Scrubber) }}
	buffers   = sync.Pool{New: func() any { return new([]byte) }}
)

// Secrets masks secrets in a result, also where they are JSON-escaped, URL-encoded or in base64.
func Secrets(result tool.Result, secrets []string) tool.Result {
	s, _ := scrubbers.Get().(*Scrubber)
	defer scrubbers.Put(s)
	s.load(secrets)
	return s.Scrub(result)
}

// Scrub does what [Secrets] does. It never changes the content that it was given.
func (s *Scrubber) Scrub(result tool.Result) tool.Result {
	if s == nil || len(s.forms) == 0 {
		return result
	}
	held := len(result.Media)
	result.Media = slices.DeleteFunc(slices.Clone(result.Media), func(media tool.Media) bool {
		return s.occurs(media.Data) || s.occursUnderEscapes([]byte(media.Name+" "+media.MIMEType))
	})
	if len(result.Media) < held {
		result.Notes = append(slices.Clip(result.Notes), "A file of the result is withheld, as it holds a secret.")
	}
	if len(result.Media) < held {
		result.Verbatim = nil
	} else if s.occursUnderEscapes(result.Verbatim) {
		result.Verbatim = rewriteJSON(result.Verbatim, s.find)
	}
	if !s.occursUnderEscapes(result.Content) {
		return result
	}
	return rewrite(result, s.find)
}

func (s *Scrubber) load(secrets []string) {
	s.forms, s.storage = s.forms[:0], s.storage[:0]
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
			continue
		}
		plain := s.keep(append(s.storage, secret...), false)
		if bytes.IndexByte(plain, ' ') >= 0 {
			for query, i := s.keep(append(s.storage, secret...), false), 0; i < len(query); i++ {
				if query[i] == ' ' {
					query[i] = '+'
				}
			}
		}
		// Inside a longer value, as in basic auth, the encoding depends on the offset modulo three.
		for offset := range 3 {
			piece := plain[offset:]
			if piece = piece[:len(piece)/3*3]; len(piece) >= shortestPiece {
				s.keepBase64(piece)
			} else if offset == 0 {
				s.keepBase64(plain)
			}
		}
	}
}

func (s *Scrubber) keepBase64(piece []byte) {
	if standard := s.keep(base64.RawStdEncoding.AppendEncode(s.storage, piece), true); bytes.ContainsAny(standard, "+/") {
		s.keep(base64.RawURLEncoding.AppendEncode(s.storage, piece), true)
	}
}

// keep records what was appended to the storage as a form.
func (s *Scrubber) keep(grown []byte, isBase64 bool) []byte {
	text := grown[len(s.storage):]
	s.storage, s.forms = grown, append(s.forms, form{text, isBase64})
	return text
}

func (s *Scrubber) occurs(text []byte) bool {
	return slices.ContainsFunc(s.forms, func(f form) bool { return bytes.Contains(text, f.text) })
}

// occursUnderEscapes is the quick look that nearly every result ends with.
func (s *Scrubber) occursUnderEscapes(content []byte) bool {
	if s.occurs(content) {
		return true
	}
	if !escaped(content) {
		return false
	}
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for _, layer := range layers {
		before := len(content)
		*buffer = layer.decode((*buffer)[:0], content)
		if content = *buffer; len(content) < before && s.occurs(content) {
			return true
		}
	}
	return false
}

func (s *Scrubber) find(found []span, text, _ []byte) []span {
	for _, f := range s.forms {
		for done := 0; ; {
			i := bytes.Index(text[done:], f.text)
			if i < 0 {
				break
			}
			start, end := done+i, done+i+len(f.text)
			if f.base64 {
				start, end = skipBack(text, start, done, base64Part), skip(text, skip(text, end, base64Part), base64Padding)
			}
			found, done = append(found, span{start, end, tool.Mask}), end
		}
	}
	return found
}
