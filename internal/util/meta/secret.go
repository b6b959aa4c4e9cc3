package meta

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/keyname"
)

// Mask stands in for a secret.
const Mask = "[secret]"

// Secret is a write-only field. A save that leaves it empty keeps the stored value, unless the
// destination changed: otherwise anyone who may edit could have the secret sent to themselves.
type Secret struct {
	Path        string
	Value       *string
	Destination string
	Optional    bool
	// parts is set in place of Value when only parts of the field are secret.
	parts func(visit visitPart)
}

// visitPart is given a secret part and returns what is to stand there. Both are empty for a part that is masked.
type visitPart func(name, value string) string

// EachSecret visits the secret fields, and the secret parts of the others. visit may set the value.
func EachSecret(secrets []Secret, visit func(Secret)) {
	for _, secret := range secrets {
		if secret.parts == nil {
			visit(secret)
			continue
		}
		seen := map[string]int{}
		secret.parts(func(name, value string) string {
			if seen[name]++; seen[name] > 1 {
				name += fmt.Sprint("#", seen[name])
			}
			visit(Secret{Path: secret.Path + name, Value: &value, Destination: secret.Destination})
			return value
		})
	}
}

// SecretValues lists what [EachSecret] visits.
func SecretValues(secrets []Secret) (values []string) {
	EachSecret(secrets, func(secret Secret) { values = append(values, *secret.Value) })
	return values
}

func (visit visitPart) text(name, value string) string {
	if value == Mask {
		value = ""
	}
	return cmp.Or(visit(name, value), Mask)
}

// inText lets rewrite change a field, which is left alone otherwise, as stored definitions are shared.
func inText(path, destination string, field *string, rewrite func(string, visitPart) string) Secret {
	return Secret{Path: path, Destination: destination, parts: func(visit visitPart) {
		if text := rewrite(*field, visit); text != *field {
			*field = text
		}
	}}
}

var (
	pair = regexp.MustCompile(`((?:^|[?&; ])-*)([\w.-]+)=([^&#\s]+)`)
	// wellKnown are the addresses whose path holds a token: Slack's and Discord's webhooks, and Telegram's bots.
	wellKnown = regexp.MustCompile(`(/services/T\w+/B\w+/|/api/webhooks/\d+/|/bot\d+:)([\w-]{16,}|\[secret])`)
	segment   = regexp.MustCompile(`(/)([\w=-]{24,}|\[secret])`)
	password  = regexp.MustCompile(`(://[^/:@\s]+:)([^/@\s]+)@`)
	template  = regexp.MustCompile(`\{[^{}]*\}+`)
)

// IsCredential judges what a builder wrote under a name. What a placeholder fills in is no secret of theirs.
func IsCredential(name, value string) bool {
	fixed := template.ReplaceAllString(value, "")
	return value == Mask || fixed != "" && keyname.HoldsCredential(name, fixed) && (fixed == value || keyname.LooksRandom(fixed))
}

// Placeholders lists those of a value.
func Placeholders(value string) []string { return template.FindAllString(value, -1) }

// FixedParts are what an upstream may echo of a secret: its text around any placeholders, and that without a scheme such as Token.
func FixedParts(value string) (parts []string) {
	for _, part := range template.Split(value, -1) {
		if word := part[strings.LastIndexByte(part, ' ')+1:]; word != part && keyname.LooksRandom(word) {
			parts = append(parts, word)
		}
		if part == value || keyname.LooksRandom(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func rewritePairs(text string, visit visitPart) string {
	return pair.ReplaceAllStringFunc(text, func(match string) string {
		if m := pair.FindStringSubmatch(match); IsCredential(m[2], m[3]) {
			return m[1] + m[2] + "=" + visit.text("?"+m[2], m[3])
		}
		return match
	})
}

func rewriteSecond(pattern *regexp.Regexp, name, text string, visit visitPart) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		m := pattern.FindStringSubmatch(match)
		return m[1] + visit.text(name, m[2]) + match[len(m[1])+len(m[2]):]
	})
}

func inURL(path, destination string, address *string, token *regexp.Regexp) Secret {
	return inText(path, destination, address, func(text string, visit visitPart) string {
		_, rest, _ := strings.Cut(text, "://")
		start := len(text) - len(rest) + strings.IndexAny(rest+"/", "/?")
		end := start + strings.IndexByte(text[start:]+"?", '?')
		return text[:start] + rewriteSecond(token, "/", text[start:end], visit) + rewritePairs(text[end:], visit)
	})
}

// InURL is the credentials in an API's address. Long words in its path are taken to be ids.
func InURL(path, destination string, address *string) Secret {
	return inURL(path, destination, address, wellKnown)
}

// InHookURL is the credentials in an address that is often the whole permission to use it, as a webhook's is.
func InHookURL(path, destination string, address *string) Secret {
	return inURL(path, destination, address, segment)
}

// InArgument is the credentials in a program's argument, given the one before it.
func InArgument(path, destination, before string, argument *string) Secret {
	return inText(path, destination, argument, func(text string, visit visitPart) string {
		if strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !strings.HasPrefix(text, "-") && IsCredential(before, text) {
			return visit.text("", text)
		}
		if name, value, isHeader := strings.Cut(text, ": "); isHeader && IsCredential(name, value) {
			return name + ": " + visit.text("", value)
		}
		return rewritePairs(rewriteSecond(password, "@", text, visit), visit)
	})
}

var quoted = regexp.MustCompile(`^\s*(?:"[^"]+"|'[^']+')\s*$`)

// InExpression is one of several expressions, if all that it does is to quote a credential.
func InExpression[T ~string](path string, expressions map[string]T, name string) Secret {
	return Secret{Path: path, parts: func(visit visitPart) {
		text := string(expressions[name])
		first, last := strings.IndexAny(text, `"'`)+1, strings.LastIndexAny(text, `"'`)
		if !quoted.MatchString(text) || !IsCredential(name, text[first:last]) {
			return
		}
		if value := visit.text("", text[first:last]); value != text[first:last] {
			expressions[name] = T(text[:first] + value + text[last:])
		}
	}}
}

// InJSON is the credentials in a document: the members that are named like one or listed in marked, and those
// of a form that is written as text. The rest of the document keeps its bytes.
func InJSON(path, destination string, document *jsonvalue.Raw, marked ...string) Secret {
	return Secret{Path: path, Destination: destination, parts: func(visit visitPart) {
		var out []byte
		decoder, copied := jsontext.NewDecoder(bytes.NewReader(*document)), 0
		for {
			kind, length := decoder.StackIndex(decoder.StackDepth())
			isName := kind == '{' && length%2 == 0
			isMarked := decoder.StackDepth() == 1 && !isName && slices.Contains(marked, decoder.StackPointer().LastToken())
			if isName || !isMarked && decoder.PeekKind() != '"' {
				if _, err := decoder.ReadToken(); err != nil {
					break
				}
				continue
			}
			value, err := decoder.ReadValue()
			if err != nil {
				break
			}
			end := int(decoder.InputOffset())
			if next := visit.value(decoder.StackPointer(), string(value), isMarked); next != string(value) {
				out, copied = append(append(out, (*document)[copied:end-len(value)]...), next...), end
			}
		}
		if copied > 0 {
			*document = slices.Concat(out, (*document)[copied:])
		}
	}}
}

// value takes and returns JSON. A secret that is text is kept as that text, and any other as its JSON behind a NUL.
func (visit visitPart) value(at jsontext.Pointer, written string, marked bool) string {
	var text string
	if jsonvalue.Load([]byte(written), &text) != nil || written == "null" {
		text = "\x00" + written
	}
	next := text
	if at == "" {
		next = rewritePairs(text, visit)
	} else if marked && text != "" || IsCredential(at.LastToken(), text) {
		next = visit.text(strings.ReplaceAll(string(at), "/", "."), text)
	}
	if next == text {
		return written
	}
	if other, ok := strings.CutPrefix(next, "\x00"); ok {
		return other
	}
	return string(jsonvalue.Encode(next))
}
