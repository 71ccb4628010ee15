package settings

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/store"
)

// Migrate implements docs.Migrator. Up to format 2, a pattern matched a type by its former name too.
func (cfg *Settings) Migrate(store.Doc) error {
	for i := range cfg.Mutes {
		match := &cfg.Mutes[i].Match
		match.AssetType = withCurrentTypes(match.AssetType)
	}
	var file yaml.Node
	// A policy that is no YAML is reported when it is parsed.
	isYAML := cfg.Text != nil && yaml.Unmarshal([]byte(*cfg.Text), &file) == nil
	if !isYAML || !renameTypes(&file) {
		return nil
	}
	text, err := yaml.Marshal(&file)
	cfg.Text = new(string(text))
	return err
}

// withCurrentTypes returns the patterns, changed so that each type which they matched by a former name
// is matched by its current one.
func withCurrentTypes(patterns label.Patterns) label.Patterns {
	renamed, currentOf := slices.Clone(patterns), catalog.FormerNames()
	for _, former := range slices.Sorted(maps.Keys(currentOf)) {
		current := currentOf[former]
		if current == "" || !patterns.Match(former) {
			continue
		}
		renamed = slices.DeleteFunc(renamed, func(p label.Pattern) bool { return string(p) == former })
		if !renamed.Match(current) {
			renamed = append(renamed, label.Pattern(current))
		}
	}
	return renamed
}

// renameTypes applies withCurrentTypes to each asset_type of a policy, and reports whether that changed any.
func renameTypes(node *yaml.Node) (changed bool) {
	for i, child := range node.Content {
		isTypeList := node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "asset_type"
		if isTypeList {
			changed = renameIn(child) || changed
		} else {
			changed = renameTypes(child) || changed
		}
	}
	return changed
}

func renameIn(list *yaml.Node) (changed bool) {
	patterns := label.Patterns{""}
	if list.Decode(&patterns[0]) != nil && list.Decode(&patterns) != nil {
		return false
	}
	renamed, anchor := withCurrentTypes(patterns), list.Anchor
	if slices.Equal(renamed, patterns) || list.Encode(renamed) != nil {
		return false
	}
	list.Anchor = anchor
	return true
}
