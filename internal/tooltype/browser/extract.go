package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxMatches = 1000

// field is a name for the text, or for one attribute, of the elements that a selector matches.
type field struct {
	Name     string `json:"name"`
	Selector string `json:"selector"`

	matcher   cascadia.Selector
	attribute string
}

var (
	attributeSuffix = regexp.MustCompile(`@([\w:-]+)\s*$`)
	linkedData      = cascadia.MustCompile(`script[type="application/ld+json" i]`)
)

func (f *field) compile() (err error) {
	selector := f.Selector
	if match := attributeSuffix.FindStringSubmatch(selector); match != nil {
		selector, f.attribute = strings.TrimSuffix(selector, match[0]), strings.ToLower(match[1])
	}
	if f.matcher, err = cascadia.Compile(selector); err != nil {
		return fmt.Errorf("%q is not a CSS selector: %w", f.Selector, err)
	}
	return nil
}

func ownFields(selectors map[string]string) (fields []field, _ error) {
	var faults fault.Fields
	for _, name := range slices.Sorted(maps.Keys(selectors)) {
		f := field{Name: name, Selector: selectors[name]}
		faults.Nest("browser.fields."+name, f.compile())
		fields = append(fields, f)
	}
	return fields, faults.Err()
}

type extracted struct {
	URL    string              `json:"url"`
	Title  string              `json:"title"`
	Fields map[string][]string `json:"fields"`
	Tables [][][]string        `json:"tables"`
	JSONLD []jsonvalue.Value   `json:"json_ld"`
	// Warnings name what was left out.
	Warnings []string `json:"warnings,omitempty"`
}

func (v *visit) extract(ctx context.Context, file extract.File) (tool.Result, error) {
	if file.Format() != extract.HTML {
		return tool.Result{}, errors.New("it is not HTML")
	}
	page, err := parse(file)
	if err != nil {
		return tool.Result{}, err
	}
	out := extracted{URL: file.URL.String(), Title: page.Title, Fields: map[string][]string{}, Tables: page.Tables()}
	room := outbound.MaxReply
	// The builder's fields come last, so that the model cannot redefine one.
	for _, f := range slices.Concat(v.asked, v.fields) {
		if out.Fields[f.Name], err = f.values(ctx, page, &room); err != nil {
			return tool.Result{}, err
		}
		if len(out.Fields[f.Name]) == maxMatches {
			out.Warnings = append(out.Warnings, fmt.Sprintf("%s stops at the limit of %d matches", f.Name, maxMatches))
		}
	}
	for _, script := range linkedData.MatchAll(page.Root) {
		if value, err := jsonvalue.Parse([]byte(dom.CollectText(script))); err != nil {
			out.Warnings = append(out.Warnings, "a block of JSON-LD is left out: "+err.Error())
		} else {
			out.JSONLD = append(out.JSONLD, value)
		}
	}
	return tool.Result{Content: jsonvalue.Encode(out), JSON: true}, nil
}

// values takes what it returns from room, as nested matches repeat their text.
func (f field) values(ctx context.Context, page *extract.Page, room *int) (values []string, _ error) {
	for node := range page.Root.Descendants() {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case *room < 0:
			return nil, errTooMuch
		case len(values) == maxMatches:
			return values, nil
		case !f.matcher.Match(node):
			continue
		}
		value, ok := dom.GetAttribute(node, f.attribute)
		if f.attribute == "" {
			value, ok = extract.TextOf(node), true
		}
		if *room -= len(value); ok {
			values = append(values, value)
		}
	}
	return values, nil
}
