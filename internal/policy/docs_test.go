package policy_test

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/driftsentinel/drift-sentinel/internal/policy"
)

const (
	examplePath = "../../docs/policy.example.yaml"
	schemaPath  = "../../docs/policy.schema.json"
	manualPath  = "../../docs/reference/policy.md"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	var doc any
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(doc)
}

// typeKeys lists the path of every key in a type. "*" is any item of a list or a map.
func typeKeys(t reflect.Type, path string) (keys []string) {
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		return typeKeys(t.Elem(), path+"*.")
	case reflect.Struct:
		for f := range t.Fields() {
			if !f.IsExported() {
				continue
			}
			key := path + f.Tag.Get("yaml")
			keys = append(append(keys, key), typeKeys(f.Type, key+".")...)
		}
	}
	return keys
}

// schemaKeys collects the same paths from a schema.
func schemaKeys(s *jsonschema.Schema, path string, keys map[string]*jsonschema.Schema) {
	if s == nil {
		return
	}
	values, _ := s.AdditionalProperties.(*jsonschema.Schema)
	schemaKeys(s.Ref, path, keys)
	schemaKeys(s.Items2020, path+"*.", keys)
	schemaKeys(values, path+"*.", keys)
	for name, property := range s.Properties {
		keys[path+name] = property
		schemaKeys(property, path+name+".", keys)
	}
}

func TestTheSchemaHasTheTypesKeysAndDefaults(t *testing.T) {
	keys := map[string]*jsonschema.Schema{}
	schemaKeys(compileSchema(t), "", keys)
	want := slices.Sorted(slices.Values(typeKeys(reflect.TypeFor[policy.Policy](), "")))
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(keys))); diff != "" {
		t.Errorf("keys (-type +schema):\n%s", diff)
	}
	for key, s := range keys {
		if s.Default == nil || strings.Contains(key, "*") {
			continue
		}
		text := fmt.Sprintf("%s: %v", strings.Replace(key, ".", ":\n  ", 1), *s.Default)
		if !cmp.Equal(parse(t, text), policy.Default()) {
			t.Errorf("the schema's default for %s, %v, is not the default", key, *s.Default)
		}
	}
}

func TestTheSchemaRefusesMalformedFiles(t *testing.T) {
	schema := compileSchema(t)
	for _, bad := range malformed {
		if validate(t, schema, bad.text) == nil {
			t.Errorf("the schema accepts %q", bad.text)
		}
	}
}

func TestTheExamplesAreValid(t *testing.T) {
	schema := compileSchema(t)
	var examples []string
	for _, path := range []string{examplePath, "../../cmd/local/story/policy.yaml", "../../deploy/terraform/examples/organization/policy.yaml"} {
		examples = append(examples, string(read(t, path)))
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(read(t, manualPath)), -1) {
		examples = append(examples, block[1])
	}
	for _, text := range examples {
		parse(t, text)
		if err := validate(t, schema, text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func TestTheManualAndTheExampleHaveEveryKey(t *testing.T) {
	manual, example := string(read(t, manualPath)), string(read(t, examplePath))
	for _, path := range typeKeys(reflect.TypeFor[policy.Policy](), "") {
		key := path[strings.LastIndexByte(path, '.')+1:]
		if !strings.Contains(manual, "`"+key+"`") && !strings.Contains(manual, "`"+path+"`") {
			t.Errorf("the manual lacks %s", path)
		}
		if !strings.Contains(example, key+":") {
			t.Errorf("the example lacks %s", path)
		}
	}
}
