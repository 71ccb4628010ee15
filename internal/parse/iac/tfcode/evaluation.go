package tfcode

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// The limits of one evaluation of one root.
const (
	maxTime       = time.Minute
	maxInstances  = 200_000
	maxIterations = 2_000_000
	maxTextBytes  = 16 << 20
)

// ErrTooLarge means that evaluating some code would pass a limit.
var ErrTooLarge = errors.New("its labels cannot be evaluated within the limits")

// unknownExpr stands for an expression that cannot be read.
var unknownExpr = &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal}

// evaluation is the state of one pass over one root. It is not safe for concurrent use.
type evaluation struct {
	checkout *Checkout
	// stopped ends once the pass must. Every expression is unknown from then on.
	stopped context.Context
	stop    context.CancelCauseFunc

	rootDir   string
	workspace cty.Value
	unit      *unit
	// given has the root variables' values from files.
	given map[string]hclsyntax.Expression
	// setInUnreadFile has the root variables that a file sets which a run may be given.
	setInUnreadFile map[string]bool
	// paths has each file that was read.
	paths map[string]bool

	functions             *hcl.EvalContext
	references            map[hclsyntax.Expression][]hcl.Traversal
	types                 map[*hcl.Block]variableType
	instances, iterations int
	traceDepth            int
}

// evaluate gives do a new evaluation.
func (c *Checkout) evaluate(ctx context.Context, do func(*evaluation) error) error {
	e := &evaluation{
		checkout: c, given: map[string]hclsyntax.Expression{}, paths: map[string]bool{},
		workspace: cty.DynamicVal, setInUnreadFile: map[string]bool{},
		references: map[hclsyntax.Expression][]hcl.Traversal{}, types: map[*hcl.Block]variableType{},
	}
	e.functions = &hcl.EvalContext{Functions: maps.Clone(pureFunctions())}
	e.functions.Functions[meterFunction] = e.meter()
	maps.Copy(e.functions.Functions, e.fileFunctions(func(path string) string { return absolute(e.rootDir, path) }))
	return e.run(ctx, func() error { return do(e) })
}

// run calls do within the limits. HCL cannot be interrupted, so past the time limit do is left to end by itself.
func (e *evaluation) run(ctx context.Context, do func() error) error {
	e.stopped, e.stop = context.WithCancelCause(ctx)
	e.iterations = 0
	timer := time.AfterFunc(maxTime, func() { e.exceed("it takes over a minute") })
	defer timer.Stop()
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case err := <-done:
		return errors.Join(err, context.Cause(e.stopped))
	case <-e.stopped.Done():
		return context.Cause(e.stopped)
	}
}

func (e *evaluation) exceed(limit string) {
	e.stop(fmt.Errorf("%w: %s; split the root module", ErrTooLarge, limit))
}

func (e *evaluation) notePaths(paths ...string) {
	for _, path := range paths {
		e.paths[path] = true
	}
}

// referencesOf returns what an expression refers to. It also makes each function that is not known give an
// unknown value, since an error would make try() choose its next argument.
func (e *evaluation) referencesOf(expr hclsyntax.Expression) []hcl.Traversal {
	references, isKept := e.references[expr]
	if isKept {
		return references
	}
	_ = hclsyntax.VisitAll(expr, func(n hclsyntax.Node) hcl.Diagnostics {
		if call, isCall := n.(*hclsyntax.FunctionCallExpr); isCall {
			if _, isKnown := e.functions.Functions[call.Name]; !isKnown {
				e.functions.Functions[call.Name] = unknownFunction
			}
		}
		return nil
	})
	e.references[expr] = expr.Variables()
	return e.references[expr]
}

// meterFunction is put around the collection of each "for". No code can spell its name.
const meterFunction = "(meter)"

func meterLoops(root hclsyntax.Node) {
	_ = hclsyntax.VisitAll(root, func(n hclsyntax.Node) hcl.Diagnostics {
		if loop, isLoop := n.(*hclsyntax.ForExpr); isLoop {
			at := loop.CollExpr.Range()
			loop.CollExpr = &hclsyntax.FunctionCallExpr{
				Name: meterFunction, Args: []hclsyntax.Expression{loop.CollExpr}, NameRange: at, OpenParenRange: at, CloseParenRange: at,
			}
		}
		return nil
	})
}

// meter returns its argument, and counts its elements against the limit.
func (e *evaluation) meter() function.Function {
	return anyFunction(1, func(args []cty.Value) (cty.Value, error) {
		if collection, _ := args[0].Unmark(); isCollection(collection) {
			e.iterations += collection.LengthInt()
		}
		if e.iterations > maxIterations {
			e.exceed("its loops take over 2 million steps")
		}
		return args[0], e.stopped.Err()
	})
}

// isCollection reports whether an unmarked value has elements that can be listed.
func isCollection(v cty.Value) bool {
	hasElements := v.IsKnown() && !v.IsNull() && v.CanIterateElements()
	return hasElements && (!v.Type().IsSetType() || v.IsWhollyKnown())
}

// isMap reports whether an unmarked value is a known map or object.
func isMap(v cty.Value) bool {
	return isCollection(v) && (v.Type().IsMapType() || v.Type().IsObjectType())
}
