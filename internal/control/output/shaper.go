// Package output shapes a tool's result before it is stored, and shows results and arguments to their readers.
package output

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Limits of a tool's output settings.
const (
	maxFields       = 1000
	maxPatterns     = 100
	maxLength       = 1000
	maxInstructions = 5000
)

// Shaper is a tool's compiled output settings. It is immutable and safe for concurrent use.
type Shaper struct {
	fields   selection
	block    []pattern
	redactor *redact.Redactor
}

type pattern struct {
	*regexp.Regexp
	// anchored patterns use ^ or $, which in JSON mean the ends of each value.
	anchored bool
}

// Compile prepares fields, block patterns and redaction. Its error is a fault.Fields with paths below `output`.
func Compile(o tool.Output) (*Shaper, error) {
	var faults fault.Fields
	fields, err := selectFields(o.Fields)
	faults.Nest("fields", err)
	block, err := compilePatterns(o.Guardrail.Block)
	faults.Nest("guardrail.block", err)

	var detectors []redact.Detector
	for i, name := range o.Redact {
		detector := redact.Detector(name)
		faults.Nest(fault.Index("redact", i), fault.OneOf(detector, redact.Detectors()...))
		if name == "" {
			faults.Add(fault.Index("redact", i), "must not be empty")
		}
		if !slices.Contains(detectors, detector) && len(faults) == 0 {
			detectors = append(detectors, detector)
		}
	}
	custom, err := compilePatterns(o.RedactPatterns)
	faults.Nest("redact_patterns", err)
	if len(faults) > 0 {
		return nil, faults
	}
	expressions := make([]*regexp.Regexp, len(custom))
	for i, each := range custom {
		expressions[i] = each.Regexp
	}
	return &Shaper{fields: fields, block: block, redactor: redact.New(detectors, expressions)}, nil
}

func compilePatterns(sources []string) ([]pattern, error) {
	if len(sources) > maxPatterns {
		return nil, fmt.Errorf("there can be at most %d patterns", maxPatterns)
	}
	var faults fault.Fields
	patterns := make([]pattern, len(sources))
	for i, source := range sources {
		var err error
		patterns[i], err = compilePattern(source)
		faults.Nest(fault.Index("", i), err)
	}
	return patterns, faults.Err()
}

func compilePattern(source string) (pattern, error) {
	if len(source) > maxLength {
		return pattern{}, fmt.Errorf("is longer than the limit of %d bytes", maxLength)
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > maxInstructions {
		return pattern{}, errors.New("is too complex; use smaller repeat counts")
	}
	expression, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, err
	}
	if source == "" {
		return pattern{}, errors.New("must not be empty")
	}
	const edges = syntax.EmptyBeginLine | syntax.EmptyEndLine | syntax.EmptyBeginText | syntax.EmptyEndText
	return pattern{expression, slices.ContainsFunc(program.Inst, func(step syntax.Inst) bool {
		return step.Op == syntax.InstEmptyWidth && step.Arg&uint32(edges) != 0
	})}, nil
}

// Blocked reports whether a block pattern matches the result, as it stands or with its escapes decoded.
func (s *Shaper) Blocked(result tool.Result) bool {
	if len(s.block) == 0 {
		return false
	}
	views := [][]byte{result.Content}
	// The second round is for JSON that is quoted inside a string.
	for text := result.Content; len(views) < 3 && bytes.IndexByte(text, '\\') >= 0; {
		text = redact.Unescape(text)
		views = append(views, text)
	}
	for _, p := range s.block {
		if slices.ContainsFunc(views, p.Match) {
			return true
		}
		if p.anchored && result.JSON {
			for text := range redact.Texts(result.Content) {
				if p.Match(text) {
					return true
				}
			}
		}
	}
	return false
}

// Redact masks what the tool's detectors and patterns find.
func (s *Shaper) Redact(result tool.Result) tool.Result { return s.redactor.Redact(result) }
