package feed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/ownership"
)

// labelMaps is the maps of one asset.
type labelMaps = map[label.Field]label.Labels

func (a *asset) isWhole() bool { return a != nil && a.data().exists() && len(a.Exceptions) == 0 }

// maps returns the asset's maps, or nil when they are unknown.
func (a *asset) maps(t *catalog.AssetType) (labelMaps, error) {
	if !a.isWhole() {
		return nil, nil
	}
	return a.data().maps(t.Maps)
}

// maps returns the wanted maps by field, with one for each element of a list that repeats.
func (d resourceData) maps(wanted []catalog.AssetMap) (found labelMaps, err error) {
	found = make(labelMaps, len(wanted))
	for _, m := range wanted {
		list, _, repeats := strings.Cut(m.Paths[0], "[]")
		if !repeats {
			found[m.Field], err = d.labels("", m.Paths)
			if err != nil {
				return nil, err
			}
			continue
		}
		for i, element := range d.elements(list) {
			found[m.Field.At(i)], err = element.labels(list+"[].", m.Paths)
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// blocks returns the names of the elements of the list that goes by name, or nil if there is none.
func (d resourceData) blocks(wanted []catalog.AssetMap) ownership.Blocks {
	i := slices.IndexFunc(wanted, func(m catalog.AssetMap) bool { return m.BlocksBy != "" })
	if i < 0 {
		return nil
	}
	m, names := wanted[i], ownership.Blocks{}
	list, _, _ := strings.Cut(m.Paths[0], "[]")
	for i, element := range d.elements(list) {
		names[m.Field.At(i)] = element.text(m.BlocksBy)
	}
	return names
}

// labels reads the map at the first of the paths that is set. place is the start of the paths that leads to d.
func (d resourceData) labels(place string, paths []string) (label.Labels, error) {
	for _, path := range paths {
		if node := d.at(strings.TrimPrefix(path, place)); isSet(node) {
			labels, ok := labelsOf(node)
			if !ok {
				return nil, fmt.Errorf("resource.data.%s is not a map of strings", path)
			}
			return labels, nil
		}
	}
	return label.Labels{}, nil
}

// confirmed returns the empty maps whose path is known to be right. The schema of the asset's API
// version confirms all of them, and a map with keys confirms the one beside it.
func (a *asset) confirmed(t *catalog.AssetType, found labelMaps) (fields []label.Field) {
	if t.Sampled {
		return nil // the catalog already says so
	}
	for field, labels := range found {
		if len(labels) > 0 {
			continue
		}
		isUnlabelledObject := t.Kubernetes && a.data().wouldHoldLabels(t, field)
		if t.SchemaConfirms(a.Resource.Version) || hasSibling(t, found, field) || isUnlabelledObject {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// wouldHoldLabels reports whether a Kubernetes object has the place for a map of labels: its own metadata,
// or the template. Kubernetes keeps labels nowhere else, and leaves out a map that is empty.
func (d resourceData) wouldHoldLabels(t *catalog.AssetType, field label.Field) bool {
	own := slices.IndexFunc(t.Maps, func(m catalog.AssetMap) bool { return m.Field == field })
	metadata, isLabels := strings.CutSuffix(t.Maps[own].Paths[0], ".labels")
	return isLabels && isSet(d.at(strings.TrimSuffix(metadata, ".metadata")))
}

// hasSibling reports whether another map in the same object has keys.
func hasSibling(t *catalog.AssetType, found labelMaps, field label.Field) bool {
	parent := func(m catalog.AssetMap) string { return m.Paths[0][:strings.LastIndexByte(m.Paths[0], '.')+1] }
	own := slices.IndexFunc(t.Maps, func(m catalog.AssetMap) bool { return m.Field == field.Unindexed() })
	return slices.ContainsFunc(t.Maps, func(m catalog.AssetMap) bool {
		return len(found[m.Field]) > 0 && parent(m) == parent(t.Maps[own])
	})
}

// embedded returns what an asset shows of the other assets that it repeats. It leaves out those that
// its prior version showed alike, so that they cost an event nothing.
func (m temporalAsset) embedded(t *catalog.AssetType, whole ownership.Observation) (others []ownership.Observation) {
	for _, e := range t.Embedded {
		current, prior := m.Asset.embedded(e), m.Prior.embedded(e)
		for _, name := range slices.Sorted(maps.Keys(current)) {
			if !maps.EqualFunc(current[name], prior[name], maps.Equal) {
				others = append(others, ownership.Observation{
					Name: whole.Name + "/" + e.List + "/" + name, AssetType: e.Asset.Name, Ancestors: whole.Ancestors, Time: whole.Time,
					Maps: current[name], Prior: prior[name], Confirmed: m.Asset.confirmed(e.Asset, current[name]),
				})
			}
		}
	}
	return others
}

// embedded returns the maps of each asset in a list, by its short name. One that cannot be read is
// left to its own event.
func (a *asset) embedded(e catalog.Embedded) map[string]labelMaps {
	if !a.isWhole() {
		return nil
	}
	byName := map[string]labelMaps{}
	for _, element := range a.data().elements(e.List) {
		name := element.text(pathName)
		if found, err := element.maps(e.Asset.Maps); err == nil && name != "" {
			byName[name] = found
		}
	}
	return byName
}
