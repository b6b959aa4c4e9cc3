package rule

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Path is a variable, and the members below it that an expression names outright.
type Path []string

func pathsOf(checked *ast.AST) (paths []Path) {
	for _, e := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.IdentKind)) {
		path := Path{e.AsIdent()}
		for name, parent := memberOf(e); parent != nil; name, parent = memberOf(parent) {
			path = append(path, name)
		}
		paths = append(paths, path)
	}
	return paths
}

// memberOf returns the expression that takes a fixed member of e, if there is one.
func memberOf(e ast.NavigableExpr) (name string, parent ast.NavigableExpr) {
	parent, ok := e.Parent()
	if !ok {
		return "", nil
	}
	if parent.Kind() == ast.SelectKind {
		return parent.AsSelect().FieldName(), parent
	}
	var object, key ast.Expr
	switch call := parent.AsCall(); call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		object, key = call.Args()[0], call.Args()[1]
	case operators.In:
		object, key = call.Args()[1], call.Args()[0]
	default:
		return "", nil
	}
	if text, fixed := key.AsLiteral().(types.String); fixed && object.ID() == e.ID() {
		return string(text), parent
	}
	return "", nil
}

// Paths lists what the expression reads of a variable. A nil program reads nothing.
func (p *Program) Paths(variable string) (paths []Path) {
	if p != nil {
		for _, path := range p.paths {
			if path[0] == variable {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Members are the sorted names that the expression reads of a variable. whole is true if it may read any other too.
func (p *Program) Members(variable string) (names []string, whole bool) {
	for _, path := range p.Paths(variable) {
		if whole = whole || len(path) == 1; len(path) > 1 {
			names = append(names, path[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), whole
}
