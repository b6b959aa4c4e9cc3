package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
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
)

// purpose is what an expression is for, which decides what it may read and must give.
type purpose struct {
	environment func() (*cel.Env, error)
	gives       string
	// kinds is nil when any value will do.
	kinds []types.Kind
}

var (
	beforeCall = sync.OnceValues(func() (*cel.Env, error) { return newEnvironment() })
	afterCall  = sync.OnceValues(func() (*cel.Env, error) { return newEnvironment(cel.Variable("result", cel.DynType)) })
	inWorkflow = sync.OnceValues(func() (*cel.Env, error) {
		return newEnvironment(cel.Variable("steps", cel.MapType(cel.StringType, cel.DynType)))
	})

	mapping       = &purpose{inWorkflow, "a value", nil}
	stepCondition = &purpose{inWorkflow, "true or false", []types.Kind{types.BoolKind, types.DynKind}}
	condition     = &purpose{beforeCall, "true or false", []types.Kind{types.BoolKind, types.DynKind}}
	requirement   = &purpose{afterCall, "true or false", []types.Kind{types.BoolKind, types.DynKind}}
	sum           = &purpose{beforeCall, "a number", []types.Kind{types.IntKind, types.UintKind, types.DoubleKind, types.DynKind}}
)

// Condition compiles a rule's `when`.
func Condition(source string) (*Program, error) { return cached(condition, source) }

// Requirement compiles `output.require`, which may also read the result.
func Requirement(source string) (*Program, error) { return cached(requirement, source) }

// Sum compiles the amount that a call adds to a limit.
func Sum(source string) (*Program, error) { return cached(sum, source) }

// StepCondition compiles the `when` of a workflow's step, which may also read earlier results.
func StepCondition(source string) (*Program, error) { return cached(stepCondition, source) }

// Mapping compiles an input of a workflow's step, or its output.
func Mapping(source string) (*Program, error) { return cached(mapping, source) }

func newEnvironment(more ...cel.EnvOption) (*cel.Env, error) {
	return cel.NewCustomEnv(slices.Concat(exactArithmetic(), variables(), more, []cel.EnvOption{
		cel.OptionalTypes(),
		ext.Strings(),
		cel.CustomTypeAdapter(adapter{}),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxNesting),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
	})...)
}

type cacheKey struct {
	purpose *purpose
	source  string
}

// cache spares a catalogue the work of compiling the same rule for each of its tools.
var cache = struct {
	sync.Mutex
	programs map[cacheKey]*Program
}{programs: map[cacheKey]*Program{}}

func cached(p *purpose, source string) (*Program, error) {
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

func (p *purpose) compile(source string) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, fmt.Errorf("is required: a CEL expression that gives %s", p.gives)
	}
	if len(source) > maxSource {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", maxSource)
	}
	environment, err := p.environment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(source)
	if issues.Err() != nil {
		return nil, p.explainIssue(issues.Errors()[0])
	}
	if gives := checked.OutputType(); p.kinds != nil && !slices.Contains(p.kinds, gives.Kind()) {
		return nil, fmt.Errorf("must give %s, but gives %s", p.gives, gives)
	}
	if slices.Contains(p.kinds, types.BoolKind) && isArithmetic(checked.NativeRep().Expr().AsCall().FunctionName()) {
		return nil, fmt.Errorf("must give %s; compare the number with something", p.gives)
	}
	program, err := environment.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, err
	}
	root := checked.NativeRep().Expr()
	return &Program{source: source, program: program, arguments: membersOf("args", root), steps: membersOf("steps", root)}, nil
}

func (p *purpose) explainIssue(issue *cel.Error) error {
	message, _, _ := strings.Cut(issue.Message, " (in container")
	name, undeclared := strings.CutPrefix(message, "undeclared reference to ")
	switch name, _, _ = strings.Cut(strings.TrimPrefix(name, "'"), "'"); {
	case undeclared && name == "result":
		message = "result is known only in output.require"
	case undeclared:
		known := []string{"args", "auth", "tool", "agent", "channel", "now"}
		if p == mapping || p == stepCondition {
			known = append(known, "steps")
		}
		hint := fault.Suggest(name, known)
		if hint == "" {
			hint = "; the variables are " + strings.Join(known, ", ")
		}
		if p == mapping {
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

func membersOf(variable string, root ast.Expr) []string {
	var names []string
	isVariable := func(e ast.Expr) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == variable }
	note := func(object, key ast.Expr) {
		if name, ok := key.AsLiteral().(types.String); ok && isVariable(object) {
			names = append(names, string(name))
		}
	}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.SelectKind && isVariable(e.AsSelect().Operand()) {
			names = append(names, e.AsSelect().FieldName())
		}
		switch call := e.AsCall(); call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			note(call.Args()[0], call.Args()[1])
		case operators.In:
			note(call.Args()[1], call.Args()[0])
		}
	}))
	slices.Sort(names)
	return slices.Compact(names)
}
