package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/parser"
)

// The variables that hold an object's name.
var (
	AgentName   = []string{"agent", "agent.name"}
	ToolName    = []string{"tool", "tool.name"}
	ToolboxName = []string{"tool.toolbox"}
)

const everyScope = InRule | InWorkflow | WithItem | WithResult

// Rename makes an expression mean under an object's new name what it meant under the old one.
// It fails where the expression depends on the name other than by comparing it with fixed text.
func Rename(source string, variables []string, from, to string) (string, error) {
	checked := check(source)
	if checked == nil {
		return source, nil // the save reports it
	}
	var places []int
	for _, use := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.IdentKind)) {
		if !slices.Contains(variables, use.AsIdent()) {
			continue
		}
		test := use
		for ok := true; ok && test.Type().Kind() != types.BoolKind; {
			if test, ok = test.Parent(); !ok {
				test = nil
			}
		}
		if test == nil {
			continue // the name is only passed on
		}
		literals, compared := comparedWith(use, test)
		for _, literal := range literals {
			if at, known := checked.SourceInfo().GetOffsetRange(literal.ID()); known && literal.AsLiteral() == types.String(from) {
				places = append(places, len(string([]rune(source)[:at.Start])))
			}
		}
		if !compared && !alike(test, checked.SourceInfo(), variables, from, to) {
			return "", fmt.Errorf("`%s` depends on the name %q; change that first", source, from)
		}
	}
	slices.Sort(places)
	for _, place := range slices.Backward(slices.Compact(places)) {
		quote := place + strings.IndexAny(source[place:], `"'`)
		source = source[:quote] + strings.Replace(source[quote:], from, to, 1)
	}
	return source, nil
}

func check(source string) *ast.AST {
	environment, err := everyScope.environment()
	if err != nil || len(source) > maxSource {
		return nil
	}
	checked, issues := environment.Compile(source)
	if issues.Err() != nil {
		return nil
	}
	return checked.NativeRep()
}

// comparedWith returns the other side of name == 'a', name != 'a' or name in ['a', 'b'].
func comparedWith(use, test ast.NavigableExpr) (literals []ast.Expr, ok bool) {
	call := test.AsCall()
	if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) {
		return nil, false
	}
	for _, side := range call.Args() {
		switch {
		case side.ID() == use.ID():
			ok = true
		case side.Kind() == ast.ListKind:
			literals = append(literals, side.AsList().Elements()...)
		default:
			literals = append(literals, side)
		}
	}
	return literals, ok && !slices.ContainsFunc(literals, func(e ast.Expr) bool { return e.Kind() != ast.LiteralKind })
}

// alike reports whether a test reads nothing but the name, and takes both names the same way.
func alike(test ast.Expr, info *ast.SourceInfo, variables []string, from, to string) bool {
	source, err := parser.Unparse(test, info)
	if err != nil {
		return false
	}
	program, err := everyScope.Condition(source)
	if err != nil || slices.ContainsFunc(program.paths, func(path Path) bool { return !slices.Contains(variables, path[0]) }) {
		return false
	}
	before, beforeErr := program.Holds(&Variables{Agent: from, Tool: Tool{Name: from, Toolbox: from}})
	after, afterErr := program.Holds(&Variables{Agent: to, Tool: Tool{Name: to, Toolbox: to}})
	return before == after && (beforeErr == nil) == (afterErr == nil)
}

// RenameCounted follows a tool's rename in conversation.calls.TOOL.
func RenameCounted(source, from, to string) string {
	name := regexp.QuoteMeta(from)
	counted := regexp.MustCompile(`(conversation\s*\.\s*calls)\s*(?:\.\s*` + name + `\b|\[\s*["']` + name + `["']\s*])`)
	if strings.Contains(to, "-") {
		return counted.ReplaceAllString(source, "${1}['"+to+"']")
	}
	return counted.ReplaceAllString(source, "${1}."+to)
}
