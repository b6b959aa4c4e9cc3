package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Limits of an expression. A unit of cost is about one operation, or ten characters scanned.
const (
	maxSource  = 4096
	maxNesting = 64
	maxCost    = 1_000_000
	maxCached  = 10_000
	maxRange   = 10_000
)

// purpose is what an expression is for, which decides what it may read and must give.
type purpose struct {
	scope Scope
	gives string
}

const (
	truth    = "true or false"
	number   = "a number"
	anything = "a value"
)

var kinds = map[string][]types.Kind{
	truth:  {types.BoolKind, types.DynKind},
	number: {types.IntKind, types.UintKind, types.DoubleKind, types.DynKind},
}

// Condition compiles a rule's `when`.
func Condition(source string) (*Program, error) { return InRule.Condition(source) }

// Requirement compiles `output.require`, which may also read the result.
func Requirement(source string) (*Program, error) { return (InRule | WithResult).Condition(source) }

// Sum compiles the amount that a call adds to a limit.
func Sum(source string) (*Program, error) { return cached(purpose{InRule, number}, source) }

// Condition compiles an expression that gives true or false.
func (s Scope) Condition(source string) (*Program, error) { return cached(purpose{s, truth}, source) }

// Value compiles an expression that gives any value.
func (s Scope) Value(source string) (*Program, error) { return cached(purpose{s, anything}, source) }

var (
	library = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewCustomEnv(append(exactArithmetic(),
			cel.OptionalTypes(), ext.Strings(), ext.Lists(ext.ListsMaxRangeSize(maxRange)), ext.Math(), ext.TwoVarComprehensions(), exactSum(),
			cel.CustomTypeAdapter(adapter{}),
			cel.CrossTypeNumericComparisons(true),
			cel.ParserRecursionLimit(maxNesting),
			cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		)...)
	})
	environments sync.Map // Scope → *cel.Env
)

func (s Scope) environment() (*cel.Env, error) {
	if known, ok := environments.Load(s); ok {
		return known.(*cel.Env), nil
	}
	base, err := library()
	if err != nil {
		return nil, err
	}
	var variables []cel.EnvOption
	for name, of := range s.variables() {
		variables = append(variables, cel.Variable(name, of))
	}
	environment, err := base.Extend(variables...)
	if err == nil {
		environments.Store(s, environment)
	}
	return environment, err
}

type cacheKey struct {
	purpose purpose
	source  string
}

// cache spares a catalogue the work of compiling the same rule for each of its tools.
var cache = struct {
	sync.Mutex
	programs map[cacheKey]*Program
}{programs: map[cacheKey]*Program{}}

func cached(p purpose, source string) (*Program, error) {
	key := cacheKey{p, source}
	cache.Lock()
	program := cache.programs[key]
	cache.Unlock()
	if program != nil {
		return program, nil
	}
	program, err := p.compile(source)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if len(cache.programs) >= maxCached {
		clear(cache.programs)
	}
	cache.programs[key] = program
	return program, nil
}

func (p purpose) compile(source string) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, fmt.Errorf("is required: a CEL expression that gives %s", p.gives)
	}
	if len(source) > maxSource {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", maxSource)
	}
	environment, err := p.scope.environment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(source)
	if issues.Err() != nil {
		return nil, p.explainIssue(issues.Errors()[0])
	}
	if gives := checked.OutputType(); p.gives != anything && !slices.Contains(kinds[p.gives], gives.Kind()) {
		return nil, fmt.Errorf("must give %s, but gives %s", p.gives, gives)
	}
	if p.gives == truth && isArithmetic(checked.NativeRep().Expr().AsCall().FunctionName()) {
		return nil, fmt.Errorf("must give %s; compare the number with something", p.gives)
	}
	program, err := environment.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, err
	}
	return &Program{source: source, program: program, paths: pathsOf(checked.NativeRep())}, nil
}

func (p purpose) explainIssue(issue *cel.Error) error {
	message, _, _ := strings.Cut(issue.Message, " (in container")
	name, undeclared := strings.CutPrefix(message, "undeclared reference to ")
	switch name, _, _ = strings.Cut(strings.TrimPrefix(name, "'"), "'"); {
	case undeclared && name == "result":
		message = "result is known only in output.require, output.error_when and the inputs of an undo"
	case undeclared && name == "item":
		message = "item is known only in the inputs or the value beside a for_each"
	case undeclared && name == "conversation" && p.scope&InRule != 0:
		message = "no such field; there are conversation.calls and conversation.labels"
	case undeclared:
		known := []string{Args, Auth, "tool", "agent", "channel", "now"}
		if p.scope&InWorkflow != 0 {
			known = append(known, Steps)
		} else {
			known = append(known, Facts, "conversation")
		}
		hint := fault.Suggest(name, known)
		if hint == "" {
			hint = "; the variables are " + strings.Join(known, ", ")
		}
		if p.gives == anything {
			hint += "; fixed text needs quotes of its own, as in \"'text'\""
		}
		message = fmt.Sprintf("unknown name %q%s", name, hint)
	case strings.Contains(message, "'string' does not support field selection"):
		message = "no such field; there are tool.name, tool.type, tool.safety, tool.toolbox and agent.name"
	}
	message = strings.Join(strings.Fields(message), " ")
	switch line, column := issue.Location.Line(), issue.Location.Column()+1; {
	case line > 1:
		return fmt.Errorf("line %d, column %d: %s", line, column, message)
	case line == 1:
		return fmt.Errorf("column %d: %s", max(column, 1), message)
	}
	return errors.New(message)
}
