package analyzer

import (
	"go/ast"
	"go/types"
	"strings"
)

const aioPath = "github.com/aio-go/aio"

// packageKey is how the tables name a package: by its path, but for aio's own.
func packageKey(pkg *types.Package) string {
	switch {
	case pkg == nil:
		return ""
	case pkg.Path() == aioPath:
		return "aio"
	case strings.HasPrefix(pkg.Path(), aioPath+"/aio"):
		return pkg.Path()[len(aioPath)+1:]
	}
	return pkg.Path()
}

// qualified is how the tables name a function: "time.Sleep", "net/http.Client.Do".
func qualified(fn *types.Func) string {
	if fn == nil {
		return ""
	}
	if recv := fn.Signature().Recv(); recv != nil {
		return typeName(recv.Type()) + "." + fn.Name()
	}
	return packageKey(fn.Pkg()) + "." + fn.Name()
}

// typeName is qualified for a named type or a pointer to one, and "" for the rest.
func typeName(t types.Type) string {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return packageKey(named.Obj().Pkg()) + "." + named.Obj().Name()
	}
	return ""
}

// short drops the directories from a qualified name.
func short(name string) string { return name[strings.LastIndex(name, "/")+1:] }

// spelled is how a message names what a call calls.
func spelled(fun ast.Expr) string {
	if isA[*ast.FuncLit](ast.Unparen(fun)) {
		return "this function"
	}
	return types.ExprString(fun)
}

// describe is how a message names a step that suspends.
func describe(step cursor) string {
	if call, ok := anchor(step).(*ast.CallExpr); ok {
		return spelled(call.Fun)
	}
	return "this loop"
}

func isCo(t types.Type) bool { return typeName(t) == "aio.Co" }

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isBool(t types.Type) bool {
	basic := underlying[*types.Basic](t)
	return basic != nil && basic.Info()&types.IsBoolean != 0
}

// bareName returns the last word of what call calls: "Close" for conn.Close().
func bareName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.SelectorExpr:
		return fun.Sel.Name
	}
	return ""
}

func coParam(sig *types.Signature) *types.Var {
	for v := range sig.Params().Variables() {
		if isCo(v.Type()) {
			return v
		}
	}
	return nil
}

// underlying returns t's underlying type if that is a T, and otherwise nil.
func underlying[T types.Type](t types.Type) (u T) {
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		t = soleTerm(param)
	}
	if t != nil {
		u, _ = t.Underlying().(T)
	}
	return u
}

// soleTerm returns T for a type parameter constrained to T or ~T, or else nil.
func soleTerm(param *types.TypeParam) types.Type {
	constraint := param.Underlying().(*types.Interface)
	if constraint.NumEmbeddeds() != 1 {
		return nil
	}
	union, ok := constraint.EmbeddedType(0).(*types.Union)
	if !ok {
		return constraint.EmbeddedType(0)
	}
	if union.Len() != 1 {
		return nil
	}
	return union.Term(0).Type()
}

// A nameSet holds qualified names. One that ends in * stands for all that begin so.
type nameSet struct {
	exact    map[string]bool
	prefixes []string
}

func names(list string) nameSet {
	s := nameSet{exact: map[string]bool{}}
	for name := range strings.FieldsSeq(list) {
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			s.prefixes = append(s.prefixes, prefix)
		} else {
			s.exact[name] = true
		}
	}
	return s
}

func (s nameSet) has(name string) bool {
	for _, prefix := range s.prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return s.exact[name]
}
