package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest policy file.
const MaxBytes = 256 << 10

// Parse reads a policy file strictly. Its errors give the line, and the nearest valid key or value.
func Parse(text []byte) (*Policy, error) { return parse(text, checker{}) }

// ParseStored is Parse for a policy that was valid when it was applied. A pattern that has come to match
// nothing, as when a service shuts down, is no reason to stop judging.
func ParseStored(text []byte) (*Policy, error) { return parse(text, checker{isStored: true}) }

func parse(text []byte, c checker) (*Policy, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the policy is larger than %d KiB; use patterns in place of long lists", MaxBytes>>10)
	}
	var doc yaml.Node
	dec := yaml.NewDecoder(bytes.NewReader(text))
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return Default(), nil
	} else if err != nil {
		return nil, fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if hasMoreDocuments(dec) {
		return nil, errors.New(`the file goes on after "---"; a policy is one YAML document`)
	}

	c.lines, c.visited = map[string]int{}, map[visit]bool{}
	p := Default()
	c.shape(doc.Content[0], reflect.TypeFor[Policy](), "")
	if len(c.faults) == 0 {
		if err := doc.Decode(p); err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n  "))
		}
		c.validate(p)
	}
	if err := errors.Join(c.faults...); err != nil {
		return nil, err
	}
	return p, nil
}

// hasMoreDocuments reports whether anything but empty documents is left.
func hasMoreDocuments(dec *yaml.Decoder) bool {
	for {
		var more any
		if err := dec.Decode(&more); err != nil || more != nil {
			return !errors.Is(err, io.EOF)
		}
	}
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(n *yaml.Node) (err error) {
	*d, err = ParseDuration(n.Value)
	return err
}

// checker collects every fault of a file, each with its line.
type checker struct {
	lines    map[string]int // by path, such as "routes[1].to"
	visited  map[visit]bool // anchors may be used many times over, or within themselves
	faults   []error
	isStored bool // as in ParseStored
}

type visit struct {
	node *yaml.Node
	as   reflect.Type
}

// fail reports a fault at a path, or at the nearest parent that the file has.
func (c *checker) fail(path, format string, args ...any) {
	at := path
	for c.lines[at] == 0 && at != "" {
		at = at[:max(0, strings.LastIndexAny(at, ".["))]
	}
	if path == "" {
		path = "the policy"
	}
	c.faults = append(c.faults, fmt.Errorf("line %d: %s: %s", c.lines[at], path, fmt.Sprintf(format, args...)))
}

// shape checks a node against the type that it will fill.
func (c *checker) shape(n *yaml.Node, t reflect.Type, path string) {
	if c.lines[path] == 0 {
		c.lines[path] = n.Line
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if c.visited[visit{n, t}] {
		return
	}
	c.visited[visit{n, t}] = true
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	needsValue := inMatcher(path) || restrictsValue(path)
	switch kind := t.Kind(); {
	case n.Tag == "!!null":
		// An empty matcher part would match everything, and an empty item would vanish from its list.
		isListItem := strings.HasSuffix(path, "]")
		if needsValue || isListItem {
			c.fail(path, "has no value; give one or remove the key")
		}
	case t == reflect.TypeFor[Regexp]():
		if _, err := compile(n.Value); n.Kind != yaml.ScalarNode || n.Value == "" {
			c.fail(path, "must be a regular expression, in quotes if it starts with a bracket")
		} else if err != nil {
			c.fail(path, "%v; see the RE2 syntax", err)
		}
	case kind == reflect.Struct, kind == reflect.Map:
		c.mapping(n, t, path)
	case kind == reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			c.fail(path, `must be a list, each item starting with "- "`)
			return
		}
		if len(n.Content) == 0 && needsValue {
			c.fail(path, "is an empty list; give a value or remove the key")
		}
		for i, item := range n.Content {
			c.shape(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))
		}
	case n.Kind != yaml.ScalarNode:
		c.fail(path, "must be a single value")
	case kind == reflect.Bool && n.Tag != "!!bool":
		c.fail(path, "must be true or false")
	case kind == reflect.Int && n.Tag != "!!int":
		c.fail(path, "must be a whole number")
	case t == reflect.TypeFor[Duration]():
		if _, err := ParseDuration(n.Value); err != nil {
			c.fail(path, "%v", err)
		}
	}
}

func inMatcher(path string) bool { return strings.Contains(path, "].match") }

func (c *checker) mapping(n *yaml.Node, t reflect.Type, path string) {
	if n.Kind != yaml.MappingNode {
		help := `must be a mapping of "key: value" lines`
		if t == reflect.TypeFor[Allowed]() {
			help = "must be {}, {values: [a, b]} or {pattern: EXPRESSION}"
		}
		c.fail(path, "%s", help)
		return
	}
	var keys []string
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			keys = append(keys, f.Tag.Get("yaml"))
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		child := strings.TrimPrefix(path+"."+key.Value, ".")
		c.lines[child] = key.Line
		switch i := slices.Index(keys, key.Value); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, merged := range value.Content {
				c.shape(merged, t, path)
			}
		case key.Tag == "!!merge":
			c.shape(value, t, path)
		case t.Kind() == reflect.Map:
			pair[1] = listed(value, t.Elem())
			c.shape(pair[1], t.Elem(), child)
		case i >= 0:
			pair[1] = listed(value, t.Field(i).Type)
			c.shape(pair[1], t.Field(i).Type, child)
		default:
			c.fail(child, "unknown key; %s", suggest(key.Value, keys))
		}
	}
}

// listed puts a lone value in a list where a list of strings is expected. The value itself stays as
// it is, since an anchor may share it with a key that takes no list.
func listed(n *yaml.Node, t reflect.Type) *yaml.Node {
	value := cmp.Or(n.Alias, n)
	wantsStrings := t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String
	isLoneValue := value.Kind == yaml.ScalarNode && value.Tag != "!!null"
	if !wantsStrings || !isLoneValue {
		return n
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line, Content: []*yaml.Node{n}}
}

// suggest names the valid choice nearest to a wrong one.
func suggest(wrong string, valid []string) string {
	nearest := slices.MinFunc(valid, func(a, b string) int {
		return levenshtein.Distance(wrong, a, nil) - levenshtein.Distance(wrong, b, nil)
	})
	isMisspelling := levenshtein.Distance(wrong, nearest, nil) <= max(2, len(nearest)/4)
	switch {
	case len(valid) <= 12:
		return fmt.Sprintf("did you mean %q? (valid: %s)", nearest, strings.Join(valid, ", "))
	case isMisspelling:
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "nothing is spelled like it, so correct it or remove it"
}
