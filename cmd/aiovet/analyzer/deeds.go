package analyzer

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A deed names something that it matters whether a cleanup does: by its verb if that
// is a known one, so that Close and closeQuietly are the same deed. The empty deed
// stands for whatever only logs, records or computes.
type deed string

const (
	undoVerbs = `roll_?back|close|abort|release|remove|delete|nac?k|unlock|cancel|stop|kill|undo|clean|discard|` +
		`requeue|revert|destroy|tear|drop|evict|invalidate|poison|reject|refund|restore|disconnect`
	keepVerbs = `commit|ack|put|recycle|publish|confirm|save`
)

var (
	verb   = regexp.MustCompile(`^((?i)` + undoVerbs + `|` + keepVerbs + `)($|[^a-z]|up|down)`)
	undoes = regexp.MustCompile(`^(` + undoVerbs + `)$`)
	// settles matches the names that are taken to decide by an error, where no body can be seen.
	settles = regexp.MustCompile(`^(?i:put|release|return|recycle|settle|commit|checkin|giveback|closeWithError)($|[^a-z])`)
	// spoiled matches the names of fields that say whether a thing can be used again.
	spoiled = regexp.MustCompile(`(?i)broken|bad|dirty|poison|valid|usable|reuse|dead`)

	tells   = regexp.MustCompile(`^(?i:debug|info|warn|warning|error|fatal|log|f?print|trace|record|observe|inc|count)(f|w|ln)?($|[^a-z])|^Err$`)
	tellers = regexp.MustCompile(`(^|/)(s?log|logr|logrus|zap|zerolog|expvar|metrics?|prometheus|statsd|otel|trace|tracing|testing)[./]`)
	// computes are the calls that do nothing themselves, though their arguments may.
	computes = names(`fmt.* errors.* cmp.* time.* strings.* strconv.* bytes.* slices.* maps.* math.* reflect.* runtime.*
		runtime/debug.* sync/atomic.* sync.Mutex.* sync.RWMutex.* context.* aio.Co.* len cap append make new min max copy panic`)
)

func (d deed) undoes() bool { return undoes.MatchString(string(d)) }

// verbOf returns the known verb with which a call's name begins, or "".
func verbOf(call *ast.CallExpr) deed {
	if match := verb.FindStringSubmatch(bareName(call)); match != nil {
		return deed(strings.ToLower(match[1]))
	}
	return ""
}

// onlyTells reports whether call logs or records, or is chained to a call that does.
func (m *model) onlyTells(call *ast.CallExpr) bool {
	inner, chained := receiver(call).(*ast.CallExpr)
	return tells.MatchString(bareName(call)) || verbOf(call) == "" && tellers.MatchString(m.callee(call)) || chained && m.onlyTells(inner)
}

// storeDeed returns the deed of an assignment of value to target.
func (m *model) storeDeed(target, value ast.Expr) deed {
	field, stored := m.variable(target), m.variable(value)
	switch isField, isElement := field != nil && field.IsField(), isA[*ast.IndexExpr](target); {
	case isField && isBool(field.Type()) && spoiled.MatchString(field.Name()):
		return "poison"
	case (isField || isElement || field != nil && field.Kind() == types.PackageVar) && m.holdsResource(value),
		isElement && stored != nil && stored.Kind() == types.ResultVar && !isError(stored.Type()):
		return "put"
	}
	return ""
}

// holdsResource reports whether e is or contains what a pool might keep.
func (m *model) holdsResource(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		return m.callee(e) == "append" && slices.ContainsFunc(e.Args[1:], m.holdsResource)
	case *ast.CompositeLit:
		return slices.ContainsFunc(e.Elts, m.holdsResource)
	case *ast.KeyValueExpr:
		return m.holdsResource(e.Value)
	case *ast.UnaryExpr:
		return e.Op == token.AND && m.holdsResource(e.X)
	}
	v := m.variable(e)
	return v != nil && (isA[*types.TypeParam](v.Type()) || hasMethod(v.Type(), "Close"))
}

func hasMethod(t types.Type, name string) bool {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	return isA[*types.Func](method)
}
