package openapi

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
)

const (
	maxName      = 64
	maxTitleName = 40
)

var (
	notInToolName  = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	notInInputName = regexp.MustCompile(`[^\pL\pN_.-]+`)
	notInWord      = regexp.MustCompile(`[^a-z0-9]+`)
)

// plain takes the accents off letters, and narrows wide ones.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(clip(text, maxPath)))
}

func words(text string) string {
	return strings.Trim(notInWord.ReplaceAllString(strings.ToLower(plain(text)), "_"), "_")
}

func nameOfTitle(title string) string {
	name := words(title)
	if name == "" && title != "" {
		return shorten("api", title)
	}
	if len(name) > maxTitleName {
		name = name[:maxTitleName]
		name = name[:max(strings.LastIndexByte(name, '_'), maxTitleName/2)]
	}
	return cmp.Or(name, "api")
}

// nameOperations sees all of a spec's operations, so that no filter changes a name. Where names
// collide, each gets a digest of its own key, so that their order does not matter either.
func nameOperations(all []*operation) {
	uses := map[string]int{}
	for _, op := range all {
		op.Name = strings.Trim(notInToolName.ReplaceAllString(plain(op.node.str("operationId")), "_"), "_-")
		if op.Name == "" {
			op.Name = words(op.Method + " " + strings.ReplaceAll(op.Path, "{", "by_"))
		}
		if op.Name == "" || op.Name[0] <= '9' || tool.IsReserved(op.Name) {
			op.Name = "_" + op.Name
		}
		uses[op.Name]++
	}
	for _, op := range all {
		if uses[op.Name] == 1 && len(op.Name) <= maxName {
			continue
		}
		name := shorten(op.Name, op.Key)
		for uses[name] > 0 {
			name = shorten(op.Name, op.Key+name)
		}
		op.Name, uses[name] = name, 1
	}
}

// shorten ends a name in a digest of its identity. Of a long one it keeps both ends, which say most.
func shorten(name, identity string) string {
	if letters := []rune(name); len(letters) > maxName-7 {
		name = string(letters[:24]) + "_" + string(letters[len(letters)-32:])
	}
	digest := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s_%x", name, digest[:3])
}

// inputNames gives each input of one tool a name of its own.
type inputNames map[string]bool

// take keeps the spec's name if it can. If another input has it, the place goes in front, as in body_id.
func (taken inputNames) take(written, place string) string {
	name := written
	if !template.IsName(name) || notInInputName.MatchString(name) {
		name = cmp.Or(strings.Trim(notInInputName.ReplaceAllString(name, "_"), "_.-"), place)
	}
	if rest, ok := strings.CutPrefix(name, "auth."); ok {
		name = "auth_" + rest
	}
	if taken[name] || !template.IsName(name) {
		name = place + "_" + name
	}
	if taken[name] || len([]rune(name)) > maxName {
		name = shorten(name, place+written)
	}
	for taken[name] {
		name = shorten(name, name)
	}
	taken[name] = true
	return name
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// clip cuts text to about a number of bytes, at the end of a word if one is near.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.TrimSpace(text)
	}
	if limit == 0 {
		return ""
	}
	text = strings.ToValidUTF8(text[:limit], "")
	if end := strings.LastIndexAny(text, " \n"); end > limit*3/4 {
		text = text[:end]
	}
	return strings.TrimSpace(text) + "…"
}
