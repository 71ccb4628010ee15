package terraform

import (
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac/internal/declare"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// providerShape leaves out the credentials that a provider's block may hold.
var providerShape = jsonwalk.Shape{"project": nil, "region": nil, "zone": nil, "default_labels": nil, "ignore_labels": nil, "ignore_annotations": nil}

// configuration is what a plan repeats of the code.
type configuration struct {
	providers map[string]provider // by provider_config_key
	blocks    map[string]*block   // the managed resources, by address
	variables map[string]string   // those of the root module that are strings
	repeated  []string            // the addresses of the blocks and module calls that have count or for_each
}

type provider struct {
	name, alias, module string
	expressions         jsonwalk.Node
}

// block is one resource block. It implements declare.Config.
type block struct {
	config       *configuration
	resourceType string
	providerKey  string
	expressions  jsonwalk.Node
}

func (c *configuration) read(s *jsonwalk.Stream) {
	c.providers, c.blocks = map[string]provider{}, map[string]*block{}
	for member := range s.Members() {
		switch string(member) {
		case "provider_config":
			for raw := range s.Members() {
				key := string(raw)
				c.providers[key] = readProvider(s)
			}
		case "root_module":
			c.readModule(s, "")
		}
	}
}

func (c *configuration) readVariables(s *jsonwalk.Stream) {
	c.variables = map[string]string{}
	for raw := range s.Members() {
		reference := "var." + string(raw)
		c.variables[reference] = s.Node(jsonwalk.Shape{"value": {}}).Get("value").Text
	}
}

func readProvider(s *jsonwalk.Stream) provider {
	n := s.Node(jsonwalk.Shape{"name": nil, "alias": nil, "module_address": nil, "expressions": providerShape})
	return provider{name: n.Get("name").Text, alias: n.Get("alias").Text, module: n.Get("module_address").Text, expressions: n.Get("expressions")}
}

func (c *configuration) readModule(s *jsonwalk.Stream, prefix string) {
	for member := range s.Members() {
		switch string(member) {
		case "resources":
			for range s.Elements() {
				c.readBlock(s, prefix)
			}
		case "module_calls":
			for name := range s.Members() {
				call := prefix + "module." + string(name)
				for member := range s.Members() {
					switch string(member) {
					case "module":
						c.readModule(s, call+".")
					case "count_expression", "for_each_expression":
						c.repeated = append(c.repeated, call)
					}
				}
			}
		}
	}
}

func (c *configuration) readBlock(s *jsonwalk.Stream, prefix string) {
	n := s.Node(jsonwalk.Shape{
		"address": nil, "mode": nil, "type": nil, "provider_config_key": nil, "expressions": attributeShape(),
		"count_expression": {}, "for_each_expression": {},
	})
	if n.Get("count_expression").Exists() || n.Get("for_each_expression").Exists() {
		c.repeated = append(c.repeated, prefix+n.Get("address").Text)
	}
	if n.Get("mode").Text == "managed" {
		c.blocks[prefix+n.Get("address").Text] = &block{
			config: c, resourceType: n.Get("type").Text, providerKey: n.Get("provider_config_key").Text, expressions: n.Get("expressions"),
		}
	}
}

// soleAlias returns the alias of a type's provider if the code configures it only once. A plan does
// not say which provider a resource had once its block is gone.
func (c *configuration) soleAlias(resourceType string) (alias string) {
	name, _, _ := strings.Cut(resourceType, "_")
	found := 0
	for _, p := range c.providers {
		if p.name == name {
			alias = p.alias
			found++
		}
	}
	if found != 1 {
		return ""
	}
	return alias
}

func (b *block) provider() provider {
	if p, ok := b.config.providers[b.providerKey]; ok {
		return p
	}
	// Older releases name a provider that a module inherits "MODULE:PROVIDER".
	_, inherited, _ := strings.Cut(b.providerKey, ":")
	return b.config.providers[inherited]
}

// Default knows a provider's argument if it is a constant, or a variable of the root module.
func (b *block) Default(attribute string) (value string, ok bool) {
	if b.expressions.Get(attribute).Exists() {
		return "", false
	}
	p := b.provider()
	expression := p.expressions.Get(attribute)
	if references := expression.Get("references").Children; len(references) == 1 && p.module == "" {
		// "${var.env}-app" has the same references as var.env, so trust only a variable
		// named after the attribute.
		if name := references[0].Text; strings.HasSuffix(strings.TrimSuffix(name, "_id"), attribute) {
			return b.config.variables[name], true
		}
	}
	return expression.Get("constant_value").Text, true
}

// DefaultLabels knows only constants.
func (b *block) DefaultLabels() jsonwalk.Node {
	p := b.provider()
	expression := p.expressions.Get("default_labels")
	constant := expression.Get("constant_value")
	if p.name == "" || expression.Exists() && !constant.Exists() {
		return jsonwalk.Node{Marks: jsonwalk.Unknown}
	}
	return constant
}

func (b *block) Sets(path []string, at declare.Position) bool {
	if at.Depth == 0 || len(path) < at.Depth {
		return b.expressions.Get(path...).Exists()
	}
	blocks := b.expressions.Get(path[:at.Depth]...).Elements()
	return at.Index < len(blocks) && blocks[at.Index].Get(path[at.Depth:]...).Exists()
}

func (b *block) Computes(path []string) bool {
	expression := b.expressions.Get(path...)
	return expression.Exists() && !expression.Get("constant_value").Exists()
}

// Ignore knows only the provider's constant settings, since a plan leaves out ignore_changes.
func (b *block) Ignore(field label.Field, _ []string, _ declare.Position) (ignore ownership.Ignore) {
	if _, typed := catalog.TerraformKind(b.resourceType); typed {
		for _, expression := range b.provider().expressions.Get(declare.ProviderIgnores[field], "constant_value").Children {
			ignore.Undeclared = append(ignore.Undeclared, expression.Text)
		}
	}
	return ignore
}
