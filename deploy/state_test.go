package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// deployment is what "terraform test" made of an example. An assertion in HCL sees only the outputs
// of a child module, so the tests here read the whole state.
type deployment struct {
	dir       string
	resources []resource
}

type resource struct {
	Type, Name string
	Address    string // within the module
	Values     map[string]any
	DependsOn  []string `json:"depends_on"` // direct and indirect, each with modulePrefix
}

const modulePrefix = "module.drift_sentinel."

var deployments = map[string]*deployment{}

// deployed runs an example's own tests, once, and returns the state that they reached.
func deployed(t *testing.T, example string) *deployment {
	t.Helper()
	if d := deployments[example]; d != nil {
		return d
	}
	d := &deployment{dir: filepath.Join(checkout(t), example)}
	initialize(t, d.dir, "terraform")
	out, failure := command(t, d.dir, "terraform", "test", testDirectory, "-json", "-verbose").Output()
	for line := range bytes.Lines(out) {
		var message struct {
			Diagnostic *struct{ Summary, Detail string }
			TestState  struct {
				RootModule struct {
					ChildModules []struct{ Resources []resource } `json:"child_modules"`
				} `json:"root_module"`
			} `json:"test_state"`
		}
		must(t, json.Unmarshal(line, &message))
		if message.Diagnostic != nil {
			t.Errorf("%s: %s", message.Diagnostic.Summary, message.Diagnostic.Detail)
		}
		for _, child := range message.TestState.RootModule.ChildModules {
			d.resources = child.Resources
		}
	}
	if failure != nil || len(d.resources) == 0 {
		t.Fatalf("terraform test in %s made %d resources: %v", example, len(d.resources), failure)
	}
	for i, r := range d.resources {
		d.resources[i].Address = strings.TrimPrefix(r.Address, modulePrefix)
	}
	deployments[example] = d
	return d
}

func eachExample(t *testing.T, test func(*testing.T, *deployment)) {
	for _, example := range examples {
		t.Run(filepath.Base(example), func(t *testing.T) { test(t, deployed(t, example)) })
	}
}

func (d *deployment) one(t *testing.T, address string) resource {
	t.Helper()
	for _, r := range d.resources {
		if r.Address == address {
			return r
		}
	}
	t.Fatalf("the module made no %s", address)
	return resource{}
}

// all returns the resources whose type ends in suffix. There must be some.
func (d *deployment) all(t *testing.T, suffix string) (found []resource) {
	t.Helper()
	for _, r := range d.resources {
		if strings.HasSuffix(r.Type, suffix) {
			found = append(found, r)
		}
	}
	if len(found) == 0 {
		t.Fatalf("the module made no resource of a type like %s", suffix)
	}
	return found
}

// value follows a dotted path, through the first of each list of blocks. It is nil if there is none.
func (r resource) value(path string) any {
	var at any = r.Values
	for step := range strings.SplitSeq(path, ".") {
		if blocks, ok := at.([]any); ok && len(blocks) > 0 {
			at = blocks[0]
		}
		attributes, _ := at.(map[string]any)
		at = attributes[step]
	}
	return at
}

func (r resource) text(path string) string { return fmt.Sprint(r.value(path)) }

func (r resource) expect(t *testing.T, want map[string]any) {
	t.Helper()
	for path, value := range want {
		if got := r.text(path); got != fmt.Sprint(value) {
			t.Errorf("%s: %s is %q, want %q", r.Address, path, got, fmt.Sprint(value))
		}
	}
}
