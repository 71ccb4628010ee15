package policy

import (
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
)

// Requirement says which labels the resources that it matches must have. Every matching one must be met.
type Requirement struct {
	Match  Matcher            `yaml:"match"`
	Labels map[string]Allowed `yaml:"labels"`
	// Severity is "info" for a requirement that only warns. Otherwise a breach is a violation.
	Severity string `yaml:"severity"`
	// ServiceMade includes the resources that Google's services make for themselves.
	ServiceMade bool `yaml:"service_made"`
}

// OnlyWarns reports whether a breach of the requirement is info, and no violation.
func (r *Requirement) OnlyWarns() bool { return r.Severity == info }

// IsOn reports whether the requirement is about a map: the resource's own labels, or the label maps
// that match.field names.
func (r *Requirement) IsOn(field label.Field) bool {
	if len(r.Match.Field) == 0 {
		return field == label.FieldLabels
	}
	return field.HoldsLabels() && (r.Match.Field.Match(string(field)) || r.Match.Field.Match(string(field.Unindexed())))
}

// Allowed is what a required label's value may be. The zero Allowed takes any value.
type Allowed struct {
	Values  []string `yaml:"values"`
	Pattern Regexp   `yaml:"pattern"`
}

// Has reports whether the value is allowed.
func (a Allowed) Has(value string) bool {
	if a.Pattern.whole != nil {
		return a.Pattern.whole.MatchString(value)
	}
	return len(a.Values) == 0 || slices.Contains(a.Values, value)
}

// TakesAny reports whether the label only has to be there.
func (a Allowed) TakesAny() bool { return a.Pattern.whole == nil && len(a.Values) == 0 }

// Regexp is an RE2 expression that must match a whole value.
type Regexp struct {
	written, whole *regexp.Regexp
}

func compile(text string) (r Regexp, err error) {
	// As written first, so that "a)|(b" cannot escape the anchors.
	r.written, err = regexp.Compile(text)
	if err == nil {
		r.whole, err = regexp.Compile(`^(?:` + text + `)$`)
	}
	return r, err
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Regexp) UnmarshalYAML(n *yaml.Node) (err error) {
	*r, err = compile(n.Value)
	return err
}

// String returns the expression as it was written, or "" if there is none.
func (r Regexp) String() string {
	if r.written == nil {
		return ""
	}
	return r.written.String()
}

// canMatch reports whether an expression could match a text that has only valid characters.
func canMatch(re *syntax.Regexp, valid func(rune) bool) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return !slices.ContainsFunc(re.Rune, func(r rune) bool {
			validInLowerCase := re.Flags&syntax.FoldCase != 0 && valid(unicode.ToLower(r))
			return !valid(r) && !validInLowerCase
		})
	case syntax.OpCharClass:
		for span := range slices.Chunk(re.Rune, 2) {
			for r := span[0]; r <= span[1]; r++ {
				if valid(r) {
					return true
				}
			}
		}
		return false
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return canMatch(sub, valid) })
	case syntax.OpStar, syntax.OpQuest:
		return true
	default:
		optional := re.Op == syntax.OpRepeat && re.Min == 0
		return optional || !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !canMatch(sub, valid) })
	}
}

// labelSyntax is what one API takes as a label.
type labelSyntax struct {
	api                 string
	key, value          string // regular expressions
	keyHelp, valuesHelp string
}

var (
	googleLabels = labelSyntax{
		api: "Google", key: `[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}`, value: `[\p{Ll}\p{Lo}\p{N}_-]{0,63}`,
		keyHelp:    `use 1 to 63 lower-case letters, digits, "_" and "-", starting with a letter`,
		valuesHelp: `use at most 63 lower-case letters, digits, "_" and "-"`,
	}
	kubernetesLabels = labelSyntax{
		api: "Kubernetes", key: `([a-z0-9.-]{1,253}/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?`, value: `([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?`,
		keyHelp:    `use an optional "prefix/", and 1 to 63 letters, digits, "_", "-" and "."`,
		valuesHelp: `use at most 63 letters, digits, "_", "-" and ".", with a letter or digit at each end`,
	}
)

// breachSeverities are those that a requirement can give.
var breachSeverities = []string{violation, info}

// maxLabels is how many labels Google allows on a resource.
const maxLabels = 64

func (c *checker) requirement(path string, r Requirement) {
	c.matcher(path, r.Match)
	for _, part := range r.Match.Parts() {
		selectsFindings := slices.Contains([]string{"key", "owner", "kind", "severity"}, part.Name)
		if selectsFindings && len(*part.Patterns) > 0 {
			c.fail(path+".match."+part.Name, `a requirement selects whole resources; name its keys under "labels"`)
		}
	}
	if r.Severity != "" && !slices.Contains(breachSeverities, r.Severity) {
		c.fail(path+".severity", "%q is no severity of a breach; %s", r.Severity, suggest(r.Severity, breachSeverities))
	}
	onGoogle, onKubernetes := r.countMaps()
	hasNoMap := len(r.Match.Field) > 0 && onGoogle+onKubernetes == 0
	switch {
	case hasNoMap && !c.isStored:
		c.fail(path+".match.field", "names no map of labels that the matched types have; annotations cannot be required, and the catalog lists each type's maps")
	case len(r.Labels) == 0:
		c.fail(path, `needs "labels", such as {cost-center: {}}`)
	case len(r.Labels) > maxLabels:
		c.fail(path+".labels", "a resource can have at most %d labels", maxLabels)
	}
	accepted := googleLabels
	if onKubernetes > 0 && onGoogle == 0 {
		accepted = kubernetesLabels
	}
	c.labels(path+".labels", r.Labels, accepted)
}

// countMaps counts the catalog's maps that the requirement can be on, by whose syntax they have.
func (r Requirement) countMaps() (onGoogle, onKubernetes int) {
	r.Match.Field = slices.Clone(r.Match.Field)
	for i, p := range r.Match.Field {
		r.Match.Field[i] = label.Pattern(label.Field(p).Unindexed())
	}
	for _, t := range catalog.AssetTypes() {
		for _, m := range t.Maps {
			switch {
			case !r.IsOn(m.Field), !r.Match.matchesType(t.Name):
			case t.TakesKubernetesLabels(m.Field):
				onKubernetes++
			default:
				onGoogle++
			}
		}
	}
	return onGoogle, onKubernetes
}

func (c *checker) labels(path string, labels map[string]Allowed, accepted labelSyntax) {
	validKey, validValue := regexp.MustCompile("^"+accepted.key+"$"), regexp.MustCompile("^"+accepted.value+"$")
	validInside := func(r rune) bool { return validValue.MatchString("a" + string(r) + "a") }
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		allowed, path := labels[key], path+"."+key
		if !validKey.MatchString(key) {
			c.fail(path, "%s would not accept this key; %s", accepted.api, accepted.keyHelp)
		}
		for i, value := range allowed.Values {
			if !validValue.MatchString(value) {
				c.fail(fmt.Sprintf("%s.values[%d]", path, i), "%s would not accept the value %q; %s", accepted.api, value, accepted.valuesHelp)
			}
		}
		if allowed.Pattern.written == nil {
			continue
		}
		switch pattern, err := syntax.Parse(allowed.Pattern.String(), syntax.Perl); {
		case len(allowed.Values) > 0:
			c.fail(path, `takes "values" or "pattern", not both`)
		case err == nil && !canMatch(pattern, validInside):
			c.fail(path+".pattern", "%s would not accept any value that matches this; %s", accepted.api, accepted.valuesHelp)
		}
	}
}

// restrictsValue reports whether a path is a required label's "values" or "pattern".
func restrictsValue(path string) bool {
	return strings.HasPrefix(path, "require[") && (strings.HasSuffix(path, ".values") || strings.HasSuffix(path, ".pattern"))
}
