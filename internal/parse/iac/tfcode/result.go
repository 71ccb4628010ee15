package tfcode

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
	"github.com/driftsentinel/drift-sentinel/internal/parse/iac"
)

// Result is what a root's code says under one set of settings. It is not safe for concurrent use.
type Result struct {
	// Instances has, by address, those of the types that are watched.
	Instances map[string]*Instance
	top       *frame
	moves     []move
	// assumesOpenTofu means that Terraform would read other code.
	assumesOpenTofu bool
	// byAnyAddress also has the former addresses.
	byAnyAddress map[string]*Instance
}

// Instance is one instance of a resource.
type Instance struct {
	Address string
	At      Position
	// Maps lacks a map that the code does not have in a place which is understood.
	Maps map[label.Field]*Map
}

// Map is what the code puts in one map, provider defaults included.
type Map struct {
	Keys       map[string]Key
	hasAllKeys bool
	variables  []iac.Variable
	// holder is the block that has the map or would have it, and source its expression if it does.
	holder   place
	name     string
	source   site
	unknowns []site
}

// Key is one key that the code declares.
type Key struct {
	iac.CodeKey
	// At is where its value is made.
	At   Position
	from site
}

// Wants returns what the code wants of a key, and whether that is known. m may be nil.
func (m *Map) Wants(name string) (_ label.Slot, isKnown bool) {
	if m == nil {
		return label.Slot{}, false
	}
	k, isDeclared := m.Keys[name]
	if !isDeclared {
		return label.Slot{}, m.hasAllKeys
	}
	return label.Holding(k.Value), k.Certainty == ownership.Certain
}

// Position is the start of an expression or a block.
type Position struct {
	Path       string
	Line, Byte int
}

func positionOf(at hcl.Range) Position {
	if path, isGenerated := strings.CutSuffix(at.Filename, templateSuffix); isGenerated {
		return Position{Path: path, Line: at.Start.Line} // its bytes differ from unit to unit
	}
	return Position{at.Filename, at.Start.Line, at.Start.Byte}
}

// Reads reports whether the result depends on the file that has a real path.
func (r *Result) Reads(path string) bool { return r.top.paths[path] }

// Find returns the instance that a state has at an address, which a moved block may have changed, or nil.
func (r *Result) Find(address string) *Instance {
	if r.byAnyAddress == nil {
		r.byAnyAddress = maps.Clone(r.Instances)
		followMoves(r.byAnyAddress, r.moves)
	}
	return r.byAnyAddress[address]
}

// Paths returns the real paths of the files that the result depends on.
func (r *Result) Paths() []string { return sortedKeys(r.top.paths) }

// Stored returns the result as a stack keeps it. lineOf says how a position is shown.
func (r *Result) Stored(lineOf func(Position) ownership.Line) iac.Instances {
	stored := make(iac.Instances, len(r.Instances))
	var assumed []iac.Variable
	if r.assumesOpenTofu {
		assumed = []iac.Variable{{Name: "the tool", Source: "OpenTofu", IsAssumed: true}}
	}
	for address, in := range r.Instances {
		instance := iac.Instance{Line: lineOf(in.At)}
		for _, field := range slices.Sorted(maps.Keys(in.Maps)) {
			m := in.Maps[field]
			keys := make(map[string]iac.CodeKey, len(m.Keys))
			for name, k := range m.Keys {
				if k.Certainty == ownership.Certain {
					k.Line, k.From, k.RestsOn = lineOf(k.At), append(slices.Clip(k.From), assumed...), append(slices.Clip(k.RestsOn), assumed...)
				}
				keys[name] = k.CodeKey
			}
			instance.Maps = append(instance.Maps, iac.CodeMap{Field: field, Keys: keys, HasAllKeys: m.hasAllKeys, Variables: slices.Concat(m.variables, assumed)})
		}
		stored[address] = instance
	}
	followMoves(stored, r.moves)
	return stored
}
