package tfcode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "locals"}, {Type: "terraform"}, {Type: "moved"}, {Type: "import"},
}}

// module is the configuration in one directory.
type module struct {
	dir   string
	paths []string // of its files
	// resources is by "TYPE.NAME", and providers by "NAME" or "NAME.ALIAS".
	resources, calls, providers, variables, outputs map[string]block
	locals                                          map[string]hclsyntax.Expression
	settings                                        []*hcl.Block
	// others holds the blocks that can set no label, such as data sources.
	others []*hcl.Block
	moves  []move
	// differsByTool means that a .tofu file hides a .tf file, and has more than settings.
	differsByTool bool
}

// load returns the module in a directory, or nil if that has no configuration.
func (c *Checkout) load(dir string) (*module, error) {
	dir, err := c.locateCode(dir)
	if err != nil {
		return nil, fmt.Errorf("reading code: %w", err)
	}
	return cached(c, c.modules, dir, func() (*module, error) {
		files, err := c.filesIn(dir)
		if err != nil || len(files) == 0 {
			return nil, err
		}
		return newModule(dir, files)
	})
}

// filesIn returns a directory's files of configuration, by name.
func (c *Checkout) filesIn(dir string) (map[string]*file, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading code: %w", err)
	}
	files := map[string]*file{}
	for _, entry := range entries {
		// As in OpenTofu, a .tofu file hides the .tf file of the same name.
		stem, extension, ending := splitName(entry.Name())
		isHidden := extension == ".tf" && slices.ContainsFunc(entries, func(other os.DirEntry) bool { return other.Name() == stem+".tofu"+ending })
		if entry.IsDir() || !isConfiguration(entry.Name()) || isHidden {
			continue
		}
		path, err := c.locateCode(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, fmt.Errorf("reading code: %w", err)
		}
		files[entry.Name()], err = c.parsed(path)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func hidesTwin(path string) bool {
	stem, extension, ending := splitName(path)
	if extension != ".tofu" {
		return false
	}
	_, err := os.Stat(stem + ".tf" + ending)
	return err == nil
}

// splitName splits a name such as "main.tf.json" into "main", ".tf" and ".json".
func splitName(name string) (stem, extension, ending string) {
	withoutJSON := strings.TrimSuffix(name, ".json")
	extension = filepath.Ext(withoutJSON)
	return strings.TrimSuffix(withoutJSON, extension), extension, name[len(withoutJSON):]
}

func isConfiguration(name string) bool {
	_, extension, _ := splitName(name)
	return !strings.HasPrefix(name, ".") && (extension == ".tf" || extension == ".tofu")
}

// inOrderOfEffect lists a module's files with the overrides last.
func inOrderOfEffect(files map[string]*file) []*file {
	var primary, overrides []*file
	for _, name := range sortedKeys(files) {
		if stem, _, _ := splitName(name); stem == "override" || strings.HasSuffix(stem, "_override") {
			overrides = append(overrides, files[name])
		} else {
			primary = append(primary, files[name])
		}
	}
	return append(primary, overrides...)
}

func newModule(dir string, files map[string]*file) (*module, error) {
	m := &module{
		dir: dir, locals: map[string]hclsyntax.Expression{},
		resources: map[string]block{}, calls: map[string]block{}, providers: map[string]block{}, variables: map[string]block{}, outputs: map[string]block{},
	}
	for _, f := range inOrderOfEffect(files) {
		m.paths = append(m.paths, f.path)
		content, _, diags := f.body.PartialContent(fileSchema)
		for _, b := range content.Blocks {
			diags = diags.Extend(m.add(b))
			m.differsByTool = m.differsByTool || b.Type != "terraform" && hidesTwin(f.path)
		}
		if err := describe(diags); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// add takes in a block. What it sets replaces what earlier ones did, as an override does.
func (m *module) add(b *hcl.Block) hcl.Diagnostics {
	name := strings.Join(b.Labels, ".")
	named := map[string]map[string]block{"resource": m.resources, "module": m.calls, "variable": m.variables, "output": m.outputs}
	switch b.Type {
	case "resource", "module", "variable", "output":
		named[b.Type][name] = append(named[b.Type][name], b)
	case "provider":
		if alias := (block{b}).constant("alias"); alias != "" {
			name += "." + alias
		}
		m.providers[name] = append(m.providers[name], b)
	case "locals":
		for name, expr := range (block{b}).attributes() {
			m.locals[name] = native(expr)
		}
	case "terraform":
		m.settings = append(m.settings, b)
	case "moved":
		return m.readMove(b)
	default:
		m.others = append(m.others, b)
	}
	return nil
}
