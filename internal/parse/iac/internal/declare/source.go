package declare

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/jsonwalk"
)

// source is the attributes that together describe one map.
type source struct {
	field    label.Field
	path     []string
	position Position
	traits   ownership.Traits

	user     jsonwalk.Node // the resource's own map
	merged   jsonwalk.Node // terraform_labels: what the provider sends, defaults included
	defaults jsonwalk.Node // the provider's defaults, when merged cannot be read
	live     jsonwalk.Node // what the tool read from the cloud, or plans to leave there
	// userOutput is the user's map among the outputs. In Pulumi it can have keys that the code lacks.
	userOutput jsonwalk.Node
	// defaultMarks is the provider's defaults in any case, since only they say which are secret.
	defaultMarks jsonwalk.Node
	additive     bool // live is an effective_ map
	// providerDefaults is what the file tells of the default labels that this map takes.
	providerDefaults   jsonwalk.Node
	hasUnknownDefaults bool
	// inherits means that a new resource may take keys from what it is made of.
	inherits bool
	// uncompared matches the keys that the provider sends, and then never looks at.
	uncompared label.Patterns
	// blockName tells its block from the others of the list, if the provider matches them by name.
	blockName string
}

// stored reads the map from a state.
func (src source) stored(config Config) ownership.Declared {
	d := src.declared(config)
	maps.DeleteFunc(d.Keys, func(key string, _ ownership.Entry) bool { return src.uncompared.Match(key) })
	d.Seen = src.seen()
	if isEncrypted(src.live) {
		sum := sha256.Sum256([]byte(src.live.Text))
		d.SeenMark = hex.EncodeToString(sum[:16])
	}
	if !src.additive || d.Seen == nil {
		return d
	}
	for key, e := range d.Keys {
		// A refresh writes "" for a key that is gone, and a declared "" may never have been sent.
		declaredEmpty := e.Value == "" && !e.Unknown
		if declaredEmpty && d.Seen.Slot(key) != label.Holding("") {
			e.Unsent = true
			d.Keys[key] = e
		}
	}
	return d
}

// planned reads the map from the outcome of a plan.
func (src source) planned(config Config) ownership.Declared {
	d := src.declared(config)
	for key, e := range d.Keys {
		if src.uncompared.Match(key) {
			d.Keys[key] = ownership.Entry{Owner: e.Owner, Unknown: true}
		}
	}
	// Where no keys mean "leave it alone", the provider plans a map with an unknown value as empty.
	mayHideUnknown := src.traits.OnlyIfSet && len(d.Keys) == 0 && config != nil
	if mayHideUnknown && config.Computes(src.path) {
		d.Unknown, d.Keys = true, nil
	}
	if !src.additive {
		return d
	}
	outcome := src.seen()
	for key, e := range d.Keys {
		_, arrives := outcome[key]
		missingFromOutcome := outcome != nil && !arrives
		skippedAsEmpty := e.Value == "" && src.traits.SkipsEmpty
		dropped := missingFromOutcome || skippedAsEmpty
		e.Unsent = !e.Unknown && dropped
		d.Keys[key] = e
	}
	return d
}

// declared finds the owned keys, which never come from the live map.
func (src source) declared(config Config) ownership.Declared {
	d := ownership.Declared{Field: src.field, Traits: src.traits, Sensitive: src.sensitive(), BlockName: src.blockName}
	if config != nil {
		d.Ignore = config.Ignore(src.field, src.path, src.position)
	}
	onlyMapUnknown := src.user.Is(jsonwalk.Unknown) && src.merged.Kind != jsonwalk.Object
	if onlyMapUnknown || src.merged.Is(jsonwalk.Unknown) {
		d.Unknown = true
		return d
	}
	size := max(len(src.merged.Children), len(src.user.Children)+len(src.defaults.Children))
	if size == 0 {
		return d
	}
	d.Keys = make(map[string]ownership.Entry, size)
	for _, n := range src.defaults.Children {
		if holdsValue(n) {
			d.Keys[n.Name] = entry(n, label.Platform)
		}
	}
	for _, n := range src.user.Children {
		if holdsValue(n) {
			d.Keys[n.Name] = entry(n, label.User)
		}
	}
	// Where the two disagree, the merged map has what was sent.
	for _, n := range src.merged.Children {
		switch e, declared := d.Keys[n.Name]; {
		case !declared && src.onlyInOutputs(n.Name):
		case !declared && holdsValue(n):
			d.Keys[n.Name] = entry(n, catalog.ProviderOwner(n.Name))
		case declared && isKnownScalar(n):
			d.Keys[n.Name] = entry(n, e.Owner)
		}
	}
	maps.DeleteFunc(d.Keys, func(key string, _ ownership.Entry) bool { return catalog.MachineOnly(key) })
	return d
}

// onlyInOutputs reports whether a key that the inputs lack came from the cloud, and not from the provider.
func (src source) onlyInOutputs(key string) bool {
	fromProvider := src.defaultMarks.Get(key).Exists() || catalog.ProviderOwner(key) == label.Client
	inOutputs := src.userOutput.Get(key).IsScalar() && !src.userOutput.Is(jsonwalk.Unknown)
	return inOutputs && !fromProvider
}

func isKnownScalar(n jsonwalk.Node) bool { return n.IsScalar() && !n.Is(jsonwalk.Unknown) }

// holdsValue is false for a null, which providers drop.
func holdsValue(n jsonwalk.Node) bool { return n.IsScalar() || n.Is(jsonwalk.Unknown) }

func entry(n jsonwalk.Node, owner label.Owner) ownership.Entry {
	return ownership.Entry{Value: label.ValueOf(known(n)), Owner: owner, Unknown: n.Is(jsonwalk.Unknown)}
}

// seen returns the live map's known keys, or nil if the map as a whole is unknown.
func (src source) seen() label.Labels {
	if src.live.Is(jsonwalk.Unknown) {
		return nil
	}
	labels := make(label.Labels, len(src.live.Children))
	for _, n := range src.live.Children {
		if isKnownScalar(n) {
			labels[n.Name] = label.ValueOf(n.Text)
		}
	}
	return labels
}

// sensitive gathers the marks by key, since a value marked in one map is unmarked in the computed ones.
func (src source) sensitive() (keys label.Patterns) {
	for _, m := range [...]*jsonwalk.Node{&src.user, &src.merged, &src.defaultMarks, &src.live} {
		// Secret defaults that can be read say nothing of the resource's own keys.
		whole := m.Is(jsonwalk.Sensitive)
		readableDefaults := m == &src.defaultMarks && m.Kind == jsonwalk.Object
		if whole && !readableDefaults {
			return label.Patterns{"*"}
		}
		for _, n := range m.Children {
			if whole || n.Is(jsonwalk.Sensitive) {
				keys = append(keys, label.Pattern(n.Name))
			}
		}
	}
	return union(keys, nil)
}

func union(a, b label.Patterns) label.Patterns {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
