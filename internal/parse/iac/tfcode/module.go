package tfcode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

var (
	fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "resource", LabelNames: []string{"type", "name"}},
		{Type: "module", LabelNames: []string{"name"}},
		{Type: "provider", LabelNames: []string{"name"}},
		{Type: "moved"},
	}}
	callSchema      = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}, {Name: "providers"}}}
	resourceSchema  = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "provider"}}, Blocks: []hcl.BlockHeaderSchema{{Type: "lifecycle"}}}
	lifecycleSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "ignore_changes"}}}
)

// module is the configuration in one directory.
type module struct {
	dir        string
	ignored    map[resource][][]string
	sources    map[string]string // of the modules that it calls, by name; empty unless a constant
	moves      []move
	kubernetes kubernetesProviders
}

type resource struct{ resourceType, name string }

func newModule(dir string) *module {
	return &module{dir: dir, ignored: map[resource][][]string{}, sources: map[string]string{}, kubernetes: newKubernetesProviders()}
}

// readModule returns nil for a directory without configuration.
func readModule(dir string) (*module, error) {
	names, err := configFiles(dir)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	m := newModule(dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("reading code: %w", err)
		}
		if err := m.readFile(path, text); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// configFiles lists a module's files in the order in which they take effect: overrides come last.
// As in OpenTofu, a .tofu file hides the .tf file of the same name.
func configFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading code: %w", err)
	}
	var primary, overrides []string
	for _, entry := range entries {
		name := entry.Name()
		native := strings.TrimSuffix(name, ".json")
		extension := filepath.Ext(native)
		stem := strings.TrimSuffix(native, extension)
		hides := func(other os.DirEntry) bool { return other.Name() == stem+".tofu"+name[len(native):] }
		switch {
		case entry.IsDir(), strings.HasPrefix(name, "."), extension != ".tf" && extension != ".tofu":
		case extension == ".tf" && slices.ContainsFunc(entries, hides):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...), nil
}

// readFile adds a file's blocks. What it sets replaces what earlier files did, as an override does.
func (m *module) readFile(path string, text []byte) error {
	file, diags := parse(path, text)
	if diags.HasErrors() {
		return describe(diags)
	}
	content, _, diags := file.Body.PartialContent(fileSchema)
	for _, block := range content.Blocks {
		switch block.Type {
		case "module":
			diags = diags.Extend(m.readCall(block))
		case "provider":
			diags = diags.Extend(m.kubernetes.readProvider(block))
		case "moved":
			diags = diags.Extend(m.readMove(block))
		default:
			diags = diags.Extend(m.readResource(block))
		}
	}
	return describe(diags)
}

func parse(path string, text []byte) (*hcl.File, hcl.Diagnostics) {
	if strings.HasSuffix(path, ".json") {
		return hcljson.Parse(text, path)
	}
	return hclsyntax.ParseConfig(text, path, hcl.InitialPos)
}

func (m *module) readCall(block *hcl.Block) hcl.Diagnostics {
	content, _, diags := block.Body.PartialContent(callSchema)
	if source, ok := content.Attributes["source"]; ok {
		m.sources[block.Labels[0]], _ = constantString(source.Expr)
	}
	m.kubernetes.readCall(block.Labels[0], content.Attributes["providers"])
	return diags
}

func (m *module) readResource(block *hcl.Block) hcl.Diagnostics {
	content, _, diags := block.Body.PartialContent(resourceSchema)
	m.kubernetes.readResource(resource{block.Labels[0], block.Labels[1]}, content.Attributes["provider"])
	for _, lifecycle := range content.Blocks {
		settings, _, more := lifecycle.Body.PartialContent(lifecycleSchema)
		diags = diags.Extend(more)
		if setting, ok := settings.Attributes["ignore_changes"]; ok {
			ignored, more := ignoredPaths(setting.Expr)
			diags = diags.Extend(more)
			// Terraform does not let an override empty the list.
			if len(ignored) > 0 {
				m.ignored[resource{block.Labels[0], block.Labels[1]}] = ignored
			}
		}
	}
	return diags
}

// describe reports the first error, without the detail, which may quote the code.
func describe(diags hcl.Diagnostics) error {
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			return fmt.Errorf("%v: %s; `terraform validate` tells more", d.Subject, d.Summary)
		}
	}
	return nil
}
