package tfcode

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// pureFunctions are the common ones of Terraform's that depend on their arguments alone. Any other gives an unknown value.
var pureFunctions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "max": stdlib.MaxFunc, "min": stdlib.MinFunc,
		"parseint": stdlib.ParseIntFunc, "signum": stdlib.SignumFunc, "pow": stdlib.PowFunc, "log": stdlib.LogFunc, "sum": anyFunction(1, sum),

		"chomp": stdlib.ChompFunc, "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc, "replace": replaceFunction,
		"format": unless(padsWidely, stdlib.FormatFunc), "formatlist": unless(padsWidely, stdlib.FormatListFunc),
		"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
		"basename": textFunction(path.Base), "dirname": textFunction(path.Dir), "urlencode": textFunction(url.QueryEscape),

		"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
		"keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc, "slice": stdlib.SliceFunc,
		"sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"setproduct": unless(multipliesTooFar, stdlib.SetProductFunc),
		"coalesce":   anyFunction(1, coalesce), "length": anyFunction(1, length), "lookup": anyFunction(2, lookup), "one": anyFunction(1, one),
		"alltrue": quantifier(stdlib.And, cty.True), "anytrue": quantifier(stdlib.Or, cty.False), "index": anyFunction(2, index),

		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"yamldecode": ctyyaml.YAMLDecodeFunc, "yamlencode": ctyyaml.YAMLEncodeFunc,
		"base64encode": textFunction(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }),
		"base64decode": base64Decode,
		"md5":          textFunction(func(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }),
		"sha1":         textFunction(func(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }),
		"sha256":       textFunction(func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }),

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"tobool": conversion(cty.Bool), "tonumber": conversion(cty.Number), "tostring": conversion(cty.String),
		"tolist": conversion(cty.List(cty.DynamicPseudoType)), "tomap": conversion(cty.Map(cty.DynamicPseudoType)), "toset": conversion(cty.Set(cty.DynamicPseudoType)),
		"sensitive": anyFunction(1, func(args []cty.Value) (cty.Value, error) { return args[0].Mark(sensitive), nil }),
		"nonsensitive": anyFunction(1, func(args []cty.Value) (cty.Value, error) {
			value, marks := args[0].Unmark()
			delete(marks, sensitive)
			return value.WithMarks(marks), nil
		}),
	}
})

var unknownFunction = anyFunction(0, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })

// anyFunction takes at least some arguments as they are: unknown, null or marked.
func anyFunction(least int, call func(args []cty.Value) (cty.Value, error)) function.Function {
	anything := function.Parameter{Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowNull: true, AllowMarked: true}
	return function.New(&function.Spec{
		Params: slices.Repeat([]function.Parameter{anything}, least), VarParam: &anything, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

// ofTexts takes known strings, and passes their marks on.
func ofTexts(least int, call func(texts []string) (cty.Value, error)) function.Function {
	text := function.Parameter{Type: cty.String}
	return function.New(&function.Spec{
		Params: slices.Repeat([]function.Parameter{text}, least), VarParam: &text, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			var texts []string
			for _, arg := range args {
				texts = append(texts, arg.AsString())
			}
			return call(texts)
		},
	})
}

func textFunction(f func(string) string) function.Function {
	return ofTexts(1, func(texts []string) (cty.Value, error) { return cty.StringVal(f(texts[0])), nil })
}

func textTest(f func(text, part string) bool) function.Function {
	return ofTexts(2, func(texts []string) (cty.Value, error) { return cty.BoolVal(f(texts[0], texts[1])), nil })
}

// replaceFunction takes what is between slashes as a regular expression.
var replaceFunction = ofTexts(3, func(texts []string) (cty.Value, error) {
	text, old, replacement := cty.StringVal(texts[0]), texts[1], cty.StringVal(texts[2])
	if len(texts[0])*len(texts[2]) > maxTextBytes {
		return cty.DynamicVal, nil
	}
	if len(old) > 1 && strings.HasPrefix(old, "/") && strings.HasSuffix(old, "/") {
		return stdlib.RegexReplace(text, cty.StringVal(old[1:len(old)-1]), replacement)
	}
	return stdlib.Replace(text, cty.StringVal(old), replacement)
})

func conversion(to cty.Type) function.Function {
	return anyFunction(1, func(args []cty.Value) (cty.Value, error) { return convert.Convert(args[0], to) })
}

// unless gives an unknown value where a function's result would be too large.
func unless(isTooLarge func(args []cty.Value) bool, f function.Function) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if isTooLarge(args) {
				return cty.DynamicVal, nil
			}
			return f.Call(args)
		},
	})
}

var wideVerb = regexp.MustCompile(`%[^a-zA-Z%]*\d{5}`)

func padsWidely(args []cty.Value) bool {
	format, _ := textOf(args[0])
	return wideVerb.MatchString(format)
}

func multipliesTooFar(args []cty.Value) bool {
	product := 1
	for _, arg := range args {
		if set, _ := arg.Unmark(); isCollection(set) && product <= maxInstances {
			product *= set.LengthInt()
		}
	}
	return product > maxInstances
}

// coalesce differs from cty's in that it passes over "" too.
func coalesce(args []cty.Value) (cty.Value, error) {
	var types []cty.Type
	for _, arg := range args {
		types = append(types, arg.Type())
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return cty.NilVal, errors.New("the arguments differ in type")
	}
	for i, arg := range args {
		if !arg.IsKnown() {
			return cty.DynamicVal, nil
		} else if !isBlank(arg) {
			return convert.Convert(arg.WithSameMarks(args[:i]...), common)
		}
	}
	return cty.NilVal, errors.New("all arguments are null or empty")
}

// length differs from cty's in that it takes strings and objects too.
func length(args []cty.Value) (cty.Value, error) {
	switch value, marks := args[0].Unmark(); {
	case !value.IsKnown():
		return cty.UnknownVal(cty.Number), nil
	case value.Type() == cty.String:
		return stdlib.Strlen(args[0])
	case isMap(value):
		return cty.NumberIntVal(int64(value.LengthInt())).WithMarks(marks), nil
	}
	return stdlib.Length(args[0])
}

// lookup differs from cty's in that its default may be null, or be left out.
func lookup(args []cty.Value) (cty.Value, error) {
	collection, _ := args[0].Unmark()
	if !collection.IsKnown() || !args[1].IsKnown() {
		return cty.DynamicVal, nil
	}
	found, diags := hcl.Index(args[0], args[1], nil)
	switch {
	case !isMap(collection), args[1].IsNull(), diags.HasErrors() && len(args) == 2:
		return cty.NilVal, errors.New("there is no such key")
	case !diags.HasErrors():
		return found.WithSameMarks(args[:2]...), nil
	case collection.Type().IsMapType():
		return convert.Convert(args[2].WithSameMarks(args[:2]...), collection.Type().ElementType())
	}
	return args[2].WithSameMarks(args[:2]...), nil
}

func one(args []cty.Value) (cty.Value, error) {
	switch list, marks := args[0].Unmark(); {
	case !list.IsWhollyKnown():
		return cty.DynamicVal, nil
	case !isCollection(list), isMap(list), list.LengthInt() > 1:
		return cty.NilVal, errors.New("it is no list of at most one element")
	case list.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks), nil
	default:
		return list.AsValueSlice()[0].WithMarks(marks), nil
	}
}

func quantifier(combine func(a, b cty.Value) (cty.Value, error), start cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.List(cty.Bool)}}, Type: function.StaticReturnType(cty.Bool),
		Impl: func(args []cty.Value, _ cty.Type) (result cty.Value, err error) {
			result = start
			for _, truth := range args[0].AsValueSlice() {
				if truth.IsNull() {
					truth = cty.False
				}
				result, err = combine(result, truth)
			}
			return result, err
		},
	})
}

func sum(args []cty.Value) (total cty.Value, err error) {
	list, marks := args[0].Unmark()
	if !isCollection(list) {
		return cty.DynamicVal, nil
	}
	total = cty.Zero.WithMarks(marks)
	for _, element := range list.AsValueSlice() {
		number, err := convert.Convert(element, cty.Number)
		if err != nil {
			return cty.NilVal, err
		}
		total = total.Add(number)
	}
	return total, nil
}

// index returns the place of a value in a list.
func index(args []cty.Value) (cty.Value, error) {
	both, marks := cty.TupleVal(args).UnmarkDeep()
	if !both.IsWhollyKnown() {
		return cty.DynamicVal, nil
	}
	list, wanted := both.AsValueSlice()[0], both.AsValueSlice()[1]
	if i := slices.IndexFunc(list.AsValueSlice(), func(v cty.Value) bool { return v.Equals(wanted).True() }); i >= 0 {
		return cty.NumberIntVal(int64(i)).WithMarks(marks), nil
	}
	return cty.NilVal, errors.New("the list lacks the value")
}

var base64Decode = ofTexts(1, func(texts []string) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, errors.New("it is not text in Base64")
	}
	return cty.StringVal(string(decoded)), nil
})
