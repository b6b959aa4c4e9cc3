package http

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxURL = 64 << 10

var errLongURL = fmt.Errorf("the arguments make the URL longer than the limit of %d KB", maxURL>>10)

func (e *executor) compileURL(address string) error {
	if address == "" {
		return errors.New("is required")
	}
	scheme, rest, _ := strings.Cut(address, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	authority, rest := rest[:end], rest[end:]
	if strings.ContainsAny(scheme+authority, "{}") {
		return errors.New("the scheme, host and port cannot hold a placeholder")
	}
	if strings.Contains(authority, "@") {
		return outbound.ErrUserinfo
	}
	origin, err := outbound.ParseURL(scheme + "://" + authority)
	if err != nil {
		return err
	}
	e.origin = *origin
	whole, err := template.Parse(rest)
	if err != nil {
		return err
	}
	if err := checkLiterals(rest, whole); err != nil {
		return err
	}
	path, query := cut(whole, "?")
	if err := e.compilePath(path); err != nil {
		return err
	}
	for _, pair := range split(query, "&") {
		if err := e.compilePair(pair); err != nil {
			return err
		}
	}
	return nil
}

func checkLiterals(source string, parts template.Template) error {
	braces := 0
	for _, part := range parts {
		if part.Source != template.Literal {
			continue
		}
		if strings.Contains(part.Text, "#") {
			return errors.New("a fragment is never sent; remove it, or write %23 for a literal #")
		}
		if strings.ContainsFunc(part.Text, func(r rune) bool { return r < ' ' }) || strings.HasSuffix(source, " ") {
			return errors.New("holds a line break or ends in a space")
		}
		braces += strings.Count(part.Text, "{")
	}
	if braces > strings.Count(source, `\{`) || strings.Count(source, "}") > strings.Count(source, "{") {
		return errors.New(`has a brace that is not part of a placeholder; write {name}, {{auth.name}}, or \{ for a literal brace`)
	}
	return nil
}

// cut splits a template at the first separator that is literal text.
func cut(t template.Template, separator string) (before, after template.Template) {
	for i, part := range t {
		if left, right, found := strings.Cut(part.Text, separator); found && part.Source == template.Literal {
			return slices.Concat(t[:i], literal(left)), slices.Concat(literal(right), t[i+1:])
		}
	}
	return t, nil
}

// split splits a template at every separator that is literal text.
func split(t template.Template, separator string) []template.Template {
	pieces := []template.Template{nil}
	for _, part := range t {
		if part.Source != template.Literal {
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], part)
			continue
		}
		for i, text := range strings.Split(part.Text, separator) {
			if i > 0 {
				pieces = append(pieces, nil)
			}
			pieces[len(pieces)-1] = append(pieces[len(pieces)-1], literal(text)...)
		}
	}
	return pieces
}

func literal(text string) template.Template {
	if text == "" {
		return nil
	}
	return template.Template{{Text: text}}
}

var unsafeInURL = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~!$&'()*+,;=:@/?\[\]-]`)

// escapeLiteral encodes what cannot stand in a URL and keeps what its author already encoded.
func escapeLiteral(text string) string {
	return unsafeInURL.ReplaceAllStringFunc(text, func(match string) string {
		if len(match) == 3 && match[0] == '%' {
			return match
		}
		return outbound.Escape(match)
	})
}

func (e *executor) compilePath(path template.Template) error {
	e.needs.add(path, tool.Mandatory, "")
	e.path = split(path, "/")[1:]
	for _, segment := range e.path {
		for i, part := range segment {
			if part.Source == template.Literal {
				segment[i].Text = escapeLiteral(part.Text)
			}
		}
		if text, fixed := segment.Fixed(); fixed && hasDotSegment(text) {
			return errors.New(`the path cannot hold a "." or ".." segment`)
		}
	}
	return nil
}

func (e *executor) renderPath(values template.Values) (path, escaped string, err error) {
	var out strings.Builder
	out.Grow(64)
	for _, segment := range e.path {
		out.WriteByte('/')
		start, placeholder := out.Len(), template.Part{}
		for _, part := range segment {
			if part.Source == template.Literal {
				out.WriteString(part.Text)
				continue
			}
			value, _ := values.Of(part)
			style, styled := e.pathStyles[part]
			if _, isObject := value.(jsonvalue.Object); isObject && !styled {
				return "", "", blame(part, "goes in the URL's path and cannot be an object")
			}
			text := pathText(style, value)
			if text == "" || strings.TrimSpace(join(value, "", nil)) == "" {
				return "", "", blame(part, "goes in the URL's path and cannot be empty")
			}
			out.WriteString(text)
			placeholder = part
		}
		if placeholder.Source != template.Literal && hasDotSegment(out.String()[start:]) {
			return "", "", blame(placeholder, `goes in the URL's path and cannot be or hold a "." or ".." segment`)
		}
	}
	path, err = url.PathUnescape(out.String())
	return path, out.String(), err
}

// hasDotSegment also looks behind encoded slashes and before path parameters, as many servers do.
func hasDotSegment(escaped string) bool {
	text, _ := url.PathUnescape(escaped)
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if piece, _, _ = strings.Cut(piece, ";"); piece == "." || piece == ".." {
			return true
		}
	}
	return false
}
