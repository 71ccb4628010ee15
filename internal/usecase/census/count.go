package census

import (
	"cmp"
	"slices"

	"github.com/driftsentinel/drift-sentinel/internal/catalog"
	"github.com/driftsentinel/drift-sentinel/internal/engine"
	"github.com/driftsentinel/drift-sentinel/internal/label"
	"github.com/driftsentinel/drift-sentinel/internal/support/sorter"
	"github.com/driftsentinel/drift-sentinel/internal/support/stream"
	"github.com/driftsentinel/drift-sentinel/internal/usecase/estate"
)

// Counter takes resources one at a time.
type Counter struct {
	census  Census
	keys    map[label.Ref]*Key
	withMap map[label.Field]int // resources
	values  valueCounter
}

// Count calls fill, which adds resources, and returns their census. The order of adding makes no difference.
func Count(fill func(*Counter) error) (*Census, error) {
	c := &Counter{census: Census{Keys: []*Key{}}, keys: map[label.Ref]*Key{}, withMap: map[label.Field]int{}}
	err := sorter.Sort(
		func(s *sorter.Sorter[tally]) error {
			c.values = valueCounter{batch: map[keyedValue]int{}, sorted: s}
			if err := fill(c); err != nil {
				return err
			}
			return c.values.flush()
		},
		func(tallies stream.Each[tally]) error { return describeValues(c.census.Keys, tallies) },
	)
	if err != nil {
		return nil, err
	}
	for _, k := range c.census.Keys {
		k.Coverage = float64(k.Resources) / float64(c.withMap[k.Field])
	}
	slices.SortFunc(c.census.Keys, func(a, b *Key) int {
		return cmp.Or(a.Field.Compare(b.Field), cmp.Compare(b.Resources, a.Resources), cmp.Compare(a.Key, b.Key))
	})
	linkSimilarKeys(c.census.Keys)
	return &c.census, nil
}

// Add counts a resource's own labels.
func (c *Counter) Add(r estate.Resource) error {
	if r.Labels == nil {
		c.addUnknown(r)
		return nil
	}
	return c.add(r, []label.Field{label.FieldLabels})
}

func (c *Counter) addUnknown(r estate.Resource) {
	t, inCatalog := catalog.Asset(r.AssetType)
	hasLabels := inCatalog && slices.ContainsFunc(t.Maps, func(m catalog.AssetMap) bool { return m.Field == label.FieldLabels })
	if hasLabels && !r.Deleted {
		c.census.Unknown++
	}
}

// add counts the keys in some of a resource's maps, which must be known.
func (c *Counter) add(r estate.Resource, fields []label.Field) error {
	if r.Deleted {
		return nil
	}
	of := apiOf(r.AssetType)
	c.census.Resources++
	if r.ServiceMade {
		c.census.ServiceMade++
	} else {
		c.census.madeByPeople[of]++
	}
	for _, field := range fields {
		c.withMap[field]++
	}
	for _, v := range r.Keys {
		if !v.Actual.Present || !slices.Contains(fields, v.Field) {
			continue
		}
		k := c.key(v.Ref)
		k.Resources++
		k.Owners[v.Owner]++
		if !r.ServiceMade && !isSystemKey(v) {
			k.setByPeople[of]++
		}
		if err := c.values.add(k.number, v.Actual.Value); err != nil {
			return err
		}
	}
	return nil
}

func (c *Counter) key(ref label.Ref) *Key {
	if c.keys[ref] == nil {
		c.keys[ref] = &Key{Key: ref.Key, Field: ref.Field, Owners: map[label.Owner]int{}, Similar: []string{}, number: len(c.census.Keys)}
		c.census.Keys = append(c.census.Keys, c.keys[ref])
	}
	return c.keys[ref]
}

// isSystemKey reports whether a key is a service's or a tool's, even if some code declares it.
func isSystemKey(v engine.Verdict) bool {
	return v.Owner == label.Service || v.Owner == label.Client || catalog.OwnerOf(v.Key) != label.Foreign
}

func apiOf(assetType string) api {
	if t, inCatalog := catalog.Asset(assetType); inCatalog && t.Kubernetes {
		return kubernetes
	}
	return google
}
